"""Domains are decoded once, into arrays that every process maps from the cache."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from data_modules.files import atomic, cache_directory, write_text
from data_modules.samples import Array, Domain, Samples, array_digest

log = logging.getLogger("fedshift")
DECODER_REVISION = 2


@dataclass(frozen=True)
class CachedDomain:
    """A handle on a decoded domain, small enough to send to a worker."""

    folder: Path
    splits: list[str]
    classes: list[str]
    fingerprint: str
    has_owners: bool

    def __getitem__(self, split: str) -> Samples:
        def load(name: str) -> Array:
            return np.asarray(np.load(self.folder / f"{split}-{name}.npy", mmap_mode="r"))

        return Samples(load("images"), load("labels"), load("owners") if self.has_owners else None)


def cached(key: str) -> CachedDomain | None:
    folder = _folder(key)
    if not (folder / "index.json").exists():
        return None
    try:
        domain = CachedDomain(folder, **json.loads((folder / "index.json").read_text("utf-8")))
        for split in domain.splits:
            domain[split]  # mapping a truncated file fails
    except (OSError, ValueError, EOFError, TypeError):
        log.warning("The cached arrays in %s are damaged and will be rebuilt.", folder)
        (folder / "index.json").unlink(missing_ok=True)
        return None
    return domain


def decode_once(key: str, decode: Callable[[], Domain]) -> CachedDomain:
    folder = _folder(key)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        return cached(key) or _store(decode(), folder)


def save_array(path: Path, array: Array) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        np.save(file, np.ascontiguousarray(array))


def _store(domain: Domain, folder: Path) -> CachedDomain:
    splits, arrays = sorted(domain.splits), []
    has_owners = all(samples.owners is not None for samples in domain.splits.values())
    for split in splits:
        for name in ("images", "labels", "owners") if has_owners else ("images", "labels"):
            arrays.append(getattr(domain.splits[split], name))
            save_array(folder / f"{split}-{name}.npy", arrays[-1])
    stored = CachedDomain(folder, splits, list(domain.classes), array_digest(*arrays), has_owners)
    # Written last: a folder without its index is not taken for whole.
    index = {key: value for key, value in vars(stored).items() if key != "folder"}
    write_text(folder / "index.json", json.dumps(index))
    return stored


def _folder(key: str) -> Path:
    return cache_directory() / f"decoded-{DECODER_REVISION}" / key
