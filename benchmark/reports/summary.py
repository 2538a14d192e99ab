"""A table's figures, whatever format it is rendered in."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from benchmark.records.layout import Layout, LayoutColumn, LayoutRow, Selection
from benchmark.records.record import Record
from benchmark.records.store import RecordStore
from benchmark.reports.measures import Measure, find_measure
from benchmark.reports.weighting import weighted
from benchmark.tables.reported import Printed, reported_table
from data_modules.support.names import natural_order

PUBLISHED_KINDS = ("full", "sample", "missing")
OTHER_DOMAINS, OTHER_MODEL = "the paper's mean has more domains", "the paper has another model"
UNTUNED = " (untuned)"
DRAWN = {"clusters": "clusters_per_class", "features": "tsne"}
PARTITION = (
    *("clients", "participation", "alpha", "min_client_samples", "train_fraction", "corruptions"),
    *("train_samples", "test_samples", "validation_share", "hold_out_validation"),
    *("mixed_ratio", "dominant", "target", "partition", "classes_per_client", "new_clients"),
    *("shots", "fixed_validation"),
)
"""Rows that differ in any of these had other clients or other test data."""


@dataclass(frozen=True)
class Cell:
    parts: list[list[Record]]
    """For each part that has runs, a record for each seed that has ended."""
    column: LayoutColumn
    measure: Measure
    selection: Selection
    scores_clients: bool
    weighted_mean: bool
    lacks_data: bool
    reported: str | None
    printed: Printed | None
    """The paper's cell in this place, even if ours has other data or another model."""
    withheld: str | None = None
    """Why the paper's figure is not shown beside ours."""

    @cached_property
    def records(self) -> list[Record]:
        return [record for part in self.parts for record in part]

    @cached_property
    def status(self) -> str:
        """One seed that diverged or failed marks the cell: the others' mean would flatter it."""
        faults = [record.status for record in self.records if record.status != "done"]
        if faults or self.lacks_data:
            return faults[0] if faults else "not-run"
        return "pending" if self.parts and not self._whole_seeds() else "done"

    @cached_property
    def by_seed(self) -> dict[int, float]:
        """Empty if any seed lacks the measure, such as a goal that it never reached."""
        seeds = self._whole_seeds() if self.status == "done" else ()
        values = {seed: self._value(self._runs_by_seed[seed]) for seed in seeds}
        known = {seed: value for seed, value in values.items() if value is not None}
        return known if len(known) == len(values) else {}

    def _value(self, runs: list[Record]) -> float | None:
        if across := self.measure.across:
            return _of_all(across, self._members(runs))
        values = [self.measure.value(run, self.column.domain, self.selection) for run in runs]
        return _of_all(fmean, values)

    def _members(self, runs: list[Record]) -> list[float | None]:
        members = (self.measure.members(run, self.column.domain, self.selection) for run in runs)
        return [value for values in members for value in values]

    @cached_property
    def values(self) -> list[float]:
        return list(self.by_seed.values())

    @cached_property
    def mean(self) -> float | None:
        return round(fmean(self.values), self.measure.digits) if self.values else None

    @property
    def worst(self) -> float | None:
        """The score of its worst domain or client, averaged over seeds."""
        members = (self._members(self._runs_by_seed[seed]) for seed in self.by_seed)
        return _of_all(fmean, [_of_all(self.measure.worst_of, values) for values in members])

    @property
    def deviation(self) -> float | None:
        """Over seeds."""
        return stdev(self.values) if len(self.values) > 1 else None

    @property
    def spread(self) -> float | None:
        """The standard deviation over clients, averaged over seeds."""
        spreads = [record.spread for record in self.records if record.spread is not None]
        return fmean(spreads) if self.scores_clients and spreads else None

    @cached_property
    def _runs_by_seed(self) -> dict[int, list[Record]]:
        runs = defaultdict(list)
        for record in self.records:
            runs[record.config["seed"]].append(record)
        return runs

    def _whole_seeds(self) -> list[int]:
        """Those that have ended in every part."""
        seeds = [{record.config["seed"] for record in part} for part in self.parts]
        return sorted(set.intersection(*seeds)) if seeds else []


@dataclass(frozen=True)
class Line:
    row: LayoutRow
    added: bool
    """Whether the paper's table lacks this method."""
    parts: list[list[Record]]
    cells: list[Cell]
    """For each of the table's measures in turn, one a column."""
    mark: str = ""
    """A warning that follows its label wherever it is shown."""

    @property
    def label(self) -> str:
        return self.row.label + (f" ({self.row.caveat})" if self.row.caveat else "")

    @property
    def name(self) -> str:
        return f"{self.label} on {self.row.model}"

    @property
    def planned(self) -> int:
        return sum(map(len, self.row.runs))

    @cached_property
    def records(self) -> list[Record]:
        return [record for part in self.parts for record in part]


Tables = list[tuple[Layout, list[Line]]]


def summarise(layout: Layout, store: RecordStore) -> list[Line]:
    return [_line(layout, row, store) for row in layout.rows]


def all_tables(store: RecordStore) -> Tables:
    layouts = sorted(Layout.all_in(store.folder).values(), key=lambda t: natural_order(t.id))
    return [(layout, summarise(layout, store)) for layout in layouts]


def has_results(lines: list[Line]) -> bool:
    return any(cell.values for line in lines for cell in line.cells)


def has_figure(layout: Layout, lines: list[Line]) -> bool:
    return bool(layout.figure) and has_results(lines) and not unlogged(layout, lines)


def unlogged(layout: Layout, lines: list[Line]) -> str | None:
    """What the figure draws, if no run has it. Only training shows what a method logs."""
    name, records = DRAWN.get(layout.figure or ""), (r for line in lines for r in line.records)
    return None if any(name in record.diagnostics for record in records) else name


def summary_columns(lines: list[Line]) -> list[int]:
    """The first measure's columns that sum up a dataset or a setting, and not one of its
    domains."""
    cells = [cell for cell in lines[0].cells if cell.measure is lines[0].cells[0].measure]
    whole = [
        k for k, cell in enumerate(cells) if not cell.column.domain and not cell.column.held_out
    ]
    return [k for k in whole if any(line.cells[k].values for line in lines)]


def main_column(lines: list[Line]) -> int:
    """The one that a table is ranked by: the first of those that the most rows have run."""
    columns = summary_columns(lines) or range(len(lines[0].cells))
    return max(columns, key=lambda k: sum(bool(line.cells[k].records) for line in lines))


def families(lines: list[Line]) -> dict[str | None, list[Line]]:
    """Rows without a heading come first."""
    headings = dict.fromkeys(
        sorted((line.row.family for line in lines), key=lambda f: f is not None)
    )
    return {heading: [line for line in lines if line.row.family == heading] for heading in headings}


def alike(lines: list[Line]) -> list[list[Line]]:
    """The rows that have a figure, in groups that had the same data."""
    groups: list[list[Line]] = []
    for line in (line for line in lines if any(cell.values for cell in line.cells)):
        if group := next((g for g in groups if all(same_data(line, other) for other in g)), None):
            group.append(line)
        else:
            groups.append([line])
    return groups


def same_data(first: Line, second: Line) -> bool:
    """By each part's first run, where both have one so far."""
    pairs = ((a[0], b[0]) for a, b in zip(first.parts, second.parts, strict=True) if a and b)
    same_parts = list(map(bool, first.row.runs)) == list(map(bool, second.row.runs))
    return same_parts and all(
        a.config.get(key) == b.config.get(key)
        for a, b in pairs
        for key in _data_keys(a) & _data_keys(b)
    )


def trains(record: Record) -> bool:
    return bool(record.bytes_up or record.diagnostics or record.scores_clients or not record.scores)


def _data_keys(record: Record) -> set[str]:
    """To a row that trains nothing, the amount of training data makes no difference."""
    return set(PARTITION) - (set() if trains(record) else {"train_samples", "validation_share"})


def best_two(lines: list[Line], column: int) -> list[float]:
    means = {mean for line in lines if (mean := line.cells[column].mean) is not None}
    measure = lines[0].cells[column].measure
    return sorted(means, reverse=not measure.lower_is_better)[:2] if measure.has_best else []


def shows_spread(layout: Layout) -> bool:
    """The record has the spread of the last round's plain accuracy."""
    return (layout.measures, layout.metric, layout.selection) == (["accuracy"], "accuracy", "last")


def _of_all(
    reduce: Callable[[list[float]], float | None], values: list[float | None]
) -> float | None:
    """None if any of them is, since the others alone would flatter it."""
    known = [value for value in values if value is not None]
    return reduce(known) if known and len(known) == len(values) else None


def _line(layout: Layout, row: LayoutRow, store: RecordStore) -> Line:
    parts = [[record for run in runs if (record := store.read(run))] for runs in row.runs]
    if layout.weighted_mean:
        parts = [list(map(weighted, part)) for part in parts]
    paper = reported_table(layout.reported)
    # A column that is named after its dataset finds its own figures. "Avg" would find any.
    other_data = not layout.parts[0].target and any(
        v.startswith("--dataset") for v in layout.variant
    )

    def cell(column: LayoutColumn, measure: Measure) -> Cell:
        shown, name = [layout.parts[number] for number in column.parts], column.reported
        if measure.reported != "Avg":
            name = name.removesuffix("Avg") + measure.reported
        exact = paper.cell(row.reported, row.reported_model or row.model, name)
        published = all(part.data_kind in PUBLISHED_KINDS for part in shown) and not other_data
        run = [parts[number] for number in column.parts if row.runs[number]]
        printed = (exact or paper.only_cell(row.reported, name)) if published else None
        fewer = not (column.domain or column.held_out) and any(
            record.data["missing"] for part in run for record in part
        )
        withheld = OTHER_MODEL if not exact else OTHER_DOMAINS if fewer else None
        return Cell(
            parts=run,
            column=column,
            measure=measure,
            selection=layout.selection,
            scores_clients=shown[0].scores_clients and shows_spread(layout),
            weighted_mean=layout.weighted_mean,
            lacks_data=any(part.data_kind == "missing" for part in shown),
            reported=printed.value if printed and not withheld else None,
            printed=printed,
            withheld=withheld if printed else None,
        )

    added = bool(paper.cells) and not paper.has_row(row.reported)
    measures = (find_measure(name, layout.metric) for name in layout.measures)
    cells = [cell(column, measure) for measure in measures for column in layout.columns]
    mark = UNTUNED * (row.untuned and not layout.untuned) + " (outdated)" * row.outdated
    return Line(row, added, parts, cells, mark)
