"""What a table file holds."""

from typing import Any, Literal

from pydantic import Field

from benchmark.config import Count, Settings, validated
from benchmark.tables.budgets import BUDGETS, Budget

Budgets = dict[str, dict[str, Any]]
Figure = Literal["accuracy", "loss", "cost"]


class Row(Settings):
    method: str
    """A name, or a Python file's path relative to the table file."""
    label: str | None = None
    reported: str | None = None
    """Its name in the paper's table, if not its label."""
    settings: dict[str, Any] = {}
    hyperparameters: dict[str, Any] = {}


class Column(Settings):
    """A run of its own for each row. What it leaves out is the table's."""

    label: str
    reported: str | None = None
    dataset: str | None = None
    protocol: str | None = None
    settings: dict[str, Any] = {}
    budgets: Budgets = {}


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
    dataset: str
    protocol: str = "in-domain"
    seeds: Count = 1
    settings: dict[str, Any] = {}
    budgets: Budgets = {}
    """Changes to the reduced budgets."""
    columns: list[Column] = []
    """Without any, a row is one run, with a column for each domain."""
    rows: list[Row] = Field(min_length=1)

    def budget(self, name: str) -> Budget:
        return validated(Budget, BUDGETS[name].model_dump() | self.budgets.get(name, {}), "limit")

    def parts(self) -> list[tuple[Column | None, "Table"]]:
        """For each column, the table of that column alone."""
        return [(column, self._narrowed(column)) for column in self.columns] or [(None, self)]

    def _narrowed(self, column: Column) -> "Table":
        own = column.model_dump(exclude={"label", "reported"}, exclude_none=True)
        return self.model_copy(update=merged_keys(vars(self), own) | {"columns": []})


def merged_keys(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Mappings are merged key by key. Anything else, a list included, is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged_keys(base[key], value) if both else value
    return result
