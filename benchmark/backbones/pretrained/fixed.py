"""A pretrained module that nobody trains."""

from collections.abc import Callable
from typing import Any, Self

from torch import Tensor, nn


class Fixed(nn.Module):
    """Everyone has it already, so it is in no state dict, message or checkpoint, and all copies of
    a network share it. It stays in evaluation mode. Gradients pass through it."""

    module: Any

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        vars(self)["module"] = module.eval().requires_grad_(False)  # not as a submodule

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.module(inputs)
        return outputs

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        self.module._apply(fn)  # so that `to` moves it
        return self
