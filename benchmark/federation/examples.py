"""A client's data on the training device, and the batches drawn from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

INFERENCE_BATCH = 256
INFERENCE_PIXELS = 2**19  # of a batch of masks, whose features are as large as their images


class Batch(NamedTuple):
    inputs: Tensor
    labels: Tensor

    def accuracy(self, logits: Tensor) -> Tensor:
        """In percent."""
        return 100 * (logits.argmax(1) == self.labels).float().mean()


@dataclass(frozen=True)
class Examples:
    """A set of samples. `len` gives their number, and `batch` or `in_order` their inputs."""

    inputs: Tensor
    """On the device; or on the host, if they are only the places of the images."""
    labels: Tensor
    prepare: Callable[[Tensor], Tensor] = torch.clone
    """Turns stored inputs, such as uint8 images, into what the network takes."""
    augment: Callable[[Tensor, np.random.Generator], Tensor] | None = None
    """Applied to training batches, after `prepare`."""

    @staticmethod
    def pooled(parts: "list[Examples]") -> "Examples":
        """One after another, with nothing copied: an input is a part's number and a row of it."""

        def prepare(places: Tensor) -> Tensor:
            numbers, rows = places.T
            present = numbers.unique().tolist()
            by_part = torch.cat([parts[k].batch(rows[numbers == k]).inputs for k in present])
            return by_part[_beside(by_part, numbers.argsort(stable=True).argsort())]

        places = [(k, row) for k, part in enumerate(parts) for row in range(len(part))]
        labels = torch.cat([part.labels for part in parts])
        return Examples(torch.tensor(places), labels, prepare, parts[0].augment)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def device(self) -> torch.device:
        return self.labels.device

    def batch(self, rows: Tensor) -> Batch:
        labels = self.labels[_beside(self.labels, rows)]  # masks are kept as bytes
        inputs = self.inputs.index_select(0, _beside(self.inputs, rows))  # faster than [rows]
        return Batch(self.prepare(inputs), labels.long() if labels.ndim > 1 else labels)

    def training_batch(self, rows: Tensor, rng: np.random.Generator) -> Batch:
        batch = self.batch(rows)
        return Batch(self.augment(batch.inputs, rng), batch.labels) if self.augment else batch

    def in_order(self, batch_size: int = INFERENCE_BATCH) -> Iterator[Batch]:
        batch_size = min(batch_size, max(1, INFERENCE_PIXELS // self.labels.shape[1:].numel()))
        return map(self.batch, torch.arange(len(self)).split(batch_size))


@dataclass(frozen=True)
class ShuffledBatches:
    """One epoch for each iteration, in the order that `rng` gives at that moment."""

    examples: Examples
    batch_size: int
    rng: Callable[[], np.random.Generator]
    steps: int | None = None
    """The batches of an epoch, if that is not one pass."""
    even: bool = False

    def __len__(self) -> int:
        return self.steps or len(self._cut(torch.arange(len(self.examples))))

    def __iter__(self) -> Iterator[Batch]:
        rng = self.rng()
        for rows in self.rows(rng):
            yield self.examples.training_batch(rows, rng)

    def rows(self, rng: np.random.Generator) -> list[Tensor]:
        size = len(self.examples)
        count = self.steps * self.batch_size if self.steps else size
        return self._cut(shuffles(size, count, rng))

    def _cut(self, order: Tensor) -> list[Tensor]:
        return batch_rows(order, self.batch_size, self.even)


def _beside(tensor: Tensor, rows: Tensor) -> Tensor:
    """Rows are chosen on the host, and go to a GPU without waiting for its work."""
    return rows.to(tensor.device, non_blocking=tensor.is_cuda)


def shuffles(size: int, count: int, rng: np.random.Generator) -> Tensor:
    """The first `count` of one permutation of `size` rows after another."""
    passes = [rng.permutation(size) for _ in range(-(-count // size))]
    return torch.from_numpy(np.concatenate(passes)[:count])


def batch_rows(order: Tensor, batch_size: int, even: bool = False) -> list[Tensor]:
    """Cuts `order` into batches. None is dropped, and none is a lone sample, which BatchNorm
    refuses: a last one joins the batch before it, and an only one is doubled. If `even`, their
    sizes differ by one at most."""
    batches = list(order.split(batch_size))
    if even:
        batches = list(order.tensor_split(len(batches)))
    if batch_size > 1 and len(batches[-1]) == 1:
        last = batches.pop()
        batches.append(torch.cat([batches.pop() if batches else last, last]))
    return batches
