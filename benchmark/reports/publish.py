"""Copies a table and the records behind it into another folder, such as results/."""

from pathlib import Path

from benchmark.records.layout import Layout
from benchmark.records.store import RecordStore, refuse_newer
from benchmark.reports.output import write_table
from data_modules.errors import InputError


def publish(
    layout: Layout,
    source: RecordStore,
    target: RecordStore,
    unfinished: bool = False,
    replace: bool = False,
) -> Path:
    records = [record for run in layout.runs if (record := source.read(run))]
    if (lacking := len(layout.runs) - len(records)) and not unfinished:
        raise InputError(
            f"{layout.id} lacks {lacking} of its runs. Finish it before publishing, or give "
            "--unfinished."
        )
    if not replace:
        there = Layout.all_in(target.folder)
        if (other := there.get(layout.id)) and _is_a_version(layout, other):
            _refuse_less(layout, other, source, target)
        layout = layout.named_for(target.folder)
        if other := there.get(layout.id):
            _refuse_less(layout, other, source, target)
    before = _published_runs(target)
    for record in records:
        if record.finished or not target.finished(record.id):
            target.write(record)
    layout.write(target.folder)
    if target.folder.resolve() != source.folder.resolve():
        for run in before - _published_runs(target):  # behind the version that this one replaces
            refuse_newer(target.record_path(run))
            target.record_path(run).unlink(missing_ok=True)
    return write_table(layout, target)


def _is_a_version(new: Layout, old: Layout) -> bool:
    return (new.variant, new.origin) == (old.variant, old.origin)


def _refuse_less(new: Layout, old: Layout, source: RecordStore, target: RecordStore) -> None:
    ours = sum(bool(source.finished(run) or target.finished(run)) for run in new.runs)
    theirs = sum(bool(target.finished(run)) for run in old.runs)
    fewer = ours < theirs and (new.budget == old.budget or not ours)
    if lack := new.short_of(old) or (fewer and f"{ours} finished"):
        raise InputError(
            f"{target.folder} has {old.id} with {theirs} finished runs at the {old.budget} budget, "
            f"and this one is less well founded ({lack}). Give it another name with `fedshift "
            "table --name`, or give --replace, which deletes those records."
        )


def _published_runs(store: RecordStore) -> set[str]:
    return {run for layout in Layout.all_in(store.folder).values() for run in layout.runs}
