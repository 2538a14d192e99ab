"""What a table file holds."""

import re
from collections.abc import Collection
from functools import reduce
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field

from benchmark.config import Count, Settings, validated
from benchmark.limits import MOST_SEEDS
from benchmark.tables.budgets import BUDGETS, Budget
from data_modules.support.names import canonical, look_up

Budgets = dict[str, dict[str, Any]]
Figure = Literal[
    "accuracy",
    "loss",
    "cost",
    "communication",
    "trade-off",
    "grid",
    "bars",
    "lines",
    "clusters",
    "partition",
    "features",
]
MEASURE_NAMES = (
    *("accuracy", "balanced-accuracy", "macro-f1", "auc", "calibration-error", "dice"),
    *("validation", "last-K", "peak-accuracy", "worst", "worst-tenth", "spread"),
    *("rounds-to-N", "megabytes-to-N", "rounds-to-peak", "upload", "round-time"),
    *("0-shot", "1-shot", "5-shot", "10-shot", "domain-distance", "self-training"),
    *("training-images", "test-images"),
)
_NUMBERS = {"-K": r"-[1-9]\d*", "-N": r"-(100|\d\d?(\.\d+)?)"}


def _known_measure(name: str) -> str:
    patterns = (re.sub("-[KN]$", lambda m: _NUMBERS[m[0]], known) for known in MEASURE_NAMES)
    if not any(re.fullmatch(pattern, name, re.ASCII) for pattern in patterns):
        raise ValueError(f"give one of {', '.join(MEASURE_NAMES)}, with a number for a last letter")
    return name


def reads_the_score(measure: str) -> bool:
    """Whether it is made of the rounds' scores, and so follows the metric."""
    kinds = ("validation", "last-", "worst", "spread", "rounds-to-", "megabytes-to-")
    return measure.endswith("accuracy") or measure.startswith(kinds)


Measure = Annotated[str, AfterValidator(_known_measure)]


class Row(Settings):
    method: str
    """A name, or a Python file's path relative to the table file."""
    label: str | None = None
    latex: str | None = None
    """Its label in LaTeX, as it is to be set, so that it can have mathematics."""
    reported: str | None = None
    """Its name in the paper's table, if not its label."""
    settings: dict[str, Any] = {}
    hyperparameters: dict[str, Any] = {}
    paper_defaults: dict[str, Any] = {}
    """Hyperparameters for the `paper` budget, where no shipped search replaces a default."""
    fixed: dict[str, Any] = {}
    """Settings that no budget changes."""
    budgets: Budgets = {}
    family: str | None = None
    """If not the first that takes its method."""
    _point: tuple[str, str] | None = None

    @property
    def point(self) -> tuple[str, str] | None:
        """In a grid: the key that it varies, and its value. A file cannot give one."""
        return self._point

    def defaults_at(self, budget: Budget) -> dict[str, Any]:
        return {} if budget.reduced else self.paper_defaults

    def at(self, key: str, value: Any, label: str) -> Self:
        """As a point of a grid."""
        method, _, name = key.rpartition(".")
        field = "hyperparameters" if method else "fixed"
        changes = {field: getattr(self, field) | {name: value}}
        row = self.model_copy(update=changes | {"label": f"{label}, {name} = {value}"})
        row._point = key, str(value)
        return row


class Family(Settings):
    """Rows that stand on the same kind of model, and so share settings and a heading."""

    title: str
    takes: list[str] = []
    """The methods that have all of these: their needs, or `centralized`."""
    reported: str | None = None
    """The model that the paper's table names for them."""
    tuned: str | None = None
    """Their search, unless the table or a column names one."""
    settings: dict[str, Any] = {}
    budgets: Budgets = {}


class Column(Settings):
    """A run of its own for each row. What it leaves out is the table's."""

    label: str
    reported: str | None = None
    group: str | None = None
    """The heading that it shares with its neighbours."""
    by_domain: bool = False
    """Whether it is a heading itself, over a column for each domain and one for their mean."""
    dataset: str | None = None
    protocol: str | None = None
    tuned: str | None = None
    settings: dict[str, Any] = {}
    budgets: Budgets = {}

    @property
    def title(self) -> str:
        return f"{self.group}, {self.label}" if self.group else self.label


class Table(Settings):
    id: str
    title: str
    extends: str | None = None
    """A table, by id or path, that gives the keys which this one leaves out."""
    source: str | None = None
    """The title of the paper that printed it."""
    reported: str | None = None
    """Its id in reported.csv."""
    figure: Figure | None = None
    measures: list[Measure] = Field(["accuracy"], min_length=1)
    by_domain: bool = True
    """Whether each domain has a column beside their mean."""
    weighted_mean: bool = False
    """Whether the mean over clients or domains is weighted by their test sizes. It changes the
    reports only."""
    notes: list[str] = []
    against: str | None = None
    """The row, by label or method, that the others are compared with. Unset: a heading's first."""
    comparisons: list[tuple[str, str]] = []
    """The pairs of rows that it is made to compare. Only these share a correction."""
    doubts: list[str] = []
    """What the audit says of the printed figures, beyond what it can compute."""
    comparable_rows: list[str] | None = None
    """If some printed rows had another protocol than the paper states: the others."""
    dataset: str
    protocol: str = "in-domain"
    seeds: Count = Field(1, le=MOST_SEEDS)
    settings: dict[str, Any] = {}
    budgets: Budgets = {}
    """Changes to the reduced budgets. `overnight` starts from this table's `cpu`."""
    tuned: str | None = None
    """The suite's table whose search gives its rows their values at a reduced budget."""
    columns: list[Column] = []
    """Without any, a row is one run, with a column for each domain."""
    families: dict[str, Family] = {}
    method_settings: dict[str, dict[str, Any]] = {}
    """By method name, for any row that has that method."""
    dataset_settings: dict[str, dict[str, Any]] = {}
    """By dataset name: what belongs to that dataset, and must not be carried over to another."""
    rows: list[Row] = Field(min_length=1)
    grid: dict[str, list[Any]] = {}
    """Values for METHOD.KEY or a setting. Each gets a row, with everything else as it is."""

    def budget(self, name: str, *within: Family | Row) -> Budget:
        """With the table's changes, and then those of a family and a row."""
        usual = self.budget("cpu", *within).overnight() if name == "overnight" else BUDGETS[name]
        changes = reduce(merged_keys, (owner.budgets.get(name, {}) for owner in (self, *within)))
        return validated(Budget, usual.model_dump() | changes, "limit")

    def family_of(self, row: Row, traits: Collection[str]) -> Family | None:
        if row.family:
            return look_up("family", row.family, self.families)
        return next((f for f in self.families.values() if set(f.takes) <= set(traits)), None)

    def parts(self) -> list[tuple[Column | None, "Table"]]:
        """For each column, the table of that column alone."""
        return [(column, self._narrowed(column)) for column in self.columns] or [(None, self)]

    def _narrowed(self, column: Column) -> "Table":
        changes = column.model_dump(
            exclude={"label", "reported", "group", "by_domain"}, exclude_none=True
        )
        return self.model_copy(update=merged_keys(vars(self), changes) | {"columns": []})


def entry_for(name: str, by_name: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Under every spelling of the name. A child's comes later than its parent's, and wins."""
    entries = (entry for key, entry in by_name.items() if canonical(key) == canonical(name))
    return {key: value for entry in entries for key, value in entry.items()}


def merged_keys(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Mappings are merged key by key. Anything else, a list included, is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged_keys(base[key], value) if both else value
    return result
