"""Vectors on disk, by key. Processes that want the same keys share the work of computing them."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from data_modules.cache import save_array
from data_modules.samples import Array

log = logging.getLogger("fedshift")
Compute = Callable[[Array], Array]
"""From rising positions among the keys to their vectors."""
SHARE = 256
"""About the fewest keys that are computed together: small shares would be mostly padding."""


def cached_vectors(folder: Path, keys: list[str], compute: Compute) -> Array:
    """A row for each key, which is a hexadecimal hash. Its first digit names the file it is in."""
    folder.mkdir(parents=True, exist_ok=True)
    unique, positions, inverse = np.unique(
        np.array(keys, "S"), return_index=True, return_inverse=True
    )
    digits = _digits(unique)
    files = np.unique(digits)
    shares = np.array_split(files, np.clip(len(unique) // SHARE, 1, len(files)))
    found: dict[int, Array] = {}
    for timeout in (0, -1):  # first the files that no other process is filling
        for k in (k for k in range(len(shares)) if k not in found):
            with suppress(Timeout), ExitStack() as locks:
                for digit in shares[k]:  # in rising order, so no two wait for each other
                    locks.enter_context(FileLock(folder / f"{digit}.lock", timeout=timeout))
                chosen = np.isin(digits, shares[k])
                found[k] = _from_files(folder, unique[chosen], positions[chosen], compute)
    return np.concatenate([found[k] for k in sorted(found)])[inverse]


def _from_files(folder: Path, keys: Array, positions: Array, compute: Compute) -> Array:
    digits = _digits(keys)
    read = {digit: _read(folder / f"{digit}.npy") for digit in np.unique(digits)}
    stored = {digit: entries for digit, entries in read.items() if entries is not None}
    missing = np.argsort(positions)
    for entries in stored.values():
        missing = missing[~np.isin(keys[missing], entries["key"])]
    if len(missing):
        vectors = compute(positions[missing])
        fields = [("key", keys.dtype), ("vector", vectors.dtype, vectors.shape[1:])]
        new = np.empty(len(vectors), fields)
        new["key"], new["vector"] = keys[missing], vectors
        for digit in np.unique(digits[missing]):
            entries = np.concatenate([stored.get(digit, new[:0]), new[digits[missing] == digit]])
            stored[digit] = entries[np.argsort(entries["key"])]
            save_array(folder / f"{digit}.npy", stored[digit])
    return np.concatenate([_look_up(stored[d], keys[digits == d]) for d in sorted(stored)])


def _look_up(entries: Array, keys: Array) -> Array:
    vectors: Array = entries["vector"][np.searchsorted(entries["key"], keys)]
    return vectors


def _digits(keys: Array) -> Array:
    return keys.astype("S1").astype(str)


def _read(path: Path) -> Array | None:
    try:
        return np.asarray(np.load(path))
    except (OSError, ValueError, EOFError):
        if path.exists():
            log.warning("%s is damaged and will be rebuilt.", path)
        return None
