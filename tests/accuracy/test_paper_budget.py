"""The published runs at the paper budget, held to today's tables and to their verdicts."""

import os
from pathlib import Path

import pytest

from benchmark.planning.plan import plan_table
from benchmark.planning.request import Request
from benchmark.records.layout import Layout
from benchmark.records.store import RecordStore
from benchmark.reports.findings import findings
from benchmark.reports.summary import summarise
from benchmark.tables.files import find_table
from data_modules.catalog import open_dataset

RESULTS = RecordStore(Path(__file__).parents[2] / "results")
LAYOUTS = {name: t for name, t in Layout.all_in(RESULTS.folder).items() if not t.reduced}
ROOT = Path(os.environ.get("FEDSHIFT_REAL_DATA", "")).absolute()
ONE_DSLR_IMAGE = 100 / 32 / 4  # in points of the mean over four domains


def current_records(layout):
    lines = summarise(layout, RESULTS)
    return [record for line in lines if not line.row.outdated for record in line.records]


def planned_jobs(layout, **flags):
    methods = list(dict.fromkeys(row.method for row in layout.rows))
    flags |= {"methods": methods, "seeds": len(layout.seeds)}
    request = Request(budget="paper", device="cpu", dry_run=True, **flags)
    return plan_table(find_table(layout.table), request).jobs


def settings(config):
    """A record lacks the optional settings that came after it, and is reused however it rounds."""
    rounding = "device", "precision"
    return {k: value for k, value in config.items() if value is not None and k not in rounding}


def require_whole(dataset):
    data = open_dataset(dataset, ROOT, offline=True)
    data.setup()
    if data.kind != "full":
        pytest.skip(f"{ROOT} has no whole copy of {dataset}")


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_record_has_the_settings_that_its_table_has_today(name, empty_cache):
    jobs, records = planned_jobs(LAYOUTS[name]), current_records(LAYOUTS[name])
    planned = [settings(job.config.model_dump(mode="json")) for job in jobs]
    assert not [record.id for record in records if settings(record.config) not in planned]


@pytest.mark.real_data
def test_whole_cifar_10_has_the_ids_of_the_published_runs():
    require_whole("cifar10")
    layout = LAYOUTS["fda-meta-3b-paper"]
    ids = {record.id for record in current_records(layout) if record.config["device"] == "cpu"}
    assert ids and ids <= {job.id for job in planned_jobs(layout, data_root=ROOT)}


@pytest.mark.real_data
def test_mpft_on_office_caltech_keeps_its_scores_and_verdicts_when_trained_again(from_the_hub):
    require_whole("office-caltech")
    runs = from_the_hub("table fedpte-2 --budget paper --methods mpft")
    for run in runs:
        published = RESULTS.read(run["id"])
        assert published, "This copy of the data, or this code, gives runs that are not published."
        assert run["mean"] == pytest.approx(published.mean, abs=1.2 * ONE_DSLR_IMAGE)
    again = {f.printed: f.verdict for f in findings(RecordStore(Path("runs"))) if f.verdict}
    assert len(again) == 5
    assert again.items() <= {f.printed: f.verdict for f in findings(RESULTS)}.items()
