"""APFL: each client's model is a learned mixture of a personal model and the global one."""

from typing import Any, Literal

import torch
from torch import Tensor
from torch.func import functional_call
from torch.optim import Optimizer

from baselines.personalized.second_model import SecondModelClient
from benchmark.config import tunable
from benchmark.federation import Batch, Method, Settings, Weights
from benchmark.federation.weights import load_weights, trainable


class APFLSettings(Settings):
    alpha: float = tunable(0.5, search=(0.1, 0.9), log=False, ge=0, le=1)
    """The personal model's share, at the start."""
    adaptive: bool = True
    scored_with: Literal["local", "global"] = "local"
    """The w of the scored mixture: the client's copy as it last trained it, or the server's."""


class APFLClient(SecondModelClient[APFLSettings]):
    private = (*SecondModelClient.private, "alpha", "local_copy")

    def initialize(self) -> None:
        super().initialize()
        self.alpha = next(self.model.parameters()).new_tensor(self.settings.alpha)
        self.local_copy: Weights = {}

    def mixture(self) -> Weights:
        """v̄ = αv + (1 − α)w. Its loss gives v the gradient αg, and α the gradient ⟨v − w, g⟩."""
        w, v = trainable(self.model), trainable(self.personal)
        return {name: torch.lerp(w[name].detach(), v[name], self.alpha) for name in v}

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        global_loss = super().training_step(batch, batch_idx)
        logits = functional_call(self.personal, self.mixture(), batch.inputs)
        return global_loss + self.context.task_loss(logits, batch.labels)

    def configure_optimizers(self) -> Optimizer:
        optimizer: Optimizer = super().configure_optimizers()
        optimizer.add_param_group({"params": list(trainable(self.personal).values())})
        if self.settings.adaptive:
            plain = {"momentum": 0, "weight_decay": 0}
            optimizer.add_param_group({"params": [self.alpha.requires_grad_()]} | plain)
        return optimizer

    def on_train_batch_end(self, *_: Any) -> None:
        self.alpha.detach().clamp_(0, 1)
        self.log("alpha", self.alpha.detach().clone())

    def on_train_end(self) -> None:
        if self.settings.scored_with == "local":
            self.local_copy = dict(self.model.state_dict())

    def personalize(self) -> None:
        load_weights(self.model, self.local_copy)
        load_weights(self.personal, self.mixture())
        super().personalize()


APFL = Method(
    name="apfl",
    title="APFL",
    source="Adaptive Personalized Federated Learning",
    client=APFLClient,
    settings=APFLSettings,
    personalized=True,
    cost=2.0,
)
