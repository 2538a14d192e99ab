"""The figures in the papers' tables, as printed."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from data_modules.support.delimited import read_delimited
from data_modules.support.names import canonical


@dataclass(frozen=True)
class Printed:
    table: str
    dataset: str
    row: str
    model: str
    column: str
    value: str
    std: str
    unit: str


@dataclass(frozen=True)
class ReportedTable:
    cells: dict[tuple[str, str], list[Printed]]
    """By row and column. A column may be preceded by its dataset's name."""

    def has_row(self, row: str) -> bool:
        return any(canonical(row) == known for known, _ in self.cells)

    def cell(self, row: str, model: str, column: str) -> Printed | None:
        cells = self.cells.get((canonical(row), canonical(column)), [])
        return next((c for c in cells if canonical(c.model) in (canonical(model), "")), None)

    def only_cell(self, row: str, column: str) -> Printed | None:
        """Whatever its model, if the row is printed with one."""
        cells = self.cells.get((canonical(row), canonical(column)), [])
        return cells[0] if len(cells) == 1 else None

    def beside(self, cell: Printed, row: str) -> Printed | None:
        """Another row's figure, in the same column and on the same model."""
        place = cell.dataset, cell.column, cell.model
        others = (c for key, cs in self.cells.items() if key[0] == canonical(row) for c in cs)
        return next((c for c in others if (c.dataset, c.column, c.model) == place), None)


@cache
def printed_cells() -> list[Printed]:
    header, rows = read_delimited(Path(__file__).with_name("reported.csv"), ["paper", "table"])
    cells = (dict(zip(header, row, strict=True)) for row in rows.values())
    return [Printed(table=f"{c.pop('paper')}-{c.pop('table')}", **c) for c in cells]


@cache
def reported_table(table_id: str | None) -> ReportedTable:
    cells: dict[tuple[str, str], list[Printed]] = {}
    for cell in (cell for cell in printed_cells() if cell.table == table_id):
        # Ours name the domain first, and then any measure but plain accuracy.
        name = re.sub(r"(self-training) (.*)", r"\2 \1", cell.column.removeprefix("direct "))
        for column in (name, cell.dataset + name):
            cells.setdefault((canonical(cell.row), canonical(column)), []).append(cell)
    return ReportedTable(cells)
