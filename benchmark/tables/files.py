"""Finds, reads and checks table files."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import yaml

from benchmark.config import RunSettings, validated
from benchmark.limits import MOST_TABLE_DEPTH
from benchmark.tables.budgets import BUDGETS, Budget
from benchmark.tables.parsing import read_shipped_yaml, read_yaml
from benchmark.tables.spec import Column, Family, Row, Table, merged_keys
from benchmark.tables.tuned import searched_tables
from data_modules.errors import InputError, unknown
from data_modules.support.names import by_numbers, canonical, look_up
from data_modules.support.plugins import with_plugins

FOLDER = Path(__file__).parent
RESERVED_NAMES = ("readme", "audit", "findings")
NOT_INHERITED = {"title", "reported", "source", "notes", "doubts", "comparable_rows", "comparisons"}
Owner = TypeVar("Owner", Table, Column)


def builtin_tables() -> dict[str, Table]:
    return {name: read_table(path) for name, path in _builtin_files().items()}


def find_table(name: str) -> Table:
    """A user's file does not take the id of an installed table, or of another page."""
    path = _file_of(name, Path())
    installed = {file.resolve(): known for known, file in _table_files().items()}
    taken = path.stem.lower() in (*installed.values(), *RESERVED_NAMES)
    table_id = f"{path.stem}-own" if taken else path.stem
    return read_table(path).model_copy(update={"id": installed.get(path.resolve(), table_id)})


def is_builtin(table: Table) -> bool:
    return table.id in _builtin_files()


def all_tables() -> dict[str, Table]:
    return {name: find_table(name) for name in _table_files()}


def read_table(path: Path, children: tuple[Path, ...] = ()) -> Table:
    return _shipped(path) if path.parent == FOLDER else _read(path, read_yaml, children)


@cache
def _shipped(path: Path) -> Table:
    """Read once, since dozens of tables extend a few."""
    return _read(path, read_shipped_yaml, ())


def _read(path: Path, parse: Callable[[Path], Any], children: tuple[Path, ...]) -> Table:
    try:
        content = parse(path)
        if not isinstance(content, dict):
            raise InputError("A table file is a YAML mapping with `dataset` and `rows`.")
        inherited = _inherited(content.get("extends"), path, children)
        keys = merged_keys({"title": path.stem} | inherited, content) | {"id": path.stem}
        table = validated(Table, keys, "table key")
        if "against" not in content and not any(map(partial(_names, table.against), table.rows)):
            table = table.model_copy(update={"against": None})  # its parent's row is not here
        _check(table)
    except OSError as fault:
        raise InputError(f"The table file {path} cannot be read: {fault.strerror}.") from fault
    except yaml.YAMLError as fault:
        raise InputError(f"{path} is not valid YAML: {fault}") from fault
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from fault
    return _anchored(table, path.absolute().parent)


def _builtin_files() -> dict[str, Path]:
    return {p.stem: p for p in sorted(FOLDER.glob("*.yaml"), key=lambda p: by_numbers(p.stem))}


def _table_files() -> dict[str, Path]:
    return with_plugins("tables", _builtin_files(), Path)


def _file_of(name: str, folder: Path) -> Path:
    if Path(name).suffix.lower() in (".yaml", ".yml"):
        return folder / name.replace("\\", "/")
    return look_up("table", name, _table_files())


def _inherited(parent: object, path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """The paper's figures are not: they belong to its own table."""
    if parent is None:
        return {}
    if path.resolve() in children:
        raise InputError("It extends itself.")
    if len(children) >= MOST_TABLE_DEPTH:
        raise InputError(f"A table may extend {MOST_TABLE_DEPTH} others in a chain at most.")
    table = read_table(_file_of(str(parent), path.parent), (*children, path.resolve()))
    return table.model_dump(exclude=NOT_INHERITED)


def _names(name: str | None, row: Row) -> bool:
    spellings = (row.label or "", row.method, Path(row.method).stem)
    return name is not None and canonical(name.partition(" on ")[0]) in map(canonical, spellings)


def _check(table: Table) -> None:
    labels = [column.title for column in table.columns]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"Two columns are labelled '{twice[0]}'.")
    reduced = [name for name, budget in BUDGETS.items() if budget.reduced]
    owners: list[Table | Column | Family | Row] = [
        table,
        *table.columns,
        *table.families.values(),
        *table.rows,
    ]
    for settings in (*table.method_settings.values(), *table.dataset_settings.values()):
        validated(RunSettings, settings, "setting")
    for owner in owners:
        by_method = isinstance(owner, Table | Column)  # which may give METHOD.KEY
        own = {key: v for key, v in owner.settings.items() if not (by_method and "." in key)}
        validated(RunSettings, own | getattr(owner, "fixed", {}), "setting")
        for name, limits in owner.budgets.items():
            if name not in reduced:
                raise unknown("reduced budget", name, reduced)
            budget = validated(Budget, limits, "limit")
            for settings in (budget.settings, budget.defaults, budget.search):
                validated(RunSettings, settings, "setting")
        if (search := getattr(owner, "tuned", None)) and search not in searched_tables():
            raise unknown("table with tuned values", search, searched_tables())


def _anchored(table: Table, folder: Path) -> Table:
    """Makes the paths in a table file relative to that file."""

    def with_dataset(owner: Owner) -> Owner:
        name = (owner.dataset or "").replace("\\", "/")
        is_path = ("/" in name or "." in name) and (folder / name).exists()
        return owner.model_copy(update={"dataset": str(folder / name)}) if is_path else owner

    rows = [row.model_copy(update={"method": _beside(folder, row.method)}) for row in table.rows]
    columns = [with_dataset(column) for column in table.columns]
    return with_dataset(table).model_copy(update={"rows": rows, "columns": columns})


def _beside(folder: Path, method: str) -> str:
    """Each file of A+B. A file's own path may hold a '+' too."""
    if ".py" not in method:
        return method
    pieces = method.replace("\\", "/").split("+")
    starts = ("+".join(pieces[:count]) for count in range(len(pieces), 0, -1))
    first = next((start for start in starts if (folder / start).is_file()), pieces[0])
    rest = method[len(first) :]
    first = str(folder / first) if first.endswith(".py") else first
    return first + rest[:1] + _beside(folder, rest[1:])
