"""What a protocol hands to a run."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from data_modules.samples import Array, Samples

Validation = Literal["given", "spare", "held-out", "in-training"]


@dataclass(frozen=True)
class Target:
    """What gets a score of its own: a domain, or a client."""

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
