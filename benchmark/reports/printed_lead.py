"""By how much a paper prints one row above another."""

from statistics import fmean

from benchmark.reports.statistics import Comparison
from benchmark.reports.summary import Cell, Line
from benchmark.tables.papers import Claim, papers
from benchmark.tables.reported import reported_table


def printed_lead(claim: Claim, rival: str, comparison: Comparison) -> float | None:
    """From the first of the claim's tables that prints both rows as percentages."""
    for table in claim.tables:
        for columns in _columns(comparison.cell):
            ours = _printed(table, claim.row, comparison.line, columns)
            theirs = _printed(table, rival, comparison.against, columns)
            if ours is not None and theirs is not None:
                return ours - theirs
    return None


def _columns(cell: Cell) -> list[list[str]]:
    """Printed columns whose mean stands for the cell, best first. Its own domains come first,
    since ours may hold out one domain only, or lack one."""
    if cell.measure.reported != "Avg":
        return [[cell.column.reported.removesuffix("Avg") + cell.measure.reported]]
    dataset, done = cell.records[0].config["dataset"], (r for r in cell.records if r.scores)
    domains = list(dict.fromkeys(name for record in done for name in record.scores))
    return [[dataset + name for name in domains], domains, [cell.column.reported]]


def _printed(table: str, name: str, line: Line, columns: list[str]) -> float | None:
    row = papers().printed_as.get(table, {}).get(name, line.row.reported)
    paper, model = reported_table(table), line.row.reported_model or line.row.model
    cells = [paper.cell(row, model, column) or paper.only_cell(row, column) for column in columns]
    values = [float(cell.value) for cell in cells if cell and cell.unit.endswith("%")]
    return fmean(values) if len(values) == len(columns) else None
