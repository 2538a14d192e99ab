"""The figures in the papers' tables, as printed."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from data_modules.names import canonical


@dataclass(frozen=True)
class ReportedTable:
    cells: dict[tuple[str, str, str], str]
    """By row, model and column. A column may be preceded by its dataset's name."""

    def has_row(self, row: str) -> bool:
        return any(canonical(row) == known for known, _, _ in self.cells)

    def figure(self, row: str, model: str, column: str) -> str | None:
        return self.cells.get((canonical(row), canonical(model), canonical(column)))


@cache
def reported_table(table_id: str | None) -> ReportedTable:
    with Path(__file__).with_name("reported.csv").open(encoding="utf-8", newline="") as file:
        lines = [c for c in csv.DictReader(file) if f"{c['paper']}-{c['table']}" == table_id]
    return ReportedTable(
        {
            (canonical(c["row"]), canonical(c["model"]), canonical(column)): c["value"]
            for c in lines
            for column in (c["column"], c["dataset"] + c["column"])
        }
    )
