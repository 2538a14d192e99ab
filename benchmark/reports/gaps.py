"""Ours minus a printed figure, with its error and its verdict."""

from dataclasses import dataclass
from math import inf, sqrt
from statistics import fmean, variance

from scipy.special import stdtrit

from benchmark.records.record import Record
from benchmark.reports.summary import Cell

AGREES, HIGHER, LOWER, COMPATIBLE = VERDICTS = "agrees", "is higher", "is lower", "is compatible"
WIDEST_MARGIN, NARROWEST_MARGIN = 2.0, 0.5
OUR_SPLIT = "ours"
"""A record that names any other split has the one that its paper used."""


@dataclass(frozen=True)
class Spread:
    """Of one run's score over seeds."""

    variance: float
    freedom: int


@dataclass(frozen=True)
class Gap:
    points: float
    error: float
    """Its standard error."""
    freedom: float
    margin: float

    def reach(self, level: float) -> float:
        """Half the width of its interval."""
        return float(stdtrit(self.freedom, (1 + level) / 2)) * self.error

    @property
    def verdict(self) -> str:
        if abs(self.points) + self.reach(0.90) <= self.margin:
            return AGREES
        if abs(self.points) > max(self.reach(0.95), self.margin):
            return HIGHER if self.points > 0 else LOWER
        return COMPATIBLE


def gap_of(cell: Cell, printed: float, spread: Spread, plain: list[float]) -> Gap:
    """`plain` has the scores of the rows that use no method."""
    seeds, sampling = spread.variance / len(cell.values), sampling_variance(cell)
    # Welch and Satterthwaite's rule, with the sampling error taken as known.
    freedom = spread.freedom * (1 + sampling / seeds) ** 2 if seeds else inf
    points = fmean(cell.values) - printed
    return Gap(points, sqrt(seeds + sampling), freedom, margin(printed, plain))


def margin(printed: float, plain: list[float]) -> float:
    """Narrow near a plain row's score, or a method that does nothing would agree."""
    return max(NARROWEST_MARGIN, min([WIDEST_MARGIN, *(abs(printed - p) / 2 for p in plain)]))


def pooled(cells: list[Cell]) -> Spread | None:
    seeds = [cell.values for cell in cells if len(cell.values) > 1]
    if not (freedom := sum(len(values) - 1 for values in seeds)):
        return None
    return Spread(sum((len(values) - 1) * variance(values) for values in seeds) / freedom, freedom)


def sampling_variance(cell: Cell) -> float:
    """What another draw of the test sets would add. More seeds do not lessen it, since the
    printed figure has one draw of its own."""
    by_part = [
        fmean(_of_a_run(record, cell) for record in part if record.config["seed"] in cell.by_seed)
        for part in cell.parts
    ]
    return sum(by_part) / len(by_part) ** 2


def _of_a_run(record: Record, cell: Cell) -> float:
    if _has_papers_test_set(record):
        return 0
    names = [cell.column.domain] if cell.column.domain else list(record.scores)
    sizes = [record.data["test"][name] for name in names]
    weights = sizes if cell.weighted_mean else [1] * len(sizes)
    parts = map(_binomial, (record.scores[name] for name in names), sizes)
    return float(sum(w**2 * v for w, v in zip(weights, parts, strict=True)) / sum(weights) ** 2)


def _binomial(score: float, size: int) -> float:
    """With one more hit and one more miss, so that 100% of a few images is not taken as exact."""
    smoothed = (score * size + 100) / (size + 2)
    return smoothed * (100 - smoothed) / size


def _has_papers_test_set(record: Record) -> bool:
    whole_domain = record.config["protocol"] == "lodo" and not record.config.get("test_samples")
    return whole_domain or bool(record.data.get("split", OUR_SPLIT) != OUR_SPLIT)
