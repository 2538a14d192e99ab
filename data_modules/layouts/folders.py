"""<domain>/[train|val|test/]<class>/<image>, or <domain>/{images,masks}/<image>."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from data_modules.errors import InputError
from data_modules.files import entries, short_hash, subfolder, subfolders
from data_modules.image_files import (
    MAX_MASK_SIDE,
    SUFFIXES,
    ImageFiles,
    read_image,
    read_mask,
    read_published_image,
    stored_side,
)
from data_modules.lazy import LazyImages
from data_modules.names import canonical, natural_order
from data_modules.samples import Domain, Images, Samples
from data_modules.splits import with_test_splits

SPLIT_FOLDERS = {
    "train": ("train",),
    "val": ("val", "valid", "validation", "crossval"),
    "test": ("test",),
}
IMAGE_FOLDERS = ("images", "image", "imgs", "original")
MASK_FOLDERS = ("masks", "mask", "ground truth")
MASK_CLASSES = ("background", "foreground")
DECODED_BYTES = 2 * 2**30
"""A domain that would take more stays in its files, and is decoded a batch at a time."""
MEASURED_IMAGES = 20_000


@dataclass(frozen=True)
class Listing:
    """For each split, the images with their class's name or their mask."""

    folder: Path
    splits: dict[str, list[tuple[Path, str | Path]]]
    groups: dict[str, list[str]] = field(default_factory=dict)
    """For each split, each image's group or ''."""

    def paths(self) -> list[Path]:
        pairs = (pair for split in self.splits.values() for pair in split)
        return [path for pair in pairs for path in pair if isinstance(path, Path)]


def list_images(folder: Path) -> Listing:
    while len(inside := subfolders(folder)) == 1 and _is_wrapper(inside[0]):
        folder = inside[0]
    found = {split: subfolder(folder, *names) for split, names in SPLIT_FOLDERS.items()}
    splits = {split: path for split, path in found.items() if path}
    if splits.keys() == {"train"} and len(subfolders(folder)) > 1:
        splits = {}  # a class that is called 'train'
    if splits and "train" not in splits:
        raise InputError(f"{folder} has {' and '.join(splits)} but no train folder.")
    splits = splits or {"train": folder}
    return Listing(folder, {split: _labelled(path) for split, path in splits.items()})


def is_domain(folder: Path) -> bool:
    """Whether it holds classes or splits, and not domains."""
    if mask_pairs(folder) or (subfolder(folder, "train") and subfolder(folder, "test")):
        return True
    inside = subfolders(folder)
    return bool(inside) and all(map(_is_class, inside))


def read(listing: Listing, published: bool = False) -> Domain:
    name = str(listing.folder)
    return with_test_splits({name: decode(listing, published)})[name]


def decode(listing: Listing, published: bool = False) -> Domain:
    """With the splits that the listing has."""
    pairs = [pair for split in listing.splits.values() for pair in split]
    train = [image for image, _ in listing.splits["train"]]
    names = {canonical(label): label for _, label in pairs if isinstance(label, str)}
    measured = train[:: -(-len(train) // MEASURED_IMAGES)]
    side = stored_side(measured) if names else stored_side(measured, MAX_MASK_SIDE)
    classes = sorted(names.values(), key=natural_order)
    numbers = {canonical(name): number for number, name in enumerate(classes)}

    def images(paths: list[Path]) -> Images:
        if len(pairs) * 3 * side**2 > DECODED_BYTES:
            files = ImageFiles(np.array([os.fsencode(path.absolute()) for path in paths]), side)
            return LazyImages.on(files, short_hash(list(map(_identity, paths))))
        return np.stack(
            [(read_published_image if published else read_image)(p, side) for p in paths]
        )

    def samples(split: list[tuple[Path, str | Path]]) -> Samples:
        labels = [
            numbers[canonical(label)] if isinstance(label, str) else read_mask(label, side)
            for _, label in split
        ]
        return Samples(
            images([image for image, _ in split]),
            np.array(labels, dtype=np.int64 if names else np.uint8),
        )

    splits = {name: samples(split) for name, split in listing.splits.items()}
    return Domain(splits, tuple(classes) or MASK_CLASSES)


def mask_pairs(folder: Path) -> list[tuple[Path, str | Path]]:
    """Each image with its mask, if `folder` has a folder of each. ETIS puts a 'p' before a mask's
    name, and names the folder of its images like the one around it."""
    images, masks = subfolder(folder, *IMAGE_FOLDERS, folder.name), subfolder(folder, *MASK_FOLDERS)
    if not images or not masks:
        return []
    named = {path.stem: path for path in _images_in(masks)}
    mask_of = {stem.removeprefix("p"): path for stem, path in named.items()} | named
    if unpaired := [path for path in _images_in(images) if path.stem not in mask_of]:
        raise InputError(f"{unpaired[0]} has no mask of the same name in {masks}.")
    return [(path, mask_of[path.stem]) for path in _images_in(images)]


def read_unlabelled(folder: Path, count: int) -> Samples:
    """At most `count` of the images at any depth, spread evenly over them."""
    paths = images_under(folder) if folder.is_dir() else []
    if not paths:
        raise InputError(f"{folder} is not a folder of images.")
    paths = paths[:: max(1, len(paths) // count)][:count]
    side = stored_side(paths)
    return Samples(np.stack([read_image(p, side) for p in paths]), np.zeros(len(paths), np.int64))


def files_under(folder: Path, above: tuple[Path, ...] = ()) -> list[Path]:
    if folder.resolve() in above:  # a link to a folder that holds it
        return []
    deeper = (
        path
        for child in subfolders(folder)
        for path in files_under(child, (*above, folder.resolve()))
    )
    return [*(path for path in entries(folder) if not path.is_dir()), *deeper]


def images_under(folder: Path) -> list[Path]:
    return [
        path
        for path in files_under(folder, (folder.parent.resolve(),))
        if path.suffix.lower() in SUFFIXES
    ]


def _is_class(folder: Path) -> bool:
    """Most of its images lie directly in it."""
    own = len(_images_in(folder))
    return own > 0 and 2 * own > len(images_under(folder))


def _is_wrapper(folder: Path) -> bool:
    return canonical(folder.name) != "train" and bool(subfolders(folder)) and not _images_in(folder)


def _identity(path: Path) -> str:
    """Stands for the content of a file that is not read."""
    return short_hash([path.name, path.stat().st_size])


def _labelled(folder: Path) -> list[tuple[Path, str | Path]]:
    if not (pairs := mask_pairs(folder)):
        classes = sorted(subfolders(folder), key=lambda path: natural_order(path.name))
        pairs = [(path, label.name) for label in classes for path in images_under(label)]
    if not pairs:
        raise InputError(
            f"{folder} holds no data. A domain's folder holds train.npz and test.npz, "
            "or [train|val|test/]<class>/<image>."
        )
    return pairs


def _images_in(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.suffix.lower() in SUFFIXES]
