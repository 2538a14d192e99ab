"""A backbone makes a run's network, and turns samples into that network's inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmark.backbones.network import Network
from benchmark.config import RunSettings
from data_modules import lazy
from data_modules.resized import at_size, undecoded
from data_modules.samples import Array, Images
from data_modules.transforms import Preprocess

Inputs = tuple[Tensor, Callable[[Tensor], Tensor]]
"""What is kept on the device for each sample, and the function that makes a batch of it."""
CHUNK = 64
NO_LORA = dict.fromkeys(["lora", "lora_alpha", "lora_layers"])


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
    lacks: dict[str, str] = field(default_factory=dict, compare=False)
    """Why it does not offer something."""

    @abstractmethod
    def resolve(self, settings: RunSettings) -> RunSettings:
        """`settings` with this backbone's defaults filled in, and what it ignores reset."""

    @abstractmethod
    def preprocess(self, settings: RunSettings) -> Preprocess: ...

    @abstractmethod
    def build(self, settings: RunSettings, classes: list[str]) -> Network: ...

    def provenance(self, settings: RunSettings) -> dict[str, Any]:
        """What a record must hold to build it again, beside the settings."""
        return {}

    def inputs(
        self, settings: RunSettings, sets: list[Images], device: torch.device
    ) -> list[Inputs]:
        """For each set of uint8 images, the network's inputs."""
        return [_image_inputs(images, self.preprocess(settings), device) for images in sets]

    def uncached(self, settings: RunSettings, sets: list[Images], device: torch.device) -> set[Any]:
        """A key for each image that `inputs` would have to decode or embed, once."""
        size, interpolation = (p := self.preprocess(settings)).size, p.interpolation
        large = filter(None, map(_large, sets))
        return {(size, key) for images in large for key in undecoded(images, size, interpolation)}

    def first_pass(
        self, settings: RunSettings, images: Images, device: torch.device
    ) -> Callable[[], object]:
        """That work on a few images, to be timed. It caches nothing."""
        return lambda: np.asarray(images)


def _large(images: Images) -> lazy.LazyImages | None:
    if isinstance(images, lazy.LazyImages) and images.nbytes > lazy.IN_MEMORY_BYTES:
        return images
    return None


def _in_memory(images: Array, preprocess: Preprocess, device: torch.device) -> Inputs:
    """Images are shrunk once, and not on every pass, where that takes less memory too."""
    if 4 * len(preprocess.mean) * preprocess.size**2 > images[0].nbytes:
        return torch.tensor(images, device=device), preprocess
    chunks = np.split(images, range(CHUNK, len(images), CHUNK))
    inputs = torch.cat([preprocess(torch.tensor(chunk, device=device)) for chunk in chunks])
    # Rows are picked fastest from a contiguous tensor, and this view of them is channels-last.
    return inputs.permute(0, 2, 3, 1), lambda rows: rows.permute(0, 3, 1, 2)


def _image_inputs(images: Images, preprocess: Preprocess, device: torch.device) -> Inputs:
    if large := _large(images):
        images = at_size(large, preprocess.size, preprocess.interpolation)
    if images.nbytes <= lazy.IN_MEMORY_BYTES:
        return _in_memory(np.asarray(images), preprocess, device)

    def read(rows: Tensor) -> Tensor:
        batch = torch.from_numpy(np.asarray(images[rows.numpy()]))
        return preprocess(batch.to(device, non_blocking=True))

    return torch.arange(len(images)), read
