"""Decoded images with their labels."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from data_modules.errors import InputError
from data_modules.lazy import LazyImages
from data_modules.support.files import short_hash

Array = NDArray[Any]
Images = Array | LazyImages
SPLITS = ("train", "val", "test")
TAGS = ("owners", "groups", "numbers")


@dataclass(frozen=True)
class Samples:
    images: Images
    """uint8, (samples, height, width, 1 or 3)."""
    labels: Array
    """int64, (samples,); or masks of uint8, (samples, height, width)."""
    owners: Array | None = None
    """Who each sample is from, such as its writer, as text."""
    groups: Array | None = None
    """Samples with one number stay on one side of every split: a patient's, or duplicates."""
    numbers: Array | None = None
    """Each sample's place in its dataset, by which a saved partition names it."""

    @classmethod
    def checked(
        cls, images: Array, labels: Array, source: object, owners: Array | None = None
    ) -> Self:
        """Samples from the arrays of a file, which is named if they are not what they should be."""
        if images.dtype != np.uint8:
            raise InputError(f"{source}: images are {images.dtype}. Save them as uint8, 0 to 255.")
        if images.ndim == 3:
            images = images[..., None]
        if images.ndim != 4 or images.shape[-1] not in (1, 3):
            raise InputError(
                f"{source}: images have shape {images.shape}. "
                "Expected (samples, height, width) or (samples, height, width, 3)."
            )
        if not len(images):
            raise InputError(f"{source} holds no images.")
        if labels.shape not in ((len(images),), (len(images), 1)):
            raise InputError(
                f"{source}: {len(images)} images, but labels of shape {labels.shape}. "
                "Give one class number per image: several labels, or one-hot rows, are not read."
            )
        if labels.dtype.kind not in "iuf" or not np.all((labels >= 0) & (labels % 1 == 0)):
            raise InputError(f"{source}: labels must be whole numbers from 0 up.")
        if owners is not None and owners.shape != (len(images),):
            raise InputError(f"{source}: {len(images)} images, but writers of {owners.shape}.")
        names = None if owners is None else owners.astype(str)
        return cls(images, labels.reshape(-1).astype(np.int64), names)

    @classmethod
    def joined(cls, parts: "list[Samples]") -> Self:
        """One after another. Images are brought to the largest size and number of channels."""
        images = _joined([part.images for part in parts])
        labels = np.concatenate([resized_masks(part.labels, images.shape[1]) for part in parts])
        tags = (_all_or_none([getattr(part, tag) for part in parts]) for tag in TAGS)
        return cls(images, labels, *tags)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array | slice) -> "Samples":
        tags = (None if (values := getattr(self, tag)) is None else values[rows] for tag in TAGS)
        return Samples(self.images[rows], self.labels[rows], *tags)

    def rows_by_owner(self) -> dict[str, Array]:
        if self.owners is None:
            return {}
        order = np.argsort(self.owners, kind="stable")
        names, starts = np.unique(self.owners[order], return_index=True)
        return dict(zip(names.tolist(), np.split(order, starts[1:]), strict=True))

    @property
    def dense(self) -> bool:
        return self.labels.ndim > 1

    @property
    def strata(self) -> Array:
        """What a split keeps in proportion: the classes, and nothing of masks."""
        return np.zeros(len(self), np.int64) if self.dense else self.labels


@dataclass(frozen=True)
class Domain:
    """The train, test and optionally val split of one domain. Labels index `classes`."""

    splits: dict[str, Samples]
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()
    """What the user must be told of how it was read."""
    value_range: tuple[float, float] | None = None
    """What was scaled to 8 bits, if its dataset has images of another depth."""


def resized_masks(labels: Array, side: int) -> Array:
    """Each pixel takes the nearest one's class. Labels that are no masks stay as they are."""
    if labels.ndim == 1 or labels.shape[1:] == (side, side):
        return labels
    rows, columns = ((2 * np.arange(side) + 1) * size // (2 * side) for size in labels.shape[1:])
    return labels[:, rows[:, None], columns]


def array_digest(*arrays: Images) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        if isinstance(array, LazyImages):
            digest.update(str(array.fingerprints).encode())
            array = array.places
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def image_digests(images: Images) -> list[str]:
    """One for each image. Those on disk are not read."""
    if isinstance(images, LazyImages):
        return [short_hash([images.fingerprints[k], row]) for k, row in images.places.tolist()]
    return [array_digest(image) for image in images]


def _all_or_none(parts: list[Array | None]) -> Array | None:
    known = [part for part in parts if part is not None]
    return np.concatenate(known) if len(known) == len(parts) else None


def _joined(parts: list[Images]) -> Images:
    shapes = {part.shape[1:] for part in parts}
    if len(shapes) == 1 and any(isinstance(part, LazyImages) for part in parts):
        lazy = [
            p if isinstance(p, LazyImages) else LazyImages.on(p, array_digest(p)) for p in parts
        ]
        return LazyImages.joined(lazy)
    largest = np.max(list(shapes), axis=0).tolist()
    return np.concatenate([_enlarged(np.asarray(part), *largest) for part in parts])


def _enlarged(images: Array, height: int, width: int, channels: int) -> Array:
    if images.shape[1:3] != (height, width):
        planes = (Image.fromarray(plane) for image in images for plane in image.transpose(2, 0, 1))
        resized = [plane.resize((width, height), Image.Resampling.BILINEAR) for plane in planes]
        images = np.array(resized).reshape(len(images), -1, height, width).transpose(0, 2, 3, 1)
    return np.broadcast_to(images, (len(images), height, width, channels))
