"""A table as the user changed it: on other data, with fewer or more rows, or as a grid."""

from typing import Any

from benchmark.runs.discovery import find_method
from benchmark.runs.request import Request
from benchmark.tables.spec import Row, Table
from data_modules.errors import InputError, unknown
from data_modules.names import canonical

Point = tuple[str, str]
"""A grid's key, and one of its values."""


def chosen_rows(table: Table, request: Request) -> list[tuple[Row, Point | None]]:
    rows = _selected(table.rows, request)
    names = {_name(row.method) for row in rows}
    grid = _parsed(request.grid) or table.grid
    for name in request.tuned_methods() | {key.rpartition(".")[0] for key in grid} - {""}:
        if canonical(name) not in map(canonical, names):
            raise unknown("method in --set or --grid", name, names)
    if not grid:
        return [(row, None) for row in rows]
    return [
        (_varied(row, key, value), (key, str(value)))
        for key, values in grid.items()
        for row in rows
        if canonical(key.rpartition(".")[0]) in ("", canonical(_name(row.method)))
        for value in values
    ]


def _selected(rows: list[Row], request: Request) -> list[Row]:
    if request.methods is not None:
        rows = [row for row in rows if _name(row.method) in map(_name, request.methods)]
    for method in [*(request.methods or []), *request.added]:
        same_name = [
            row for row in rows if canonical(_name(row.method)) == canonical(_name(method))
        ]
        if not same_name:
            rows = [*rows, Row(method=method)]
        elif method.endswith(".py") and find_method(same_name[0].method) != find_method(method):
            raise InputError(f"{same_name[0].method} and {method} give their methods one name.")
    if not rows:
        raise InputError("--methods names no method. Give names, with commas.")
    return rows


def _parsed(grids: list[str]) -> dict[str, list[Any]]:
    parsed = {}
    for grid in grids:
        key, _, values = grid.partition("=")
        parsed[key.strip()] = [value.strip() for value in values.split(",") if value.strip()]
        if not key.strip() or not parsed[key.strip()]:
            raise InputError(f"--grid takes [METHOD.]KEY=VALUE,VALUE,..., not '{grid}'.")
    return parsed


def _varied(row: Row, key: str, value: Any) -> Row:
    owner, _, name = key.rpartition(".")
    method = find_method(row.method).method
    label = f"{row.label or method.title or method.name}, {name} = {value}"
    if owner:
        return row.model_copy(
            update={"label": label, "hyperparameters": row.hyperparameters | {name: value}}
        )
    return row.model_copy(update={"label": label, "fixed": row.fixed | {name: value}})


def _name(method: str) -> str:
    return find_method(method).method.name
