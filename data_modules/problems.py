"""What `fedshift data check` tells a user about their own data."""

from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from data_modules.base import DomainDataModule
from data_modules.files import file_digest
from data_modules.image_files import unreadable
from data_modules.layouts.folders import Listing, files_under
from data_modules.names import canonical
from data_modules.samples import Array


def in_listings(listings: dict[str, Listing], origin: Path) -> list[str]:
    paths = [path for listing in listings.values() for path in listing.paths()]
    broken, listed = unreadable(paths), set(paths)
    others = files_under(origin) if listings and origin.is_dir() else []
    stray = [
        f"{path} is left out: it is not an image in a class's folder."
        for path in others
        if path not in listed
    ]

    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    copies: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    for pairs in (pairs for listing in listings.values() for pairs in listing.splits.values()):
        for path, label in pairs:
            if isinstance(label, str) and path.is_file():
                spellings[canonical(label)][label] = None
                copies[file_digest(path)].append((path, canonical(label)))
    merged = [
        f"{' and '.join(map(repr, names))} are taken as one class."
        for names in spellings.values()
        if len(names) > 1
    ]
    return broken + stray + merged + [_duplicate(same) for same in copies.values() if len(same) > 1]


def in_samples(data: DomainDataModule) -> list[str]:
    found, sides = [], defaultdict[str, list[Array]](list)
    for name, domain in data.domains.items():
        splits = {split: data.samples(name, split) for split in domain.splits}
        for number, label in enumerate(data.classes):
            lacking = [split for split, samples in splits.items() if number not in samples.labels]
            if lacking:
                where = (
                    "" if len(lacking) == len(splits) else f" in its {' and '.join(lacking)} split"
                )
                found.append(f"{name} has no image of the class '{label}'{where}.")
        for split, samples in splits.items():
            sides[split] += [] if samples.groups is None else [samples.groups]
    for first, second in combinations(sides, 2):
        if shared := len(
            np.intersect1d(np.concatenate(sides[first]), np.concatenate(sides[second]))
        ):
            found.append(
                f"The given {first} and {second} splits share {shared:,} groups or images, which "
                "flatters the scores."
            )
    return found


def _duplicate(same: list[tuple[Path, str]]) -> str:
    conflict = ", with different labels" * (len({label for _, label in same}) > 1)
    return f"{' and '.join(str(path) for path, _ in same)} are the same image{conflict}."
