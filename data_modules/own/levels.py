"""Folders whose levels the user names: `--read folders=domain/group/class`."""

from pathlib import Path

from data_modules.errors import InputError, unknown
from data_modules.image_files import images_under
from data_modules.layouts.usual_names import SPLIT_WORDS, split_named
from data_modules.own.entries import Entry, numbered
from data_modules.own.reading import Reading
from data_modules.own.words import are_groups

LEVELS = ("domain", "class", "group", "split", "any")


def by_levels(top: Path, pattern: str) -> list[Entry]:
    levels = pattern.lower().replace("\\", "/").strip("/").split("/")
    if strange := [level for level in levels if level not in LEVELS]:
        raise unknown("level of --read folders", strange[0], LEVELS)
    if "class" not in levels or any(levels.count(level) > 1 for level in LEVELS[:-1]):
        raise InputError("--read folders needs the level 'class', and only 'any' may repeat.")
    entries = []
    for image in images_under(top):
        folders = image.parent.relative_to(top).parts
        if len(folders) < len(levels):
            raise InputError(f"{image} has too few folders for --read folders={pattern}.")
        named = dict(zip(levels, folders, strict=False))
        if not (split := split_named(named.get("split", "train"))):
            raise unknown("split", named["split"], SPLIT_WORDS)
        cells = {"group": named["group"]} if "group" in named else {}
        entries.append(Entry(image, named["class"], named.get("domain", top.name), split, 0, cells))
    if not entries:
        raise InputError(f"{top} holds no images.")
    return numbered(entries)


def refuse_groups_in_other_roles(entries: list[Entry], reading: Reading) -> None:
    """As domains or classes, patients would be split image by image."""
    domains = {entry.domain for entry in entries}
    classes = {entry.label for entry in entries if isinstance(entry.label, str)}
    # Short numbers count sites, and four digits may be a year.
    serial = len(domains) > 1 and all(name.isdecimal() and len(name) > 3 for name in domains)
    serial = serial and max(map(len, domains)) > 4
    for role, names in (("domains", domains), ("classes", classes)):
        suspect = are_groups(names) or (serial and role == "domains")
        if suspect and not (reading.folders or reading.masks == "labels"):
            raise InputError(
                f"Folders such as '{min(names)}' would be read as {role}, but look like groups, "
                f"such as patients. Say what each level of {entries[0].image} is, from the "
                "dataset's folder down, as in --read folders=group/class or --read "
                "folders=domain/class."
            )
