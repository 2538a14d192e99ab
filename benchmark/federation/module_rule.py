"""A user's own LightningModule as the client rule. A method's terms add to its loss."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakSet

from lightning import LightningModule
from lightning.pytorch.core.optimizer import _configure_optimizers
from lightning.pytorch.utilities.model_helpers import is_overridden
from torch import Tensor
from torch.optim import Optimizer

from benchmark.backbones.network import Network
from benchmark.backbones.own.network import OwnNetwork, channels_first, trains_itself
from benchmark.federation.client import Client
from benchmark.federation.examples import Batch
from benchmark.federation.hooks import HOOKS, overridden
from benchmark.federation.joining import joined
from benchmark.federation.method import Method
from benchmark.federation.parts import changes_network

NOT_TRAINING = {
    *(h for h in HOOKS if any(w in h for w in ("test", "predict", "dataloader", "checkpoint"))),
    *("prepare_data", "setup", "teardown"),
}
"""The run has its own data, scores and checkpoints, so these are not called."""
STEPS = ("training_step", "validation_step")
OPTIMIZERS: WeakSet[Optimizer] = WeakSet()
"""Those that a user's module made."""


def hooks_of(module: LightningModule) -> set[str]:
    return {hook for hook in HOOKS if is_overridden(hook, module)}


def with_rule_of(network: Network, method: Method) -> Method:
    """`method`, on the network's own training step if it has one."""
    module = network.body.module if isinstance(network, OwnNetwork) else None
    if not trains_itself(module) or changes_network(method):
        return method
    passed_on = hooks_of(module) - NOT_TRAINING - vars(ModuleClient).keys()
    rule = type(type(module).__name__, (ModuleClient,), {h: _passed_on(h) for h in passed_on})
    # Fine-tuning for a score keeps no `fits`: it starts afresh, not where a schedule has run out.
    scored = joined(rule, method.client.scored_as or method.client)
    private = (*method.client.private, "fits")
    return replace(method, client=joined(rule, method.client, private=private, scored_as=scored))


class ModuleClient(Client):
    """To the module, a client's rounds are one long `fit`: its optimiser, its schedulers and its
    counts of epochs and steps go on."""

    model: OwnNetwork

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fits: list[dict[str, Any]] = []
        """What each local training of a visit goes on from. Most methods have one."""
        self._fits_done = 0

    def fit(self, epochs: int | None = None) -> None:
        if self._fits_done == len(self.fits):
            self.fits.append({"epochs": 0, "steps": 0, "schedules": [], "optimizer": None})
        self._before = state = self.fits[self._fits_done]
        self._schedules, self._optimizer = state["schedules"], None
        self.earlier_steps = state["steps"]
        super().fit(epochs)
        state["epochs"] += self.progress.epoch
        state["steps"] += self.progress.steps
        state["optimizer"] = self._optimizer and self._optimizer.state_dict()
        self._schedules, self._fits_done = [], self._fits_done + 1

    def configure_optimizers(self) -> Any:
        configured = self.call("configure_optimizers")
        for self._optimizer in _configure_optimizers(configured)[0]:
            OPTIMIZERS.add(self._optimizer)
            for group in self._optimizer.param_groups:
                group.setdefault("initial_lr", group["lr"])  # which a kept schedule is a share of
            if self._before["optimizer"]:
                self._optimizer.load_state_dict(self._before["optimizer"])
        return configured

    def training_step(self, batch: Batch, batch_idx: int) -> Any:
        seen: list[Tensor] = []
        with self.model.head.register_forward_pre_hook(lambda _, given: seen.append(given[0])):
            output = self.call("training_step", batch, batch_idx)
        loss = output.get("loss") if isinstance(output, Mapping) else output
        if loss is None:
            return None
        self.log("task_loss", loss)
        if "feature_loss" in overridden(type(self)):
            one_pass = [len(features) for features in seen] == [len(batch.labels)]
            features = seen[0] if one_pass else self.model.features(batch.inputs)
            loss = loss + self.feature_loss(features, batch)
        return {**output, "loss": loss} if isinstance(output, Mapping) else loss

    def call(self, hook: str, *arguments: Any, **keywords: Any) -> Any:
        """The module's hook, while the module is whole, and has a trainer and a log."""
        given = [
            [channels_first(a.inputs), a.labels] if isinstance(a, Batch) else a for a in arguments
        ]
        with self.model.assembled() as module:
            function = getattr(module, hook)
            if hook in STEPS and len(inspect.signature(function).parameters) == 1:
                given = given[:1]  # Lightning lets it leave batch_idx out
            vars(module).update(_trainer=_WholeFit(self), log=self.log)
            try:
                return function(*given, **keywords)
            finally:
                vars(module)["_trainer"] = None
                del vars(module)["log"]


class _WholeFit:
    """The client's Trainer, with counts that span all its rounds."""

    def __init__(self, client: ModuleClient) -> None:
        self._client = client
        self.current_epoch = client._before["epochs"] + client.current_epoch
        self.global_step = client.earlier_steps + client.global_step
        self.max_epochs = client.config.rounds * client.config.local_epochs

    @property
    def estimated_stepping_batches(self) -> int:
        return self.max_epochs * len(self._client.train_dataloader())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client.trainer, name)


def _passed_on(hook: str) -> Callable[..., Any]:
    def passed_on(self: ModuleClient, *arguments: Any, **keywords: Any) -> Any:
        return self.call(hook, *arguments, **keywords)

    return passed_on
