"""Second derivatives through the layers for which PyTorch has none."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import hardsigmoid, relu6
from torch.overrides import TorchFunctionMode


@contextmanager
def twice_differentiable() -> Iterator[None]:
    """For a forward pass whose gradient is itself differentiated, as in MAML. Fused attention and
    MobileNetV3's hard sigmoid are computed from their formulas."""
    with sdpa_kernel(SDPBackend.MATH), _PlainHardSigmoid():
        yield


class _PlainHardSigmoid(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return relu6(args[0] + 3) / 6 if func is hardsigmoid else func(*args, **kwargs or {})
