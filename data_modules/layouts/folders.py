"""<domain>/[train|val|test/]<class>/<image>, or <domain>/{images,masks}/<image>."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data_modules.errors import InputError
from data_modules.files import entries, subfolder, subfolders
from data_modules.layouts.images import SUFFIXES, read_image, read_mask, stored_side
from data_modules.names import canonical, natural_order
from data_modules.samples import Domain, Samples, array_digest

SPLIT_FOLDERS = {"train": ("train",), "val": ("val", "valid", "validation"), "test": ("test",)}
TEST_SHARE = 0.2


@dataclass(frozen=True)
class Listing:
    """For each split, the images with their class's name or their mask."""

    folder: Path
    splits: dict[str, list[tuple[Path, str | Path]]]

    def paths(self) -> list[Path]:
        pairs = (pair for split in self.splits.values() for pair in split)
        return [path for pair in pairs for path in pair if isinstance(path, Path)]


def list_images(folder: Path) -> Listing:
    found = {split: subfolder(folder, *names) for split, names in SPLIT_FOLDERS.items()}
    splits = {split: path for split, path in found.items() if path}
    if splits.keys() == {"train"} and len(subfolders(folder)) > 1:
        splits = {}  # a class that is called 'train'
    if splits and "train" not in splits:
        raise InputError(f"{folder} has {' and '.join(splits)} but no train folder.")
    splits = splits or {"train": folder}
    return Listing(folder, {split: _labelled(path) for split, path in splits.items()})


def read(listing: Listing) -> Domain:
    pairs = [pair for split in listing.splits.values() for pair in split]
    side = stored_side([image for image, _ in listing.splits["train"]])
    names = {canonical(label): label for _, label in pairs if isinstance(label, str)}
    classes = sorted(names.values(), key=natural_order)
    numbers = {canonical(name): number for number, name in enumerate(classes)}

    def decode(split: list[tuple[Path, str | Path]]) -> Samples:
        images = np.stack([read_image(image, side) for image, _ in split])
        labels = [
            numbers[canonical(label)] if isinstance(label, str) else read_mask(label, side)
            for _, label in split
        ]
        return Samples(images, np.array(labels, dtype=np.int64))

    splits = {name: decode(split) for name, split in listing.splits.items()}
    if "test" not in splits:
        splits |= _split_off_test(splits["train"], listing.folder)
    return Domain(splits, tuple(classes) or ("background", "foreground"))


def _labelled(folder: Path) -> list[tuple[Path, str | Path]]:
    images, masks = subfolder(folder, "images"), subfolder(folder, "masks")
    if images and masks:
        mask_of = {path.stem: path for path in _images_in(masks)}
        if unpaired := [path for path in _images_in(images) if path.stem not in mask_of]:
            raise InputError(f"{unpaired[0]} has no mask of the same name in {masks}.")
        pairs: list[tuple[Path, str | Path]] = [(p, mask_of[p.stem]) for p in _images_in(images)]
    else:
        classes = sorted(subfolders(folder), key=lambda path: natural_order(path.name))
        pairs = [(path, label.name) for label in classes for path in _images_in(label)]
    if not pairs:
        raise InputError(
            f"{folder} holds no data. A domain's folder holds train.npz and test.npz, "
            "or [train|val|test/]<class>/<image>."
        )
    return pairs


def _images_in(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.suffix.lower() in SUFFIXES]


def _split_off_test(samples: Samples, folder: Path) -> dict[str, Samples]:
    """A fixed fifth of each class, chosen by content: exact duplicates stay on one side."""
    digests = np.array([array_digest(image) for image in samples.images])
    strata = np.zeros(len(samples)) if samples.dense else samples.labels
    in_test = np.zeros(len(samples), dtype=bool)
    for stratum in np.unique(strata):
        distinct = np.unique(digests[strata == stratum])
        in_test |= np.isin(digests, distinct[: round(TEST_SHARE * len(distinct))])
    if not in_test.any():
        raise InputError(f"{folder} has too few distinct images to set a test split aside.")
    return {"train": samples[~in_test], "test": samples[in_test]}
