"""The plain layouts that work for every dataset: .npz arrays, and folders of images."""

from pathlib import Path

from data_modules.cache import CachedDomain, decode_once
from data_modules.files import signature
from data_modules.layouts import arrays, folders


def read_domain(folder: Path, published: bool = False) -> CachedDomain:
    """The domain that `folder` holds in either layout."""
    if files := arrays.split_files(folder):
        return decode_once(signature(files.values()), lambda: arrays.read(files))
    return read_listing(folders.list_images(folder), published)


def read_listing(listing: folders.Listing, published: bool = True) -> CachedDomain:
    return decode_once(signature(listing.paths()), lambda: folders.read(listing, published))
