"""A backbone makes a run's network, and turns samples into that network's inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from benchmark.backbones.network import Network
from benchmark.config import RunSettings
from data_modules.samples import Array
from data_modules.transforms import Preprocess

Inputs = tuple[Tensor, Callable[[Tensor], Tensor]]
"""What is kept on the device for each sample, and the function that makes a batch of it."""


@dataclass(frozen=True, kw_only=True)
class Backbone(ABC):
    title: str
    description: str
    image_size: int
    offers: frozenset[str]
    fingerprint: str | None = None
    """Of its pretrained weights."""
    unavailable: str | None = None
    """Why it cannot be had."""

    @abstractmethod
    def resolve(self, settings: RunSettings) -> RunSettings:
        """`settings` with this backbone's defaults filled in, and what it ignores reset."""

    @abstractmethod
    def build(self, settings: RunSettings, classes: list[str]) -> Network: ...

    @abstractmethod
    def inputs(
        self, settings: RunSettings, sets: list[Array], device: torch.device
    ) -> list[Inputs]:
        """For each set of uint8 images, the network's inputs."""


@dataclass(frozen=True, kw_only=True)
class FromScratch(Backbone):
    make: Callable[[int, float, int], Network]
    has_width: bool = True
    channels: int = 3

    def resolve(self, settings: RunSettings) -> RunSettings:
        width = settings.width if self.has_width else 1.0
        update = {"image_size": self._size(settings), "width": width, "encoder": None}
        return settings.model_copy(update=update)

    def build(self, settings: RunSettings, classes: list[str]) -> Network:
        network = self.make(len(classes), settings.width, self._size(settings))
        network.to(memory_format=torch.channels_last)
        return network

    def inputs(
        self, settings: RunSettings, sets: list[Array], device: torch.device
    ) -> list[Inputs]:
        half = (0.5,) * self.channels
        preprocess = Preprocess(self._size(settings), mean=half, std=half)
        return [(torch.tensor(images, device=device), preprocess) for images in sets]

    def _size(self, settings: RunSettings) -> int:
        return settings.image_size or self.image_size
