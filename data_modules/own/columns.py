"""Which column of a table has which role, and what its splits are called."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

from data_modules.errors import InputError, unknown
from data_modules.layouts.usual_names import SPLIT_WORDS, split_named
from data_modules.own.reading import NONE, Reading
from data_modules.own.words import COLUMNS
from data_modules.samples import SPLITS
from data_modules.support.delimited import read_delimited
from data_modules.support.names import canonical

FOLDER, MOST_SHOWN = "folder", 10
ROLES = (*COLUMNS, "group")
MAY_BE_SPLITS = re.compile(r".*(split|fold|holdout).*|(is|in|for)?(train|test|val)(ing|id|set)?")
Rows = Mapping[int, dict[str, str]]
"""By line, and then by column."""


def read_rows(file: Path, reading: Reading) -> tuple[list[str], Rows]:
    usual = [name for names in COLUMNS.values() for name in names]
    named = filter(None, (getattr(reading, role) for role in ROLES))
    header, body = read_delimited(file, [*usual, "group", *named])
    names = [canonical(name) for name in header if name]
    if twice := next((name for name in names if names.count(name) > 1 and name in ROLES), None):
        raise InputError(f"{file} has two columns named '{twice}'.")
    for line, cells in body.items():
        if any(cells[len(header) :]):
            raise InputError(
                f"{file}, line {line} has more cells than the header. Quote any that holds a "
                "delimiter."
            )
    rows = {
        line: {name: cells[k] if k < len(cells) else "" for k, name in enumerate(header) if name}
        for line, cells in body.items()
    }
    return list(filter(None, header)), rows


def column_for(role: str, header: list[str], file: Path, reading: Reading) -> str | None:
    """The one that the user names, the one with the role's name, or the only usual one."""
    by_name = {canonical(name): name for name in header}
    if asked := getattr(reading, role):
        if canonical(asked) not in by_name and asked not in (NONE, FOLDER):
            raise unknown(f"column of {file.name}", asked, header)
        return by_name.get(canonical(asked))
    if role in by_name:
        return by_name[role]
    found = [by_name[name] for name in COLUMNS.get(role, ()) if name in by_name]
    if len(found) > 1:
        raise InputError(
            f"{file}: the {role} may be in the column {' or '.join(map(repr, found))}. Choose with "
            f"--read {role}=COLUMN."
        )
    alike = [name for name in by_name if abs(len(name) - len(role)) <= 1 and name not in ROLES]
    if not found and (nearest := get_close_matches(role, alike, n=1, cutoff=0.75)):
        raise InputError(
            f"{file}: unknown column '{by_name[nearest[0]]}'. Did you mean '{role}'? "
            f"--read {role}=COLUMN names that column, and --read {role}=none says there is none."
        )
    return found[0] if found else None


def split_column(header: list[str], rows: Rows, file: Path, reading: Reading) -> str | None:
    """Also one of another name, if it holds the names of splits or looks like a fold."""
    if (column := column_for("split", header, file, reading)) or reading.split:
        return column if any(row.get(column or "") for row in rows.values()) else None
    for name in header:
        values = {row[name] for row in rows.values()}
        if len(values) > 1 and (
            all(map(split_named, values)) or MAY_BE_SPLITS.fullmatch(canonical(name))
        ):
            return name
    return None


def split_names(
    column: str, rows: Rows, file: Path, reading: Reading
) -> tuple[dict[str, str], list[str]]:
    """The split that each value of the column stands for, and notes."""
    values = sorted({row[column] for row in rows.values()} - {""})
    asked = {
        value.strip(): split
        for split in SPLITS
        for value in filter(None, getattr(reading, split).split(","))
    }
    if strange := [value for value in asked if value not in values]:
        raise unknown(f"value of the column '{column}'", strange[0], values)
    if not asked and values == ["0", "1", "2"] and canonical(column) in ("split", "partition"):
        note = (  # WILDS's and CelebA's numbering
            f"In the column '{column}', 0, 1 and 2 are taken as train, val and test. "
            "--read val=VALUE and --read test=VALUE say otherwise."
        )
        return dict(zip(values, SPLITS, strict=True)), [note]
    rest = "train" if asked and not reading.train else None
    splits = {value: asked.get(value) or split_named(value) or rest for value in values}
    if unnamed := [value for value, split in splits.items() if not split]:
        raise InputError(
            f"{file}, column '{column}': {unknown('split', unnamed[0], SPLIT_WORDS)}\n"
            f"Or give --read test=VALUE, with any of {', '.join(values[:MOST_SHOWN])}. "
            "The others then train. --read split=none leaves the column out."
        )
    return {value: split for value, split in splits.items() if split}, []
