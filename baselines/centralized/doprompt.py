"""DoPrompt: a prompt for each source domain, and an adapter that mixes them for any image."""

from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy, one_hot

from baselines.centralized.erm import PooledClient
from benchmark.backbones.pretrained.vit import class_feature, dropout_head, input_tokens
from benchmark.config import Count, tunable
from benchmark.federation import Batch, Context, Method, Network, Settings


class DoPromptSettings(Settings):
    tokens: Count = 4
    head_lr_factor: float = tunable(10.0, search=(1, 1000), gt=0)
    """Its authors choose it for each dataset. A short run needs more, or the prompts outrun it."""
    adapter_weight: float = tunable(1.0, search=(0.1, 10), ge=0)
    adapter_lr_factor: float = Field(20.0, gt=0)
    prompt_lr_factor: float = Field(200.0, gt=0)


class DoPromptNetwork(Network):
    def __init__(self, network: Network, context: Context[DoPromptSettings]) -> None:
        width, head = dropout_head(network.body, network.num_classes)
        super().__init__(network.body, width, network.num_classes, head)
        domains, tokens = context.num_clients, context.settings.tokens
        self.prompts = nn.Parameter(0.02 * torch.randn(domains, tokens, width))
        self.adapter = nn.Sequential(
            nn.Linear(width, 4 * width),
            nn.ReLU(),
            nn.Linear(4 * width, domains * tokens),
            nn.Unflatten(1, (domains, tokens)),
            nn.Softmax(1),
        )

    def mixture(self, inputs: Tensor) -> Tensor:
        """w: (batch, domains, tokens), from the prompt-free feature."""
        with torch.no_grad():
            plain = self._encode(input_tokens(self.body, inputs))
        weights: Tensor = self.adapter(plain)
        return weights

    def features(self, inputs: Tensor, mixture: Tensor | None = None) -> Tensor:
        mixture = self.mixture(inputs) if mixture is None else mixture
        prompts = torch.einsum("bkl,klw->blw", mixture, self.prompts)
        return self._encode(torch.cat([input_tokens(self.body, inputs), prompts], dim=1))

    def _encode(self, tokens: Tensor) -> Tensor:
        vit: Any = self.body
        return class_feature(vit, vit.blocks(tokens))


class DoPromptClient(PooledClient[DoPromptSettings]):
    model: DoPromptNetwork

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        adapted = self.model.mixture(batch.inputs)
        true = (
            one_hot(self.domains(batch), self.context.num_clients)[..., None]
            .expand_as(adapted)
            .to(adapted)
        )
        # This loss refuses NaN. The next one carries it on, and the run ends as diverged.
        with torch.autocast(adapted.device.type, enabled=False):  # CUDA's refuses this loss
            guesses = binary_cross_entropy(adapted.nan_to_num().float(), true.float())
        loss = self.settings.adapter_weight * guesses
        for mixture in (true, adapted):
            logits = self.model.head(self.model.features(batch.inputs, mixture))
            loss = loss + self.context.task_loss(logits, batch.labels)
        return loss

    def configure_optimizers(self) -> Any:
        return self.optimizer_with(
            {
                self.model.head: self.settings.head_lr_factor,
                self.model.adapter: self.settings.adapter_lr_factor,
                self.model.prompts: self.settings.prompt_lr_factor,
            }
        )


DOPROMPT = Method(
    name="doprompt",
    title="DoPrompt",
    source="Prompt Vision Transformer for Domain Generalization",
    client=DoPromptClient,
    settings=DoPromptSettings,
    network=DoPromptNetwork,
    needs={"vit"},
    centralized=True,
    cost=3,
)
