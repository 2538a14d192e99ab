"""What a protocol hands to a run."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from benchmark.randomness import keyed_rng
from data_modules.errors import InputError
from data_modules.samples import Array, Samples

Validation = Literal["given", "spare", "held-out", "in-training"]


@dataclass(frozen=True)
class Target:
    """What gets a score of its own: a domain, or a client. An empty set is not scored."""

    test: Samples
    validation: Samples
    validation_from: Validation
    clients: list[str]
    """Whose models are scored on it, when clients have their own."""
    domain: str
    """Confusion and calibration are kept for all the targets of a domain together."""


@dataclass(frozen=True)
class Partition:
    clients: dict[str, Samples]
    targets: dict[str, Target]
    notes: list[str] = field(default_factory=list)
    """What the user must be told about it."""
    public: Samples | None = None
    """Images that everyone may see. Their labels are all zero."""


def stratified_order(labels: Array, rng: np.random.Generator) -> Array:
    """A shuffle that starts with one sample of each class, and whose every stretch holds the
    classes in about their overall shares."""
    shuffled = rng.permutation(len(labels))
    position = np.empty(len(labels))
    for label in np.unique(labels):
        members = labels[shuffled] == label
        position[members] = np.arange(members.sum()) / members.sum()
    return shuffled[np.argsort(position, kind="stable")]


def subset(samples: Samples, limit: int | None, rng: np.random.Generator) -> Samples:
    """At most `limit` samples, but one of every class. Shuffled, since a batch sorted by class
    would leak labels to a method that adapts to its test batch."""
    size = max(len(np.unique(samples.labels)), limit or len(samples))
    return samples[rng.permutation(stratified_order(samples.labels, rng)[:size])]


def deal(domain: str, samples: Samples, count: int, seed: int) -> dict[str, Samples]:
    """A domain's samples among its clients, evenly and at random."""
    if count > len(samples):
        raise InputError(f"{domain} has {len(samples)} training samples for {count} clients.")
    names = [domain] if count == 1 else [f"{domain}/{k + 1}" for k in range(count)]
    order = keyed_rng(seed, "clients", domain).permutation(len(samples))
    return {name: samples[order[k::count]] for k, name in enumerate(names)}


def clients_by_domain(domains: list[str], clients: int | None) -> dict[str, int]:
    total = clients or len(domains)
    if total < len(domains):
        raise InputError(
            f"{total} clients cannot hold {len(domains)} domains ({', '.join(domains)}): "
            "this protocol needs at least one client a domain."
        )
    return {name: len(range(k, total, len(domains))) for k, name in enumerate(domains)}
