"""Paired differences between rows. With one seed, all rows get the same partition, initial weights
and batches, so a seed is a pair."""

from dataclasses import dataclass, replace
from math import sqrt
from statistics import fmean, stdev

from scipy.special import stdtrit

from benchmark.reports.measures import MEBIBYTE
from benchmark.reports.summary import Cell, Line, families, summary_columns
from benchmark.runs.layout import Layout

ERROR_RATE = 0.05
FEWEST_SEEDS = 3
Interval = tuple[float, float]


def interval(differences: list[float], comparisons: int) -> Interval | None:
    """Student's, widened by Bonferroni's rule: the chance that any of a table's misses is 5%."""
    if (count := len(differences)) < FEWEST_SEEDS:
        return None
    quantile = float(stdtrit(count - 1, 1 - ERROR_RATE / comparisons / 2))
    margin = quantile * stdev(differences) / sqrt(count)
    return fmean(differences) - margin, fmean(differences) + margin


@dataclass(frozen=True)
class Comparison:
    line: Line
    against: Line
    cell: Cell
    differences: list[float]
    """By seed."""
    comparisons: int = 0
    """In the whole table."""

    @property
    def difference(self) -> float | None:
        return fmean(self.differences) if self.differences else None

    @property
    def interval(self) -> Interval | None:
        return interval(self.differences, self.comparisons)

    @property
    def verdict(self) -> str:
        if self.line is self.against:
            return "the reference"
        if not self.differences:
            return "nothing to compare with"
        if self.interval is None:
            return "too few seeds to tell"
        low, high = self.interval
        if low <= 0 <= high:
            return "no clear difference"
        return "better" if (low > 0) != self.cell.measure.lower_is_better else "worse"

    @property
    def mebibytes(self) -> float:
        """Up and down, in a run."""
        return fmean(record.bytes_up + record.bytes_down for record in self.cell.records) / MEBIBYTE

    @property
    def seconds(self) -> float:
        return fmean(record.seconds for record in self.cell.records)


def comparisons(layout: Layout, lines: list[Line]) -> list[Comparison]:
    """Of each row that has a figure: with the chosen row, or with the first under its heading."""
    chosen = layout.row_named(layout.against) if layout.against else None
    found = []
    for column in summary_columns(lines):
        for members in families(lines).values():
            scored = [line for line in members if line.cells[column].values]
            for line in scored:
                against = next((other for other in lines if other.row is chosen), scored[0])
                ours, theirs = line.cells[column].by_seed, against.cells[column].by_seed
                seeds = [] if line is against else [seed for seed in ours if seed in theirs]
                found.append(
                    Comparison(
                        line, against, line.cells[column], [ours[s] - theirs[s] for s in seeds]
                    )
                )
    count = sum(bool(comparison.differences) for comparison in found)
    return [replace(comparison, comparisons=count) for comparison in found]


def as_row(c: Comparison) -> dict[str, str | float | None]:
    low, high = c.interval or (None, None)
    return {
        "column": c.cell.column.title,
        "method": c.line.label,
        "model": c.line.row.model,
        "against": c.against.name,
        "mean": fmean(c.cell.values),
        "seeds": len(c.cell.values),
        "difference": c.difference,
        "low": low,
        "high": high,
        "verdict": c.verdict,
        "worst": c.cell.worst,
        "mebibytes": c.mebibytes,
        "seconds": c.seconds,
    }
