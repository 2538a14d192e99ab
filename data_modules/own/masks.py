"""Masks that lie among the images, and would be taken for samples."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from data_modules.errors import InputError
from data_modules.layouts.usual_names import MASK_FOLDERS, names_images
from data_modules.own.entries import Entry
from data_modules.own.reading import Reading
from data_modules.support.names import canonical

_WORD = r"(?:masks?|seg|segm|segmentation|gt|label|anno|annotation)"
MASK_NAME = re.compile(rf"(?i)(.+?)[ ._-]?{_WORD}(?:[ _-]?\d+)?|{_WORD}[ ._-](.+)")
FOLDER_NAME = re.compile(rf"{_WORD}s?|{'|'.join(map(canonical, MASK_FOLDERS))}")


def without_masks(
    entries: list[Entry], top: Path, reading: Reading
) -> tuple[list[Entry], list[str]]:
    """Masks are left out where the images have classes, and are the labels where they have none."""
    given = any(isinstance(entry.label, Path) for entry in entries)
    masks = {} if given or reading.masks == "images" else _masks_by_image(entries, top)
    if not masks:
        if reading.masks == "labels" and not given:
            raise InputError(f"--read masks=labels: no image of {top.name} has a mask beside it.")
        return entries, []
    all_masks = {mask for own in masks.values() for mask in own}
    images = sorted((e for e in entries if e.image not in all_masks), key=lambda e: e.place)
    images = [replace(entry, place=place) for place, entry in enumerate(images)]
    has_classes = len({entry.label for entry in images}) > 1
    if reading.masks != "labels" and (has_classes or len(masks) < len(images)):
        return images, [
            f"{len(all_masks):,} masks, such as '{min(all_masks).name}', are left out. "
            "--read masks=labels trains on them, and --read masks=images takes them as samples."
        ]
    if odd := next((e.image for e in images if len(masks.get(e.image, ())) != 1), None):
        raise InputError(f"{odd} has {len(masks.get(odd, ()))} masks, and needs exactly one.")
    return [replace(entry, label=masks[entry.image][0], notes=()) for entry in images], []


def _masks_by_image(entries: list[Entry], top: Path) -> dict[Path, list[Path]]:
    """A mask has its image's name with a word such as '_mask', or lies in a folder of masks."""
    homes = {folder: _home(folder, top) for folder in {entry.image.parent for entry in entries}}
    classes = {entry.image.parent for entry in entries if entry.label == entry.image.parent.name}
    images, masks = {}, defaultdict(list)
    for image in (entry.image for entry in entries):
        home, of_masks = homes[image.parent]
        if not of_masks:
            images[home, image.stem] = image
    for mask in (entry.image for entry in entries):
        home, of_masks = homes[mask.parent]
        match = MASK_NAME.fullmatch(mask.stem)
        stems = [match[1] or match[2]] if match else []
        stems += [mask.stem] * (of_masks and mask.parent not in classes)
        if found := next((images[home, stem] for stem in stems if (home, stem) in images), None):
            masks[found].append(mask)
    return masks


def _home(folder: Path, top: Path) -> tuple[tuple[str, ...], bool]:
    """Its path without the folders that only part images from masks, and whether it holds masks."""
    parts = folder.parts[len(top.parts) :]
    of_masks = [part for part in parts if FOLDER_NAME.fullmatch(canonical(part))]
    return tuple(p for p in parts if p not in of_masks and not names_images(p)), bool(of_masks)
