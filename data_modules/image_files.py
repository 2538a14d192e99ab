"""Image files, decoded to uint8 arrays of one size."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from data_modules.errors import InputError
from data_modules.samples import Array

log = logging.getLogger("fedshift")
SUFFIXES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
    ".ppm",
    ".pgm",
    ".jfif",
}
MAX_SIDE, MAX_MASK_SIDE = 224, 320
END_BYTES = 4096
MASK_THRESHOLD = 127  # published masks have grey edges


@dataclass(frozen=True)
class ImageFiles:
    """Files that are decoded when they are asked for."""

    paths: Array
    """As bytes."""
    side: int

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.paths), self.side, self.side, 3

    def __getitem__(self, row: int) -> Array:
        return read_image(Path(os.fsdecode(self.paths[row])), self.side)

    def digest(self, row: int) -> str:
        """Of the file's two ends, which tell it from any but a copy at a fraction of the
        reading."""
        with Path(os.fsdecode(self.paths[row])).open("rb") as file:
            head = file.read(END_BYTES)
            file.seek(max(0, file.seek(0, os.SEEK_END) - END_BYTES))
            return hashlib.sha256(head + file.read() + b"%d" % file.tell()).hexdigest()[:16]


def stored_side(paths: list[Path], most: int = MAX_SIDE) -> int:
    """The side of the square that these images are kept at: their median shorter side."""
    sides = []
    for path in paths:
        with _opened(path) as image:
            sides.append(min(image.size))
    return min(most, int(np.median(sides)))


def read_image(path: Path, side: int) -> Array:
    with _opened(path) as opened:
        return as_pixels(opened, side)


def as_pixels(opened: Image.Image, side: int) -> Array:
    """Upright, RGB and square. What is transparent becomes white, as a viewer shows it."""
    image = ImageOps.exif_transpose(opened)
    if image.mode.startswith("I"):  # 16 bits, which convert() would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB").resize((side, side), Image.Resampling.BILINEAR))


def unreadable(paths: Iterable[Path]) -> list[str]:
    """What is wrong with each file that cannot be decoded."""
    faults = []
    for path in paths:
        try:
            read_image(path, 1)
        except InputError as fault:
            faults.append(str(fault))
    return faults


def read_published_image(path: Path, side: int) -> Array:
    """VLCS and Office-Home were published with a few files that end early. Every other study
    reads what is there, so they are read here too, and named."""
    try:
        return read_image(path, side)
    except InputError:
        ImageFile.LOAD_TRUNCATED_IMAGES = True
        try:
            image = read_image(path, side)
        finally:
            ImageFile.LOAD_TRUNCATED_IMAGES = False
        log.warning("%s ends early, and is read as far as it goes.", path)
        return image


def read_mask(path: Path, side: int) -> Array:
    with _opened(path) as opened:
        mask = ImageOps.exif_transpose(opened).convert("L")
        values = np.asarray(mask.resize((side, side), Image.Resampling.NEAREST))
    return (values > (MASK_THRESHOLD if values.max() > 1 else 0)).astype(np.uint8)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with _open(path) as image:
            yield image
    except (
        OSError,
        SyntaxError,
        ValueError,
        TypeError,
        IndexError,
        Image.DecompressionBombError,
    ) as fault:
        raise InputError(f"{path} is not a readable image. Replace or remove it.") from fault


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path)
    except UnidentifiedImageError:
        if path.suffix.lower() not in (".tif", ".tiff"):
            raise
    import tifffile  # CVC-ClinicDB's frames hold RGB but are tagged as grey, which Pillow refuses

    with tifffile.TiffFile(path) as file:
        return Image.fromarray(file.pages[0].asarray())
