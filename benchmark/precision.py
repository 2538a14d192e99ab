"""Under `bf16-mixed` a network's passes are in 16 bits, and what is made of them is in 32."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor

P = ParamSpec("P")
T = TypeVar("T")


def autocast(precision: str | None, device: torch.device) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, torch.bfloat16) if precision else nullcontext()


def forward(precision: str | None, network: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    """`network(inputs)` in that precision. The result has at least 32 bits."""
    with autocast(precision, inputs.device):
        outputs: Tensor = _widened(network(inputs))
    return outputs


def full_precision(function: Callable[P, T]) -> Callable[P, T]:
    """For what bf16's three digits would spoil, such as a cosine over a temperature."""

    @wraps(function)
    def exact(*args: Any, **kwargs: Any) -> T:
        if not any(map(torch.is_autocast_enabled, ("cpu", "cuda", "mps"))):
            return function(*args, **kwargs)
        device = next(a.device for a in (*args, *kwargs.values()) if isinstance(a, Tensor))
        with torch.autocast(device.type, enabled=False):
            return function(*map(_widened, args), **{k: _widened(v) for k, v in kwargs.items()})

    return exact


def in_64_bits(tensor: Tensor) -> Tensor:
    """Apple's GPU has none, so its tensors come to the CPU. `.to(tensor)` takes a result back."""
    return (tensor.cpu() if tensor.is_mps else tensor).double()


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, Tensor) and value.dtype == torch.bfloat16 else value
