"""<domain>/{train,val,test}.npz, with `images`, `labels`, and maybe `writers`, `class_names`; or
{train,test}/<client>.npz, as PFLlib deals them; or <domain>.npz with all of its splits, as
MedMNIST's."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile

from data_modules.errors import InputError
from data_modules.layouts.folders import split_folders
from data_modules.layouts.usual_names import split_named
from data_modules.pixels import ValueRange, to_bytes
from data_modules.readers.pickles import read_pickle
from data_modules.samples import SPLITS, Array, Domain, Samples
from data_modules.support.files import entries, subfolders
from data_modules.support.names import by_numbers

MAX_CLASSES = 100_000
KNOWN = ("images", "labels", "writers", "class_names")
NEEDED = re.compile(rf"^[xy]$|{'|'.join(KNOWN)}|group|patient|subject|ids?$")
Files = dict[str, Path]
"""By split."""


def split_files(folder: Path) -> Files:
    files = {path.name.lower(): path for path in entries(folder)}
    return {split: files[f"{split}.npz"] for split in SPLITS if f"{split}.npz" in files}


def splits_in(path: Path) -> Files:
    """Of one file, whose arrays are named like train_images or x_train, or have no splits."""
    with _opened(path) as file:
        splits = {_split_and_name(key)[0] for key in file.files}
    return {split: path for split in SPLITS if split in splits} or {"train": path}


def domain_files(folder: Path) -> dict[str, Files]:
    """Of a folder that has a file per domain, and no folders."""
    paths = [path for path in entries(folder) if path.suffix.lower() == ".npz"]
    return {} if subfolders(folder) else {path.stem: splits_in(path) for path in paths}


def client_files(folder: Path) -> dict[str, Files]:
    clients: dict[str, Files] = {}
    for split, inner in split_folders(folder).items():
        for path in (path for path in entries(inner) if path.suffix.lower() == ".npz"):
            name = path.stem.removeprefix(split).strip("_-")  # PFLlib's first form is train0_.npz
            clients.setdefault(f"client {name}", {})[split] = path
    return {name: clients[name] for name in sorted(clients, key=by_numbers)}


def deep_images(files: Files) -> list[Array]:
    """The arrays of images that are not of 8 bits."""
    arrays = (_load(path, split)["images"] for split, path in files.items())
    return [images for images in arrays if _is_deep(images)]


def read(files: Files, scale: ValueRange | None = None) -> Domain:
    first, notes = next(iter(files.values())), []
    roles = _roles(files)
    if roles.get("val") == "test":
        notes = ["The validation file is the test split."]
    if "test" not in roles.values() and (split_named(first.stem) or split_named(first.parent.name)):
        raise InputError(f"{first} has no test.npz to go with it.")
    splits, namings = {}, set()
    for split, path in files.items():
        arrays = _load(path, split)
        images = arrays["images"]
        images = to_bytes(images, scale) if scale and _is_deep(images) else images
        labels, writers = arrays["labels"], arrays.get("writers")
        splits[roles[split]] = Samples.checked(images, labels, path, writers)
        if names := tuple(map(str, arrays.get("class_names", np.array([])).astype(str).ravel())):
            namings.add(names)
    if len(namings) > 1:
        raise InputError(f"{first.parent}: the files disagree on class_names.")
    highest = max(int(samples.labels.max()) for samples in splits.values())
    limit = len(next(iter(namings))) if namings else MAX_CLASSES
    if highest >= limit:
        raise InputError(f"{first.parent}: label {highest} is beyond the last class, {limit - 1}.")
    classes = namings.pop() if namings else tuple(map(str, range(highest + 1)))
    return Domain(splits, classes, tuple(notes), scale)


def other_arrays(files: Files) -> dict[str, dict[str, list[str]]]:
    """By split and name, as text: those with a value per image, which may name groups."""
    found = {}
    for split, path in files.items():
        arrays = _load(path, split)
        shapes = [(len(arrays["labels"]),), (len(arrays["labels"]), 1)]
        others = {n: a for n, a in arrays.items() if n not in KNOWN and a.shape in shapes}
        found[_roles(files)[split]] = {n: a.ravel().astype(str).tolist() for n, a in others.items()}
    return found


def _roles(files: Files) -> dict[str, str]:
    lacks_test = files.keys() == {"train", "val"}
    return {split: "test" if lacks_test and split == "val" else split for split in files}


def _split_and_name(key: str) -> tuple[str | None, str]:
    """('train', 'images') for train_images, and ('test', 'x') for X_test."""
    words = re.split(r"[_-]", key.lower())
    for word, rest in ((words[0], words[1:]), (words[-1], words[:-1])):
        if rest and (split := split_named(word)):
            return split, "_".join(rest)
    return None, key.lower()


def _is_deep(images: Array) -> bool:
    return images.dtype.kind in "iuf" and images.dtype != np.uint8


def _load(path: Path, split: str) -> dict[str, Array]:
    with _opened(path) as file:
        stored = _dictionary(file, path) if file.files == ["data"] else file
        keys = {key: _split_and_name(key) for key in stored}
        own = {name: key for key, (owner, name) in keys.items() if owner in (None, split)}
        arrays = {}
        for name, key in own.items():
            # Python objects are passed over only where nothing suggests that they are needed.
            with suppress(*() if NEEDED.search(name) else (ValueError,)):
                arrays[name] = np.asarray(stored[key])
    if {"x", "y"} <= set(arrays) and "images" not in arrays:
        images = arrays.pop("x")
        if images.ndim == 4 and images.shape[1] in (1, 3):  # PyTorch's order
            images = images.transpose(0, 2, 3, 1)
        arrays |= {"images": images, "labels": arrays.pop("y")}
    if not {"images", "labels"} <= set(arrays):
        raise InputError(f"{path} holds {sorted(keys)}. It needs 'images' and 'labels'.")
    return arrays


@contextmanager
def _opened(path: Path) -> Iterator[NpzFile]:
    try:
        with np.load(path, allow_pickle=False) as file:
            yield file
    except (OSError, ValueError, EOFError, TypeError, BadZipFile, zlib.error) as fault:
        raise InputError(
            f"{path} is damaged, or holds Python objects, which are never unpickled. "
            "Save plain arrays with numpy.savez."
        ) from fault


def _dictionary(file: NpzFile, path: Path) -> dict[str, Array] | NpzFile:
    """PFLlib pickles a dictionary of arrays. Nothing but arrays is taken from it."""
    assert file.zip
    with file.zip.open("data.npy") as member:
        npy.read_magic(member)
        if not npy.read_array_header_1_0(member)[2].hasobject:
            return file
        return dict(np.asarray(read_pickle(member.read(), path)).item())
