"""Per-FedAvg: the clients train a model that is good after one gradient step on their own data.

A local step is w ← w − β(I − α∇²f(w, D″))∇f(w − α∇f(w, D), D′), for three independent batches.
The loop's batch is D′, and the run's rate is β."""

import torch
from pydantic import Field
from torch import Tensor
from torch.autograd import grad
from torch.func import functional_call

from fedshift import (
    Aggregator,
    Batch,
    Client,
    Message,
    Method,
    Settings,
    Weights,
    batch_rows,
    keyed_rng,
    load_weights,
    trainable,
    tunable,
    twice_differentiable,
)


class PerFedAvgSettings(Settings):
    alpha: float = tunable(0.01, search=(0.001, 0.3), ge=0)
    """The rate of the step that adapts the model to a client."""
    second_order: bool = False
    """Whether to keep the Hessian's term. Without it, this is the paper's Per-FedAvg (FO)."""
    scoring_steps: int = Field(1, ge=0)
    """The steps that a client takes on its training data before it is scored."""


class PerFedAvgClient(Client[PerFedAvgSettings]):
    def initialize(self) -> None:
        self.rng = keyed_rng(self.config.seed, "adaptation", self.context.round, self.index)

    def gradient(self, differentiable: bool = False) -> Weights:
        """∇f(w, D), on a batch that is drawn for it."""
        size, count = len(self.examples), self.config.batch_size
        drawn = torch.from_numpy(self.rng.choice(size, min(size, count), replace=False))
        inputs, labels = self.examples.training_batch(batch_rows(drawn, count)[0], self.rng)
        loss, w = self.context.task_loss(self.model(inputs), labels), trainable(self.model)
        g = grad(loss, list(w.values()), create_graph=differentiable, materialize_grads=True)
        return dict(zip(w, g, strict=True))

    def adapted(self) -> Weights:
        g, alpha = self.gradient(), self.settings.alpha
        return {name: w - alpha * g[name] for name, w in trainable(self.model).items()}

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        adapted = self.adapted()
        if self.settings.second_order:
            with twice_differentiable():
                for name, g in self.gradient(differentiable=True).items():
                    # This adds zero, and puts −α∇²f(w, D″) into the derivative.
                    adapted[name] = adapted[name] - self.settings.alpha * (g - g.detach())
        logits = functional_call(self.model, adapted, batch.inputs)
        return self.context.task_loss(logits, batch.labels)

    def deploy(self, deployment: Message) -> None:
        super().deploy(deployment)
        for _ in range(self.settings.scoring_steps):
            load_weights(self.model, self.adapted())


class PerFedAvgAggregator(Aggregator[PerFedAvgSettings]):
    weigh_by_samples = False


PER_FEDAVG = Method(
    name="per-fedavg",
    title="Per-FedAvg",
    source="Personalized Federated Learning with Theoretical Guarantees: A Model-Agnostic "
    "Meta-Learning Approach",
    client=PerFedAvgClient,
    aggregator=PerFedAvgAggregator,
    settings=PerFedAvgSettings,
    personalized=True,
    cost=2.25,
)
