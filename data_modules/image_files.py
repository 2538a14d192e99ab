"""Image files, decoded to uint8 arrays of one size."""

import hashlib
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from data_modules.errors import InputError
from data_modules.pixels import SIXTEEN_BITS, ValueRange, to_bytes
from data_modules.samples import Array, array_digest
from data_modules.support.files import cache_directory, entries, file_digest, files_under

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
SAMPLE_FORMAT, SIGNED = 339, (2,)  # a TIFF's tag, and its value
Picture = Image.Image | Array


@dataclass(frozen=True)
class ImageFiles:
    """Files that are decoded when they are asked for."""

    paths: Array
    """As bytes. Those in the cache are relative to it, so that it can be moved."""
    side: int
    scale: ValueRange | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.paths), self.side, self.side, 3

    def __getitem__(self, row: int) -> Array:
        return read_image(self.path(row), self.side, self.scale)

    def path(self, row: int) -> Path:
        return cache_directory() / os.fsdecode(self.paths[row])


def images_in(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.suffix.lower() in SUFFIXES]


def images_under(folder: Path) -> list[Path]:
    files = files_under(folder, (folder.parent.resolve(),))
    return [path for path in files if path.suffix.lower() in SUFFIXES]


def file_digests(paths: list[Path]) -> dict[Path, str]:
    """Of each file's two ends, which is quick. Files whose ends are alike are read whole."""
    alike = defaultdict(list)
    for path in paths:
        with path.open("rb") as file:
            head = file.read(END_BYTES)
            file.seek(max(0, file.seek(0, os.SEEK_END) - END_BYTES))
            ends = hashlib.sha256(head + file.read() + b"%d" % file.tell()).hexdigest()[:16]
        alike[ends].append(path)
    digests: dict[Path, str] = {}
    for ends, members in alike.items():
        whole = {path: file_digest(path)[:16] for path in members if len(members) > 1}
        digests |= whole if len(set(whole.values())) > 1 else dict.fromkeys(members, ends)
    return digests


def stored_side(paths: list[Path], most: int = MAX_SIDE) -> int:
    """The side of the square that these images are kept at: their median shorter side."""
    sides = []
    for path in paths:
        with opened(path) as image:
            sides.append(min(image.shape[:2] if isinstance(image, np.ndarray) else image.size))
    return min(most, int(np.median(sides)))


def read_image(path: Path, side: int, scale: ValueRange | None = None) -> Array:
    with opened(path) as picture:
        return as_pixels(picture, side, scale)


def as_pixels(picture: Picture, side: int, scale: ValueRange | None = None) -> Array:
    """Upright, RGB and square."""
    if (values := _deep_values(picture)) is not None:
        picture = to_bytes(values, scale or SIXTEEN_BITS)
    return np.asarray(_in_rgb(picture).resize((side, side), Image.Resampling.BILINEAR))


def _in_rgb(picture: Picture) -> Image.Image:
    """Upright. What is transparent becomes white, as a viewer shows it."""
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    image = ImageOps.exif_transpose(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def deep_images(paths: Iterable[Path]) -> Iterator[Array]:
    """The values of those that are not of 8 bits."""
    for path in paths:
        with opened(path) as picture:
            values = _deep_values(picture)
        if values is not None:
            yield values


def original_digests(paths: Iterable[Path]) -> dict[Path, str]:
    """Of each file's pixels at their own size. Files that cannot be decoded are refused."""
    digests, faults = {}, []
    for path in paths:
        try:
            with opened(path) as picture:
                values = _deep_values(picture)
                digests[path] = pixel_digest(
                    np.asarray(_in_rgb(picture)) if values is None else values
                )
        except InputError as fault:
            faults.append(str(fault))
    if faults:
        raise InputError.of(faults)
    return digests


def pixel_digest(image: Array) -> str:
    """A grey image has the same one with three channels."""
    planes = image.reshape(*image.shape[:2], -1)
    return array_digest(np.repeat(planes, 3, axis=2) if planes.shape[2] == 1 else planes)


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


@contextmanager
def opened(path: Path) -> Iterator[Picture]:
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


def _open(path: Path) -> AbstractContextManager[Picture]:
    try:
        return Image.open(path)
    except UnidentifiedImageError:
        if path.suffix.lower() not in (".tif", ".tiff"):
            raise
    # Pillow refuses floats in colour, and CVC-ClinicDB's frames, which are RGB but tagged as grey.
    import tifffile

    with tifffile.TiffFile(path) as file:
        return nullcontext(file.pages[0].asarray())


def _deep_values(picture: Picture) -> Array | None:
    """Upright. None for an image of 8 unsigned bits."""
    if isinstance(picture, np.ndarray):
        return None if picture.dtype == np.uint8 else picture
    if picture.mode.startswith(("I", "F")):
        return np.asarray(ImageOps.exif_transpose(picture))
    if getattr(picture, "tag_v2", {}).get(SAMPLE_FORMAT) == SIGNED:
        return np.asarray(ImageOps.exif_transpose(picture)).view(np.int8)
    if (
        isinstance(picture, ImageFile.ImageFile)
        and picture.filename
        and "RGB;16" in str(picture.tile)
    ):
        # Pillow keeps the high byte of each colour. In the other byte order, that is the low one.
        with Image.open(picture.filename) as again:
            again.tile = [tile._replace(args=_other_byte_order(tile.args)) for tile in again.tile]
            high, low = (
                np.asarray(ImageOps.exif_transpose(i), np.uint16) for i in (picture, again)
            )
        return high << 8 | low
    return None


def _other_byte_order(arguments: Any) -> Any:
    if isinstance(arguments, tuple):
        return _other_byte_order(arguments[0]), *arguments[1:]
    return re.sub("[BLN]$", lambda order: "L" if order[0] == "B" else "B", arguments)
