"""One or more clients a domain, scored on each domain's own test split."""

import numpy as np

from benchmark.config import RunConfig
from benchmark.protocols.partition import Partition, Target, Validation, stratified_order, subset
from benchmark.randomness import keyed_rng
from data_modules.base import DomainDataModule
from data_modules.errors import InputError
from data_modules.samples import Samples


def in_domain(data: DomainDataModule, config: RunConfig) -> Partition:
    total = config.clients or len(data.domains)
    if total < len(data.domains):
        raise InputError(
            f"{total} clients cannot hold the {len(data.domains)} domains of {data.name}: "
            "in-domain needs at least one client a domain."
        )
    clients: dict[str, Samples] = {}
    targets = {}
    for position, domain in enumerate(data.domains):
        train, validation, validation_from = _train_and_validation(data, domain, config)
        count = len(range(position, total, len(data.domains)))
        if count > len(train):
            raise InputError(f"{domain} has {len(train)} training samples for {count} clients.")
        names = [domain] if count == 1 else [f"{domain}/{k + 1}" for k in range(count)]
        order = keyed_rng(config.seed, "clients", domain).permutation(len(train))
        clients |= {name: train[order[k::count]] for k, name in enumerate(names)}
        for_every_seed = keyed_rng("test", domain)
        test = subset(data.samples(domain, "test"), config.test_samples, for_every_seed)
        targets[domain] = Target(test, validation, validation_from, names, domain)
    return Partition(clients, targets)


def _train_and_validation(
    data: DomainDataModule, domain: str, config: RunConfig
) -> tuple[Samples, Samples, Validation]:
    pool = data.samples(domain, "train")
    order = stratified_order(pool.labels, keyed_rng(config.seed, "validation", domain))
    classes = len(np.unique(pool.labels))
    size = min(len(pool), max(classes, config.train_samples or len(pool)))
    if "val" in data.domains[domain].splits:
        return pool[order[:size]], data.samples(domain, "val"), "given"
    wanted = max(1, round(config.validation_share * size))
    if size + wanted <= len(pool):
        return pool[order[:size]], pool[order[size : size + wanted]], "spare"
    if config.hold_out_validation and len(pool) - wanted >= classes:
        return pool[order[:-wanted]], pool[order[-wanted:]], "held-out"
    return pool[order[:size]], pool[order[-wanted:]], "in-training"
