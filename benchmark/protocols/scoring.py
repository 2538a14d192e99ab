"""Scores predictions. Test labels are read here and nowhere else."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize
from torchmetrics.functional.classification import (
    multiclass_calibration_error,
    multiclass_confusion_matrix,
)

from benchmark.federation.examples import Examples
from benchmark.federation.simulation import Federation

CALIBRATION_BINS = 15


@dataclass(frozen=True)
class Predictions:
    logits: Tensor
    labels: Tensor

    @classmethod
    def joined(cls, parts: "list[Predictions]") -> Self:
        return cls(torch.cat([p.logits for p in parts]), torch.cat([p.labels for p in parts]))

    def accuracy(self) -> float:
        """In percent."""
        return 100 * int((self.logits.argmax(1) == self.labels).sum()) / len(self.labels)

    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that are present, in percent."""
        hits = (self.logits.argmax(1) == self.labels).double()
        counts = self.labels.bincount()
        return 100 * (self.labels.bincount(hits) / counts)[counts > 0].mean().item()

    def loss(self) -> float:
        return cross_entropy(self.logits.double(), self.labels).item()

    def calibration_error(self) -> float:
        """The expected calibration error, in percent."""
        chances, classes = self.logits.softmax(1), self.logits.shape[1]
        error = multiclass_calibration_error(chances, self.labels, classes, CALIBRATION_BINS)
        return 100 * error.item()

    def confusion(self) -> list[list[int]]:
        """True classes in rows, predicted ones in columns."""
        predicted, classes = self.logits.argmax(1), self.logits.shape[1]
        return multiclass_confusion_matrix(predicted, self.labels, classes).tolist()


def predict(federation: Federation, clients: list[int], sets: list[Examples]) -> list[Predictions]:
    """For each set: the global model's predictions, or those of all the clients' own models."""
    scored = clients if federation.personalized else clients[:1]
    by_client = [federation.predict(client, sets) for client in scored]
    return [
        Predictions(torch.cat(logits).cpu(), examples.labels.cpu().repeat(len(scored)))
        for examples, logits in zip(sets, zip(*by_client, strict=True), strict=True)
    ]


def domain_distance(features: list[Tensor]) -> float:
    """Fed-DIP's Eq 18: the mean distance between the domains' means of unit features."""
    return torch.pdist(torch.stack([normalize(own).mean(0) for own in features])).mean().item()
