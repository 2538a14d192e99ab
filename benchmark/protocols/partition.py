"""What a protocol hands to a run."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from data_modules.samples import Array, Samples

Validation = Literal["given", "spare", "held-out", "in-training"]


@dataclass(frozen=True)
class Target:
    """One column of a table."""

    test: Samples
    validation: Samples
    validation_from: Validation
    clients: list[str]
    """Whose models are scored on it, when clients have their own."""


@dataclass(frozen=True)
class Partition:
    clients: dict[str, Samples]
    targets: dict[str, Target]


def stratified_order(labels: Array, rng: np.random.Generator) -> Array:
    """A shuffle that starts with one sample of each class, and whose every stretch holds the
    classes in about their overall shares."""
    shuffled = rng.permutation(len(labels))
    position = np.empty(len(labels))
    for label in np.unique(labels):
        members = labels[shuffled] == label
        position[members] = np.arange(members.sum()) / members.sum()
    return shuffled[np.argsort(position, kind="stable")]
