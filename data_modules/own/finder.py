"""Finds the image that a table's cell names: by its path, or by its name alone."""

import unicodedata
from collections import defaultdict
from functools import cached_property
from itertools import islice
from pathlib import Path

from data_modules.errors import InputError
from data_modules.image_files import SUFFIXES, images_under
from data_modules.own.columns import Rows, column_for
from data_modules.own.reading import Reading
from data_modules.own.words import COLUMNS
from data_modules.support.names import canonical

PROBED_ROWS = 20


class Finder:
    def __init__(self, table: Path, top: Path) -> None:
        self.table, self.top = table, top if top.is_dir() else top.parent

    def column(self, header: list[str], rows: Rows, reading: Reading) -> str | None:
        """The one that names images. Paths come before bare names, which a row number may match."""
        by_name = {canonical(name): name for name in header}
        if reading.path or "path" in by_name:
            return column_for("path", header, self.table, reading)
        usual = [by_name[name] for name in COLUMNS["path"] if name in by_name]
        columns = [*usual, *(name for name in header if name not in usual)]
        probes = {name: [r[name] for r in islice(rows.values(), PROBED_ROWS)] for name in columns}
        by_path = (name for name in columns if any(map(self._by_path, probes[name])))
        named = (
            name
            for name in columns
            if any(_ending(c) in self._endings for c in probes[name] if name in usual or "." in c)
        )
        return next(by_path, None) or next(named, None)

    def image(self, cell: str, by_path_only: bool) -> Path:
        if path := self._by_path(cell):
            return path
        found = [] if by_path_only else self._endings.get(_ending(cell), [])
        if len(found) > 1:
            raise InputError(f"'{cell}' may be {found[0]} or {found[1]}. Give its whole path.")
        if not found:
            raise InputError(f"{self.table.parent / _ending(cell)} does not exist.")
        return found[0]

    def has_paths(self, cells: list[str]) -> bool:
        return any(map(self._by_path, cells[:PROBED_ROWS]))

    def _by_path(self, cell: str) -> Path | None:
        path = cell.replace("\\", "/")
        if Path(path).suffix.lower() not in SUFFIXES and "/" not in path:
            return None
        # macOS stores accents as separate characters.
        spellings = (path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD")))
        homes = (self.table.parent, self.table.with_suffix(""), self.top)
        paths = (home / spelling for home in homes for spelling in spellings)
        return next((path for path in paths if len(path.name) < 256 and path.is_file()), None)

    @cached_property
    def _endings(self) -> dict[str, list[Path]]:
        """Each image under every ending of its path, with its suffix and without."""
        endings = defaultdict(list)
        for image in images_under(self.top):
            parts = image.relative_to(self.top).parts
            for start in range(len(parts)):
                ending = _ending("/".join(parts[start:]))
                endings[ending].append(image)
                endings[ending.removesuffix(image.suffix)].append(image)
        return dict(endings)


def _ending(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.replace("\\", "/"))
