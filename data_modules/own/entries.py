"""One entry per image, whichever layout or table gave it."""

from dataclasses import dataclass, field
from pathlib import Path

from data_modules.layouts import Contents
from data_modules.layouts.listing import Listing
from data_modules.layouts.usual_names import split_named
from data_modules.samples import SPLITS
from data_modules.support.names import alphabetical, canonical, merged_names


@dataclass(slots=True)
class Entry:
    image: Path
    label: str | Path
    """Its class's name, or its mask."""
    domain: str
    split: str
    place: int
    """In the order in which the user stored the images."""
    cells: dict[str, str] = field(default_factory=dict)
    """What else a table says of it, by column."""
    notes: tuple[str, ...] = ()
    """Of the layout that it was found in."""


def entries_of(contents: Contents) -> list[Entry]:
    entries: list[Entry] = []
    for domain, source in contents.domains.items():
        if isinstance(source, Listing):
            notes = tuple(source.notes)
            for split, pairs in source.splits.items():
                entries += [Entry(*pair, domain, split, 0, notes=notes) for pair in pairs]
    return numbered(entries, by_name=not contents.listed)


def unlabelled(top: Path, images: list[Path]) -> list[Entry]:
    def split_of(folder: Path) -> str:
        return next(filter(None, map(split_named, folder.relative_to(top).parts)), "train")

    splits = {folder: split_of(folder) for folder in {image.parent for image in images}}
    return numbered([Entry(image, "", top.name, splits[image.parent], 0) for image in images])


def numbered(entries: list[Entry], by_name: bool = True) -> list[Entry]:
    """Through each domain's training split, then the validation and the test splits."""
    domains = {name: alphabetical(name) for name in {entry.domain for entry in entries}}

    def order(entry: Entry) -> tuple[object, ...]:
        return SPLITS.index(entry.split), domains[entry.domain], by_name and entry.image.parts

    for place, entry in enumerate(sorted(entries, key=order)):
        entry.place = place
    return entries


def as_listings(
    entries: list[Entry], groups: list[tuple[str, ...]], origin: Path
) -> dict[str, Listing]:
    spellings = list(dict.fromkeys(entry.domain for entry in entries))
    keys = {name: canonical(name) for name in spellings}
    names = {keys[name]: name for name in reversed(spellings)}
    listings = {names[key]: Listing(origin, {}) for key in sorted(names, key=alphabetical)}
    for entry, own in zip(entries, groups, strict=True):
        listing = listings[names[keys[entry.domain]]]
        if not listing.splits:
            listing.notes.extend([*entry.notes, *merged_names(spellings, "domain")])
        listing.splits.setdefault(entry.split, []).append((entry.image, entry.label))
        listing.groups.setdefault(entry.split, []).append(own)
        listing.places.setdefault(entry.split, []).append(entry.place)
    return listings
