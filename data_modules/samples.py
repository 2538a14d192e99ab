"""Decoded images with their labels."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from data_modules.errors import InputError

Array = NDArray[Any]
SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Samples:
    images: Array
    """uint8, (samples, height, width, 1 or 3)."""
    labels: Array
    """int64, (samples,); or masks, (samples, height, width)."""

    @classmethod
    def checked(cls, images: Array, labels: Array, source: object) -> Self:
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
                "Give one class number an image."
            )
        if labels.dtype.kind not in "iuf" or not np.all((labels >= 0) & (labels % 1 == 0)):
            raise InputError(f"{source}: labels must be whole numbers from 0 up.")
        return cls(images, labels.reshape(-1).astype(np.int64))

    @classmethod
    def joined(cls, parts: "list[Samples]") -> Self:
        images = np.concatenate([part.images for part in parts])
        return cls(images, np.concatenate([part.labels for part in parts]))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array | slice) -> "Samples":
        return Samples(self.images[rows], self.labels[rows])

    @property
    def dense(self) -> bool:
        return self.labels.ndim > 1


@dataclass(frozen=True)
class Domain:
    """The train, test and optionally val split of one domain. Labels index `classes`."""

    splits: dict[str, Samples]
    classes: tuple[str, ...]


def array_digest(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
