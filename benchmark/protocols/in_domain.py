"""One or more clients a domain, scored on each domain's own test split."""

import numpy as np

from benchmark.config import RunConfig
from benchmark.protocols.partition import (
    Partition,
    Target,
    Validation,
    clients_by_domain,
    deal,
    groups_apart,
    stratified_order,
    subset,
)
from benchmark.randomness import keyed_rng
from data_modules.base import DomainDataModule
from data_modules.samples import Samples


def in_domain(data: DomainDataModule, config: RunConfig) -> Partition:
    cuts = {domain: _train_and_validation(data, domain, config) for domain in data.domains}
    apart = groups_apart(
        {domain: cut[:2] for domain, cut in cuts.items() if cut[2] in ("spare", "held-out")}
    )
    clients: dict[str, Samples] = {}
    targets = {}
    for domain, count in clients_by_domain(list(data.domains), config.clients).items():
        (train, validation), validation_from = apart.get(domain, cuts[domain][:2]), cuts[domain][2]
        clients |= (dealt := deal(domain, train, count, config.seed))
        for_every_seed = keyed_rng("test", domain)
        test = subset(data.samples(domain, "test"), config.test_samples, for_every_seed)
        targets[domain] = Target(test, validation, validation_from, list(dealt), domain)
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
