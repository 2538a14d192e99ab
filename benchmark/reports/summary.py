"""A table's figures, whatever format it is rendered in."""

from dataclasses import dataclass
from statistics import fmean, stdev

from benchmark.runs.layout import Layout, LayoutRow
from benchmark.runs.records import Record, RecordStore
from benchmark.tables.reported import reported_table

AVERAGE = ""
"""The key of a line's average, which no domain can be named."""


@dataclass(frozen=True)
class Cell:
    values: list[float]
    """One a seed."""
    reported: str | None

    @property
    def mean(self) -> float | None:
        return round(fmean(self.values), 2) if self.values else None

    @property
    def deviation(self) -> float | None:
        return stdev(self.values) if len(self.values) > 1 else None


@dataclass(frozen=True)
class Line:
    label: str
    model: str
    added: bool
    """Whether the paper's table lacks this method."""
    records: list[Record]
    planned: int
    cells: dict[str, Cell]

    @property
    def name(self) -> str:
        return f"{self.label} on {self.model}"

    @property
    def status(self) -> str:
        """One seed that diverged or failed marks the row: a mean of the others would flatter it."""
        faults = [record.status for record in self.records if record.status != "done"]
        return faults[0] if faults else "done" if self.records else "pending"


def summarise(layout: Layout, store: RecordStore) -> list[Line]:
    return [_line(layout, row, store) for row in layout.rows]


def best(lines: list[Line], column: str) -> float | None:
    means = (line.cells[column].mean for line in lines)
    return max((mean for mean in means if mean is not None), default=None)


def _line(layout: Layout, row: LayoutRow, store: RecordStore) -> Line:
    records = [record for run in row.runs if (record := store.read(run))]
    scored = records if all(record.status == "done" for record in records) else []
    paper = reported_table(layout.reported)
    on_papers_data = layout.data_kind in ("full", "sample")

    def cell(column: str, values: list[float]) -> Cell:
        return Cell(values, paper.figure(row.label, row.model, column) if on_papers_data else None)

    cells = {c: cell(c, [r.scores[c] for r in scored if c in r.scores]) for c in layout.columns}
    average = cell("Avg", [record.mean for record in scored if record.mean is not None])
    added = bool(paper.cells) and not paper.has_row(row.label)
    return Line(row.label, row.model, added, records, len(row.runs), cells | {AVERAGE: average})
