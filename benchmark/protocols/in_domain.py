"""One or more clients a domain, scored on each domain's own test split."""

import math
from functools import partial

from benchmark.config import RunConfig
from benchmark.protocols.dealing import deal_domains
from benchmark.protocols.domain_splits import target_of, training_splits
from benchmark.protocols.partition import Partition, clients_by_domain
from benchmark.protocols.partition_files import cut_as_saved
from benchmark.protocols.public import public_images
from benchmark.protocols.skews import label_skewed, mixed
from data_modules.base import DomainDataModule
from data_modules.errors import InputError


def in_domain(data: DomainDataModule, config: RunConfig) -> Partition:
    splits = cut_as_saved(partial(training_splits, data), data, config)
    counts = clients_by_domain(list(splits), config.clients, _dominant(data, config))
    dealt, notes = deal_domains({d: s.train for d, s in splits.items()}, data, counts, config)
    notes += [note for split in splits.values() for note in split.notes]
    clients = {name: samples for held in dealt.values() for name, samples in held.items()}
    targets = {
        domain: target_of(
            data, domain, splits.get(domain), list(dealt.get(domain, clients)), config
        )
        for domain in data.domains
    }
    by_domain, as_dealt = list(map(list, dealt.values())), list(clients.values())
    if config.mixed_ratio:
        clients = mixed(clients, by_domain, config)
    if config.alpha and not config.partition:
        before = sum(map(len, clients.values()))
        clients = label_skewed(clients, by_domain, len(data.classes), config)
        if dropped := before - sum(map(len, clients.values())):
            notes.append(f"Label skew drops {dropped / before:.0%} of the training images.")
    if config.train_fraction:  # a client's samples are in random order
        clients = {n: s[: math.ceil(config.train_fraction * len(s))] for n, s in clients.items()}
    public = public_images([split.validation for split in splits.values()], config)
    return Partition(clients, targets, notes, public, dealt=as_dealt)


def _dominant(data: DomainDataModule, config: RunConfig) -> str | None:
    if config.dominant in (None, "first"):
        return config.dominant and data.trained_domains[0]
    domain = data.domain_name(str(config.dominant))
    if domain in data.missing:
        raise InputError(f"The dominant domain {domain} cannot be had: {data.missing[domain]}.")
    if domain not in data.trained_domains:
        raise InputError(f"The dominant domain {domain} has no images to train on.")
    return domain
