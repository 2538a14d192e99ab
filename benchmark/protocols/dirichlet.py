"""Label skew over a pooled dataset, where each client is scored on samples of its own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmark.config import RunConfig
from benchmark.protocols import partition_files
from benchmark.protocols.client_splits import client_splits
from benchmark.protocols.dealing import deal, deal_groups
from benchmark.protocols.groups import REMEDY, set_aside
from benchmark.protocols.partition import Partition, subset
from benchmark.protocols.reserve import reserved
from benchmark.randomness import keyed_rng
from data_modules.base import DomainDataModule
from data_modules.errors import InputError
from data_modules.samples import Samples

TRAIN_SHARE = 0.8
SMALLEST_CLIENT = 2  # one sample to train on, and one to be scored on


def dirichlet(data: DomainDataModule, config: RunConfig) -> Partition:
    assert config.clients
    if scored := data.domains.keys() - data.trained_domains:
        raise InputError(
            f"The protocol dirichlet pools all images, and would train on {min(scored)}, which has "
            "test images only. Use --protocol in-domain."
        )
    pool, rng = _pooled(data, config), keyed_rng(config.seed, "dirichlet")
    partition = config.partition or "dirichlet"
    if isinstance(partition, Path):
        held, notes = partition_files.dealt(
            pool, data, config.clients, partition, rng, SMALLEST_CLIENT
        )
    else:
        dealer = deal_groups if data.has_groups else deal
        held, notes = dealer(pool, config.clients, partition, config, rng, SMALLEST_CLIENT)
    if data.dealt:
        notes.append("The given clients are pooled and dealt anew. --protocol natural keeps them.")
    dealt = [pool[rows] for rows in held]
    pairs = _split(dealt, data.has_groups, config)
    splits = {str(number): pair for number, pair in enumerate(pairs)}
    return replace(client_splits(splits, data, config, notes), dealt=dealt)


def _split(
    dealt: list[Samples], has_groups: bool, config: RunConfig
) -> list[tuple[Samples, Samples]]:
    """Each client's training and test samples. It tests on its last ones."""
    if config.fixed_validation:  # reordering copies the images
        dealt = [s[np.argsort(~reserved(s, config), kind="stable")] for s in dealt]
    wanted = [len(samples) - int(TRAIN_SHARE * len(samples)) for samples in dealt]
    last = (
        set_aside(dealt, wanted)
        if has_groups
        else [np.arange(len(s))[::-1] < count for s, count in zip(dealt, wanted, strict=True)]
    )
    masks = [mask & ~reserved(samples, config) for samples, mask in zip(dealt, last, strict=True)]
    if any(mask.all() for mask in masks) or not any(mask.any() for mask in masks):
        raise InputError(
            "The partition leaves no way to split its clients' samples with each group on one "
            f"side. Give each client two whole groups or more. {REMEDY}"
        )
    return [(samples[~mask], samples[mask]) for samples, mask in zip(dealt, masks, strict=True)]


def _pooled(data: DomainDataModule, config: RunConfig) -> Samples:
    """The training and test split of every domain, cut to the budget alike for every seed."""
    limits = {"train": config.train_samples, "test": config.test_samples}
    return Samples.joined(
        [
            subset(data.samples(domain, split), limit, keyed_rng("pool", domain, split))
            for domain in data.domains
            for split, limit in limits.items()
        ]
    )
