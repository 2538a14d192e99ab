"""The layouts that work for every dataset. `find_domains` says which one a path has."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from data_modules.cache import CachedDomain, decode_once
from data_modules.errors import InputError
from data_modules.image_files import images_in
from data_modules.layouts import arrays, folders, lists
from data_modules.layouts.listing import Listing, read
from data_modules.support.files import short_hash, signature, subfolders
from data_modules.support.names import alphabetical

Source = Listing | arrays.Files


@dataclass(frozen=True)
class Contents:
    domains: dict[str, Source]
    notes: list[str] = field(default_factory=list)
    dealt: bool = False
    """Whether each domain is a client of a given partition."""
    listed: bool = False
    """Whether lists or a table name the images, and so give them an order."""
    masks: frozenset[Path] = frozenset()
    """Those that lie among the images, and are no samples."""


def find_domains(path: Path, wrapped: bool = False) -> Contents:
    """A folder that only wraps another, as an unpacked archive's does, is passed through."""
    if path.is_file():
        return Contents({path.stem: arrays.splits_in(path)})
    if files := arrays.split_files(path):
        return Contents({path.name: files})
    if whole := arrays.domain_files(path):
        return _in_order(dict(whole), [])
    if clients := arrays.client_files(path):
        note = f"The {len(clients):,} clients and their splits are given, and each is a domain."
        return Contents(dict(clients), [note], dealt=True)
    inside, splits = list(filter(_may_hold_data, subfolders(path))), folders.split_folders(path)
    has_splits = "train" in splits and (wrapped or len(splits) > 1)
    if len(inside) == 1 and not has_splits and _wraps(path, inside[0]):
        return find_domains(inside[0], wrapped=True)
    listed, notes = lists.listed_domains(path)
    if listed:
        return replace(_in_order(dict(listed), notes), listed=True)
    if has_splits and (found := folders.domains_in_splits(path)):
        note = (
            f"The folders in each split are taken as domains: {', '.join(found)}. "
            "--read folders=split/class/group reads them as classes."
        )
        return _in_order(dict(found), [*notes, note])
    if not inside and not images_in(path):
        raise InputError(f"{path} holds neither train.npz nor a folder for each domain.")
    if has_splits or folders.holds_classes(path, inside):
        listing = folders.list_images(path)
        listing = listing if wrapped else folders.with_val_as_test(listing)
        return Contents({path.name: listing}, notes)
    empty = (folder.name for folder in subfolders(path) if folder not in inside)
    notes += [f"{name} holds no images, and is left out." for name in empty]
    domains = {
        domain.name: arrays.split_files(domain) or folders.list_images(domain) for domain in inside
    }
    return _in_order(domains, notes)


def read_domain(folder: Path, published: bool = False) -> CachedDomain:
    """The domain that `folder` holds, as arrays or as images."""
    if files := arrays.split_files(folder):
        return decode_once(signature(files.values()), lambda: arrays.read(files))
    return read_listing(folders.list_images(folder), published)


def read_listing(listing: Listing, published: bool = True) -> CachedDomain:
    # A list may give the same files other labels or splits.
    labels = {split: [str(label) for _, label in pairs] for split, pairs in listing.splits.items()}
    key = short_hash([signature(listing.paths()), labels])
    return decode_once(key, lambda: read(listing, published))


def _in_order(domains: dict[str, Source], notes: list[str]) -> Contents:
    return Contents({name: domains[name] for name in sorted(domains, key=alphabetical)}, notes)


def _may_hold_data(folder: Path) -> bool:
    return bool(subfolders(folder) or images_in(folder) or arrays.split_files(folder))


def _wraps(outer: Path, inner: Path) -> bool:
    return bool(subfolders(inner)) and all(f.path.parent == inner for f in lists.list_files(outer))
