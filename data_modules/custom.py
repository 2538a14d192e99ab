"""A user's own data: a folder in any of the layouts, a CSV manifest, or a file of arrays."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

from data_modules import problems
from data_modules.base import DomainDataModule, Kind
from data_modules.cache import CachedDomain, decode_once
from data_modules.errors import InputError
from data_modules.image_files import deep_images, original_digests, pixel_digest
from data_modules.layouts import Contents, Source, arrays
from data_modules.layouts.listing import Listing, decode
from data_modules.own import beside, class_names, read_contents
from data_modules.own.grouping import Groups, by_columns
from data_modules.own.reading import NONE, Reading
from data_modules.pixels import value_range
from data_modules.samples import Domain, Samples
from data_modules.splits import grouped, numbered, with_test_splits
from data_modules.support.files import file_digest, short_hash, signature

Ties = dict[tuple[str, str], Groups]
"""By domain and split."""


class Custom(DomainDataModule):
    takes_reading = True

    def __init__(self, path: Path, reading: Mapping[str, str] | None = None) -> None:
        super().__init__(path)
        self.path = path.resolve()
        self.name, self.reading = self.path.name, dict(reading or {})
        self._reading = Reading.of(self.reading)
        contents = read_contents(self.path, self._reading)
        self.domain_names, self.dealt = tuple(contents.domains), contents.dealt
        self._notes = contents.notes

    @property
    def kind(self) -> Kind:
        return "custom"

    @property
    def coded_classes(self) -> list[str]:
        kept = self._reading.classes == NONE
        return [] if kept else list(filter(class_names.is_a_code, self.classes))

    def setup(self, stage: str | None = None) -> None:
        """The domains are decoded together, since a group may span several."""
        if not self.domains:
            contents, files = read_contents(self.path, self._reading), self._files_of_names()
            states = [_state(source) for source in contents.domains.values()]
            key = short_hash([states, self.reading, list(map(file_digest, files))])
            decoded = cache(partial(_decoded, contents, files, self._reading))
            self.domains = {name: _stored(name, key, decoded) for name in contents.domains}
        super().setup(stage)

    def load_domain(self, name: str) -> CachedDomain:
        self.setup()
        return self.domains[name]

    def notes(self) -> list[str]:
        return self._notes + super().notes()

    def problems(self) -> list[str]:
        contents = read_contents(self.path, self._reading)
        described = beside.files_beside(self.path) if self.path.is_dir() else []
        found = problems.in_listings(_listings(contents), self.path, [*described, *contents.masks])
        return found + problems.in_samples(self) if self.domains else found

    def _files_of_names(self) -> list[Path]:
        top, asked = self.path if self.path.is_dir() else self.path.parent, self._reading.classes
        if asked:
            return [] if asked == NONE else [beside.named_file(asked, top)]
        files = beside.files_beside(top) if self.path.is_dir() else sorted(top.glob("*.*"))
        return [f for f in files if f != self.path and class_names.names_classes(f, self._reading)]


def _listings(contents: Contents) -> dict[str, Listing]:
    return {name: s for name, s in contents.domains.items() if isinstance(s, Listing)}


def _state(source: Source) -> object:
    """Changes with its files, and with the labels and splits that a list gives them."""
    if not isinstance(source, Listing):
        return signature(source.values())
    labels = {split: [str(label) for _, label in pairs] for split, pairs in source.splits.items()}
    return signature(source.paths()), labels, source.groups, source.places, source.notes


def _stored(name: str, key: str, decoded: Callable[[], dict[str, Domain]]) -> CachedDomain:
    return decode_once(short_hash(["custom", key, name]), lambda: decoded()[name])


def _decoded(contents: Contents, names: list[Path], reading: Reading) -> dict[str, Domain]:
    listings, sources = _listings(contents), contents.domains
    originals = original_digests(path for listing in listings.values() for path in listing.paths())
    scale = value_range(
        chain.from_iterable(
            deep_images(path for path, _ in s.pairs())
            if isinstance(s, Listing)
            else arrays.deep_images(s)
            for s in sources.values()
        )
    )
    domains = {
        name: decode(s, scale=scale) if isinstance(s, Listing) else arrays.read(s, scale)
        for name, s in sources.items()
    }
    for name, domain in domains.items() if contents.dealt else ():
        for split, samples in domain.splits.items():  # so that the protocol `natural` finds them
            domain.splits[split] = replace(samples, owners=np.full(len(samples), name))
    ties, notes = _ties_of_arrays(contents, domains, reading)
    for name, listing in listings.items():
        for split, pairs in listing.splits.items():
            # Domains are resized apart, so a copy is known by its pixels before that.
            own = zip(listing.groups[split], pairs, strict=True)
            ties[name, split] = [(*groups, originals[image]) for groups, (image, _) in own]
    places = {(n, split): p for n, s in listings.items() for split, p in s.places.items()}
    domains = grouped(numbered(domains, places if listings == sources else {}), ties)
    for name, domain in domains.items():
        pooled = (
            {"train": Samples.joined([*domain.splits.values()])} if reading.split == NONE else {}
        )
        domains[name] = replace(
            domain, splits=pooled or domain.splits, notes=(*domain.notes, *notes)
        )
    return with_test_splits(_with_names(domains, names, bool(reading.classes)))


def _ties_of_arrays(
    contents: Contents, domains: dict[str, Domain], reading: Reading
) -> tuple[Ties, list[str]]:
    ties, notes = Ties(), list[str]()
    for name, files in contents.domains.items():
        if isinstance(files, Listing):
            continue
        for split, columns in arrays.other_arrays(files).items():
            samples = domains[name].splits[split]
            roles = {"domain": [name] * len(samples), "split": [split] * len(samples)}
            roles["label"] = samples.labels.astype(str).tolist()
            groups, remarks = by_columns(columns, roles, reading)
            own = zip(groups, np.asarray(samples.images), strict=True)
            ties[name, split] = [(*groups, pixel_digest(image)) for groups, image in own]
            notes += remarks
    return ties, list(dict.fromkeys(notes))


def _with_names(domains: dict[str, Domain], files: list[Path], asked: bool) -> dict[str, Domain]:
    classes = {name for domain in domains.values() for name in domain.classes}
    namings = {file: new for file in files if (new := class_names.new_names(file, classes, asked))}
    if not namings:
        return domains
    (file, new), *others = namings.items()
    if other := next((other for other, theirs in others if theirs != new), None):
        raise InputError(
            f"{file} and {other} name the classes otherwise. Give --read classes=FILE."
        )
    note = f"The classes' names are those of {file.name}."
    return {
        name: replace(d, classes=tuple(new[c] for c in d.classes), notes=(*d.notes, note))
        for name, d in domains.items()
    }
