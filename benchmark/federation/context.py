"""What the clients and the aggregator both know, and where they log."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic

import torch
from torch import Tensor, nn
from typing_extensions import TypeVar

from benchmark import precision
from benchmark.config import RunConfig, Settings
from benchmark.federation.examples import INFERENCE_BATCH, Examples
from benchmark.federation.messages import is_finite
from benchmark.federation.weights import Weights
from data_modules.transforms import Preprocess

S = TypeVar("S", bound=Settings, default=Any)
Loss = Callable[[Tensor, Tensor], Tensor]
IDLE = "took_no_step"
"""What a client logs when its local training changed nothing."""
REDUCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "mean": torch.mean,
    "sum": torch.sum,
    "min": torch.min,
    "max": torch.max,
}


class DivergedError(Exception):
    """A loss, a message or a prediction is not finite."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.place = ""

    def __str__(self) -> str:
        return f"{self.args[0]} is not finite{self.place}"


def require_finite(tree: Any, what: str) -> None:
    """Ends the run as diverged unless every number in `tree` is finite."""
    if not is_finite(tree):
        raise DivergedError(what)


@contextmanager
def located(round_number: int, owner: str) -> Iterator[None]:
    """Tells a divergence where it happened, unless it knows."""
    try:
        yield
    except DivergedError as fault:
        fault.place = fault.place or f" in round {round_number} on {owner}"
        raise


class Logbook:
    """Collects one round's logged values. What clients log is reduced over all their steps."""

    def __init__(self) -> None:
        self._steps: dict[str, list[Tensor]] = defaultdict(list)
        self._reductions: dict[str, str] = {}
        self._facts: dict[str, Any] = {}

    def add_step(self, name: str, value: Tensor | float, reduce_fx: Any = "mean") -> None:
        reduction = str(getattr(reduce_fx, "__name__", reduce_fx)).lower().replace("avg", "mean")
        if reduction not in REDUCTIONS:
            raise ValueError(f"reduce_fx takes {', '.join(REDUCTIONS)}, not {reduction}")
        self._reductions[name] = reduction
        step = torch.as_tensor(value).detach().float()
        self._steps[name].append((step.mean() if step.ndim else step.clone())[None])

    def add_fact(self, name: str, value: Any) -> None:
        self._facts[name] = value.tolist() if hasattr(value, "tolist") else value

    def packed(self) -> "Logbook":
        """With one tensor a name, which is cheap to send."""
        for steps in self._steps.values():
            steps[:] = [torch.cat([step.to(steps[0].device) for step in steps]).cpu()]
        return self

    def extend(self, other: "Logbook") -> None:
        for name, steps in other._steps.items():
            self._steps[name] += steps
        self._reductions |= other._reductions
        self._facts |= other._facts

    def close_round(self) -> dict[str, Any]:
        entries = {
            name: REDUCTIONS[self._reductions[name]](torch.cat(values)).item()
            for name, values in self._steps.items()
        } | self._facts
        self._steps, self._facts = defaultdict(list), {}
        return entries


@dataclass
class Context(Generic[S]):
    """What the clients and the aggregator both know."""

    settings: S
    config: RunConfig
    num_clients: int
    num_classes: int
    task_loss: Loss
    """Of logits and labels: cross-entropy, or the Dice loss on masks."""
    preprocess: Preprocess | None = None
    """How images become the network's inputs."""
    public: Examples | None = None
    """Images that everyone has. Their labels are all zero."""
    domains: dict[int, str] = field(default_factory=dict)
    """The domain that each client was dealt from. Where domains are mixed, all have the same."""
    personal: frozenset[str] = frozenset()
    """The model's tensors that stay on the clients."""
    on_server: frozenset[str] = frozenset()
    """The model's top modules that stay on the server."""
    frozen: Weights = field(default_factory=dict)
    """The tensors that nobody trains, with the values that both sides know."""
    buffers: frozenset[str] = frozenset()
    """The tensors that are no parameters, such as BatchNorm's statistics."""
    second_names: frozenset[str] = frozenset()
    """The further names of tied tensors. Only a tensor's first name travels."""
    personalized: bool = False
    """Whether each client is scored with a model of its own."""
    scoring_batch: int = INFERENCE_BATCH
    round: int = 0
    """From 1; 0 during the aggregator's `prepare`."""
    logbook: Logbook = field(default_factory=Logbook)

    @property
    def images(self) -> Preprocess:
        """`preprocess`, for a method that needs pixels."""
        assert self.preprocess, "the network's inputs are not images"
        return self.preprocess

    def forward(self, network: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        """A pass outside `training_step`, in the run's precision. Its result has 32 bits."""
        return precision.forward(self.config.precision, network, inputs)

    def shared_weights(self, model: nn.Module) -> Weights:
        """What travels of the model's state: each tensor once, and none that is personal, stays on
        the server, or is frozen and unchanged."""
        return {
            name: tensor
            for name, tensor in model.state_dict().items()
            if self.is_shared(name)
            and not (name in self.frozen and torch.equal(tensor, self.frozen[name]))
        }

    def is_shared(self, name: str) -> bool:
        """Whether the model's tensor of that name may travel."""
        stays = name in self.personal or name.partition(".")[0] in self.on_server
        return not stays and name not in self.second_names

    def scored_weights(self, model: nn.Module) -> Weights:
        """What the server's model adds to a score: all of it, unless clients use their own."""
        return self.shared_weights(model) if self.personalized else dict(model.state_dict())
