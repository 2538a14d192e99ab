"""Any number of clients on one live model. Only declared state grows with their number."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from benchmark.backbones.network import Network
from benchmark.federation.client import Client
from benchmark.federation.context import Context, located, require_finite
from benchmark.federation.examples import Examples
from benchmark.federation.messages import Message, copied
from benchmark.federation.state import capture, restore
from benchmark.federation.weights import load_weights, trainable
from benchmark.randomness import keyed


class ClientPool:
    def __init__(
        self,
        client: type[Client],
        model: Network,
        context: Context,
        examples: list[Examples],
        validation: list[Examples],
    ) -> None:
        self.kept: dict[int, dict[str, Any]] = {}
        """By client: its personal `weights` and its private `attributes`."""
        self.kind, self._model, self._context = client, model, context
        self._examples, self._validation = examples, validation
        self._initial = copied(model.state_dict())
        self._trainable = set(trainable(model))

    def deliver(self, index: int, action: str, download: Message) -> Message:
        with self._visit(index, action) as client:
            reply: Message = copied(getattr(client, action)(download) or {})
            weights = client.model.state_dict()
            personal = copied({name: weights[name] for name in sorted(self._context.personal)})
            require_finite([reply, personal], "the update")
            self.kept[index] = {"weights": personal, "attributes": capture(client, client.private)}
        return reply

    @contextmanager
    def deployed(self, index: int, deployment: Message) -> Iterator[Client]:
        """The client, with the model that it is scored with."""
        with self._visit(index, "predict") as client:
            client.deploy(copied(deployment))
            yield client.eval()

    def predict(self, index: int, deployment: Message, sets: list[Examples]) -> list[Tensor]:
        with self.deployed(index, deployment) as client:
            logits = [_logits(client, examples) for examples in sets]
            require_finite(logits, "a prediction")
        return logits

    def features(self, index: int, deployment: Message, examples: Examples) -> Tensor:
        with self.deployed(index, deployment) as client, torch.no_grad():
            return torch.cat([client.model.features(batch.inputs) for batch in examples.in_order()])

    @contextmanager
    def _visit(self, index: int, purpose: str) -> Iterator[Client]:
        """The client as it was left, with no trace of the one visited before."""
        kept = self.kept.get(index, {"weights": {}, "attributes": {}})
        load_weights(self._model, self._initial | kept["weights"])
        self._model.train()
        for name, parameter in self._model.named_parameters():
            parameter.requires_grad_(name in self._trainable).grad = None
        seed, number = self._context.config.seed, self._context.round
        with keyed(seed, purpose, number, index), located(number, f"client {index}"):
            examples = self._examples[index]
            client = self.kind(self._model, self._context, index, examples, self._validation[index])
            client.to(examples.labels.device)
            restore(client, kept["attributes"])
            yield client


@torch.no_grad()
def _logits(client: Client, examples: Examples) -> Tensor:
    batches = enumerate(examples.in_order())
    return torch.cat([client.predict_step(batch.inputs, number) for number, batch in batches])
