"""The network of "U-Net: Convolutional Networks for Biomedical Image Segmentation", with padding
and BatchNorm. Its features are the last decoder map."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from benchmark.backbones.network import Network

LEVELS = 5


class UNetBody(nn.Module):
    def __init__(self, base: int) -> None:
        super().__init__()
        widths = [base * 2**level for level in range(LEVELS)]
        self.down = nn.ModuleList(_block(*pair) for pair in pairwise([3, *widths]))
        rising = list(pairwise(reversed(widths)))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(*pair, 2, stride=2) for pair in rising)
        self.up = nn.ModuleList(_block(*pair) for pair in rising)

    def forward(self, images: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for block in self.down:
            skips.append(block(max_pool2d(skips[-1], 2) if skips else images))
        maps = skips.pop()
        for enlarge, block, skip in zip(self.enlarge, self.up, reversed(skips), strict=True):
            maps = block(torch.cat([skip, enlarge(maps, skip.shape[2:])], dim=1))
        return maps


def unet(num_classes: int, width: float, image_size: int) -> Network:
    base = max(1, round(64 * width))
    return Network(UNetBody(base), base, num_classes, nn.Conv2d(base, num_classes, 1))


def _block(inputs: int, outputs: int) -> nn.Module:
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        convolution = nn.Conv2d(channels, outputs, 3, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
