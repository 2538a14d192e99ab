"""A federation: an aggregator, a pool of clients and the channel between them."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import asdict
from typing import Any

from torch import Tensor
from torch.nn.functional import cross_entropy

from benchmark.backbones.network import Network
from benchmark.config import RunConfig
from benchmark.federation.aggregator import Aggregator
from benchmark.federation.channel import Channel, Traffic
from benchmark.federation.client import Client
from benchmark.federation.context import Context, Loss, located, require_finite
from benchmark.federation.examples import INFERENCE_BATCH, Examples
from benchmark.federation.hooks import SCORING, overridden
from benchmark.federation.method import Method
from benchmark.federation.model import assemble
from benchmark.federation.module_rule import with_rule_of
from benchmark.federation.parts import changes_network
from benchmark.federation.pool import ClientPool, logits_of
from benchmark.federation.sampling import sampled_clients
from benchmark.federation.state import capture, restore
from benchmark.federation.transform import Transform
from benchmark.federation.weights import Weights
from benchmark.randomness import keyed
from data_modules.transforms import Preprocess

ENGINE_REVISION = 1
"""Raised by any change outside a method's own files that alters results."""
GPU_PIXELS, GPU_BATCH = 2**23, 4096


def scoring_batch(method: Method, config: RunConfig) -> int:
    """Larger on a GPU, unless the method's network or hooks may adapt to the test batch."""
    adapts = changes_network(method) or overridden(method.client) & SCORING
    if config.device == "cpu" or adapts or not config.image_size:
        return INFERENCE_BATCH
    return max(INFERENCE_BATCH, min(GPU_BATCH, GPU_PIXELS // config.image_size**2))


class Federation:
    def __init__(
        self,
        method: Method,
        config: RunConfig,
        network: Network,
        examples: list[Examples],
        task_loss: Loss = cross_entropy,
        *,
        validation: list[Examples] | None = None,
        public: Examples | None = None,
        preprocess: Preprocess | None = None,
        others: Sequence[Network] = (),
        domains: Sequence[str] = (),
    ) -> None:
        """The clients take `network` and the `others` in turn. Without `domains`, each is one."""
        method = with_rule_of(network, method)
        settings = method.settings(**config.hyperparameters)
        context = self.context = Context(
            settings, config, len(examples), network.num_classes, task_loss, preprocess, public
        )
        context.scoring_batch = scoring_batch(method, config)
        context.domains = dict(enumerate(domains or map(str, range(len(examples)))))
        validation = validation or examples
        self.centralized = method.centralized
        if self.centralized:
            examples, validation = [Examples.pooled(examples)], [Examples.pooled(validation)]
        self.sizes, self.transforms = list(map(len, examples)), method.transforms
        with keyed(config.seed, "initialize"):
            model = assemble(method, network, context, examples[0].labels.device)
            models, personal = [deepcopy(model)], context.personal
            for other in others:
                models.append(assemble(method, other, context, examples[0].device))
                context.personal = personal = personal | context.personal
            self.clients = ClientPool(
                method.client, models, context, examples, validation, self.transforms
            )
            self.aggregator = method.aggregator(model, context)
        self.traffic = Traffic()

    @property
    def personalized(self) -> bool:
        return self.context.personalized

    @property
    def round(self) -> int:
        """The number of rounds done."""
        return self.context.round

    def run_round(self) -> dict[str, Any]:
        """Runs the next round and returns what was logged in it."""
        seed, everyone = self.context.config.seed, list(range(self.context.num_clients))
        if self.round == 0:
            with keyed(seed, "prepare"):
                self.aggregator.prepare(self._channel(everyone))
        self.context.round += 1
        with keyed(seed, "aggregate", self.round), located(self.round, "the server"):
            channel = self._channel(self.sampled(self.round))
            self.aggregator.on_round_start(channel)
            self.aggregator.run_round(channel)
            self.aggregator.on_round_end(channel)
            require_finite(self.aggregator.model.state_dict(), "the update")
        return self.context.logbook.close_round()

    def _channel(self, clients: list[int]) -> Channel:
        def decoders(client: int) -> list[Transform]:
            return [kind(self.context, client, {}) for kind in self.transforms]

        if self.centralized:
            return Channel([0], self.clients.deliver, Traffic(), decoders)
        return Channel(clients, self.clients.deliver, self.traffic, decoders)

    def sampled(self, round_number: int) -> list[int]:
        """The clients that take part in a round."""
        if self.centralized:
            return list(range(self.context.num_clients))
        return sampled_clients(self.context.config, self.context.num_clients, round_number)

    def predict(self, requests: list[tuple[int, list[Examples]]]) -> Iterator[list[Tensor]]:
        """For each client and its sets, the logits of the model that it is scored with."""
        routed = [(self._stand_in(client), sets) for client, sets in requests]
        return self.clients.predict(routed, self.aggregator.deployment)

    def predict_as_new(self, number: int, sets: list[Examples], test: Examples) -> list[Tensor]:
        """For each set, the logits of a client that took no part in training and has only that."""
        if not self.personalized:  # a global model adapts to nothing
            with self.deployed(0) as client:  # here, since no worker has the images
                return [logits_of(client, test)] * len(sets)
        index, server = self.context.num_clients + number, self.aggregator
        return [
            self.clients.predict_as_new(
                index, examples, server.download(index), server.deployment(index), test
            )
            for examples in sets
        ]

    def deployed(self, client: int) -> AbstractContextManager[Client]:
        """With the model that it is scored with. Nothing done to it is kept."""
        client = self._stand_in(client)
        return self.clients.deployed(client, self.aggregator.deployment(client))

    def features(
        self, requests: list[tuple[int, Examples]], most: int | None = None
    ) -> Iterator[Tensor]:
        """For each client and its set, a feature for each of the first `most` images, under the
        model that it is scored with."""
        routed = [(self._stand_in(client), examples) for client, examples in requests]
        return self.clients.features(routed, self.aggregator.deployment, most)

    def _stand_in(self, client: int) -> int:
        """A centralized method has one client, which holds everyone's data."""
        return 0 if self.centralized else client

    @property
    def scores_its_weights(self) -> bool:
        """Whether `weights` is the scored model, which then needs no client and no data."""
        stock = self.clients.kind.deploy is Client.deploy
        return (
            stock
            and type(self.aggregator).deployment is Aggregator.deployment
            and not self.personalized
        )

    def weights(self) -> Weights:
        """The global model, and under 'client<number>.' the tensors that are personal."""
        weights = self.context.scored_weights(self.aggregator.model)
        for client, kept in self.clients.kept.items():
            weights |= {f"client{client}.{name}": t for name, t in kept["weights"].items()}
        return weights

    def state_dict(self) -> dict[str, Any]:
        attributes = vars(self.aggregator).keys() - {"context", "settings", "config"}
        return {
            "round": self.round,
            "traffic": asdict(self.traffic),
            "aggregator": capture(self.aggregator, sorted(attributes)),
            "clients": dict(self.clients.kept),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.context.round = state["round"]
        self.traffic = Traffic(**deepcopy(state["traffic"]))
        restore(self.aggregator, state["aggregator"])
        self.clients.kept = dict(state["clients"])
