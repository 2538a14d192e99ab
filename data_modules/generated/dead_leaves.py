"""Overlapping discs of all sizes and colours, whose statistics resemble photographs'."""

import torch
from torch import Tensor

LEAVES = 24


def dead_leaves(count: int, side: int) -> Tensor:
    """(count, 3, side, side) in [0, 1], from torch's global generator. Each image has a palette
    of its own: a base colour, a contrast and a saturation."""
    base, contrast, saturation = (torch.rand(count, channels, 1, 1) for channels in (3, 1, 1))
    axis = torch.linspace(0, 1, side)
    pixels = base.expand(-1, -1, side, side)
    for radius in torch.logspace(-0.3, -1.5, LEAVES):
        x, y = torch.rand(2, count, 1, 1, 1)
        depth = radius - ((axis - x) ** 2 + (axis[:, None] - y) ** 2).sqrt()
        colour = base + (0.1 + contrast) * (2 * torch.rand(count, 3, 1, 1) - 1)
        pixels = pixels.lerp(colour, (side * depth).clamp(0, 1))
    return pixels.mean(1, keepdim=True).lerp(pixels, saturation).clamp(0, 1)
