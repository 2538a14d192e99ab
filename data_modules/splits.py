"""Sets a test split aside where none is given. It is chosen by content, so that neither the files'
names nor their order matter."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from data_modules.errors import InputError
from data_modules.image_files import ImageFiles, file_digests
from data_modules.lazy import LazyImages
from data_modules.samples import SPLITS, Array, Domain, Samples, array_digest

TEST_SHARE = 0.2


def content_keys(parts: list[Samples]) -> list[Array]:
    """A number for each image, which only its exact duplicates share."""
    paths = [_paths(samples) for samples in parts]
    of_files = file_digests([path for files in paths for path in files])
    return [
        _numbers(
            [of_files[p] for p in files] or list(map(array_digest, np.asarray(samples.images)))
        )
        for samples, files in zip(parts, paths, strict=True)
    ]


def numbered(
    domains: dict[str, Domain], places: dict[tuple[str, str], list[int]]
) -> dict[str, Domain]:
    """With `numbers`, which keep the order that the user stored them in. Unless `places` says
    otherwise, that is through the training splits, then `val`, then `test`."""
    result, start = {name: replace(d, splits=dict(d.splits)) for name, d in domains.items()}, 0
    for split, (name, domain) in product(SPLITS, result.items()):
        if samples := domain.splits.get(split):
            numbers = places.get((name, split), range(start, start := start + len(samples)))
            domain.splits[split] = replace(samples, numbers=np.array(numbers))
    return result


def grouped(
    domains: dict[str, Domain], ties: dict[tuple[str, str], list[tuple[str, ...]]]
) -> dict[str, Domain]:
    """With `groups`, and in an order that follows from the content. `ties` gives, by domain and
    split, what each sample belongs to. Samples that share any of it, or their pixels, are one
    group."""
    parts = {(name, split): s for name, d in domains.items() for split, s in d.splits.items()}
    contents = dict(zip(parts, content_keys(list(parts.values())), strict=True))
    digests = np.concatenate(list(contents.values()))
    given = [own for place, s in parts.items() for own in ties.get(place, [()] * len(s))]
    # A graph whose nodes are the samples, and then all that they belong to.
    nodes: dict[object, int] = {}
    edges = [
        (row, nodes.setdefault(key, len(digests) + len(nodes)))
        for row, (digest, own) in enumerate(zip(digests.tolist(), given, strict=True))
        for key in (digest, *own)
    ]
    size = len(digests) + len(nodes)
    links = coo_array((np.ones(len(edges)), np.array(edges).T), shape=(size, size))
    component = connected_components(links, directed=False)[1][: len(digests)]
    # A group's number is a hash of its images: the least of them alone would favour large groups.
    groups = np.zeros(component.max() + 1, np.uint64)
    np.add.at(groups, component, digests)
    cuts = np.cumsum([len(samples) for samples in parts.values()])[:-1]
    for (place, samples), numbers in zip(
        list(parts.items()), np.split(groups[component], cuts), strict=True
    ):
        parts[place] = replace(samples, groups=numbers)[
            np.lexsort([contents[place], samples.strata])
        ]
    return {
        name: replace(d, splits={split: parts[name, split] for split in d.splits})
        for name, d in domains.items()
    }


def with_test_splits(domains: dict[str, Domain]) -> dict[str, Domain]:
    """A fifth of the groups of each class in each domain that has no test split. A group that
    spans classes or domains is on one side in all of them."""
    pools = {name: d.splits["train"] for name, d in domains.items() if "test" not in d.splits}
    keys = {n: content_keys([s])[0] if s.groups is None else s.groups for n, s in pools.items()}
    strata = [
        np.unique(keys[name][s.strata == k])
        for name, s in pools.items()
        for k in np.unique(s.strata)
    ]
    given = (d.splits["test"].groups for d in domains.values() if "test" in d.splits)
    chosen = {key for groups in given if groups is not None for key in groups.tolist()}
    for groups in sorted(strata, key=len):  # the rarest class has the least choice
        free = [key for key in groups.tolist() if key not in chosen]
        chosen.update(free[: max(0, round(TEST_SHARE * len(groups)) - len(groups) + len(free))])
    result = dict(domains)
    for name, pool in pools.items():
        in_test = np.isin(keys[name], np.array(list(chosen), np.uint64))
        if in_test.all() or not in_test.any():
            raise InputError(
                f"{name} has too few distinct images or groups to set a test split aside. "
                "For your own data, --read group= says what a group is."
            )
        splits = domains[name].splits | {"train": pool[~in_test], "test": pool[in_test]}
        result[name] = replace(domains[name], splits=splits)
    return result


def _paths(samples: Samples) -> list[Path]:
    """Of the images that stay in their files."""
    images = samples.images
    if isinstance(images, LazyImages) and isinstance(files := images.sources[0], ImageFiles):
        return [files.path(row) for row in images.places[:, 1]]
    return []


def _numbers(digests: list[str]) -> Array:
    return np.array([int(digest, 16) for digest in digests], np.uint64)
