"""Datasets by name."""

from pathlib import Path

from data_modules.base import DomainDataModule
from data_modules.builtin import BuiltinDigits
from data_modules.cifar import Cifar10, Cifar10S, Cifar100, Cifar100S
from data_modules.custom import Custom
from data_modules.digit import Digit
from data_modules.errors import InputError, unknown
from data_modules.femnist import Femnist
from data_modules.files import subfolder
from data_modules.names import canonical
from data_modules.photographs.domainnet import DomainNet
from data_modules.photographs.office_home import OfficeHome
from data_modules.photographs.pacs import Pacs
from data_modules.photographs.vlcs import Vlcs

DATASETS: dict[str, type[DomainDataModule]] = {
    dataset.name: dataset
    for dataset in (
        *(Digit, BuiltinDigits, Pacs, Vlcs, OfficeHome, DomainNet),
        *(Cifar10, Cifar100, Cifar10S, Cifar100S, Femnist),
    )
}


def dataset_class(name: str) -> type[DomainDataModule] | None:
    return {canonical(known): dataset for known, dataset in DATASETS.items()}.get(canonical(name))


def open_dataset(name: str, root: Path | None = None, offline: bool = False) -> DomainDataModule:
    """A dataset of ours by name, or the user's folder: a path, or a name under the data root."""
    if root and not root.is_dir():
        raise InputError(f"The data root {root} is not a folder.")
    if known := dataset_class(name):
        return known(root, offline)
    path = Path(name).expanduser()
    if folder := path if path.is_dir() else root and subfolder(root, name):
        return Custom(folder)
    raise unknown("dataset or folder", name, DATASETS)
