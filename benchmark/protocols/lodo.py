"""Leave one domain out: the others are the clients, and all of it is the test set."""

import math
from functools import partial

import numpy as np

from benchmark.config import RunConfig
from benchmark.protocols.dealing import deal_domains
from benchmark.protocols.groups import groups_apart, trainable
from benchmark.protocols.partition import (
    Partition,
    Target,
    clients_by_domain,
    stratified_order,
    subset,
)
from benchmark.protocols.partition_files import cut_as_saved
from benchmark.protocols.public import public_images
from benchmark.randomness import keyed_rng
from data_modules.base import DomainDataModule
from data_modules.errors import InputError
from data_modules.samples import Samples

MOST_PUBLIC_SHARE = 0.1


def lodo(data: DomainDataModule, config: RunConfig) -> Partition:
    assert config.target and config.public_samples
    sources = [domain for domain in data.trained_domains if domain != config.target]
    if not sources:
        raise InputError(
            f"The protocol lodo needs two domains or more, and {data.name} has one to train on."
        )
    whole = data.whole(config.target)
    pools, notes = {}, []
    for domain in sources:
        pools[domain], remarks = trainable(data.whole(domain), [whole], domain)
        notes += remarks
    cuts = cut_as_saved(partial(_cuts, pools), data, config)
    trains = {domain: train for domain, (train, _, _) in cuts.items()}
    dealt, remarks = deal_domains(trains, data, clients_by_domain(sources, config.clients), config)
    notes += remarks
    clients = {name: samples for held in dealt.values() for name, samples in held.items()}
    targets, public = {}, [cut[2] for cut in cuts.values()]
    for domain, (_, validation, _) in cuts.items():
        targets[domain] = Target(
            validation[:0], validation, "held-out", list(dealt[domain]), domain
        )
    for_every_seed = keyed_rng("test", config.target)
    test = subset(whole, config.test_samples, for_every_seed)
    targets[config.target] = Target(test, test[:0], "held-out", list(clients), config.target)
    trained = np.concatenate([samples.strata for samples in clients.values()])
    unseen = np.mean(~np.isin(test.strata, trained))
    note = f"{unseen:.1%} of {config.target}'s images are of classes that no source trains on."
    unlabelled = public_images(public, config)
    notes += [note] if unseen else []
    return Partition(clients, targets, notes, unlabelled, dealt=list(clients.values()))


def _cuts(
    pools: dict[str, Samples], config: RunConfig
) -> dict[str, tuple[Samples, Samples, Samples]]:
    cuts = {domain: _split(pool, domain, len(pools), config) for domain, pool in pools.items()}
    apart = groups_apart({domain: cut[:2] for domain, cut in cuts.items()})
    return {domain: (*apart[domain], cut[2]) for domain, cut in cuts.items()}


def _split(
    pool: Samples, domain: str, sources: int, config: RunConfig
) -> tuple[Samples, Samples, Samples]:
    """A source's training, validation and public images. They are the same for every target."""
    assert config.public_samples
    order = stratified_order(pool.strata, keyed_rng(config.seed, "validation", domain))
    validation = math.ceil(config.validation_share * len(pool))
    public = min(
        math.ceil(config.public_samples / sources), math.ceil(MOST_PUBLIC_SHARE * len(pool))
    )
    classes, available = len(np.unique(pool.strata)), len(pool) - validation - public
    if available < 1:
        raise InputError(f"{domain} has {len(pool)} images, too few to train and validate on.")
    train = order[: min(available, max(classes, config.train_samples or available))]
    scored = math.ceil(config.validation_share * (config.test_samples or len(pool)))
    scored = max(scored, config.validation_samples or 0)
    rest = keyed_rng(config.seed, "public", domain).permutation(order[available:])
    return pool[train], pool[rest[public:][:scored]], pool[rest[:public]]
