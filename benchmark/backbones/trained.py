"""Backbones whose whole network is trained: from scratch, or from pretrained weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import torch
from torch import nn

from benchmark.backbones.backbone import NO_LORA, Backbone
from benchmark.backbones.lora import with_lora
from benchmark.backbones.network import BatchNorm, Network
from benchmark.backbones.pretrained.encoder import Pretrained
from benchmark.config import RunSettings
from data_modules.transforms import Preprocess

OFFERS = frozenset({"features", "class-features", "pixels"})


def use_group_norm(module: nn.Module, groups: int) -> None:
    """In place of each BatchNorm layer, with as many groups as divide its channels."""
    for name, child in module.named_children():
        if isinstance(child, BatchNorm):
            channels = child.num_features
            fitting = max(g for g in range(1, min(groups, channels) + 1) if channels % g == 0)
            setattr(module, name, nn.GroupNorm(fitting, channels))
        else:
            use_group_norm(child, groups)


@dataclass(frozen=True, kw_only=True)
class FromScratch(Backbone):
    description: str
    offers: frozenset[str] = OFFERS
    make: Callable[[int, float, int], Network]
    """From the number of classes, the width and the image size."""
    image_size: int
    has_width: bool = True
    channels: int = 3

    def resolve(self, settings: RunSettings) -> RunSettings:
        width = settings.width if self.has_width else 1.0
        update = {"image_size": self.preprocess(settings).size, "width": width, "encoder": None}
        groups = settings.group_norm if "batch-norm" in self.offers else None
        return settings.model_copy(update=update | NO_LORA | {"group_norm": groups})

    def preprocess(self, settings: RunSettings) -> Preprocess:
        half = (0.5,) * self.channels
        return Preprocess(settings.image_size or self.image_size, mean=half, std=half)

    def build(self, settings: RunSettings, classes: list[str]) -> Network:
        network = self.make(len(classes), settings.width, self.preprocess(settings).size)
        if settings.group_norm:
            use_group_norm(network, settings.group_norm)
        network.to(memory_format=torch.channels_last)
        return network


@dataclass(frozen=True, kw_only=True)
class FineTuned(Backbone):
    pretrained: Pretrained

    @classmethod
    def on(cls, pretrained: Pretrained) -> Self:
        return cls(
            title=pretrained.encoder.title,
            offers=OFFERS | {"lora"} | pretrained.encoder.offers - {"text-tower", "patches"},
            fingerprint=pretrained.fingerprint,
            unavailable=pretrained.unavailable,
            pretrained=pretrained,
        )

    def resolve(self, settings: RunSettings) -> RunSettings:
        update = {"image_size": self.preprocess(settings).size, "width": 1.0, "encoder": None}
        return settings.model_copy(
            update=update | {"backbone": self.pretrained.encoder.name, "group_norm": None}
        )

    def preprocess(self, settings: RunSettings) -> Preprocess:
        return self.pretrained.encoder.preprocess(settings.image_size)

    def build(self, settings: RunSettings, classes: list[str]) -> Network:
        size = self.preprocess(settings).size
        body = self.pretrained.image_model(size)
        with torch.no_grad():
            feature_dim = body.eval()(torch.zeros(1, 3, size, size)).shape[1]
        network = Network(body.train(), feature_dim, len(classes))
        network.pretrained = True
        with_lora(network, settings)
        network.to(memory_format=torch.channels_last)
        return network
