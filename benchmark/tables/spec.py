"""Table files."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from benchmark.config import Count, RunSettings, Settings, validated
from benchmark.tables.budgets import BUDGETS, Budget
from data_modules.errors import InputError, unknown
from data_modules.names import look_up

FOLDER = Path(__file__).parent


class Row(Settings):
    method: str
    """A name, or a Python file's path relative to the table file."""
    label: str | None = None
    settings: dict[str, Any] = {}
    hyperparameters: dict[str, Any] = {}


class Table(Settings):
    id: str
    title: str
    source: str | None = None
    """The title of the paper that printed it."""
    reported: str | None = None
    """Its id in reported.csv."""
    dataset: str
    protocol: str = "in-domain"
    seeds: Count = 1
    settings: dict[str, Any] = {}
    budgets: dict[str, dict[str, Any]] = {}
    """Changes to the reduced budgets."""
    rows: list[Row] = Field(min_length=1)

    def budget(self, name: str) -> Budget:
        return validated(Budget, BUDGETS[name].model_dump() | self.budgets.get(name, {}), "limit")


def builtin_tables() -> dict[str, Table]:
    return {path.stem: read_table(path) for path in sorted(FOLDER.glob("*.yaml"))}


def find_table(name: str) -> Table:
    if Path(name).suffix.lower() in (".yaml", ".yml"):
        return read_table(Path(name))
    return look_up("table", name, builtin_tables())


def read_table(path: Path) -> Table:
    try:
        content = yaml.safe_load(path.read_bytes())
        if not isinstance(content, dict):
            raise InputError("A table file is a YAML mapping with `dataset` and `rows`.")
        table = validated(Table, {"title": path.stem} | content | {"id": path.stem}, "table key")
        _check(table)
    except OSError as fault:
        raise InputError(f"The table file {path} cannot be read: {fault.strerror}.") from fault
    except yaml.YAMLError as fault:
        raise InputError(f"{path} is not valid YAML: {fault}") from fault
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from fault
    return _anchored(table, path.parent)


def _check(table: Table) -> None:
    for settings in (table.settings, *(row.settings for row in table.rows)):
        validated(RunSettings, settings, "setting")
    reduced = [name for name, budget in BUDGETS.items() if budget.reduced]
    for name in table.budgets:
        if name not in reduced:
            raise unknown("reduced budget", name, reduced)
        table.budget(name)


def _anchored(table: Table, folder: Path) -> Table:
    """Makes the paths in a table file relative to that file."""
    rows = [
        row.model_copy(update={"method": str(folder / row.method)})
        if row.method.endswith(".py")
        else row
        for row in table.rows
    ]
    is_path = "/" in table.dataset and (folder / table.dataset).is_dir()
    dataset = str(folder / table.dataset) if is_path else table.dataset
    return table.model_copy(update={"rows": rows, "dataset": dataset})
