"""Folders of images: splits above or below the domains, and labels in the names of folders or
files, in a list, or in masks."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from data_modules.errors import InputError
from data_modules.image_files import images_in, images_under, read_image, stored_side
from data_modules.layouts.listing import Listing, Pairs
from data_modules.layouts.lists import labels_beside
from data_modules.layouts.usual_names import (
    IMAGE_FOLDERS,
    MASK_FOLDERS,
    names_images,
    split_named,
)
from data_modules.samples import SPLITS, Samples
from data_modules.support.files import subfolder, subfolders
from data_modules.support.names import canonical, natural_order

NUMBER_THEN_LABEL = re.compile(r"(?P<image>\d+)_(?P<label>[^_]+)")  # Dassl's 000012_3.jpg
LABEL_THEN_NUMBER = re.compile(r"(?P<image>(?P<label>\D+)[._ -]\d+)")  # cat.12.jpg


def list_images(folder: Path) -> Listing:
    """Of one domain."""
    while len(inside := subfolders(folder)) == 1 and _is_wrapper(inside[0]):
        folder = inside[0]
    if not (splits := split_folders(folder)):
        return _with_splits_in_classes(folder) or _listing(folder, {"train": folder})
    others = [path.name for path in inside if path not in splits.values()]
    if others and "train" not in splits:
        raise InputError(f"{folder} has {' and '.join(splits)} but no train folder.")
    listing = _listing(folder, splits)
    listing.notes.extend(f"{folder.name}/{name} is no split, and is left out." for name in others)
    return listing


def split_folders(folder: Path) -> dict[str, Path]:
    """None where one class among others is called 'train'."""
    inside = subfolders(folder)
    named = {split_named(p.name): p for p in sorted(inside, key=lambda p: -len(p.name))}
    splits = {split: named[split] for split in SPLITS if split in named}
    lone = len(splits) == 1 and len(inside) > 1
    return {} if lone and ("train" in splits or _is_class(*splits.values())) else splits


def domains_in_splits(folder: Path) -> dict[str, Listing]:
    """<split>/<domain>/<class>. The domains of all splits share their folders' names, which the
    subfolders of classes, such as patients', do not."""
    splits = split_folders(folder)
    inside = [(split, path) for split, inner in splits.items() for path in subfolders(inner)]
    if "train" not in splits or any(_is_class(path) for _, path in inside):
        return {}
    names = Counter(canonical(p.name) for _, path in inside for p in subfolders(path))
    first = subfolders(splits["train"])
    shared = sum(count > len(splits) or len(first) == 1 for count in names.values())
    if len(names) < 2 or 2 * shared < len(names) or names_images(first[0].name):
        return {}
    domains: dict[str, dict[str, Path]] = {}
    for split, path in inside:
        domains.setdefault(canonical(path.name), {})[split] = path
    listings = (_listing(next(iter(by_split.values())), by_split) for by_split in domains.values())
    return {listing.folder.name: with_val_as_test(listing) for listing in listings}


def holds_classes(folder: Path, inside: list[Path]) -> bool:
    """Whether it is one domain without splits, and not a folder of domains."""
    return bool(mask_pairs(folder)) or all(map(_is_class, inside))


def mask_pairs(folder: Path) -> Pairs:
    """Each image with its mask, if `folder` has a folder of each. ETIS puts a 'p' before a mask's
    name, and names the folder of its images like the one around it."""
    images, masks = subfolder(folder, *IMAGE_FOLDERS, folder.name), subfolder(folder, *MASK_FOLDERS)
    if not images or not masks:
        return []
    named = {path.stem: path for path in images_in(masks)}
    mask_of = {stem.removeprefix("p"): path for stem, path in named.items()} | named
    if unpaired := [path for path in images_in(images) if path.stem not in mask_of]:
        raise InputError(f"{unpaired[0]} has no mask of the same name in {masks}.")
    return [(path, mask_of[path.stem]) for path in images_in(images)]


def read_unlabelled(folder: Path, count: int) -> Samples:
    """At most `count` of the images at any depth, spread evenly over them."""
    paths = images_under(folder) if folder.is_dir() else []
    if not paths:
        raise InputError(f"{folder} is not a folder of images.")
    paths = paths[:: max(1, len(paths) // count)][:count]
    side = stored_side(paths)
    return Samples(np.stack([read_image(p, side) for p in paths]), np.zeros(len(paths), np.int64))


def with_val_as_test(listing: Listing) -> Listing:
    if "val" in listing.splits and "test" not in listing.splits:
        listing.splits["test"] = listing.splits.pop("val")
        listing.notes.append("The validation folder is the test split.")
    return listing


def _listing(folder: Path, splits: dict[str, Path]) -> Listing:
    listing = Listing(folder, {})
    for split, path in splits.items():
        if pairs := mask_pairs(path) or _by_folder(path) or labels_beside(path):
            listing.splits[split] = pairs
        elif pairs := _by_file_name(path):
            listing.splits[split] = pairs
            listing.notes.append("Labels are taken from the files' names.")
        elif split == "test" and "train" in splits and images_under(path):
            listing.notes.append("The test folder has no labels, and is left out.")
            with_val_as_test(listing)
        else:
            raise InputError(
                f"{path} holds no data with labels. A domain's folder holds train.npz and "
                "test.npz, or [train|val|test/]<class>/<image>. For others, write a manifest."
            )
    return listing if "train" in splits else with_val_as_test(listing)


def _with_splits_in_classes(folder: Path) -> Listing | None:
    by_class = {path.name: split_folders(path) for path in _class_folders(folder)}
    if not by_class or not all({"train"} < splits.keys() for splits in by_class.values()):
        return None
    listing = Listing(folder, {})
    for label, splits in by_class.items():
        for split, path in splits.items():
            for image in images_under(path):
                listing.splits.setdefault(split, []).append((image, label))
    return listing


def _by_folder(folder: Path) -> Pairs:
    return [(path, label.name) for label in _class_folders(folder) for path in images_under(label)]


def _class_folders(folder: Path) -> list[Path]:
    inside = subfolders(folder)
    if len(inside) == 1 and names_images(inside[0].name):
        inside = subfolders(inside[0])
    return sorted(inside, key=lambda path: natural_order(path.name))


def _by_file_name(folder: Path) -> Pairs:
    """If one pattern fits every name, and gives each image one of two labels or more."""
    images = images_under(folder)
    for pattern in (NUMBER_THEN_LABEL, LABEL_THEN_NUMBER):
        found = [match for path in images if (match := pattern.fullmatch(path.stem))]
        labels = [match["label"] for match in found]
        if len({match["image"] for match in found}) == len(images) and len(set(labels)) > 1:
            return list(zip(images, labels, strict=True))
    return []


def _is_class(folder: Path) -> bool:
    """Most of its images lie directly in it. Masks are not counted."""
    if not (direct := len(images_in(folder))):
        return False
    masks = subfolder(folder, *MASK_FOLDERS)
    return 2 * direct > len(images_under(folder)) - (len(images_under(masks)) if masks else 0)


def _is_wrapper(folder: Path) -> bool:
    return not split_named(folder.name) and bool(subfolders(folder)) and not images_in(folder)
