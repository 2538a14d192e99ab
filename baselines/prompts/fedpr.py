"""FedPR: deep visual prompts, whose local steps stay in the null space of the global ones."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from baselines.common.moments import KeepsMoments
from baselines.prompts.base import PromptedNetwork
from benchmark.backbones.frozen import FrozenNetwork
from benchmark.config import Count, tunable
from benchmark.federation import Context, Method, Settings
from benchmark.precision import in_64_bits


class FedPrSettings(Settings):
    tokens: Count = 20
    null_share: float = tunable(0.8, search=(0.5, 0.95), log=False, gt=0, le=1)
    """γ."""
    unit_projector: bool = True
    """Whether Π is divided by its Frobenius norm, as in the authors' code."""


class FedPrNetwork(PromptedNetwork):
    def __init__(self, frozen: FrozenNetwork, context: Context[FedPrSettings]) -> None:
        super().__init__(frozen)
        shape = self.towers.depth, context.settings.tokens, self.towers.image_width
        # The authors' scale. One step at their rate of 0.1 would overwrite smaller prompts.
        self.prompts = nn.Parameter(torch.rand(shape))

    def features(self, inputs: Tensor) -> Tensor:
        return self.towers.image(inputs, self.prompts)[0]


def null_projector(prompts: Tensor, settings: FedPrSettings) -> Tensor:
    """Π for each layer."""
    width = prompts.shape[-1]
    kept = width - int((1 - settings.null_share) * width)
    rising: Tensor = torch.linalg.eigh(in_64_bits(prompts.mT) @ in_64_bits(prompts)).eigenvectors
    projector = (rising[..., :kept] @ rising[..., :kept].mT).to(prompts)
    return projector / kept**0.5 if settings.unit_projector else projector


class FedPrClient(KeepsMoments[FedPrSettings]):
    model: FedPrNetwork

    def on_train_start(self) -> None:
        self.projector = null_projector(self.global_weights["prompts"], self.settings)

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        self.before = self.model.prompts.detach().clone()

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        """The finished step is projected. Adam would turn a projected gradient out again."""
        if self.context.round > 1:
            self.model.prompts.copy_(
                self.before + (self.model.prompts - self.before) @ self.projector
            )


FEDPR = Method(
    name="fedpr",
    title="FedPR",
    source="Learning Federated Visual Prompt in Null Space for MRI Reconstruction",
    revision=2,
    client=FedPrClient,
    settings=FedPrSettings,
    network=FedPrNetwork,
    needs={"text-tower", "pixels"},
    backbone="encoder",
    cost=2,
)
