"""SWAD: ERM's weights, averaged over every step of a valley in the validation loss."""

from statistics import fmean
from typing import Any

from baselines.centralized.erm import PooledClient
from benchmark.config import Count, tunable
from benchmark.federation import (
    Aggregator,
    Channel,
    Message,
    Method,
    RunningMean,
    Settings,
    Weights,
)
from benchmark.federation.weights import load_weights


class SwadSettings(Settings):
    converge: Count = 3
    """N_s: the window opens at a segment whose loss is the least of this many."""
    tolerance: Count = 6
    """N_e: training stops after this many losses in a row above the threshold."""
    ratio: float = tunable(0.3, search=(0.1, 0.5), ge=0)


class SwadClient(PooledClient[SwadSettings]):
    def on_train_start(self) -> None:
        super().on_train_start()
        self.segment = RunningMean()

    def on_train_batch_end(self, *_: Any) -> None:
        self.segment.add(self.model.state_dict())

    def upload(self) -> Message:
        loss = self.context.task_loss(self.validation_logits(), self.validation.labels)
        return super().upload() | {"segment": self.segment.result(), "loss": loss.item()}


class SwadAggregator(Aggregator[SwadSettings]):
    """Its model is the average. Training goes on from `live`, and never sees the average."""

    def initialize(self) -> None:
        self.live = self.context.shared_weights(self.model)
        self.waiting: list[tuple[float, Weights]] = []
        self.threshold: float | None = None
        self.averaged = 0

    def run_round(self, clients: Channel) -> None:
        if self.threshold is None or len(self.waiting) < self.settings.tolerance:
            [upload] = clients.exchange("local_update", {"weights": self.live})
            self.live = upload["weights"]
            self.observe(upload["loss"], upload["segment"])
            self.log("validation_loss", upload["loss"])
        self.log("segments", self.averaged)

    def observe(self, loss: float, segment: Weights) -> None:
        self.waiting.append((loss, segment))
        if self.threshold is None:
            load_weights(self.model, segment)
            self.waiting = self.waiting[-self.settings.converge :]
            losses = [loss for loss, _ in self.waiting]
            if len(losses) < self.settings.converge or losses[0] > min(losses):
                return
            self.threshold = (1 + self.settings.ratio) * fmean(losses)
        while any(loss <= self.threshold for loss, _ in self.waiting):
            mean = RunningMean()
            mean.add(self.model.state_dict(), self.averaged)
            mean.add(self.waiting.pop(0)[1])
            load_weights(self.model, mean.result())
            self.averaged += 1


SWAD = Method(
    name="swad",
    title="SWAD",
    source="SWAD: Domain Generalization by Seeking Flat Minima",
    client=SwadClient,
    aggregator=SwadAggregator,
    settings=SwadSettings,
    centralized=True,
    cost=1.6,
)
