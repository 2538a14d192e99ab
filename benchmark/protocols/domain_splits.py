"""A domain's training, validation and test samples, where the dataset's own splits are kept."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchmark.config import RunConfig
from benchmark.protocols.groups import groups_apart, trainable, without_groups_of
from benchmark.protocols.partition import Target, Validation, stratified_order, subset
from benchmark.randomness import keyed_rng
from data_modules.base import DomainDataModule
from data_modules.samples import Samples

MOST_VALIDATION_SHARE = 1 / 3
"""What `validation_samples` may take from a domain that has no images to spare."""


class Split(NamedTuple):
    train: Samples
    validation: Samples
    validation_from: Validation
    notes: Sequence[str] = ()


def training_splits(data: DomainDataModule, config: RunConfig) -> dict[str, Split]:
    tests = [data.samples(name, "test") for name in data.domains]
    given = {
        name: without_groups_of(tests, data.samples(name, "val"))
        for name in data.trained_domains
        if "val" in data.domains[name].splits
    }
    cuts, notes = {}, {}
    for name in data.trained_domains:
        pool, notes[name] = trainable(data.samples(name, "train"), [*tests, *given.values()], name)
        if name in given and (lost := data.domains[name].size("val") - len(given[name])):
            notes[name].append(
                f"{name}: {lost:,} validation images are left out, since a copy or an image of "
                "their group is tested on."
            )
        cuts[name] = _train_and_validation(pool, given.get(name), name, config)
    apart = groups_apart(
        {domain: cut[:2] for domain, cut in cuts.items() if cut[2] in ("spare", "held-out")}
    )
    splits = {}
    for name, cut in cuts.items():
        train, validation = apart.get(name, cut[:2])
        train, more = trainable(train, [aside for _, aside in apart.values()], name)
        splits[name] = Split(train, validation, cut[2], notes[name] + more)
    return splits


def target_of(
    data: DomainDataModule, domain: str, split: Split | None, clients: list[str], config: RunConfig
) -> Target:
    """A domain that has test images only has no `split`."""
    for_every_seed = keyed_rng("test", domain)
    test = subset(data.samples(domain, "test"), config.test_samples, for_every_seed)
    split = split or Split(test[:0], test[:0], "held-out")
    return Target(test, split.validation, split.validation_from, clients, domain)


def _train_and_validation(
    pool: Samples, given: Samples | None, domain: str, config: RunConfig
) -> tuple[Samples, Samples, Validation]:
    order = stratified_order(pool.strata, keyed_rng(config.seed, "validation", domain))
    classes = len(np.unique(pool.strata))
    size = min(len(pool), max(classes, config.train_samples or len(pool)))
    if given:  # it is empty if all of its groups are tested on
        return pool[order[:size]], given, "given"
    wanted = max(1, round(config.validation_share * size))
    if config.validation_samples:
        affordable = max(len(pool) - size, int(MOST_VALIDATION_SHARE * len(pool)))
        wanted = max(wanted, min(config.validation_samples, affordable))
    if size + wanted <= len(pool):
        return pool[order[:size]], pool[order[size : size + wanted]], "spare"
    if config.hold_out_validation and len(pool) - wanted >= classes:
        return pool[order[:-wanted]], pool[order[-wanted:]], "held-out"
    return pool[order[:size]], pool[order[-wanted:]], "in-training"
