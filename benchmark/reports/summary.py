"""A table's figures, whatever format it is rendered in."""

from dataclasses import dataclass
from statistics import fmean, stdev

from benchmark.runs.layout import Layout, LayoutColumn, LayoutRow
from benchmark.runs.records import Record, RecordStore
from benchmark.tables.reported import reported_table


@dataclass(frozen=True)
class Cell:
    records: list[Record]
    """One for each seed that has ended."""
    planned: int
    domain: str | None
    scores_clients: bool
    reported: str | None

    @property
    def status(self) -> str:
        """One seed that diverged or failed marks the cell: the others' mean would flatter it."""
        faults = [record.status for record in self.records if record.status != "done"]
        return faults[0] if faults else "pending" if self.planned and not self.records else "done"

    @property
    def values(self) -> list[float]:
        scored = self.records if self.status == "done" else []
        values = (r.mean if self.domain is None else r.scores.get(self.domain) for r in scored)
        return [value for value in values if value is not None]

    @property
    def mean(self) -> float | None:
        return round(fmean(self.values), 2) if self.values else None

    @property
    def deviation(self) -> float | None:
        """Over seeds."""
        return stdev(self.values) if len(self.values) > 1 else None

    @property
    def spread(self) -> float | None:
        """The standard deviation over clients, averaged over seeds."""
        spreads = [record.spread for record in self.records if record.spread is not None]
        return fmean(spreads) if self.scores_clients and spreads else None


@dataclass(frozen=True)
class Line:
    label: str
    model: str
    added: bool
    """Whether the paper's table lacks this method."""
    parts: list[list[Record]]
    planned: int
    cells: list[Cell]

    @property
    def name(self) -> str:
        return f"{self.label} on {self.model}"

    @property
    def records(self) -> list[Record]:
        return [record for part in self.parts for record in part]


def summarise(layout: Layout, store: RecordStore) -> list[Line]:
    return [_line(layout, row, store) for row in layout.rows]


def best(lines: list[Line], column: int) -> float | None:
    means = (line.cells[column].mean for line in lines)
    return max((mean for mean in means if mean is not None), default=None)


def _line(layout: Layout, row: LayoutRow, store: RecordStore) -> Line:
    parts = [[record for run in runs if (record := store.read(run))] for runs in row.runs]
    paper = reported_table(layout.reported)

    def cell(column: LayoutColumn) -> Cell:
        part, reported = layout.parts[column.part], None
        if part.data_kind in ("full", "sample"):
            reported = paper.figure(row.reported, row.model, column.reported)
        planned = len(row.runs[column.part])
        return Cell(parts[column.part], planned, column.domain, part.scores_clients, reported)

    added = bool(paper.cells) and not paper.has_row(row.reported)
    cells = [cell(column) for column in layout.columns]
    return Line(row.label, row.model, added, parts, sum(map(len, row.runs)), cells)
