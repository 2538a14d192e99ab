"""Labels that are not one class per image are refused."""

import re
from collections import Counter
from pathlib import Path

from data_modules.errors import InputError
from data_modules.own.entries import Entry
from data_modules.own.reading import Reading
from data_modules.own.words import NO_VALUE
from data_modules.support.names import canonical

FEWEST_DISTINCT = 20
FLAGS = re.compile(r"\W*[01](\.0)?([\s,;]+[01](\.0)?)+\W*")
FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
MOST_GRADES = 10


def require_one_class_each(entries: list[Entry], name: str, reading: Reading) -> None:
    seen: dict[Path, str] = {}
    for entry in entries:
        if isinstance(entry.label, str):
            first = seen.setdefault(entry.image, entry.label)
            if first != entry.label and canonical(first) != canonical(entry.label):
                raise InputError(
                    f"{entry.image} is listed with several labels, '{first}' and '{entry.label}'. "
                    "Each image needs exactly one class."
                )
    if not reading.labels and (fault := _fault(Counter(seen.values()))):
        raise InputError(
            f"{name}: {fault} Each image needs exactly one class. If these are the classes, give "
            "--read labels=classes."
        )


def _fault(counts: Counter[str]) -> str | None:
    labels = set(counts)
    if several := _with_several(labels):
        return f"'{several}' gives an image several labels."
    if missing := [label for label in labels if label.lower() in NO_VALUE - {"-"}]:
        return f"{counts[missing[0]]:,} images have '{missing[0]}' in the place of a label."
    if len(labels) > MOST_GRADES and (fractions := sorted(filter(FRACTION.fullmatch, labels))):
        return f"labels such as '{fractions[0]}' are measurements."
    if len(labels) >= FEWEST_DISTINCT and 2 * len(labels) > counts.total():
        return f"{counts.total():,} images have {len(labels):,} different labels."
    return None


def _with_several(labels: set[str]) -> str | None:
    """A label that is a list, or that is joined from what other labels have too."""

    def parts(label: str, marks: str) -> set[str]:
        return {part for piece in re.split(marks, label) if (part := canonical(piece.strip()))}

    whole = set(map(canonical, labels))
    uses = Counter(part for label in labels for part in parts(label, "[;,]"))
    for label in sorted(labels):
        listed, joined = parts(label, "[;,]"), parts(label, r"[+/&\s]")
        if (
            len(parts(label, r"\|")) > 1
            or FLAGS.fullmatch(label)
            or (len(listed) > 1 and label[0] in "[{(")
            or (
                len(listed) > 1
                and not FRACTION.fullmatch(label)
                and any(uses[p] > 1 for p in listed)
            )
            or (len(joined) > 1 and joined <= whole)
        ):
            return label
    return None
