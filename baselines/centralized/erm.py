"""ERM: cross-entropy on equally many images of every source domain."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from baselines.common.moments import KeepsMoments
from benchmark.federation import Batch, Method
from benchmark.federation.context import S
from benchmark.federation.examples import ShuffledBatches, shuffles


@dataclass(frozen=True)
class BatchesOfEveryDomain(ShuffledBatches):
    """Of pooled examples. A batch is `batch_size` of the first domain, then of the second..."""

    def __len__(self) -> int:
        return self.steps or math.ceil(len(self.examples) / len(self._sizes()) / self.batch_size)

    def rows(self, rng: np.random.Generator) -> list[Tensor]:
        sizes, count = self._sizes(), len(self) * self.batch_size
        drawn = [sum(sizes[:k]) + shuffles(size, count, rng) for k, size in enumerate(sizes)]
        return list(torch.cat([rows.view(len(self), -1) for rows in drawn], dim=1))

    def _sizes(self) -> list[int]:
        return self.examples.inputs[:, 0].bincount().tolist()


class PooledClient(KeepsMoments[S]):
    def train_dataloader(self) -> ShuffledBatches:
        return BatchesOfEveryDomain(**vars(super().train_dataloader()))

    def on_train_start(self) -> None:
        for module in self.model.modules():
            if self.model.pretrained and isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                module.eval()  # as in DomainBed's published results

    def domains(self, batch: Batch) -> Tensor:
        numbers = torch.arange(self.context.num_clients, device=batch.labels.device)
        return numbers.repeat_interleave(self.config.batch_size)

    def optimizer_with(
        self, lr_factors: dict[nn.Module | nn.Parameter, float]
    ) -> torch.optim.Optimizer:
        """These parts of the model train at multiples of the run's rate."""

        def parameters(part: nn.Module | nn.Parameter) -> Iterable[Tensor]:
            return part.parameters() if isinstance(part, nn.Module) else [part]

        factors = {p: factor for part, factor in lr_factors.items() for p in parameters(part)}
        groups: dict[float, dict[str, Any]] = {}
        for parameter in self.model.parameters():
            factor = factors.get(parameter, 1)
            groups.setdefault(factor, {"params": [], "lr": factor * self.lr})["params"].append(
                parameter
            )
        return self.optimizer_for(groups.values())


ERM = Method(
    name="erm",
    title="ERM",
    source="In Search of Lost Domain Generalization",
    client=PooledClient,
    centralized=True,
)
