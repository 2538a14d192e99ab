"""A user's own folder, in either plain layout."""

from pathlib import Path

from data_modules.base import DomainDataModule, Kind
from data_modules.cache import CachedDomain
from data_modules.errors import InputError
from data_modules.files import subfolders
from data_modules.layouts import arrays, read_domain


class Custom(DomainDataModule):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        folder = folder.resolve()
        self.name = folder.name
        found = [folder] if arrays.split_files(folder) else subfolders(folder)
        if not found:
            raise InputError(f"{folder} holds neither train.npz nor a folder for each domain.")
        self._folders = {path.name: path for path in found}
        self.domain_names = tuple(self._folders)

    def load_domain(self, name: str) -> CachedDomain:
        return read_domain(self._folders[name])

    @property
    def kind(self) -> Kind:
        return "custom"
