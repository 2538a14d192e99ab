"""Keeps a group, such as a patient's images or the copies of one, on one side of every split."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from data_modules.errors import InputError
from data_modules.samples import Array, Samples

REMEDY = "--read group=COLUMN says what a group is, and --read group=none that there are none."


def without_groups_of(others: Iterable[Samples], samples: Samples) -> Samples:
    groups = [other.groups for other in others if other.groups is not None]
    if samples.groups is None or not groups:
        return samples
    shared = np.isin(samples.groups, np.concatenate(groups))
    return samples[~shared] if shared.any() else samples


def trainable(samples: Samples, scored: Iterable[Samples], name: str) -> tuple[Samples, list[str]]:
    """What is scored stays whole, so it is training that gives way. With a note, if it does."""
    if not len(kept := without_groups_of(scored, samples)):
        raise InputError(
            f"{name} has nothing to train on: each of its images has a copy, or an image of its "
            f"group, among those that are scored. {REMEDY} If each domain numbers its groups "
            "anew, give --read group=domain+COLUMN. --read split=none replaces a given split."
        )
    note = (
        f"{name}: {len(samples) - len(kept):,} of {len(samples):,} images are not trained on, "
        "since a copy or an image of their group is scored."
    )
    return kept, [note] * (len(kept) < len(samples))


def set_aside(pools: list[Samples], wanted: list[int]) -> list[Array]:
    """A mask for each pool of its last groups, with about `wanted` samples. A group is on the same
    side in every pool, and each pool keeps one if it can."""
    aside: dict[int, bool] = {}
    masks = []
    for pool, count in zip(pools, wanted, strict=True):
        assert pool.groups is not None
        sizes = Counter(pool.groups.tolist())
        taken = sum(size for group, size in sizes.items() if aside.get(group))
        for group, size in reversed(sizes.items()):
            if group not in aside:
                aside[group] = taken < count and taken + size < len(pool)
                taken += size * aside[group]
        masks.append(np.array([aside[group] for group in pool.groups.tolist()], bool))
    return masks


def groups_apart(splits: dict[str, tuple[Samples, Samples]]) -> dict[str, tuple[Samples, Samples]]:
    """Each domain's training and validation samples, dealt again so that no group is in both."""
    chosen: set[int] = set()
    pools = {
        name: Samples.joined(list(pair))
        for name, pair in splits.items()
        if pair[0].groups is not None
    }
    for name, pool in pools.items():
        assert pool.groups is not None
        sizes, wanted = Counter(pool.groups.tolist()), len(splits[name][1])
        taken = sum(sizes[group] for group in chosen)
        for group in pool.groups[-wanted:].tolist():
            if taken < wanted and group not in chosen:
                chosen.add(group)
                taken += sizes[group]
    result = dict(splits)
    for name, pool in pools.items():
        aside = np.isin(np.asarray(pool.groups), np.array(list(chosen), np.uint64))
        if aside.all():
            raise InputError(f"{name} has too few groups to both train and validate on. {REMEDY}")
        result[name] = pool[~aside], pool[aside]
    return result
