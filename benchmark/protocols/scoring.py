"""Scores predictions. Test labels are read here and nowhere else."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize
from torchmetrics.functional.classification import (
    multiclass_calibration_error,
    multiclass_confusion_matrix,
)

from benchmark.federation.examples import Examples

CALIBRATION_BINS = 15


@dataclass(frozen=True)
class Predictions:
    logits: Tensor
    labels: Tensor

    @staticmethod
    def joined(parts: "list[Predictions]") -> "Predictions":
        logits, labels = torch.cat([p.logits for p in parts]), torch.cat([p.labels for p in parts])
        return type(parts[0])(logits, labels)

    def score(self) -> float:
        """Accuracy, in percent."""
        return 100 * int((self.logits.argmax(1) == self.labels).sum()) / len(self.labels)

    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that are present, in percent."""
        hits, labels = (self.logits.argmax(1) == self.labels).flatten(), self.labels.flatten()
        counts = labels.bincount()
        return 100 * (labels.bincount(hits.double()) / counts)[counts > 0].mean().item()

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


class MaskPredictions(Predictions):
    """Logits and labels have a height and a width. All but the score is counted by pixel."""

    def score(self) -> float:
        """The mean Dice of an image's foreground, in percent. Two empty masks agree fully."""
        ours, theirs = (mask.flatten(1) > 0 for mask in (self.logits.argmax(1), self.labels))
        overlap, total = (ours & theirs).sum(1).double(), ours.sum(1) + theirs.sum(1)
        return 100 * torch.where(total > 0, 2 * overlap / total, 1).mean().item()


def predictions_of(logits: list[Tensor], examples: Examples) -> Predictions:
    """From each of several models, on the same examples."""
    kind = MaskPredictions if examples.labels.ndim > 1 else Predictions
    return kind(torch.cat(logits).cpu(), torch.cat([examples.labels.cpu().long()] * len(logits)))


def domain_distance(features: list[Tensor]) -> float:
    """The mean distance between the domains' means of unit features."""
    return torch.pdist(torch.stack([normalize(own).mean(0) for own in features])).mean().item()
