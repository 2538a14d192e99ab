"""Privacy for each training sample, by DP-SGD on the clients, from "Deep Learning with Differential
Privacy". Nobody is trusted but the client itself. Its number of samples is taken to be public."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from opacus.optimizers import DPOptimizer
from torch import Tensor
from torch.optim import Optimizer

from benchmark.conditions.privacy import accounting
from benchmark.conditions.privacy.gradients import (
    BySample,
    refuse_coupled_layers,
    refuse_coupled_loss,
)
from benchmark.conditions.privacy.messages import OnlyParameters
from benchmark.config import RunConfig
from benchmark.federation import Batch, Client, Method, parts
from benchmark.federation.examples import Examples, ShuffledBatches
from benchmark.federation.hooks import overridden
from benchmark.federation.joining import joined
from benchmark.federation.optimizers import clip_gradients
from benchmark.federation.sampling import sampled_clients, with_clients_epochs
from benchmark.federation.simulation import Federation
from benchmark.federation.weights import trainable
from benchmark.randomness import keyed_rng
from data_modules.errors import InputError

COUNT_NOISE = 40.0
"""Over ε, the noise on a client's class counts. It costs about a hundredth of the budget."""
CHECKED_STEPS = 2


class Sealed:
    """In place of a client's data, which only its private steps may read."""

    def __init__(self, examples: Examples, method: str) -> None:
        self.size, self.device, self.method = len(examples), examples.device, method

    def __len__(self) -> int:
        return self.size

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise InputError(
            f"{self.method} reads its data outside the steps that privacy=sample covers"
        )


class PoissonBatches(ShuffledBatches):
    """Each sample is in each batch by its own chance, which is what the accountant assumes."""

    def rows(self, rng: np.random.Generator) -> list[Tensor]:
        size = len(self.examples)
        chosen = (rng.random(size) < self.batch_size / size for _ in range(len(self)))
        return [torch.from_numpy(np.flatnonzero(drawn)) for drawn in chosen]


def steps_of_a_visit(config: RunConfig, size: int) -> int:
    return config.local_epochs * (config.local_steps or math.ceil(size / config.batch_size))


def noise_multiplier(config: RunConfig, size: int, visits: int) -> float:
    """Its rounds are no secret from the server, so they are counted as they are."""
    (epsilon, delta), chance = accounting.budget(config), min(1, config.batch_size / size)
    counts, steps = (COUNT_NOISE / epsilon, 1.0, 1), max(1, visits) * steps_of_a_visit(config, size)
    return accounting.noise_multiplier(epsilon, delta, chance, steps, (counts,))


def visits(config: RunConfig, clients: int, pooled: bool) -> Counter[int]:
    rounds = range(1, config.rounds + 1)
    return Counter(
        k for r in rounds for k in ([0] if pooled else sampled_clients(config, clients, r))
    )


class PrivateSteps(Client):
    """Its hooks come before the method's, which therefore see only noisy gradients."""

    pooled = False

    def initialize(self) -> None:
        self._data, self._steps = self.examples, 0
        self._batch: Batch | None = None
        self.examples = self.validation = Sealed(self._data, self.config.method)  # type: ignore[assignment]

    def class_counts(self) -> Tensor:
        """With the same noise in every round, so that they are paid for once."""
        counts = self._data.labels.bincount(minlength=self.context.num_classes)
        noise = keyed_rng(self.config.seed, "counts", self.index).standard_normal(len(counts))
        deviation = COUNT_NOISE / accounting.budget(self.config)[0]
        return (counts + torch.from_numpy(deviation * noise).round().to(counts)).clamp(min=0)

    def train_dataloader(self) -> Any:
        usual, size = super().train_dataloader(), len(self._data)
        steps = steps_of_a_visit(self.config, size) // self.config.local_epochs
        batches = PoissonBatches(self._data, usual.batch_size, usual.rng, steps)
        return _Watched(batches, self)

    def fit(self, epochs: int | None = None) -> None:
        refuse_coupled_layers(self.model, self.config.method)
        if not self.automatic_optimization:
            raise InputError(f"{self.config.method} takes its own steps, which cannot be private")
        counted = visits(self.config, self.context.num_clients, self.pooled)[self.index]
        self._noise = noise_multiplier(self.config, len(self._data), counted)
        hooked = BySample(self.model, strict=False)
        try:
            super().fit(epochs)
        finally:
            hooked.to_standard_module()

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        self._steps += 1
        if self._steps > steps_of_a_visit(self.config, len(self._data)):
            raise InputError(f"{self.config.method} takes more steps than privacy=sample counts")
        if self._steps <= CHECKED_STEPS and self._batch:
            refuse_coupled_loss(self, self._batch)
        parameters = list(trainable(self.model).values())
        for p in parameters:  # a layer that took no part, or a batch with no sample, adds nothing
            if p.grad_sample is None or not self._batch:  # type: ignore[attr-defined]
                p.grad_sample = p.new_zeros(len(self._batch.labels) if self._batch else 1, *p.shape)  # type: ignore[attr-defined]
        DPOptimizer(
            optimizer,
            noise_multiplier=self._noise,
            max_grad_norm=accounting.clip_norm(self.config),
            expected_batch_size=min(self.config.batch_size, len(self._data)),
        ).pre_step()
        for p in parameters:
            p.grad_sample = None  # type: ignore[attr-defined]
            assert p.grad is not None
            p.grad = torch.empty_like(p).copy_(p.grad)  # a fused step needs its parameter's layout
        with torch.enable_grad():  # it reads no data, so it is added after the noise
            if isinstance(term := self.parameter_loss(), Tensor):
                torch.autograd.backward(term)
        clip_gradients(optimizer, self.config)


class _Watched:
    """It tells the client which batch it is on. An empty one is stood in for, and then ignored."""

    def __init__(self, batches: PoissonBatches, client: Any) -> None:
        self.batches, self.client = batches, client

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Batch]:
        rng, data = self.batches.rng(), self.batches.examples
        for rows in self.batches.rows(rng):
            batch = data.training_batch(rows if len(rows) else torch.tensor([0]), rng)
            self.client._batch = batch if len(rows) else None
            yield batch


def made_private(method: Method) -> Method:
    for part in sorted(parts.replaced(method) & {parts.OPTIMIZER, parts.BATCHES}):
        raise InputError(f"{method.name} and privacy=sample both want {part}")
    for hook in sorted(overridden(method.client) & {"fit", "class_counts"}):
        raise InputError(f"{method.name} and privacy=sample both want {hook}")
    # What a client does in order to be scored stays with it.
    scored = method.client.scored_as or method.client
    client = joined(PrivateSteps, method.client, scored_as=scored, pooled=method.centralized)
    return replace(method, client=client, transforms=(OnlyParameters, *method.transforms))


def guarantee(federation: Federation) -> dict[str, Any]:
    config, pooled, sizes = federation.context.config, federation.centralized, federation.sizes
    noise = [
        noise_multiplier(config if len(sizes) == 1 else with_clients_epochs(config, k), sizes[k], n)
        for k, n in visits(config, len(sizes), pooled).items()
    ]
    return accounting.stated(config, "whoever pools the data" if pooled else "nobody", noise)
