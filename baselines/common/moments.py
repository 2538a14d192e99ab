"""A client whose optimiser goes on where it stopped, and is not made afresh each round."""

from collections.abc import Iterable
from typing import Any, ClassVar

from torch.optim import Optimizer

from benchmark.federation import Client
from benchmark.federation.context import S


class KeepsMoments(Client[S]):
    private: ClassVar[tuple[str, ...]] = ("moments",)

    def initialize(self) -> None:
        super().initialize()
        self.moments: dict[int, Any] = {}

    def optimizer_for(self, parameters: Iterable[Any], **options: Any) -> Optimizer:
        self._optimizer = super().optimizer_for(parameters, **options)
        # The groups stay new: they hold this round's rate.
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": self.moments})
        return self._optimizer

    def on_train_end(self) -> None:
        self.moments = self._optimizer.state_dict()["state"]
