"""The CSV files that come with a dataset."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from data_modules.errors import InputError
from data_modules.files import read_text


def found_under(root: Path, name: str) -> Path | None:
    """In `root`, or in a folder that wraps the dataset."""
    return next((path for stars in ("", "*/") for path in sorted(root.glob(stars + name))), None)


def rows_of(path: Path, *columns: str) -> Iterator[list[str]]:
    """As text, so that a patient '004' keeps its zeros. FEAL's copies are separated by tabs."""
    lines = read_text(path).splitlines() or [""]
    reader = csv.DictReader(lines, delimiter=max(",\t;", key=lines[0].count), restval="")
    if absent := [name for name in columns if name not in (reader.fieldnames or ())]:
        raise InputError(f"{path} has no column '{absent[0]}'. Replace it with the published file.")
    return ([row[name].strip() for name in columns] for row in reader)


def require_files(paths: Iterable[Path], table: Path) -> None:
    if absent := next((path for path in paths if not path.is_file()), None):
        raise InputError(f"{table} lists {absent}, which does not exist.")
