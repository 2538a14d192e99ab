"""Any number of clients on one live model per architecture. Only declared state grows with them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from benchmark.backbones.network import Network
from benchmark.faults import SUITE_PACKAGES
from benchmark.federation.client import Client
from benchmark.federation.context import Context, Logbook, located, require_finite
from benchmark.federation.examples import Examples
from benchmark.federation.hooks import SCORING, overridden, own_classes
from benchmark.federation.local_training import TrainerWanted
from benchmark.federation.messages import Message, copied
from benchmark.federation.parallel import WorkerPool
from benchmark.federation.sampling import with_clients_epochs
from benchmark.federation.state import capture, restore
from benchmark.federation.transform import Transform
from benchmark.federation.weights import Weights, load_weights, trainable
from benchmark.randomness import keyed
from data_modules.errors import HookError

T = TypeVar("T")
Kept = dict[str, Any]
"""A client's personal `weights` and private `attributes`. If it has any, also its `schedules` and
the `memories` of its transforms."""
Downloads = Callable[[int], Message]


class Visit(NamedTuple):
    """All that a process needs to stand in for a client."""

    client: int
    round: int
    kept: Kept


class ClientPool:
    def __init__(
        self,
        client: type[Client],
        models: list[Network],
        context: Context,
        examples: list[Examples],
        validation: list[Examples],
        transforms: Sequence[type[Transform]] = (),
    ) -> None:
        self.kept: dict[int, Kept] = {}
        self.workers = WorkerPool()
        self.kind, self._models, self._context = client, models, context
        self._examples, self._validation = dict(enumerate(examples)), dict(enumerate(validation))
        self._initial = [copied(model.state_dict()) for model in models]
        self._trainable = [set(trainable(model)) for model in models]
        self._pooled = len(examples) == 1
        self._transforms = transforms
        self._loop = context.config.loop
        homes = {kind.__module__.partition(".")[0] for kind in own_classes(client)}
        self._is_users = not homes <= set(SUITE_PACKAGES)

    def deliver(self, indices: list[int], action: str, download: Downloads) -> Iterator[Message]:
        """Each client's reply, in order."""
        tasks = (partial(self._reply, self._to(k), action, download(k)) for k in indices)
        outcomes = self.workers.map(tasks, (len(self._examples[k]) for k in indices))
        for index, (reply, kept, logbook) in zip(indices, outcomes, strict=True):
            self.kept[index] = kept
            self._context.logbook.extend(logbook)
            yield reply

    def predict(
        self, requests: list[tuple[int, list[Examples]]], deployment: Downloads
    ) -> Iterator[list[Tensor]]:
        """For each client and its sets, the logits of each set."""
        tasks = (partial(self._predictions, self._to(k), deployment(k), s) for k, s in requests)
        return self.workers.map(tasks, (sum(map(len, sets)) for _, sets in requests))

    def features(
        self, requests: list[tuple[int, Examples]], deployment: Downloads, most: int | None
    ) -> Iterator[Tensor]:
        tasks = (partial(self._features, self._to(k), deployment(k), e, most) for k, e in requests)
        return self.workers.map(tasks, (len(e.labels[:most]) for _, e in requests))

    def predict_as_new(
        self, index: int, examples: Examples, download: Message, deployment: Message, test: Examples
    ) -> Tensor:
        """A new client makes one local update, which it keeps to itself, and is then deployed."""
        pool = copy(self)
        pool._examples = pool._validation = {index: examples}
        visit = pool._to(index)
        if len(examples):
            _, kept, _ = pool._reply(visit, "local_update", copied(download))
            return pool._predictions(visit._replace(kept=kept), deployment, [test])[0]
        with pool._deployed(visit, deployment, "deploy_without_data") as client:
            return logits_of(client, test)

    @contextmanager
    def deployed(self, index: int, deployment: Message) -> Iterator[Client]:
        """The client, with the model that it is scored with."""
        with self._deployed(self._to(index), deployment) as client:
            yield client

    def is_initial(self, weights: Weights) -> bool:
        return all(torch.equal(tensor, self._initial[0][name]) for name, tensor in weights.items())

    def _to(self, index: int) -> Visit:
        kept = self.kept.get(index, {"weights": {}, "attributes": {}})
        return Visit(index, self._context.round, kept)

    def _reply(self, visit: Visit, action: str, download: Message) -> tuple[Message, Kept, Logbook]:
        # A user's hook may change its download, and then ask for a Trainer.
        given = copied if self._is_users or self._transforms else lambda message: message
        with self._acting(visit, action, lambda c: getattr(c, action)(given(download))) as acted:
            client, reply = acted[0], _as_message(acted[1] or {}, "upload", action)
            weights = client.model.state_dict() if self._context.personal else {}
            personal = copied({n: weights[n] for n in sorted(self._context.personal & {*weights})})
            require_finite([reply, personal], "the update")
            kept = {"weights": personal, "attributes": capture(client, client.private)}
            memories = copied(visit.kept.get("memories")) or [{} for _ in self._transforms]
            for kind, memory in zip(self._transforms, memories, strict=True):
                encoded = kind(client.context, visit.client, memory).encode(reply, download)
                reply = _as_message(encoded, "encode")
            others = {"schedules": client._schedules, "memories": copied(memories)}
            kept |= {key: value for key, value in others.items() if value}
        return reply, kept, client.context.logbook.packed()

    def _predictions(self, visit: Visit, deployment: Message, sets: list[Examples]) -> list[Tensor]:
        """Each set is scored from the deployed model, whatever an earlier set did to it."""
        if len(sets) > 1 and overridden(self.kind) & SCORING:  # which may have state of their own
            return [self._predictions(visit, deployment, [examples])[0] for examples in sets]
        with self._deployed(visit, deployment) as client:
            deployed = copied(client.model.state_dict()) if len(sets) > 1 else {}
            logits = [logits_of(client, examples) for examples in sets[:1]]
            for examples in sets[1:]:
                load_weights(client.model, deployed)
                logits.append(logits_of(client, examples))
            return logits

    def _features(
        self, visit: Visit, deployment: Message, examples: Examples, most: int | None
    ) -> Tensor:
        """The set is cut here, since a worker has only the whole one."""
        first = Examples(examples.inputs[:most], examples.labels[:most], examples.prepare)
        with self._deployed(visit, deployment) as client, torch.no_grad():  # deploying may train
            forward = partial(client.context.forward, client.model.features)
            maps = (forward(inputs) for inputs, _ in first.in_order())
            return torch.cat([rows.reshape(*rows.shape[:2], -1).mean(2) for rows in maps])

    @contextmanager
    def _deployed(self, visit: Visit, message: Message, hook: str = "deploy") -> Iterator[Client]:
        with self._acting(visit, "predict", lambda c: getattr(c, hook)(copied(message))) as acted:
            yield acted[0].eval()

    @contextmanager
    def _acting(
        self, visit: Visit, purpose: str, act: Callable[[Client], T]
    ) -> Iterator[tuple[Client, T]]:
        """A visit, after its first act. A client that asks for a Trainer gets one from now on."""
        with ExitStack() as stack:
            client = stack.enter_context(self._visit(visit, purpose))
            try:
                result = act(client)
            except TrainerWanted:
                self._loop = "trainer"
                stack.close()
                result = act(client := stack.enter_context(self._visit(visit, purpose)))
            yield client, result

    @contextmanager
    def _visit(self, visit: Visit, purpose: str) -> Iterator[Client]:
        """The client as it was left, with no trace of the one visited before."""
        index, number, kept = visit
        model = self._models[turn := index % len(self._models)].train()
        load_weights(model, self._initial[turn] | kept["weights"])
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(name in self._trainable[turn]).grad = None
        config = self._context.config
        config = config if self._pooled else with_clients_epochs(config, index)
        if config.loop != self._loop:
            config = config.model_copy(update={"loop": self._loop})
        kind = self.kind.scored_as or self.kind if purpose == "predict" else self.kind
        context = replace(self._context, config=config, round=number, logbook=Logbook())
        with keyed(context.config.seed, purpose, number, index), located(number, f"client {index}"):
            examples = self._examples[index]
            client = kind(model, context, index, examples, self._validation[index])
            if client.device != examples.device:  # even a move to where it is walks every layer
                client.to(examples.device)
            restore(client, {k: v for k, v in kept["attributes"].items() if k in kind.private})
            client._schedules = copied(kept.get("schedules", [])) if kind is self.kind else []
            yield client


def _as_message(reply: Any, *hooks: str) -> Message:
    if not isinstance(reply, dict):
        raise HookError(f"A client's reply must be a dict, not a {type(reply).__name__}", *hooks)
    try:
        return dict(copied(reply))
    except TypeError as fault:
        raise HookError(str(fault).removesuffix("."), *hooks) from fault


@torch.no_grad()
def logits_of(client: Client, examples: Examples) -> Tensor:
    client.on_predict_model_eval()
    client.on_predict_start()
    client.on_predict_epoch_start()
    outputs: list[Tensor] = []

    def step(inputs: Tensor) -> Tensor:
        return client.predict_step(inputs, len(outputs))

    for number, (inputs, _) in enumerate(examples.in_order(client.context.scoring_batch)):
        client.on_predict_batch_start(inputs, number)
        outputs.append(client.context.forward(step, inputs))
        client.on_predict_batch_end(outputs[-1], inputs, number)
    client.on_predict_epoch_end()
    client.on_predict_end()
    logits = torch.cat(outputs)
    if len(logits) != len(examples) or logits.shape[1:2] != (client.context.num_classes,):
        raise HookError("A prediction must have a logit for each image and class", "predict_step")
    require_finite(logits, "a prediction")
    return logits
