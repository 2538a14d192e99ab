"""What a protocol hands to a run."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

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
    new_clients: dict[str, tuple[Samples, Samples]] = field(default_factory=dict)
    """The training and test samples of the clients that are held out."""
    dealt: list[Samples] = field(default_factory=list)
    """What each client was dealt, before the protocol split or changed it."""

    @cached_property
    def domain_of(self) -> dict[str, str]:
        """By client. A target that every client is scored on tells least, and so comes first."""
        targets = sorted(self.targets.values(), key=lambda target: -len(target.clients))
        return {client: target.domain for target in targets for client in target.clients}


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
    size = max(len(np.unique(samples.strata)), limit or len(samples))
    return samples[rng.permutation(stratified_order(samples.strata, rng)[:size])]


def clients_by_domain(
    domains: list[str], clients: int | None, dominant: str | None = None
) -> dict[str, int]:
    """Evenly; or half of them, rounded up, to `dominant` and the rest evenly."""
    total = clients or len(domains)
    if dominant and (others := [name for name in domains if name != dominant]):
        if total // 2 < len(others):
            raise InputError(
                f"With half of {total} clients in {dominant}, too few are left for the other "
                f"{len(others)} domains. Ask for {2 * len(others)} clients or more."
            )
        counts = clients_by_domain(others, total // 2)
        return {name: counts.get(name, total - total // 2) for name in domains}
    if total < len(domains):
        raise InputError(
            f"{total} clients cannot hold {len(domains)} domains ({', '.join(domains)}): "
            "this protocol needs at least one client per domain."
        )
    return {name: len(range(k, total, len(domains))) for k, name in enumerate(domains)}
