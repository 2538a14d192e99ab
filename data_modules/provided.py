"""A dataset that another package provides as arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from data_modules.base import DomainDataModule, Kind
from data_modules.cache import CachedDomain, decode_once
from data_modules.errors import InputError
from data_modules.samples import SPLITS, Array, Domain, Samples
from data_modules.splits import grouped, numbered, with_test_splits
from data_modules.support.files import short_hash
from data_modules.support.plugins import plugins, source_version


@dataclass(frozen=True, kw_only=True)
class Dataset:
    description: str
    domains: tuple[str, ...]
    classes: tuple[str, ...]
    read: Callable[[str, Path | None], Mapping[str, tuple[Array, Array]]]
    """From a domain and the data root to uint8 images and labels: `train`, maybe `val` and
    `test`."""


class Provided(DomainDataModule):
    def __init__(self, name: str, root: Path | None) -> None:
        super().__init__(root)
        self.name, self.domain_names = name, plugins("datasets")[name].domains

    @property
    def kind(self) -> Kind:
        return "custom"

    def setup(self, stage: str | None = None) -> None:
        """The domains are read together, since two may hold the same image."""
        key = ["provided", self.name, source_version("datasets", self.name), str(self.root)]
        whole = cache(self._read_all)

        def stored(name: str) -> CachedDomain:
            return decode_once(short_hash([*key, name]), lambda: whole()[name])

        self.domains = self.domains or {name: stored(name) for name in self.domain_names}
        super().setup(stage)

    def load_domain(self, name: str) -> CachedDomain:
        self.setup()
        return self.domains[name]

    def _read_all(self) -> dict[str, Domain]:
        domains = {name: self._read(name) for name in self.domain_names}
        return with_test_splits(grouped(numbered(domains, {}), {}))

    def _read(self, name: str) -> Domain:
        dataset: Dataset = plugins("datasets")[self.name]
        arrays, source = dataset.read(name, self.root), f"{self.name}, domain {name}"
        if not {"train"} <= arrays.keys() <= set(SPLITS):
            raise InputError(
                f"{source}: give the split train, and maybe val and test, not {list(arrays)}."
            )
        splits = {
            split: Samples.checked(np.asarray(x), np.asarray(y), source)
            for split, (x, y) in arrays.items()
        }
        if max(samples.labels.max() for samples in splits.values()) >= len(dataset.classes):
            raise InputError(
                f"{source}: a label is beyond the last of {len(dataset.classes)} classes."
            )
        return Domain(splits, dataset.classes)
