"""The files beside a folder's images. One that describes them is used, or is asked about."""

import re
from pathlib import Path

from data_modules.errors import InputError
from data_modules.layouts.lists import as_list
from data_modules.layouts.usual_names import split_named
from data_modules.own.class_names import names_classes
from data_modules.own.columns import read_rows
from data_modules.own.entries import Entry
from data_modules.own.finder import Finder
from data_modules.own.manifest import SUFFIXES
from data_modules.own.reading import NONE, Reading
from data_modules.support.files import entries as entries_in
from data_modules.support.files import subfolders

TEXTS = (*SUFFIXES, ".txt", ".json", ".jsonl", ".xml", ".yaml", ".yml", ".lst")
BINARIES = (".xlsx", ".xls", ".ods", ".parquet", ".mat", ".pkl")
TELLING_NAME = re.compile(
    r"(?i)meta|label|annotation|split|fold(?!er)|partition|patient|group|ground.?truth|"
    r"(?<![a-z])(train|val|test)(ing|id|val)?(?![a-z])"
)
HARMLESS_NAME = re.compile(r"(?i)readme|licen[sc]e|md5|sha\d|checksum|citation")
READ_BYTES = 2**20


def tables(top: Path, entries: list[Entry], reading: Reading) -> tuple[list[Path], list[str]]:
    """Those that describe the images, and notes."""
    if reading.table == NONE:
        return [], []
    if reading.table:
        return [named_file(name, top) for name in reading.table.split(",")], []
    files = [
        file
        for file in files_beside(top)
        if not (HARMLESS_NAME.search(file.stem) or names_classes(file, reading))
    ]
    found = [
        f for f in files if entries and f.suffix.lower() in SUFFIXES and _lists(f, top, reading)
    ]
    others = [file for file in files if file not in found]
    names = {entry.image.name for entry in entries} if others else set()
    for file in others:
        if (TELLING_NAME.search(file.stem) or _mentions(file, names)) and not _is_followed(
            file, top, entries
        ):
            raise InputError(
                f"{file} may hold labels, splits or groups, and cannot be used as it is. Save what "
                "it says as a CSV file with a row per image, and give --read table=FILE. To leave "
                "it out, give --read table=none."
            )
    unused = [file.name for file in others if file.suffix.lower() in SUFFIXES]
    return found, [f"{name} names none of the images, and is not used." for name in unused]


def files_beside(top: Path) -> list[Path]:
    """In the dataset's folder, in the folders just below it, and in their splits'."""
    folders = [top]
    while len(inside := subfolders(folders[-1])) == 1 and not inside[0].is_symlink():
        folders += inside
    folders += inside + [p for folder in inside for p in subfolders(folder) if split_named(p.name)]
    files = (path for folder in folders for path in entries_in(folder))
    return [p for p in files if p.suffix.lower() in (*TEXTS, *BINARIES) and p.is_file()]


def named_file(name: str, top: Path) -> Path:
    """In the dataset's folder, or else from the working folder."""
    for path in (top / name.strip(), Path(name.strip()).expanduser()):
        if path.is_file():
            return path.absolute()
    raise InputError(f"--read names {name}, which is neither in {top} nor a file's path.")


def _lists(table: Path, top: Path, reading: Reading) -> bool:
    try:
        header, rows = read_rows(table, reading)
    except InputError:  # it is asked about, if its name or its text gives cause
        return False
    return bool(Finder(table, top).column(header, rows, reading))


def _mentions(file: Path, names: set[str]) -> bool:
    """Whether its start names several of the images. Bare numbers may be anything."""
    if file.suffix.lower() not in TEXTS:
        return False
    with file.open("rb") as opened:
        text = opened.read(READ_BYTES).decode(errors="ignore")
    found = set(re.split(r"""[\s,;"'<>/\\]+""", text))
    stems = (name.rpartition(".")[0] for name in names)
    return len(found & names) + sum(s in found and not s.isdecimal() for s in stems) > 2


def _is_followed(file: Path, top: Path, entries: list[Entry]) -> bool:
    """Whether it is a list of a split, and the images are in that split."""
    if not (listed := as_list(file)):
        return False
    homes = [folder for folder in file.parents if folder.is_relative_to(top)]
    pairs = next(filter(None, map(listed.read, reversed(homes))), [])
    splits = {"val", "test"} if listed.split == "val" else {listed.split}
    there = {entry.image for entry in entries if entry.split in splits}
    return bool(pairs) and all(image in there for image, _ in pairs)
