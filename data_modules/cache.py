"""Domains are decoded once, into arrays that every process maps from the cache."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock

from data_modules import lazy
from data_modules.image_files import ImageFiles
from data_modules.lazy import LazyImages
from data_modules.pixels import ValueRange
from data_modules.samples import Array, Domain, Images, Samples, array_digest
from data_modules.support.files import atomic, cache_directory, write_text

log = logging.getLogger("fedshift")
DECODER_REVISION = 3


@dataclass(frozen=True)
class CachedDomain:
    """A handle on a decoded domain, small enough to send to a worker."""

    folder: Path
    splits: list[str]
    classes: list[str]
    fingerprint: str
    has_owners: bool
    side: int | None = None
    """Set if the domain is too large to keep decoded, and only its files' paths are stored."""
    has_groups: bool = False
    notes: list[str] = field(default_factory=list)
    value_range: ValueRange | None = None

    def __getitem__(self, split: str) -> Samples:
        owners = self._load(split, "owners") if self.has_owners else None
        groups = self._load(split, "groups") if self.has_groups else None
        return Samples(self._images(split), self._load(split, "labels"), owners, groups)

    def size(self, split: str) -> int:
        return len(self._load(split, "labels"))

    def stored_places(self, split: str) -> Array | None:
        """Where its samples stood in the user's files, if they were sorted since."""
        return (
            self._load(split, "places") if (self.folder / f"{split}-places.npy").exists() else None
        )

    def _images(self, split: str) -> Images:
        stored, fingerprint = self._load(split, "images"), f"{self.fingerprint}-{split}"
        if self.side:
            return LazyImages.on(ImageFiles(stored, self.side, self.value_range), fingerprint)
        large = stored.nbytes > lazy.IN_MEMORY_BYTES
        return LazyImages.on(stored, fingerprint) if large else stored

    def _load(self, split: str, name: str) -> Array:
        return np.asarray(np.load(self.folder / f"{split}-{name}.npy", mmap_mode="r"))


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
    splits, arrays, side = sorted(domain.splits), [], None
    tags = [
        tag
        for tag in ("owners", "groups")
        if all(getattr(s, tag) is not None for s in domain.splits.values())
    ]
    for split in splits:
        for name in ("images", "labels", *tags):
            arrays.append(values := getattr(domain.splits[split], name))
            files = values.sources[0] if isinstance(values, LazyImages) else None
            if isinstance(files, ImageFiles):
                values, side = files.paths[values.places[:, 1]], files.side
            save_array(folder / f"{split}-{name}.npy", values)
        if (numbers := domain.splits[split].numbers) is not None:  # no part of the fingerprint
            save_array(folder / f"{split}-places.npy", numbers)
    stored = CachedDomain(
        folder,
        splits,
        list(domain.classes),
        fingerprint=array_digest(*arrays),
        has_owners="owners" in tags,
        side=side,
        has_groups="groups" in tags,
        notes=list(domain.notes),
        value_range=domain.value_range,
    )
    # Written last: a folder without its index is not taken for whole.
    index = {key: value for key, value in vars(stored).items() if key != "folder"}
    write_text(folder / "index.json", json.dumps(index))
    return stored


def _folder(key: str) -> Path:
    return cache_directory() / f"decoded-{DECODER_REVISION}" / key
