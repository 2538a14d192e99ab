"""results/ shows what its records hold."""

from pathlib import Path

from benchmark.reports.markdown import render
from benchmark.runs.layout import Layout
from benchmark.runs.records import RecordStore

RESULTS = RecordStore(Path(__file__).parents[2] / "results")
LAYOUTS = Layout.all_in(RESULTS.folder)


def test_each_table_is_what_its_records_render_to():
    pages = {path.stem: path.read_text("utf-8") for path in RESULTS.folder.glob("*.md")}
    del pages["README"]
    assert pages and pages == {name: render(layout, RESULTS) for name, layout in LAYOUTS.items()}


def test_each_record_is_in_a_table_and_from_a_clean_commit():
    records = RESULTS.all()
    assert {r.id for r in records} == set().union(*(layout.runs for layout in LAYOUTS.values()))
    assert not [r.id for r in records if "dirty" in (r.environment["commit"] or "dirty")]
