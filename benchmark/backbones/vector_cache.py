"""Vectors on disk, by key. Processes that want the same keys share the work of computing them."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from data_modules.cache import save_array
from data_modules.samples import Array

log = logging.getLogger("fedshift")
Compute = Callable[[Array], Array]
"""From rising positions among the keys to their vectors."""


def cached_vectors(folder: Path, keys: list[str], compute: Compute) -> Array:
    """A row for each key, which is a hexadecimal hash. Its first digit names the file it is in."""
    folder.mkdir(parents=True, exist_ok=True)
    unique, positions, inverse = np.unique(
        np.array(keys, "S"), return_index=True, return_inverse=True
    )
    digits = unique.astype("S1").astype(str)
    found: dict[str, Array] = {}
    for wait in (False, True):  # first the files that no other process is filling
        for digit in sorted(set(digits) - set(found)):
            path, chosen = folder / f"{digit}.npy", digits == digit
            with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=-1 if wait else 0):
                found[digit] = _from_file(path, unique[chosen], positions[chosen], compute)
    return np.concatenate([found[digit] for digit in sorted(found)])[inverse]


def _from_file(path: Path, keys: Array, positions: Array, compute: Compute) -> Array:
    entries = _read(path)
    missing = np.argsort(positions)
    if entries is not None:
        missing = missing[~np.isin(keys[missing], entries["key"])]
    if entries is None or len(missing):
        vectors = compute(positions[missing])
        fields = [("key", keys.dtype), ("vector", vectors.dtype, vectors.shape[1:])]
        new = np.empty(len(vectors), fields)
        new["key"], new["vector"] = keys[missing], vectors
        entries = new if entries is None else np.concatenate([entries, new])
        entries = entries[np.argsort(entries["key"])]
        save_array(path, entries)
    wanted: Array = entries["vector"][np.searchsorted(entries["key"], keys)]
    return wanted


def _read(path: Path) -> Array | None:
    try:
        return np.asarray(np.load(path))
    except (OSError, ValueError, EOFError):
        if path.exists():
            log.warning("%s is damaged and will be rebuilt.", path)
        return None
