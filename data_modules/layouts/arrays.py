"""<domain>/{train,val,test}.npz, with `images`, `labels`, and maybe `writers`, `class_names`."""

import zlib
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from data_modules.errors import InputError
from data_modules.files import entries
from data_modules.samples import SPLITS, Domain, Samples

MAX_CLASSES = 100_000


def split_files(folder: Path) -> dict[str, Path]:
    files = {path.name.lower(): path for path in entries(folder)}
    return {split: files[f"{split}.npz"] for split in SPLITS if f"{split}.npz" in files}


def read(files: dict[str, Path]) -> Domain:
    folder = next(iter(files.values())).parent
    for split in ("train", "test"):
        if split not in files:
            raise InputError(f"{folder} has no {split}.npz. A domain needs train.npz and test.npz.")
    splits, namings = {}, set()
    for split, path in files.items():
        splits[split], names = _read_file(path)
        namings |= {names} if names else set()
    if len(namings) > 1:
        raise InputError(f"{folder}: the files disagree on class_names.")
    highest = max(int(samples.labels.max()) for samples in splits.values())
    limit = len(next(iter(namings))) if namings else MAX_CLASSES
    if highest >= limit:
        raise InputError(f"{folder}: label {highest} is beyond the last class, {limit - 1}.")
    return Domain(splits, namings.pop() if namings else tuple(map(str, range(highest + 1))))


def _read_file(path: Path) -> tuple[Samples, tuple[str, ...]]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            if not {"images", "labels"} <= set(arrays):
                raise InputError(f"{path} holds {sorted(arrays)}. It needs 'images' and 'labels'.")
            names = arrays["class_names"].astype(str) if "class_names" in arrays else ()
            samples = Samples.checked(
                arrays["images"], arrays["labels"], path, arrays.get("writers")
            )
            return samples, tuple(map(str, names))
    except (OSError, ValueError, EOFError, TypeError, BadZipFile, zlib.error) as fault:
        raise InputError(
            f"{path} is damaged, or holds Python objects, which are never unpickled. "
            "Save plain arrays with numpy.savez."
        ) from fault
