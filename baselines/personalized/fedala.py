"""FedALA: a client starts from Θᵢ + (Θ − Θᵢ) ⊙ W, between its last model Θᵢ and the global Θ.
It learns W in [0, 1] for each weight of the top layers, and takes the other layers from Θ."""

import torch
from pydantic import Field
from torch import Tensor
from torch.func import functional_call

from fedshift import (
    Batch,
    Client,
    Count,
    Message,
    Method,
    Settings,
    Weights,
    batch_rows,
    copied,
    keyed_rng,
    load_weights,
    tunable,
)

WINDOW = 10  # the epochs whose losses tell whether W has converged


class FedALASettings(Settings):
    layers: int = tunable(1, search=(1, 3), ge=1)
    """p: how many of the last linear or convolutional layers are mixed."""
    eta: float = tunable(1.0, search=(0.1, 10), ge=0)
    """The learning rate of W."""
    sample_share: float = Field(0.8, gt=0, le=1)
    """s: the share of a client's training data that W is learned on."""
    threshold: float = Field(0.1, ge=0)
    """The first learning of W ends when ten epochs' losses have a smaller standard deviation."""
    max_epochs: Count = 50
    """It also ends after this many epochs. Every later one takes a single epoch."""


class FedALAClient(Client[FedALASettings]):
    private = ("own", "shares")

    def initialize(self) -> None:
        self.own: Weights = {}  # the top layers of Θᵢ
        self.shares: Weights = {}  # W

    def receive(self, download: Message) -> None:
        super().receive(download)
        if self.own:  # before its first visit, a client has only the global model
            self.learn_shares()
            # Θ is loaded again, because learning W has moved BatchNorm's statistics.
            load_weights(self.model, self.global_weights | self.mixed())

    def deploy(self, deployment: Message) -> None:
        self.receive(deployment)

    def on_train_end(self) -> None:
        weights, layers = list(self.shared_parameters().items()), self.settings.layers
        starts = [k for k, (_, weight) in enumerate(weights) if weight.ndim > 1]
        self.own = copied(dict(weights[starts[-layers] if layers < len(starts) else 0 :]))

    def mixed(self) -> Weights:
        return {k: own.lerp(self.global_weights[k], self.shares[k]) for k, own in self.own.items()}

    def learn_shares(self) -> None:
        s, size = self.settings, len(self.examples)
        order = keyed_rng(self.config.seed, "ala", self.context.round, self.index).permutation(size)
        sample = torch.from_numpy(order[: max(1, int(s.sample_share * size))])
        batches, epochs = batch_rows(sample, self.config.batch_size), s.max_epochs
        if self.shares:
            epochs = 1
        else:
            self.shares = {name: torch.ones_like(own) for name, own in self.own.items()}
        losses: list[Tensor] = []  # of each epoch's last batch
        for epoch in range(epochs):
            for rows in batches:
                loss = self.step_shares(self.examples.batch(rows))
            losses.append(loss)
            if epoch >= WINDOW and torch.stack(losses[-WINDOW:]).std(correction=0) < s.threshold:
                break

    def step_shares(self, batch: Batch) -> Tensor:
        """W ← clip(W − η∇L), with both models fixed."""
        shares = [share.requires_grad_() for share in self.shares.values()]
        logits = functional_call(self.model, self.mixed(), batch.inputs)
        loss = self.context.task_loss(logits, batch.labels)
        gradients = torch.autograd.grad(loss, shares, materialize_grads=True)
        for share, g in zip(shares, gradients, strict=True):
            share.requires_grad_(False).sub_(g, alpha=self.settings.eta).clamp_(0, 1)
        return loss.detach()


FEDALA = Method(
    name="fedala",
    title="FedALA",
    source="FedALA: Adaptive Local Aggregation for Personalized Federated Learning",
    client=FedALAClient,
    settings=FedALASettings,
    personalized=True,
    cost=1.5,
)
