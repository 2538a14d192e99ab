"""Folders whose levels the user names: `--read folders=domain/group/class`."""

import re
from collections import Counter
from pathlib import Path

from data_modules.errors import InputError, unknown
from data_modules.image_files import images_under
from data_modules.layouts.usual_names import SPLIT_WORDS, split_named
from data_modules.own.entries import Entry, numbered
from data_modules.own.reading import Reading
from data_modules.own.words import are_groups
from data_modules.support.names import canonical

LEVELS = ("domain", "class", "group", "split", "any")
MOST_DOMAINS = 12
SITE = re.compile(r"(?i)client|domain|site|cent(er|re)|hospital|node|party|silo")


def by_levels(top: Path, pattern: str) -> list[Entry]:
    levels = pattern.lower().replace("\\", "/").strip("/").split("/")
    if strange := [level for level in levels if level not in LEVELS]:
        raise unknown("level of --read folders", strange[0], LEVELS)
    if any(levels.count(level) > 1 for level in LEVELS[:-1]):
        raise InputError("In --read folders, only the level 'any' may repeat.")
    entries = []
    for image in images_under(top):
        folders = image.parent.relative_to(top).parts
        if len(folders) < len(levels):
            raise InputError(f"{image} has too few folders for --read folders={pattern}.")
        named = dict(zip(levels, folders, strict=False))
        if not (split := split_named(named.get("split", "train"))):
            raise unknown("split", named["split"], SPLIT_WORDS)
        cells = {"group": named["group"]} if "group" in named else {}
        entries.append(
            Entry(image, named.get("class", ""), named.get("domain", top.name), split, 0, cells)
        )
    if not entries:
        raise InputError(f"{top} holds no images.")
    return numbered(entries)


def refuse_groups_in_other_roles(entries: list[Entry], reading: Reading) -> None:
    """As domains or classes, patients would be split image by image."""
    if reading.folders:
        return
    domains = {entry.domain for entry in entries}
    held = {(e.domain, e.label) for e in entries if isinstance(e.label, str)}
    classes = {label for _, label in held}
    unnamed = {name for name in domains if not SITE.search(name)}
    serial = [name for name in unnamed if name.isdecimal() and len(name) > 4]  # longer than a year
    # With <class>/<patient>, no two supposed domains share a class.
    holders = Counter(canonical(label) for _, label in held)
    unshared = 1 < len(domains) < len(held) and max(holders.values()) == 1
    if are_groups(domains) or len(unnamed) > MOST_DOMAINS or len(serial) > 1:
        role, example, levels = "domains", min(domains), "group/class"
    elif are_groups(classes) or unshared:
        role, example, levels = "classes", min(classes), "class/group"
    else:
        return
    raise InputError(
        f"Folders such as '{example}' would be read as {role}, but may be groups, such as "
        f"patients. Say what each folder of {entries[0].image} is, below the dataset's own, as in "
        f"--read folders={levels} or --read folders=domain/class."
    )
