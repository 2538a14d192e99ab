"""Reads a user's own data: its layout, and whatever lies beside the images. What could mean two
things is never guessed. The error names the `--read` that settles it."""

from dataclasses import replace
from pathlib import Path

from data_modules.errors import InputError
from data_modules.image_files import images_under
from data_modules.layouts import Contents, Source, find_domains
from data_modules.layouts.listing import Listing
from data_modules.own import beside, grouping, labels, levels, masks
from data_modules.own.entries import Entry, as_listings, entries_of, unlabelled
from data_modules.own.manifest import read_manifests
from data_modules.own.reading import Reading


def read_contents(path: Path, reading: Reading) -> Contents:
    """Of a folder, a manifest or a file of arrays."""
    if path.is_file() and path.suffix.lower() != ".npz":
        reading.refuse(("table", "folders", "masks"), f"{path.name} is a manifest")
        entries, notes = read_manifests([path], path, [], reading)
        return _checked(Contents({}, notes, listed=True), entries, path, reading)
    contents, entries, fault = _by_layout(path, reading)
    if not (entries or fault):
        reading.refuse(("table", "folders", "masks", *Reading.OF_TABLES), f"{path.name} has arrays")
        _, notes = beside.tables(path, [], reading) if path.is_dir() else ([], [])
        return replace(contents, notes=contents.notes + notes)
    files = frozenset(entry.image for entry in entries)
    entries, of_masks = masks.without_masks(entries, path, reading)
    left_out = files.difference(entry.image for entry in entries)
    try:
        tables, of_others = beside.tables(path, entries, reading)
    except InputError as unused:
        raise InputError.of([str(error) for error in (fault, unused) if error]) from None
    if tables:
        entries, notes = read_manifests(tables, path, entries, reading)
        contents = Contents({}, notes, listed=True)
    elif not (entries and all(entry.label for entry in entries)):
        raise fault or InputError("--read folders needs the level 'class', or masks or a table.")
    else:
        reading.refuse_columns(f"no table describes the images of {path.name}")
        levels.refuse_groups_in_other_roles(entries, reading)
    contents = replace(contents, notes=[*contents.notes, *of_masks, *of_others], masks=left_out)
    return _checked(contents, entries, path, reading)


def _by_layout(path: Path, reading: Reading) -> tuple[Contents, list[Entry], InputError | None]:
    """Without a layout, the images have no labels yet. The fault holds unless they get some."""
    if reading.folders and path.is_dir():
        return Contents({}), levels.by_levels(path, reading.folders), None
    try:
        contents = find_domains(path)
    except InputError as fault:
        if path.is_file():
            raise
        return Contents({}), unlabelled(path, images_under(path)), fault
    return contents, entries_of(contents), None


def _checked(contents: Contents, entries: list[Entry], path: Path, reading: Reading) -> Contents:
    labels.require_one_class_each(entries, path.name, reading)
    scored_as_listed = contents.listed and any(entry.split == "test" for entry in entries)
    groups, notes = grouping.groups_of(entries, reading, scored_as_listed)
    listings: dict[str, Source] = dict(as_listings(entries, groups, path))
    if any(not isinstance(source, Listing) for source in contents.domains.values()):
        listings = contents.domains | listings
    return replace(contents, domains=listings, notes=contents.notes + notes)
