"""A user's own data: a folder in either plain layout, or a CSV manifest."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from data_modules import problems
from data_modules.base import DomainDataModule, Kind
from data_modules.cache import CachedDomain, decode_once
from data_modules.errors import InputError
from data_modules.files import short_hash, signature, subfolder, subfolders
from data_modules.image_files import unreadable
from data_modules.layouts import arrays, folders
from data_modules.layouts.folders import Listing
from data_modules.layouts.manifest import read_manifest
from data_modules.names import canonical
from data_modules.samples import Domain
from data_modules.splits import grouped, with_test_splits

Sources = dict[str, Listing | dict[str, Path]]
"""By domain: its images, or its .npz files."""


class Custom(DomainDataModule):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path.resolve()
        self.name = self.path.name
        self.domain_names = tuple(
            read_manifest(self.path) if path.is_file() else _domain_folders(self.path)
        )

    @property
    def kind(self) -> Kind:
        return "custom"

    def setup(self, stage: str | None = None) -> None:
        """The domains are decoded together, since a group may span several."""
        if not self.domains:
            sources = self.sources()
            files = [file for source in sources.values() for file in _files(source)]
            key = signature([*files, *[self.path] * self.path.is_file()])
            decoded = cache(partial(_decoded, sources))
            self.domains = {name: _stored(name, key, decoded) for name in sources}
        super().setup(stage)

    def load_domain(self, name: str) -> CachedDomain:
        self.setup()
        return self.domains[name]

    def sources(self) -> Sources:
        if self.path.is_file():
            return dict(read_manifest(self.path))
        found = _domain_folders(self.path).items()
        return {
            name: arrays.split_files(folder) or folders.list_images(folder)
            for name, folder in found
        }

    def problems(self) -> list[str]:
        listings = {name: s for name, s in self.sources().items() if isinstance(s, Listing)}
        found = problems.in_listings(listings, self.path)
        return found + problems.in_samples(self) if self.domains else found


def _domain_folders(folder: Path) -> dict[str, Path]:
    """A folder that only wraps another, as an unpacked archive's does, is passed through."""
    if arrays.split_files(folder) or folders.is_domain(folder):
        return {folder.name: folder}
    if not (inside := subfolders(folder)):
        raise InputError(f"{folder} holds neither train.npz nor a folder for each domain.")
    if len(inside) == 1 and not subfolder(inside[0], "train") and subfolders(inside[0]):
        return _domain_folders(inside[0])
    return {path.name: path for path in sorted(inside, key=lambda path: canonical(path.name))}


def _files(source: Listing | dict[str, Path]) -> list[Path]:
    return source.paths() if isinstance(source, Listing) else list(source.values())


def _stored(name: str, key: str, decoded: Callable[[], dict[str, Domain]]) -> CachedDomain:
    return decode_once(short_hash(["custom", key, name]), lambda: decoded()[name])


def _decoded(sources: Sources) -> dict[str, Domain]:
    listings = {name: source for name, source in sources.items() if isinstance(source, Listing)}
    if faults := unreadable(path for listing in listings.values() for path in listing.paths()):
        raise InputError.of(faults)
    domains = {
        name: folders.decode(s) if isinstance(s, Listing) else arrays.read(s)
        for name, s in sources.items()
    }
    names = {
        (name, split): own
        for name, listing in listings.items()
        for split, own in listing.groups.items()
    }
    return with_test_splits(grouped(domains, names))
