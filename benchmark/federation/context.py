"""What the clients and the aggregator both know, and where they log."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic

import torch
from torch import Tensor, nn
from typing_extensions import TypeVar

from benchmark.config import RunConfig, Settings
from benchmark.federation.weights import Weights

S = TypeVar("S", bound=Settings, default=Any)
Loss = Callable[[Tensor, Tensor], Tensor]


class DivergedError(Exception):
    """A loss, a message or a prediction is not finite."""


class Logbook:
    """Collects one round's logged values. What clients log is averaged over all their steps."""

    def __init__(self) -> None:
        self._steps: dict[str, list[Tensor]] = defaultdict(list)
        self._facts: dict[str, Any] = {}

    def add_step(self, name: str, value: Tensor | float) -> None:
        self._steps[name].append(torch.as_tensor(value).detach().float().mean())

    def add_fact(self, name: str, value: Any) -> None:
        self._facts[name] = value.tolist() if hasattr(value, "tolist") else value

    def close_round(self) -> dict[str, Any]:
        means = {name: torch.stack(values).mean().item() for name, values in self._steps.items()}
        entries = means | self._facts
        self._steps, self._facts = defaultdict(list), {}
        return entries


@dataclass
class Context(Generic[S]):
    settings: S
    config: RunConfig
    num_clients: int
    num_classes: int
    personal: frozenset[str]
    """The model's tensors that stay on the clients."""
    task_loss: Loss
    round: int = 0
    """From 1; 0 during the aggregator's `prepare`."""
    logbook: Logbook = field(default_factory=Logbook)

    def shared_weights(self, model: nn.Module) -> Weights:
        return {name: t for name, t in model.state_dict().items() if name not in self.personal}
