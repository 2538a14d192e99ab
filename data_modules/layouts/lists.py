"""Lists of images and labels, named [<domain>_]<split>: lines of text, as DomainNet's, Dassl's and
Tiny-ImageNet's, or FedBN's pickles."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from data_modules.errors import InputError
from data_modules.image_files import SUFFIXES, images_under
from data_modules.layouts.listing import Listing, Pairs
from data_modules.layouts.usual_names import LIST_FOLDERS, names_images, split_named
from data_modules.readers.pickles import read_pickle
from data_modules.support.files import entries, read_text, subfolders
from data_modules.support.names import canonical

NAME = re.compile(r"(?i)(?:(.+?)[_-])??([a-z]+)(?:[_-](?:list|kfold|files|labels|annotations))?")
LINE = re.compile(rf"(?i)(.+?(?:{'|'.join(map(re.escape, SUFFIXES))}))(?:$|[\s,;]+([^\t,;]*))")
PROBED_LINES = 20


@dataclass(frozen=True)
class ListFile:
    path: Path
    domain: str | None
    split: str

    def read(self, top: Path) -> list[tuple[Path, str]]:
        """Nothing if it names no file that is there. A label may be ''."""
        lines = [(Path(name.replace("\\", "/")).parts, label) for name, label in self._lines()]
        homes = [self.path.parent, top, top / (self.domain or ""), top / self.split]
        homes += [p for home in homes[:2] for p in subfolders(home) if names_images(p.name)]
        # A path may start with the folders in which its author kept the dataset.
        for skipped in range(len(lines[0][0]) if lines else 0):
            for home in homes:
                if any(home.joinpath(*p[skipped:]).is_file() for p, _ in lines[:PROBED_LINES]):
                    pairs = [(home.joinpath(*parts[skipped:]), label) for parts, label in lines]
                    if absent := next((path for path, _ in pairs if not path.is_file()), None):
                        raise InputError(f"{self.path} lists {absent}, which does not exist.")
                    return pairs
        return []

    def _lines(self) -> list[tuple[str, str]]:
        if self.path.suffix.lower() == ".txt":
            lines = (LINE.match(line.strip()) for line in read_text(self.path).splitlines())
            return [(line[1], (line[2] or "").strip()) for line in lines if line]
        try:
            paths, labels = read_pickle(self.path.read_bytes(), self.path)
            return [(p, str(y)) for p, y in zip(paths, labels, strict=True) if isinstance(p, str)]
        except (InputError, TypeError, ValueError):  # a pickle of something else
            return []


def list_files(top: Path) -> list[ListFile]:
    """In `top`, in its folder of lists, or in a domain's folder."""
    inside = [path for path in subfolders(top) if not split_named(path.name)]
    homes = [
        p for p in inside if canonical(p.name) in map(canonical, LIST_FOLDERS) or subfolders(p)
    ]
    return [file for home in (top, *homes) for file in _lists_in(home)]


def listed_domains(top: Path) -> tuple[dict[str, Listing], list[str]]:
    """The domains that its lists give, unless its folders already give the splits; and notes."""
    files = list_files(top)
    lists = {file: pairs for file in files if (pairs := file.read(top))}
    images = {path for pairs in lists.values() for path, _ in pairs}
    if all(file.split != "train" for file in lists) or all(
        split_named(path.parent.parent.name) or split_named(path.parent.parent.parent.name)
        for path in images
    ):
        return {}, []
    by_folder = all(map(_follows_the_folders, lists.values()))
    homes = {path: path.parent.parent if by_folder else path.parent for path in images}
    common = os.path.commonpath([top, *homes.values()])
    domains: dict[str, Listing] = {}
    for file, pairs in lists.items():
        for path, label in pairs:
            parts = homes[path].relative_to(common).parts
            names = (name for name in parts if not names_images(name) and not split_named(name))
            splits = domains.setdefault(
                file.domain or next(names, top.name), Listing(top, {})
            ).splits
            splits.setdefault(file.split, []).append(
                (path, path.parent.name if by_folder else label)
            )
    notes = [f"The splits are those of {', '.join(file.path.name for file in lists)}."]
    if others := len(set(images_under(top)) - images):
        notes.append(f"{others:,} images are in no list, and are left out.")
    return domains, notes


def labels_beside(folder: Path) -> Pairs:
    """From a list in a split's own folder."""
    labelled = (pairs for file in _lists_in(folder) if (pairs := file.read(folder)))
    return next((list(pairs) for pairs in labelled if all(label for _, label in pairs)), [])


def unused(files: list[ListFile]) -> list[str]:
    names = ", ".join(dict.fromkeys(file.path.name for file in files))
    return [f"These lists of splits are not used: {names}."] if files else []


def as_list(path: Path) -> ListFile | None:
    """If its name is a list's."""
    name = path.suffix.lower() in (".txt", ".pkl") and NAME.fullmatch(path.stem)
    return ListFile(path, name[1], split) if name and (split := split_named(name[2])) else None


def _lists_in(folder: Path) -> list[ListFile]:
    return list(filter(None, map(as_list, entries(folder))))


def _follows_the_folders(pairs: list[tuple[Path, str]]) -> bool:
    """Whether each class has a folder, whose name says more than a list's number does."""
    distinct = {(path.parent.name, label) for path, label in pairs}
    folders, labels = map(set, zip(*distinct, strict=True))
    return "" in labels or len(distinct) == len(folders) == len(labels)
