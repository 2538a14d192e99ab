"""Means that are weighted by test size."""

from pathlib import Path

import pytest

from benchmark.planning.layout import layout_of
from benchmark.planning.plan import plan_table
from benchmark.planning.request import Request
from benchmark.records.layout import Layout
from benchmark.records.record import Scores
from benchmark.records.store import RecordStore
from benchmark.reports.curves import curve
from benchmark.reports.output import leaderboard_of, texts_of, write_markdown
from benchmark.reports.summary import summarise
from benchmark.tables.files import builtin_tables, find_table
from made_up import made_up_table

RESULTS = RecordStore(Path(__file__).parents[2] / "results")


@pytest.fixture
def store(tmp_path):
    """x scores 5 under a row's plain mean on 10 images, and y 5 over it on 90: 4 more in all."""
    made_up_table(store := RecordStore(tmp_path), {"a": [60], "b": [40]}, weighted_mean=True)
    for record in store.all():
        record.data["test"] = {"x": 10, "y": 90}
        record.history[0].scores = {"x": 0, "y": 10}
        record.history[1].balanced = Scores(scores={"x": 0, "y": 30}, mean=15, validation_mean=0)
        store.write(record)
    return store


def test_every_form_of_the_table_has_the_weighted_mean(store):
    [layout] = Layout.all_in(store.folder).values()
    page = write_markdown(layout, store).read_text("utf-8")
    for name, text in ({"page": page} | texts_of(layout, store) | leaderboard_of(store)).items():
        assert "64.0" in text and "60.0" not in text, name
    assert "weighted by test size" in page and "counts by the size of its test set" in page
    x, _, mean = summarise(layout, store)[0].cells
    assert x.mean == 55 and curve(mean, mean.measure.by_round) == {1: [9], 2: [64]}
    assert summarise(layout.shown(metric="balanced-accuracy"), store)[0].cells[-1].mean == 27
    assert {record.mean for record in store.all()} == {60, 40}


def test_a_layout_without_the_key_has_plain_means(store):
    path = store.folder / "layouts/table.json"
    path.write_text(path.read_text().replace('"weighted_mean": true,', ""))
    [layout] = Layout.all_in(store.folder).values()
    assert summarise(layout, store)[0].cells[-1].mean == 60
    assert "test size" not in write_markdown(layout, store).read_text("utf-8")


def test_fda_metas_tables_have_the_key_and_no_others():
    tables = builtin_tables()
    assert {name for name in tables if tables[name].weighted_mean} == {
        name for name in tables if name.startswith("fda-meta-")
    }


def test_the_key_reaches_the_layout_and_changes_no_run(shapes, empty_cache):
    request = Request(budget="smoke", dataset=shapes, methods=["fedavg"], dry_run=True)
    table = find_table("fda-meta-seeds")
    plain = table.model_copy(update={"weighted_mean": False})
    layouts = [layout_of(plan_table(one, request)) for one in (table, plain)]
    assert [layout.weighted_mean for layout in layouts] == [True, False]
    assert layouts[0].runs == layouts[1].runs != set()


def test_where_clients_are_scored_it_is_the_accuracy_of_all_their_predictions():
    layout = Layout.all_in(RESULTS.folder)["fda-meta-seeds"]
    cell = summarise(layout.model_copy(update={"weighted_mean": True}), RESULTS)[-1].cells[0]
    for record, value in zip(cell.records, cell.values, strict=True):
        [confusion] = record.confusion.values()
        hits = sum(row[true] for true, row in enumerate(confusion))
        assert value == pytest.approx(100 * hits / sum(map(sum, confusion)))
