"""Finds the rows of a stored table whose method has changed since they were run."""

from benchmark.federation.simulation import ENGINE_REVISION
from benchmark.records.layout import Layout, LayoutRow
from benchmark.records.record import Record
from benchmark.records.store import RecordStore
from benchmark.registry.edits import without_edits
from benchmark.registry.methods import find_method
from data_modules.errors import InputError


def with_outdated_rows(layout: Layout, store: RecordStore) -> Layout:
    def marked(row: LayoutRow) -> LayoutRow:
        records = (store.finished(run) for part in row.runs for run in part)
        return row.model_copy(update={"outdated": any(map(_is_outdated, filter(None, records)))})

    return layout.model_copy(update={"rows": list(map(marked, layout.rows))})


def _is_outdated(record: Record) -> bool:
    try:
        version = find_method(record.config["method"]).version
    except InputError:  # a user's file, or a plug-in that is not installed here
        return False
    made = record.environment
    # An edit in this checkout does not outdate the runs of the shipped code.
    current = (version, without_edits(version))
    return made["engine_revision"] != ENGINE_REVISION or made["method_revision"] not in current
