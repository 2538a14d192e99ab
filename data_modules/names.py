"""Names are compared without regard to case, spaces, '-' and '_'."""

import re
import unicodedata
from collections.abc import Mapping
from typing import TypeVar

from data_modules.errors import unknown

T = TypeVar("T")


def canonical(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFC", name)).casefold()


def by_numbers(name: str) -> list[str]:
    """A sort key that puts 'table-2' before 'table-10'."""
    return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def natural_order(name: str) -> tuple[bool, int, str]:
    """A sort key that puts '2' before '10'."""
    return (False, int(name), "") if name.isdecimal() else (True, 0, canonical(name))


def look_up(kind: str, name: str, options: Mapping[str, T]) -> T:
    for known, option in options.items():
        if canonical(known) == canonical(name):
            return option
    raise unknown(kind, name, options)
