"""No command replaces a better-founded table unless it is told to, or draws an empty figure."""

from pathlib import Path

import pytest

from benchmark.api import reporting
from benchmark.records.store import RecordStore
from made_up import made_up_table

RUNS, RESULTS = RecordStore(Path("runs")), RecordStore(Path("results"))
GOOD = {"means": {"a": [70, 71, 72], "b": [60, 61, 62]}, "budget": "overnight", "reduced": True}
WORSE = {
    "smoke": {"budget": "smoke"},
    "1 seed": {"means": {"a": [70], "b": [60]}},
    "less data": {"kind": "stand-in"},
}


@pytest.fixture(autouse=True)
def without_the_audit(monkeypatch):
    monkeypatch.setattr(reporting, "audit", lambda _: None)


@pytest.mark.parametrize("lack", [*WORSE, "3 finished"])
def test_publishing_less_is_refused_until_it_is_told_to(fedshift, lack):
    made_up_table(RUNS, **GOOD)
    assert fedshift("publish table").code == 0
    before = RESULTS.all()
    layout = made_up_table(RUNS, **GOOD | WORSE.get(lack, {"means": {"a": [70, 71, 72]}}))
    outcome = fedshift("publish table")
    assert outcome.code == 2 and f"({lack})" in outcome.err and RESULTS.all() == before
    assert fedshift("publish table --replace").code == 0
    assert {record.id for record in RESULTS.all()} == layout.runs
    made_up_table(RUNS, **GOOD)
    assert fedshift("publish table").code == 0


def test_a_failed_run_does_not_replace_a_published_one(fedshift):
    made_up_table(RUNS, **GOOD)
    fedshift("publish table")
    RUNS.write(RUNS.read("table0s0").model_copy(update={"status": "failed"}))
    assert fedshift("publish table").code == 0 and RESULTS.finished("table0s0")


@pytest.mark.parametrize("lack", WORSE)
def test_a_lesser_table_takes_another_name_in_its_own_folder(fedshift, lack):
    lesser = made_up_table(RecordStore(Path("other")), **GOOD | WORSE[lack])
    good = made_up_table(RUNS, **GOOD)
    named = lesser.named_for(RUNS.folder)
    assert named.id == f"table-{lack.replace(' ', '-')}"
    named.write(RUNS.folder)
    assert lesser.named_for(RUNS.folder).id == named.id
    assert good.named_for(RUNS.folder).id == good.named_for(Path("other")).id == "table"


@pytest.mark.parametrize(
    ("figure", "needed"), [("features", "snapshots"), ("partition", "alpha"), ("grid", "--grid")]
)
def test_a_figure_that_the_runs_cannot_give_is_refused_untrained(fedshift, shapes, figure, needed):
    Path("mine.yaml").write_text(f"dataset: {shapes}\nfigure: {figure}\nrows: [{{method: fedavg}}]")
    outcome = fedshift("table mine.yaml --budget smoke")
    assert outcome.code == 2 and needed in outcome.err and not Path("runs").exists()


def test_a_figure_of_what_no_method_logged_is_left_out_with_the_reason(fedshift):
    made_up_table(RUNS, {"a": [70]}, figure="clusters")
    assert fedshift("report").code == 0
    page = Path("runs/table.md").read_text("utf-8")
    assert "no row logs clusters_per_class" in page and "![" not in page
    assert not Path("runs/table.png").exists()
