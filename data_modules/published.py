"""A published dataset is looked for in the data root, then in the cache, and then downloaded."""

import logging
from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from data_modules import archives
from data_modules.base import DomainDataModule, Kind
from data_modules.cache import CachedDomain, cached, decode_once
from data_modules.download import Downloader, RemoteFile, agreed_to_download
from data_modules.errors import InputError, UnavailableError
from data_modules.layouts import arrays, folders, read_domain
from data_modules.ordering import content_order, in_content_order
from data_modules.samples import Array, Domain
from data_modules.support.files import short_hash, subfolder

log = logging.getLogger("fedshift")


@dataclass(frozen=True)
class Source:
    """Files that hold a domain, and the function that reads it from them."""

    files: tuple[RemoteFile, ...]
    read: Callable[[list[Path]], Domain]
    variant: str = ""
    """Keeps it apart in the cache from another reading of the same files."""


class PublishedDataModule(DomainDataModule):
    folder_names: ClassVar[tuple[str, ...]]
    """What its folder under the data root may be called."""
    by_hand: ClassVar[str] = ""
    """Where else to get it, and where to put it."""
    gigabytes: ClassVar[float | None] = None
    """Of its download."""

    def __init__(self, root: Path | None = None, offline: bool = False) -> None:
        super().__init__(root, offline)
        self._downloader = Downloader(offline)
        self._is_set_up = False
        self._spoilt: dict[tuple[RemoteFile, ...], str] = {}

    @abstractmethod
    def sources(self, domain: str) -> list[Source]:
        """Best first."""

    @abstractmethod
    def unpacked(self, domain: str) -> CachedDomain | None:
        """The domain from a folder under the data root."""

    @abstractmethod
    def matches_published(self, domain: str) -> bool:
        """Whether its counts and image sizes are the published ones."""

    @property
    def kind(self) -> Kind:
        whole = not self.missing and all(map(self.matches_published, self.domains))
        return "full" if whole else "sample"

    def setup(self, stage: str | None = None) -> None:
        """A whole copy is sorted, so that it finds the published runs whatever its layout."""
        if self._is_set_up:
            return
        super().setup()
        if self.kind == "full":
            self._sort()
        self._is_set_up = True

    def _sort(self) -> None:
        for name, domain in self.domains.items():
            if not domain.side:  # a domain that stays in its files is too large to read for this
                self.domains[name] = in_content_order(
                    domain, self.classes, self.class_numbers(name)
                )

    def earlier_readings(self) -> list[Self]:
        return [self._unsorted()]

    def _unsorted(self) -> Self:
        unsorted = copy(self)
        unsorted.domains = {name: self.load_domain(name) for name in self.domains}
        return unsorted

    def _stored_places(self, domain: str, split: str) -> Array:
        places, unsorted = super()._stored_places(domain, split), self._unsorted()
        if unsorted.domains[domain].fingerprint == self.domains[domain].fingerprint:
            return places
        return np.asarray(places[content_order(unsorted.samples(domain, split))])

    def load_domain(self, name: str) -> CachedDomain:
        return self.unpacked(name) or self._from_published_files(name)

    def dataset_folder(self) -> Path | None:
        return subfolder(self.root, *self.folder_names) if self.root else None

    def search_folders(self) -> list[Path]:
        return [folder for folder in (self.dataset_folder(), self.root) if folder]

    def plain_layout(self, folder: Path | None) -> CachedDomain | None:
        """The domain in `folder`, if that has arrays, a train folder or a folder of a class."""
        if folder and (
            arrays.split_files(folder)
            or "train" in folders.split_folders(folder)
            or subfolder(folder, *self.published_classes)
        ):
            return read_domain(folder)
        return None

    def _from_published_files(self, name: str) -> CachedDomain:
        sources = self.sources(name)
        for source in sources:
            if domain := cached(_cache_key(name, source)):
                return domain
        on_disk = [[self._on_disk(file) for file in source.files] for source in sources]
        faults = []
        for source, found in sorted(
            zip(sources, on_disk, strict=True), key=lambda s: not all(s[1])
        ):
            try:
                return self._from_source(name, source, found)
            except UnavailableError as fault:
                faults.append(str(fault))
        place = "the data root or the cache" if self.root else "the cache (no data root is given)"
        hint = f" ({self.by_hand})" if self.by_hand else ""
        raise UnavailableError(f"not in {place}, and {', '.join(dict.fromkeys(faults))}{hint}")

    def _from_source(self, name: str, source: Source, found: list[Path | None]) -> CachedDomain:
        if source.files in self._spoilt:
            raise UnavailableError(self._spoilt[source.files])
        if not (all(found) or self.offline or self._may_download):
            raise UnavailableError(
                f"its {self.gigabytes:g} GB are not downloaded unasked (run `fedshift data fetch "
                f"{self.name}`, or set FEDSHIFT_LARGE_DOWNLOADS=1)"
            )
        paths = [p or self._downloader.fetch(f) for p, f in zip(found, source.files, strict=True)]
        try:
            return decode_once(_cache_key(name, source), lambda: source.read(paths))
        except InputError as fault:
            if paths != [file.cached_path for file in source.files]:
                raise  # the user's file, which is theirs to mend
            archives.forget(paths)
            self._spoilt[source.files] = f"the download of {paths[0].name} cannot be read"
            log.warning("A download is of no use, and is removed: %s", fault)
            raise UnavailableError(self._spoilt[source.files]) from fault

    @cached_property
    def _may_download(self) -> bool:
        return agreed_to_download(self.name, self.gigabytes, self.download_asked_for)

    def _on_disk(self, file: RemoteFile) -> Path | None:
        """By name and checksum, since Fashion-MNIST's files have the names of MNIST's."""
        patterns = [f"{'*/' * depth}{file.name}" for depth in range(3)]
        found = [p for f in self.search_folders() for pattern in patterns for p in f.glob(pattern)]
        unpacked = file.cached_path if archives.was_unpacked(file.cached_path) else None
        return next(filter(file.matches, [*found, file.cached_path]), unpacked)


def _cache_key(name: str, source: Source) -> str:
    return short_hash([name + source.variant, [file.identity for file in source.files]])
