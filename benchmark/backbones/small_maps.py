"""A CPU's bf16 convolutions work along an image's rows, and so idle on a ResNet's last maps. One
matrix product for each of their pixels is faster, and leaves out the padding."""

from collections.abc import Callable
from contextlib import nullcontext
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

# With larger maps or fewer images, the copies of the windows cost what the products gain.
LARGEST_SIDE, FEWEST_IMAGES = 2, 64


class SmallMaps(nn.Sequential):
    """Layers that end in small maps. In 32 bits, PyTorch's own convolutions are the faster."""

    def __call__(self, inputs: Tensor) -> Any:
        # Not `forward`: `layers_and_maps` goes into a network whose forward is Sequential's own.
        pays = inputs.is_cpu and torch.is_autocast_enabled("cpu") and len(inputs) >= FEWEST_IMAGES
        with _PixelByPixel() if pays else nullcontext():
            return super().__call__(inputs)


class _PixelByPixel(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        match args if func is torch.conv2d else ():
            case images, weight, bias, (_, _) as stride, (_, _) as padding, (1, 1), 1:
                rows, columns = map(_windows, images.shape[2:], weight.shape[2:], stride, padding)
                if max(len(rows), len(columns)) <= LARGEST_SIDE:
                    images, weight = images.movedim(1, -1), weight.movedim(1, -1)
                    pixels = [
                        nn.functional.linear(
                            images[:, y, x].flatten(1), weight[:, i, j].flatten(1), bias
                        )
                        for (y, i), (x, j) in product(rows, columns)
                    ]
                    return torch.stack(pixels, 1).unflatten(1, (len(rows), -1)).movedim(-1, 1)
        return func(*args, **(kwargs or {}))


def _windows(side: int, kernel: int, stride: int, padding: int) -> list[tuple[slice, slice]]:
    """For each output along one axis: the inputs that it sees, and the weights that meet them."""
    return [
        (slice(max(start, 0), start + kernel), slice(max(-start, 0), side - start))
        for start in range(-padding, side + padding - kernel + 1, stride)
    ]
