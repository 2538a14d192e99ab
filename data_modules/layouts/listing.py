"""Image files with their labels, from any layout, and their decoding."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from data_modules.image_files import (
    MAX_MASK_SIDE,
    ImageFiles,
    read_image,
    read_published_image,
    stored_side,
)
from data_modules.lazy import LazyImages
from data_modules.masks import MASK_CLASSES, read_masks
from data_modules.pixels import SIXTEEN_BITS, ValueRange
from data_modules.samples import Domain, Images, Samples
from data_modules.splits import with_test_splits
from data_modules.support.files import cache_directory, file_digest, remembered, short_hash
from data_modules.support.names import canonical, merged_names, natural_order

DECODED_BYTES = 2 * 2**30
"""A domain that would take more stays in its files, and is decoded at each run's size."""
MEASURED_IMAGES = 20_000
Pairs = list[tuple[Path, str | Path]]
"""Images, each with its class's name or its mask."""


@dataclass(frozen=True)
class Listing:
    folder: Path
    splits: dict[str, Pairs]
    groups: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)
    """For each split, the groups that each image is in."""
    places: dict[str, list[int]] = field(default_factory=dict)
    """For each split, where each image stands in the order that the user stored them in."""
    notes: list[str] = field(default_factory=list)
    """What the user must be told of how it was read."""

    def pairs(self) -> Pairs:
        return [pair for split in self.splits.values() for pair in split]

    def paths(self) -> list[Path]:
        return [path for pair in self.pairs() for path in pair if isinstance(path, Path)]


def read(listing: Listing, published: bool = False) -> Domain:
    name = str(listing.folder)
    return with_test_splits({name: decode(listing, published)})[name]


def decode(listing: Listing, published: bool = False, scale: ValueRange | None = None) -> Domain:
    """With the splits that the listing has."""
    pairs = listing.pairs()
    paths, spellings = [path for path, _ in pairs], [n for _, n in pairs if isinstance(n, str)]
    train = [image for image, _ in listing.splits.get("train", pairs)]
    measured = train[:: -(-len(train) // MEASURED_IMAGES)]
    side = stored_side(measured) if spellings else stored_side(measured, MAX_MASK_SIDE)
    keys = {name: canonical(name) for name in set(spellings)}
    names = {keys[name]: name for name in spellings}
    classes = sorted(names.values(), key=natural_order)
    numbers = {keys[name]: number for number, name in enumerate(classes)}
    labels = (
        np.array([numbers[keys[name]] for name in spellings], np.int64)
        if spellings
        else read_masks([Path(mask) for _, mask in pairs], side)
    )

    def images(paths: list[Path]) -> Images:
        if len(pairs) * 3 * side**2 > DECODED_BYTES:
            cache = os.fsencode(f"{cache_directory()}{os.sep}")
            stored = np.array([os.fsencode(path.absolute()).removeprefix(cache) for path in paths])
            identity = _identity(paths, scale, published)
            return LazyImages.on(ImageFiles(stored, side, scale), identity)
        if published:
            return np.stack([read_published_image(path, side) for path in paths])
        return np.stack([read_image(path, side, scale) for path in paths])

    splits, start = {}, 0
    for name, split in listing.splits.items():
        rows = slice(start, start := start + len(split))
        splits[name] = Samples(images(paths[rows]), labels[rows])
    notes = (*listing.notes, *merged_names(spellings, "class"))
    return Domain(splits, tuple(classes) or MASK_CLASSES, notes, scale)


def _identity(paths: list[Path], scale: ValueRange | None, published: bool) -> str:
    """Of images that stay in their files. A published dataset goes by its files' names and sizes,
    as its runs elsewhere do, for as long as their content is what was first read under them."""
    unusual = [] if scale in (None, SIXTEEN_BITS) else [scale]
    content = short_hash([*map(file_digest, paths), *unusual])
    if not published:
        return content
    listed = short_hash([*(short_hash([p.name, p.stat().st_size]) for p in paths), *unusual])
    return listed if remembered(listed, lambda: content) == content else content
