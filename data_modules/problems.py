"""The checks of a dataset: of its sense before every run, and of each file in `data check`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from data_modules.base import DomainDataModule
from data_modules.errors import InputError
from data_modules.image_files import unreadable
from data_modules.layouts.listing import Listing
from data_modules.layouts.usual_names import names_images, split_named
from data_modules.samples import SPLITS, Array
from data_modules.support.files import file_digest, files_under
from data_modules.support.names import canonical, merged_names

SEEN_IMAGES, MOST_FLAT_SHARE, MOST_NAMES = 32, 0.1, 5


def check_sense(data: DomainDataModule) -> list[str]:
    """What to say before training on it. Data that can give no meaningful score is refused."""
    if not data.domains:
        return []
    if not data.trained_domains:
        raise InputError(f"{data.name} has no images to train on, only test images.")
    spellings = (name for domain in data.domains.values() for name in domain.classes)
    labels = _of_masks(data) if data.dense else [*_of_class_names(data), *_of_labels(data)]
    found = [*data.notes(), *merged_names(spellings, "class"), *labels, *_of_pixels(data)]
    return list(dict.fromkeys(found))


def _of_class_names(data: DomainDataModule) -> Iterator[str]:
    odd = [name for name in data.classes if split_named(name) or names_images(name)]
    vehicle = list(map(canonical, odd)) == ["train"] and len(data.classes) > 1
    if not odd or vehicle or "labels" in data.reading:
        return
    text = f"These classes of {data.name} look like splits or folders of images: {_some(odd)}."
    remedy = "Arrange it as <domain>/<class>/<image>, or write a manifest."
    if data.takes_reading:
        raise InputError(f"{text} {remedy} If they are classes, give --read labels=classes.")
    if 2 * len(odd) > len(data.classes):
        raise InputError(f"{text} {remedy}")
    yield text


def _of_labels(data: DomainDataModule) -> Iterator[str]:
    def classes(domain: str, split: str) -> set[str]:
        given = split in data.domains[domain].splits
        return (
            {data.classes[k] for k in np.unique(data.samples(domain, split).labels)}
            if given
            else set()
        )

    trains, tests = ({d: classes(d, split) for d in data.domains} for split in ("train", "test"))
    trained, tested = set().union(*trains.values()), set().union(*tests.values())
    if len(trained | tested) < 2:
        raise InputError(f"{data.name} has only the class {_some(trained)}, so any model is right.")
    if not trained & tested:
        raise InputError(
            f"No test class of {data.name} occurs in training. It is tested on {_some(tested)}, "
            f"and trained on {_some(trained)}."
        )
    if unseen := tested - trained:
        yield f"These test classes never occur in training: {_some(unseen)}."
    held = {domain: trains[domain] | tests[domain] for domain in data.domains}
    holders = Counter(name for names in held.values() for name in names)
    apart = [domain for domain, names in held.items() if all(holders[n] == 1 for n in names)]
    if apart and len(held) > 1 and not data.dealt:
        yield f"These domains share no class with the others: {_some(apart)}."


def _of_masks(data: DomainDataModule) -> Iterator[str]:
    splits = [(name, split) for name, domain in data.domains.items() for split in domain.splits]
    empty = [f"{d} ({split})" for d, split in splits if not data.samples(d, split).labels.any()]
    if len(empty) == len(splits):
        raise InputError(f"No mask of {data.name} has a foreground. Save it as 1 or as white.")
    if empty:
        yield f"No mask has a foreground in {_some(empty)}."


def _of_pixels(data: DomainDataModule) -> Iterator[str]:
    """From evenly spaced images of each split, since all of them may take hours to read."""
    flat = set()
    for name, domain in data.domains.items():
        for images in (domain[split].images for split in domain.splits):
            rows = range(0, len(images), -(-len(images) // SEEN_IMAGES))
            spans = [np.ptp(np.asarray(images[k : k + 1]), axis=(1, 2)).max() for k in rows]
            if np.mean(np.less_equal(spans, 1)) > MOST_FLAT_SHARE:
                flat.add(name)
    if flat:
        yield f"Many images are one flat colour after decoding, in {_some(flat)}."


def _some(names: Collection[str]) -> str:
    more = f" and {len(names) - MOST_NAMES:,} more" * (len(names) > MOST_NAMES)
    return ", ".join(map(repr, sorted(names)[:MOST_NAMES])) + more


def in_listings(listings: dict[str, Listing], origin: Path, beside: list[Path]) -> list[str]:
    """What lies `beside` the images is answered for when the dataset is opened."""
    paths = [path for listing in listings.values() for path in listing.paths()]
    broken, listed = unreadable(paths), {*paths, *beside}
    others = files_under(origin) if listings and origin.is_dir() else []
    stray = [
        f"{path} is left out: it is not an image in a class's folder."
        for path in others
        if path not in listed
    ]

    copies: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    for pairs in (pairs for listing in listings.values() for pairs in listing.splits.values()):
        for path, label in pairs:
            if isinstance(label, str) and path.is_file():
                copies[file_digest(path)].append((path, canonical(label)))
    return broken + stray + [_duplicate(same) for same in copies.values() if len(same) > 1]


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
    for first, second in combinations([split for split in SPLITS if sides[split]], 2):
        if shared := len(
            np.intersect1d(np.concatenate(sides[first]), np.concatenate(sides[second]))
        ):
            found.append(
                f"The given {first} and {second} splits share {shared:,} groups or images. A run "
                f"leaves them out of {first}."
            )
    return found


def _duplicate(same: list[tuple[Path, str]]) -> str:
    conflict = ", with different labels" * (len({label for _, label in same}) > 1)
    return f"{' and '.join(str(path) for path, _ in same)} are the same image{conflict}."
