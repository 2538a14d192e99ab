"""FedSR: a random representation, kept small and close to a reference for its class."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import softplus

from baselines.averaging.fedavg import PlainMean
from baselines.common.moments import KeepsMoments
from benchmark.config import Count, tunable
from benchmark.federation import Batch, Context, Method, Network, Settings


class FedSrSettings(Settings):
    dim: Count = 512
    norm_weight: float = tunable(0.01, search=(0.001, 0.1), ge=0)
    """α."""
    information_weight: float = tunable(0.001, search=(0.0001, 0.01), ge=0)
    """β."""
    test_draws: Count = 20


class FedSrNetwork(Network):
    def __init__(self, network: Network, context: Context[FedSrSettings]) -> None:
        dim, self.draws = context.settings.dim, context.settings.test_draws
        body = nn.Sequential(network.body, nn.Linear(network.feature_dim, 2 * dim))
        super().__init__(body, dim, network.num_classes)

    def representation(self, inputs: Tensor) -> Normal:
        mean, spread = self.body(inputs).chunk(2, dim=1)
        return Normal(mean, softplus(spread), validate_args=False)

    def features(self, inputs: Tensor) -> Tensor:
        return self.representation(inputs).loc

    def forward(self, inputs: Tensor) -> Tensor:
        """The logarithm of the mean class probabilities over draws."""
        logits: Tensor = self.head(self.representation(inputs).rsample([self.draws]))
        return logits.log_softmax(-1).logsumexp(0) - math.log(self.draws)


class Reference(nn.Module):
    """r(z | y), and the scale c."""

    def __init__(self, classes: int, dim: int) -> None:
        super().__init__()
        self.means = nn.Parameter(torch.zeros(classes, dim))
        self.spreads = nn.Parameter(torch.ones(classes, dim))
        self.scale = nn.Parameter(torch.ones(()))

    def forward(self, z: Normal, labels: Tensor) -> Tensor:
        """KL(c·z ‖ r) of each sample."""
        scaled = Normal(self.scale * z.loc, self.scale.abs() * z.scale, validate_args=False)
        reference = Normal(self.means[labels], softplus(self.spreads[labels]), validate_args=False)
        return kl_divergence(scaled, reference).sum(1)


class FedSrClient(KeepsMoments[FedSrSettings]):
    model: FedSrNetwork
    private = ("moments", "reference")

    def initialize(self) -> None:
        super().initialize()
        self.reference = Reference(self.context.num_classes, self.settings.dim)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        representation = self.model.representation(batch.inputs)
        z = representation.rsample()
        loss: Tensor = (
            self.context.task_loss(self.model.head(z), batch.labels)
            + self.settings.norm_weight * z.norm(dim=1).mean()
            + self.settings.information_weight * self.reference(representation, batch.labels).mean()
        )
        return loss

    def configure_optimizers(self) -> Any:
        return self.optimizer_for(self.parameters())


FEDSR = Method(
    name="fedsr",
    title="FedSR",
    source="FedSR: A Simple and Effective Domain Generalization Method for Federated Learning",
    client=FedSrClient,
    aggregator=PlainMean,
    settings=FedSrSettings,
    network=FedSrNetwork,
    needs={"features"},
)
