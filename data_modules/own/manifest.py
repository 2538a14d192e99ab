"""Tables with a row per image: a manifest, or the metadata that lies beside the images."""

import re
from dataclasses import replace
from pathlib import Path

from data_modules.errors import InputError
from data_modules.layouts.usual_names import split_named
from data_modules.own import words
from data_modules.own.columns import FOLDER, column_for, read_rows, split_column, split_names
from data_modules.own.entries import Entry
from data_modules.own.finder import Finder
from data_modules.own.reading import NONE, Reading
from data_modules.support.names import canonical

SUFFIXES = (".csv", ".tsv")


def read_manifests(
    files: list[Path], top: Path, found: list[Entry], reading: Reading
) -> tuple[list[Entry], list[str]]:
    """With notes. `found` is what the folders say, and fills in for the columns that are absent."""
    by_image = {entry.image: entry for entry in found}
    entries, notes, origins = list[Entry](), list[str](), dict[Path, Path]()
    # Tables in different folders are different domains, unless those folders are splits.
    homes = {f: f.parent.parent if split_named(f.parent.name) else f.parent for f in files}
    for file in files:
        home = homes[file].name if len(set(homes.values())) > 1 else top.stem
        own, remarks = _read(file, top, by_image, reading, home)
        if twice := next((e.image for e in own if origins.setdefault(e.image, file) != file), None):
            raise InputError(
                f"Both {origins[twice]} and {file} describe {twice.name}. Choose one with --read "
                "table=FILE, or neither with --read table=none."
            )
        entries, notes = entries + own, notes + remarks
    if others := len(by_image.keys() - origins.keys()):
        names = " and ".join(file.name for file in files)
        if not reading.table:
            raise InputError(
                f"{others:,} of the {len(by_image):,} images of {top.name} are not in {names}. "
                "--read table=FILE uses only a table's images, and --read table=none only the "
                "folders."
            )
        notes.append(f"{others:,} images are not in {names}, and are left out.")
    for domain in {e.domain for e in entries} - {e.domain for e in entries if e.split != "val"}:
        raise InputError(
            f"{files[0]}: the domain {domain} has no row whose split is train or test."
        )
    return [replace(entry, place=place) for place, entry in enumerate(entries)], notes


def _read(
    file: Path, top: Path, found: dict[Path, Entry], reading: Reading, home: str
) -> tuple[list[Entry], list[str]]:
    header, rows = read_rows(file, reading)
    if not rows:
        raise InputError(f"{file} has a header, but no rows.")
    finder = Finder(file, top)
    if not (path := finder.column(header, rows, reading)):
        raise _lacks(file, "path", header)
    rest = [name for name in header if name != path]
    label, domain = (column_for(role, rest, file, reading) for role in ("label", "domain"))
    split = split_column([name for name in rest if name != label], rows, file, reading)
    splits, notes = split_names(split, rows, file, reading) if split else ({}, [])
    if not split:
        reading.refuse(("train", "val", "test"), f"{file.name} has no column of splits")
    roles = {"path": path, "label": label, "domain": domain, "split": split}
    others = [name for name in header if name not in roles.values()]
    if not any(map(words.names_a_group, others)) and not reading.group:
        column_for("group", others, file, reading)  # which may be misspelt
    unexplained = [
        name
        for name in others
        if not (words.names_a_group(name) or words.ATTRIBUTES.fullmatch(canonical(name)))
    ]
    if not (label or reading.label == FOLDER or (found and not unexplained)):
        raise _lacks(file, "label", header)

    named = next(filter(None, map(split_named, re.split(r"[\W_]+", file.stem))), None)
    named = named if top.is_dir() and reading.split != NONE else None
    by_path_only = finder.has_paths([row[path] for row in rows.values()])
    entries, faults = [], []
    for line, row in rows.items():
        try:
            if empty := [role for role, name in roles.items() if name and not row[name]]:
                raise InputError(f"the {empty[0]} is empty.")
            image = finder.image(row[path], by_path_only)
        except InputError as fault:
            faults.append(f"{file}, line {line}: {fault}")
            continue
        usual = found.get(image) or Entry(image, "", "", "train", 0)
        if not (label or usual.label or reading.label == FOLDER):
            raise _lacks(file, "label", header)
        entries.append(
            Entry(
                image,
                row[label] if label else usual.label or image.parent.name,
                row[domain] if domain else "",
                splits[row[split]] if split else named or usual.split,
                line,
                {name: row[name] for name in others},
            )
        )
    if faults:
        raise InputError.of(faults)
    if not domain:
        _domains_from_folders(entries, found, reading, home)
    if top.is_dir() or any(name and canonical(name) != role for role, name in roles.items()):
        used = ", ".join(f"the {role} in '{name}'" for role, name in roles.items() if name)
        notes.insert(0, f"{file.name} gives {used}. --read names other columns.")
    return entries, notes


def _domains_from_folders(
    entries: list[Entry], found: dict[Path, Entry], reading: Reading, name: str
) -> None:
    """The layout's domains hold if its classes are the table's. Else it was misread."""
    pairs = {(found[e.image].label if e.image in found else "", e.label) for e in entries}
    agrees = all(theirs for theirs, _ in pairs) and len(pairs) == len(dict(pairs))
    for entry in entries:
        if reading.domain == FOLDER:
            entry.domain = entry.image.parent.name
        else:
            entry.domain = found[entry.image].domain if agrees and not reading.domain else name


def _lacks(file: Path, role: str, header: list[str]) -> InputError:
    more = {
        "path": "that names the images",
        "label": "with one class per image (a column per class is not read)",
    }
    folder = " --read label=folder takes the classes from the folders." * (role == "label")
    return InputError(
        f"{file} has no column '{role}', nor a usual one {more[role]}. Name it with --read "
        f"{role}=COLUMN, from: {', '.join(header)}.{folder}"
    )
