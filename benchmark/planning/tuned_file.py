"""Reads the user's tuned file for a table. What an earlier release did not write is filled in."""

from collections.abc import Iterator
from pathlib import Path

from benchmark.planning.part import Part, cells
from benchmark.tables.tuned import TunedRow, TunedValues
from data_modules.photographs.office_caltech import OURS


def read_tuned(file: Path, parts: list[Part]) -> TunedValues:
    saved = TunedValues.read(file)
    choices = _identified(saved, parts) if saved.format == 1 else saved.choices
    choices = [_with_split(entry, parts) for entry in choices]
    return saved.model_copy(update={"format": 2, "choices": choices})


def _with_split(entry: TunedRow, parts: list[Part]) -> TunedRow:
    """An entry without a protocol is from when a dataset with several splits had only ours."""
    several = any(part.data.name == entry.dataset and part.data.split for part in parts)
    unnamed = several and not (entry.split or entry.protocol)
    return entry.model_copy(update={"split": OURS}) if unnamed else entry


def _identified(saved: TunedValues, parts: list[Part]) -> Iterator[TunedRow]:
    """Format 1 has only labels, so the table's rows must say what each entry is for."""
    by_label = {(entry.row, entry.part): entry for entry in reversed(saved.choices)}
    for row, part in cells(parts):
        unlabelled = f"{row.method.title or row.method.name} on {row.backbone.title}"
        if entry := by_label.get((row.title, part.name)) or by_label.get((unlabelled, part.name)):
            subject = {"row": row.title, "method": row.method.name, "model": row.model}
            yield entry.model_copy(
                update=subject | {"dataset": part.data.name, "target": part.target}
            )
