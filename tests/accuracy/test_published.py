"""results/ shows what its records hold."""

from pathlib import Path

from benchmark.reports.audit import findings, render_audit
from benchmark.reports.markdown import render
from benchmark.reports.output import leaderboard_of, texts_of
from benchmark.runs.layout import Layout
from benchmark.runs.records import RecordStore

RESULTS = RecordStore(Path(__file__).parents[2] / "results")
LAYOUTS = Layout.all_in(RESULTS.folder)


def test_each_page_is_what_the_records_render_to():
    rendered = leaderboard_of(RESULTS) | {"audit.md": render_audit(findings(RESULTS))}
    for name, layout in LAYOUTS.items():
        rendered |= {f"{name}.md": render(layout, RESULTS)} | texts_of(layout, RESULTS)
    files = (p for p in RESULTS.folder.rglob("*") if p.suffix in (".md", ".html", ".tex", ".csv"))
    pages = {p.relative_to(RESULTS.folder).as_posix(): p.read_text("utf-8") for p in files}
    del pages["findings.md"]
    assert pages.keys() == rendered.keys()
    assert not [name for name in pages if pages[name] != rendered[name]]


def test_each_record_is_in_a_table_and_from_a_clean_commit():
    records = RESULTS.all()
    assert {r.id for r in records} == set().union(*(layout.runs for layout in LAYOUTS.values()))
    assert not [r.id for r in records if "dirty" in (r.environment["commit"] or "dirty")]
