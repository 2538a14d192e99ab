"""A client's data on the training device, and the batches drawn from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

INFERENCE_BATCH = 256


class Batch(NamedTuple):
    inputs: Tensor
    labels: Tensor


@dataclass(frozen=True)
class Examples:
    inputs: Tensor
    labels: Tensor
    prepare: Callable[[Tensor], Tensor] = torch.clone
    """Turns stored inputs, such as uint8 images, into what the network takes."""

    def __len__(self) -> int:
        return len(self.labels)

    def batch(self, rows: Tensor) -> Batch:
        return Batch(self.prepare(self.inputs[rows]), self.labels[rows])

    def in_order(self, batch_size: int = INFERENCE_BATCH) -> Iterator[Batch]:
        return map(self.batch, torch.arange(len(self), device=self.labels.device).split(batch_size))


@dataclass(frozen=True)
class ShuffledBatches:
    """One epoch for each iteration, in the order that `rng` gives at that moment."""

    examples: Examples
    batch_size: int
    rng: Callable[[], np.random.Generator]

    def __len__(self) -> int:
        return len(batch_rows(torch.arange(len(self.examples)), self.batch_size))

    def __iter__(self) -> Iterator[Batch]:
        order = self.rng().permutation(len(self.examples))
        rows = torch.from_numpy(order).to(self.examples.labels.device)
        yield from map(self.examples.batch, batch_rows(rows, self.batch_size))


def batch_rows(order: Tensor, batch_size: int) -> list[Tensor]:
    """Cuts `order` into batches. None is dropped, and none is a lone sample, which BatchNorm
    refuses: a last one joins the batch before it, and an only one is doubled."""
    batches = list(order.split(batch_size))
    if batch_size > 1 and len(batches[-1]) == 1:
        last = batches.pop()
        batches.append(torch.cat([batches.pop() if batches else last, last]))
    return batches
