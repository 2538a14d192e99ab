"""A backbone makes a run's network, and turns samples into that network's inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from benchmark.backbones.network import Network
from benchmark.config import RunSettings
from data_modules import lazy
from data_modules.samples import Images
from data_modules.transforms import Preprocess

Inputs = tuple[Tensor, Callable[[Tensor], Tensor]]
"""What is kept on the device for each sample, and the function that makes a batch of it."""


@dataclass(frozen=True, kw_only=True)
class Backbone(ABC):
    title: str
    offers: frozenset[str]
    fingerprint: str | None = None
    """Of its pretrained weights."""
    unavailable: str | None = None
    """Why it cannot be had."""
    reads_images: bool = True
    """Whether the network's inputs are images, and not embeddings made beforehand."""

    @abstractmethod
    def resolve(self, settings: RunSettings) -> RunSettings:
        """`settings` with this backbone's defaults filled in, and what it ignores reset."""

    @abstractmethod
    def preprocess(self, settings: RunSettings) -> Preprocess: ...

    @abstractmethod
    def build(self, settings: RunSettings, classes: list[str]) -> Network: ...

    def inputs(
        self, settings: RunSettings, sets: list[Images], device: torch.device
    ) -> list[Inputs]:
        """For each set of uint8 images, the network's inputs."""
        return [_image_inputs(images, self.preprocess(settings), device) for images in sets]


def _image_inputs(images: Images, preprocess: Preprocess, device: torch.device) -> Inputs:
    if images.nbytes <= lazy.IN_MEMORY_BYTES:
        return torch.tensor(np.asarray(images), device=device), preprocess

    def read(rows: Tensor) -> Tensor:
        return preprocess(torch.tensor(np.asarray(images[rows.cpu().numpy()]), device=device))

    return torch.arange(len(images), device=device), read
