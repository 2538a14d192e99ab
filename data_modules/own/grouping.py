"""Which images belong together: by a table's columns, by their folders, or by their names."""

import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from data_modules.errors import InputError, unknown
from data_modules.layouts.usual_names import names_images, split_named
from data_modules.own import words
from data_modules.own.entries import Entry
from data_modules.own.reading import NONE, Reading
from data_modules.support.names import canonical

Columns = Mapping[str, Sequence[str]]
Groups = list[tuple[str, ...]]
"""The groups that each image is in."""
FEWEST_GROUPS, JOINT = 5, "\0"
APART = "stay on one side of every split. --read group= names another group, or none."


def groups_of(
    entries: list[Entry], reading: Reading, scored_as_listed: bool
) -> tuple[Groups, list[str]]:
    """With notes. Folders are not asked about where a list gives the test split."""
    if reading.group == NONE:
        return [()] * len(entries), []
    names = dict.fromkeys(name for entry in entries for name in entry.cells)
    columns = {name: [entry.cells.get(name, "") for entry in entries] for name in names}
    roles = {
        "domain": [entry.domain for entry in entries],
        "label": [entry.label if isinstance(entry.label, str) else "" for entry in entries],
        "split": [entry.split for entry in entries],
    }
    roles["folder"] = folders = own_folders(entries)
    groups, notes = by_columns(columns, roles, reading)
    if reading.group or any(groups):
        return groups, notes
    if words.are_groups(set(folders) - {""}):
        return _keys({"folder": folders}), [
            f"The images of a folder such as '{max(folders)}' {APART}"
        ]
    named = [words.group_in_name(entry.image.stem) for entry in entries]
    if 1 < len(set(named) - {""}) < sum(map(bool, named)):
        return _keys({"name": named}), [f"Images that share a name such as '{max(named)}' {APART}"]
    if not (scored_as_listed and reading.split != NONE):
        _ask_about_folders(folders, roles)
    return groups, notes


def by_columns(columns: Columns, roles: Columns, reading: Reading) -> tuple[Groups, list[str]]:
    """`roles` has at least each image's label, domain and split."""
    nobody: Groups = [()] * len(roles["label"])
    if reading.group == NONE:
        return nobody, []
    if reading.group:
        known = {canonical(name): values for name, values in {**roles, **columns}.items()}

        def joined(spec: str) -> list[str]:
            names = [name.strip() for name in spec.split("+")]
            if strange := [name for name in names if canonical(name) not in known]:
                raise unknown("column of --read group", strange[0], [*roles, *columns])
            rows = zip(*(known[canonical(name)] for name in names), strict=True)
            return [JOINT.join(row) if all(map(_is_given, row)) else "" for row in rows]

        if not any(groups := _keys({spec: joined(spec) for spec in reading.group.split(",")})):
            raise InputError(f"--read group={reading.group} gives no image a group.")
        return groups, []
    sure = {n: v for n, v in columns.items() if words.names_a_group(n) and any(map(_is_given, v))}
    if sure:
        said = list(map(canonical, sure)) == ["group"]
        return _keys(sure), [] if said else [
            f"Images that share {' or '.join(map(repr, sure))} {APART}"
        ]
    for name, values in columns.items():
        if _may_be_groups(name, values, roles):
            raise InputError(
                f"The column '{name}' has {len(set(values)):,} values for {len(values):,} images, "
                "and may name groups, such as patients, that must stay on one side of every split. "
                f"If so, give --read group={shlex.quote(name)}, and else --read group=none."
            )
    return nobody, []


def own_folders(entries: list[Entry]) -> list[str]:
    """For each image, the folder in its path that is neither its domain, class nor split, or ''."""
    places = [
        (e.image.parent, e.domain, e.label if isinstance(e.label, str) else "") for e in entries
    ]
    top = len(Path(os.path.commonpath({place[0] for place in places})).parts)
    others = {place: _unexplained(place[0].parts[top:], *place[1:]) for place in set(places)}
    common: dict[tuple[str, ...], set[str]] = {}
    for (_, domain, label), parts in others.items():
        for key in ((domain,), (domain, label)):
            common[key] = common.get(key, set(parts)) & set(parts)

    def own(place: tuple[Path, str, str]) -> str:
        parts, domain = others[place], place[1]
        likeliest = (
            *filter(words.is_a_group, parts),
            *(part for part in parts if part not in common[place[1:]]),
            *(part for part in reversed(parts) if part not in common[domain,]),
        )
        return likeliest[0] if likeliest else ""

    return list(map(cache(own), places))


def _unexplained(parts: tuple[str, ...], domain: str, label: str) -> list[str]:
    roles, rest = [canonical(domain), canonical(label)], []
    for part in parts:
        if canonical(part) in roles:
            roles.remove(canonical(part))
        elif not (split_named(part) or names_images(part)):
            rest.append(part)
    return rest


def _ask_about_folders(folders: list[str], roles: Columns) -> None:
    by_class = defaultdict[tuple[str, str], Counter[str]](Counter)
    for folder, domain, label in zip(folders, roles["domain"], roles["label"], strict=True):
        if folder:
            by_class[domain, label][folder] += 1
    several = [sizes for sizes in by_class.values() if 1 < len(sizes) < sizes.total()]
    # With <patient>/<class>, each supposed class has one folder, whose name others have too.
    swapped = all(folders) and 1 < len(set(folders)) < len(set(roles["label"]))
    if several or swapped:
        first, second, *_ = sorted(several[0] if several else set(folders))
        raise InputError(
            f"The images lie in folders such as '{first}' and '{second}', which may be groups, "
            "such as patients, that must stay on one side of every split. If so, give --read "
            "group=folder. If they mean nothing, --read group=none. If they are classes or "
            "domains, name the levels, as in --read folders=domain/group/class."
        )


def _may_be_groups(name: str, values: Sequence[str], roles: Columns) -> bool:
    """Its values repeat, are no measurements, and do not follow from the class or the domain."""
    given = [value for value in values if _is_given(value)]
    distinct, fewest = set(given), 3 if words.may_name_a_group(name) else FEWEST_GROUPS
    if words.ATTRIBUTES.fullmatch(canonical(name)) or not fewest <= len(distinct) < len(given):
        return False
    measured = any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", value) for value in distinct)
    known = roles["label"], roles["domain"]
    return not measured and all(len(set(zip(r, values, strict=True))) > len(set(r)) for r in known)


def _keys(columns: Columns) -> Groups:
    key = cache(lambda name, value: f"{name}={[canonical(part) for part in value.split(JOINT)]}")
    rows = zip(*columns.values(), strict=True)
    return [
        tuple(key(name, v) for name, v in zip(columns, row, strict=True) if _is_given(v))
        for row in rows
    ]


def _is_given(value: str) -> bool:
    return value.lower() not in words.NO_VALUE
