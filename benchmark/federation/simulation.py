"""A federation in one process: an aggregator, a pool of clients and the channel between them."""

from copy import deepcopy
from typing import Any

from torch import Tensor
from torch.nn.functional import cross_entropy

from benchmark.backbones.network import Network
from benchmark.config import RunConfig
from benchmark.federation.channel import Channel, Traffic
from benchmark.federation.context import Context, Loss
from benchmark.federation.examples import Examples
from benchmark.federation.method import Method
from benchmark.federation.pool import ClientPool
from benchmark.federation.state import capture, restore
from benchmark.federation.weights import Weights
from benchmark.randomness import keyed, keyed_rng

ENGINE_REVISION = 1
"""Raised by any change outside a method's own files that alters results."""


class Federation:
    def __init__(
        self,
        method: Method,
        config: RunConfig,
        network: Network,
        examples: list[Examples],
        task_loss: Loss = cross_entropy,
    ) -> None:
        settings = method.settings(**config.hyperparameters)
        with keyed(config.seed, "initialize"):
            model = method.network(network, settings).to(examples[0].labels.device)
            personal = frozenset(method.personal(model, settings))
            self.context = Context(
                settings, config, len(examples), model.num_classes, personal, task_loss
            )
            self.clients = ClientPool(method.client, deepcopy(model), self.context, examples)
            self.aggregator = method.aggregator(model, self.context)
        self.personalized = method.personalized or bool(personal)
        self.traffic = Traffic()

    @property
    def round(self) -> int:
        """The number of rounds done."""
        return self.context.round

    def run_round(self) -> dict[str, Any]:
        """Runs the next round and returns what was logged in it."""
        seed, everyone = self.context.config.seed, list(range(self.context.num_clients))
        if self.round == 0:
            with keyed(seed, "prepare"):
                self.aggregator.prepare(Channel(everyone, self.clients.deliver, self.traffic))
        self.context.round += 1
        with keyed(seed, "aggregate", self.round):
            channel = Channel(self.sampled(self.round), self.clients.deliver, self.traffic)
            self.aggregator.run_round(channel)
        return self.context.logbook.close_round()

    def sampled(self, round_number: int) -> list[int]:
        """The clients that take part in a round."""
        config, total = self.context.config, self.context.num_clients
        order = keyed_rng(config.seed, "sample", round_number).permutation(total)
        return sorted(order[: max(1, round(config.participation * total))].tolist())

    def predict(self, client: int, sets: list[Examples]) -> list[Tensor]:
        """For each set, the logits of the model that `client` is scored with."""
        logits = self.clients.predict(client, self.aggregator.deployment(client), sets)
        self.context.logbook.close_round()  # fine-tuning for a score is no part of the next round
        return logits

    def weights(self) -> Weights:
        """The global model, and under 'client<number>.' the tensors that are personal."""
        weights = self.context.shared_weights(self.aggregator.model)
        for client, kept in self.clients.kept.items():
            weights |= {f"client{client}.{name}": t for name, t in kept["weights"].items()}
        return weights

    def state_dict(self) -> dict[str, Any]:
        own = vars(self.aggregator).keys() - {"context", "settings", "config"}
        return {
            "round": self.round,
            "traffic": vars(self.traffic).copy(),
            "aggregator": capture(self.aggregator, sorted(own)),
            "clients": dict(self.clients.kept),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.context.round = state["round"]
        self.traffic = Traffic(**state["traffic"])
        restore(self.aggregator, state["aggregator"])
        self.clients.kept = dict(state["clients"])
