"""Digit: MNIST, SVHN, USPS, SynthDigits and MNIST-M."""

from pathlib import Path

from data_modules.base import DomainDataModule, Kind
from data_modules.cache import CachedDomain, cached, decode_once
from data_modules.digit import formats
from data_modules.digit.sources import DOMAINS, Source
from data_modules.download import Downloader, RemoteFile
from data_modules.errors import UnavailableError
from data_modules.files import short_hash, signature, subfolder
from data_modules.layouts import arrays, read_domain
from data_modules.samples import Domain

DIGITS = tuple("0123456789")


class Digit(DomainDataModule):
    """MNIST, SVHN, USPS, SynthDigits and MNIST-M, in FedBN's split."""

    name = "digit"
    domain_names = tuple(DOMAINS)
    published_classes = DIGITS
    stand_in = "digits-builtin"

    def __init__(self, root: Path | None = None, offline: bool = False) -> None:
        super().__init__(root, offline)
        self._downloader = Downloader(offline)

    def load_domain(self, name: str) -> CachedDomain:
        return self._unpacked(name) or self._from_published_files(name)

    @property
    def kind(self) -> Kind:
        whole = not self.missing and all(map(self._matches_published, self.domains))
        return "full" if whole else "sample"

    def _matches_published(self, name: str) -> bool:
        train, test = self.domains[name]["train"], self.domains[name]["test"]
        published = DOMAINS[name]
        counts_match = (len(train), len(test)) in published.sizes
        return counts_match and train.images.shape[1] in published.sides

    def _search_folders(self) -> list[Path]:
        if not self.root:
            return []
        own = subfolder(self.root, "digit", "digits", "digit_dataset")
        return [own, self.root] if own else [self.root]

    def _unpacked(self, name: str) -> CachedDomain | None:
        """The domain from its folder under the data root: FedBN's pickles or a plain layout."""
        for parent in self._search_folders():
            if not (folder := subfolder(parent, *DOMAINS[name].spellings)):
                continue
            if all(path.exists() for path in _fedbn_paths(folder)):
                return _read_fedbn_folder(folder)
            if arrays.split_files(folder) or subfolder(folder, "train", *DIGITS):
                return read_domain(folder)
        return None

    def _from_published_files(self, name: str) -> CachedDomain:
        sources = DOMAINS[name].sources()
        for source in sources:
            if domain := cached(_cache_key(name, source)):
                return domain
        for source in sources:
            paths = [path for file in source.files if (path := self._on_disk(file))]
            if len(paths) == len(source.files):
                return _decode(name, source, paths)
        faults = []
        for source in sources:
            try:
                paths = [self._on_disk(f) or self._downloader.fetch(f) for f in source.files]
                return _decode(name, source, paths)
            except UnavailableError as fault:
                faults.append(str(fault))
        place = "the data root or the cache" if self.root else "the cache (no data root is given)"
        raise UnavailableError(f"not in {place}, and {', '.join(dict.fromkeys(faults))}")

    def _on_disk(self, file: RemoteFile) -> Path | None:
        """By name and checksum, since Fashion-MNIST's files have the names of MNIST's."""
        patterns = [f"{'*/' * depth}{file.name}" for depth in range(3)]
        found = [p for f in self._search_folders() for pattern in patterns for p in f.glob(pattern)]
        return next(filter(file.matches, [*found, file.cached_path]), None)


def _fedbn_paths(folder: Path) -> list[Path]:
    return [folder / name for name in formats.FEDBN_FILES]


def _read_fedbn_folder(folder: Path) -> CachedDomain:
    key = signature(_fedbn_paths(folder))
    return decode_once(key, lambda: Domain(formats.read_fedbn(folder), DIGITS))


def _decode(name: str, source: Source, paths: list[Path]) -> CachedDomain:
    return decode_once(_cache_key(name, source), lambda: Domain(source.read(paths), DIGITS))


def _cache_key(name: str, source: Source) -> str:
    return short_hash([name, [file.checksum for file in source.files]])
