"""Visual prompts (Eq 13), the two adapters (Eq 15) and CAPE (Eq 9 to 12)."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from baselines.prompts.base import PromptedNetwork, random_tokens
from benchmark.backbones.frozen import FrozenNetwork
from benchmark.federation import Context
from methods.fed_dip.settings import FedDipSettings


def perceptron(*sizes: int) -> nn.Module:
    """Its output starts at zero, so that training starts from CLIP."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    for parameter in layers[-2].parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(*layers[:-1])


def fuse(z: Tensor, specific: Tensor, invariant: Tensor) -> Tensor:
    """Eq 15."""
    return z + specific / 2 + invariant / 2


class Cape(nn.Module):
    def __init__(self, words: Tensor, dim: int, depth: int = 1) -> None:
        super().__init__()
        self.context = nn.Parameter(words.clone())  # c
        self.visual = perceptron(dim, max(16, dim // 16), words.shape[1])  # A_vis
        self.deeper = random_tokens(depth - 1, *words.shape) if depth > 1 else None

    def forward(self, specific: Tensor) -> Tensor:
        """U of Eq 10 for each block and image. An image's classes share it."""
        contexts = self.context[None]
        if self.deeper is not None:
            contexts = torch.cat([contexts, self.deeper])
        shifted: Tensor = contexts[:, None] + self.visual(specific)[:, None]
        return shifted[:, :, None]


class Seen(NamedTuple):
    """What the towers make of a batch."""

    z: Tensor
    patches: Tensor
    texts: Tensor
    """h: (batch, classes, dim)."""


class FedDipNetwork(PromptedNetwork):
    def __init__(self, frozen: FrozenNetwork, context: Context[FedDipSettings]) -> None:
        super().__init__(frozen)
        settings, towers, dim = context.settings, self.towers, self.feature_dim
        shape = towers.depth, settings.visual_tokens, towers.image_width
        self.visual_prompts = random_tokens(*shape) if settings.visual_tokens else None
        self.invariant = perceptron(dim, dim, dim, dim)  # A_di
        self.specific = perceptron(dim, dim, dim, dim) if settings.specific else None  # A_ds
        depth = towers.depth if settings.deep_text else 1
        self.cape = Cape(towers.words("a photo of a"), dim, depth) if settings.cape else None

    def image(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """z of Eq 14, and the patches."""
        return self.towers.image(inputs, self.visual_prompts)

    def a_ds(self, z: Tensor) -> Tensor:
        output: Tensor = (self.specific or self.invariant)(z)
        return output

    def fused(self, z: Tensor) -> Tensor:
        return fuse(z, self.a_ds(z), self.invariant(z))

    def texts(self, z: Tensor) -> Tensor:
        if self.cape is None:
            return self.head.get_buffer("class_vectors").expand(len(z), -1, -1)
        return self.towers.text(self.names, self.cape(self.a_ds(z)))

    def see(self, inputs: Tensor) -> Seen:
        z, patches = self.image(inputs)
        return Seen(z, patches, self.texts(z))

    def classify(self, z: Tensor) -> Tensor:
        return self.towers.logits(self.fused(z), self.texts(z))

    def features(self, inputs: Tensor) -> Tensor:
        return self.fused(self.image(inputs)[0])

    def forward(self, inputs: Tensor) -> Tensor:
        return self.classify(self.image(inputs)[0])


class CachedNetwork(FedDipNetwork):
    """Its inputs are CLIP's features. No patches are kept, so an image is one cell."""

    def image(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        z = self.body(inputs)
        return z, z[:, None, None]
