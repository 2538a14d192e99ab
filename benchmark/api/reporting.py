"""The commands that write pages from the records, and train nothing."""

import logging
from pathlib import Path

from benchmark.records.layout import Layout, Metric, Selection
from benchmark.records.store import RecordStore
from benchmark.reports import publish as publishing
from benchmark.reports.audit import render_audit
from benchmark.reports.findings import Finding, findings
from benchmark.reports.output import write_leaderboard, write_table
from data_modules.errors import InputError
from data_modules.support.files import write_text
from data_modules.support.names import look_up

log = logging.getLogger("fedshift")
VIEWS = ("--selection", "--metric", "--measures")


def report(
    tables: list[str] | None,
    out: Path,
    selection: Selection | None,
    metric: Metric | None,
    against: str | None,
    measures: list[str] | None = None,
    printed: bool = False,
) -> list[Path]:
    known, store = Layout.all_in(out), RecordStore(out)
    if not known and not (out / "records").is_dir():
        raise InputError(f"{out} holds no records. Make a table first, or give --out.")
    chosen = [look_up(f"table in {out}", name, known) for name in tables or known]
    if (
        selection or metric or measures
    ):  # another view is made of the plain one, and stands beside it
        chosen = [t for t in chosen if tables or not any(v.startswith(VIEWS) for v in t.variant)]
    views = [(layout, layout.shown(selection, metric, against, measures)) for layout in chosen]
    layouts = [new if new.variant == old.variant else new.named_for(out) for old, new in views]
    paths = [write_table(layout, store, printed) for layout in layouts]
    if (out / "audit.md").exists():
        audit(out)
    if known:
        write_leaderboard(store)
    else:
        log.info("%s holds single runs, but no table to render.", out)
    return paths


def audit(out: Path) -> list[Finding]:
    write_text(out / "audit.md", render_audit(found := findings(store := RecordStore(out)), store))
    return found


def publish(
    tables: list[str], out: Path, to: Path, unfinished: bool = False, replace: bool = False
) -> list[Path]:
    from benchmark.registry.outdated import with_outdated_rows

    known = Layout.all_in(out)
    layouts = [look_up(f"table in {out}", name, known) for name in tables]
    stores = RecordStore(out), RecordStore(to)
    paths = [publishing.publish(layout, *stores, unfinished, replace) for layout in layouts]
    for layout in Layout.all_in(to).values():
        if (marked := with_outdated_rows(layout, RecordStore(to))) != layout:
            write_table(marked, RecordStore(to))
    audit(to)
    write_leaderboard(RecordStore(to))
    return paths
