"""A client for each of the dataset's own owners, such as FEMNIST's writers."""

import math

from benchmark.config import RunConfig
from benchmark.protocols.client_splits import client_splits
from benchmark.protocols.groups import trainable
from benchmark.protocols.partition import Partition
from benchmark.randomness import keyed_rng
from data_modules.base import DomainDataModule
from data_modules.errors import InputError
from data_modules.samples import Samples


def natural(data: DomainDataModule, config: RunConfig) -> Partition:
    if not all(domain.has_owners for domain in data.domains.values()):
        raise InputError(
            f"The protocol natural needs an array 'writers' in each .npz, which {data.name} lacks. "
            "Use --protocol dirichlet or in-domain."
        )
    train, test = (
        Samples.joined([data.samples(domain, split) for domain in domains])
        for split, domains in (("train", data.trained_domains), ("test", list(data.domains)))
    )
    train, notes = trainable(train, [test], data.name)
    owners = list(train.rows_by_owner())
    count = config.clients or len(owners)
    if count > len(owners):
        raise InputError(f"{data.name} has {len(owners):,} writers, too few for {count:,} clients.")
    chosen = sorted(keyed_rng(config.seed, "owners").permutation(owners)[:count].tolist())
    trains = _by_owner(train, chosen, config.train_samples)
    tests = _by_owner(test, chosen, config.test_samples)
    if not tests:
        raise InputError(f"None of the {count:,} writers drawn from {data.name} has a test sample.")
    splits = {name: (trains[name], tests.get(name, test[:0])) for name in chosen}
    return client_splits(splits, data, config, notes)


def _by_owner(samples: Samples, owners: list[str], limit: int | None) -> dict[str, Samples]:
    """A budget thins every owner's samples by the same share, and leaves each at least one."""
    everyone = samples.rows_by_owner()
    held = {
        name: keyed_rng("owner", name).permutation(everyone[name])
        for name in owners
        if name in everyone
    }
    share = limit / sum(map(len, held.values())) if limit and held else 1
    return {name: samples[rows[: math.ceil(share * len(rows))]] for name, rows in held.items()}
