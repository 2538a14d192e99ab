"""Scores predictions. Test labels are read here and nowhere else."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torchmetrics.functional.classification import (
    multiclass_calibration_error,
    multiclass_confusion_matrix,
)

from benchmark.federation.examples import Examples
from benchmark.federation.simulation import Federation

CALIBRATION_BINS = 15


@dataclass(frozen=True)
class Score:
    accuracy: float
    """In percent, as is the expected calibration error."""
    calibration_error: float
    confusion: list[list[int]]
    """True classes in rows, predicted ones in columns."""


def score(federation: Federation, clients: list[int], examples: Examples) -> Score:
    """The global model's score, or that of the clients' own models taken together."""
    scored = clients if federation.personalized else clients[:1]
    logits = torch.cat([federation.predict(client, examples) for client in scored])
    return score_logits(logits.cpu(), examples.labels.cpu().repeat(len(scored)))


def score_logits(logits: Tensor, labels: Tensor) -> Score:
    classes = logits.shape[1]
    confusion = multiclass_confusion_matrix(logits.argmax(1), labels, classes)
    error = multiclass_calibration_error(logits.softmax(1), labels, classes, CALIBRATION_BINS)
    accuracy = 100 * int(confusion.trace()) / len(labels)
    return Score(accuracy, 100 * error.item(), confusion.tolist())
