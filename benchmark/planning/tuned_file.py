"""Reads the user's tuned file for a table. What an earlier release did not write is filled in."""

from collections.abc import Iterator
from pathlib import Path

from benchmark.planning.part import Part, cells
from benchmark.tables.tuned import TunedRow, TunedValues
from data_modules.photographs.office_caltech import OURS, OfficeCaltech


def read_tuned(file: Path, parts: list[Part]) -> TunedValues:
    saved = TunedValues.read(file)
    choices = _identified(saved, parts) if saved.format == 1 else saved.choices
    return saved.model_copy(update={"format": 2, "choices": list(map(_with_split, choices))})


def _with_split(entry: TunedRow) -> TunedRow:
    """A file that names no split is from when Office-Caltech-10 had only ours."""
    unnamed = entry.dataset == OfficeCaltech.name and not entry.split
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
