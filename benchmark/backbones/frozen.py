"""A trainable adapter and a head on a frozen encoder."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from benchmark.backbones.backbone import NO_LORA, Backbone, Inputs
from benchmark.backbones.embeddings import Embedder
from benchmark.backbones.network import Network
from benchmark.backbones.pretrained.encoder import Pretrained
from benchmark.backbones.trained import OFFERS
from benchmark.config import RunSettings
from benchmark.precision import forward, full_precision
from data_modules.samples import Images
from data_modules.transforms import Preprocess


class Adapter(nn.Module):
    """e + A(e), through a bottleneck of a quarter of the width."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        down, up = nn.Linear(dim, dim // 4, bias=False), nn.Linear(dim // 4, dim, bias=False)
        self.residual = nn.Sequential(down, nn.ReLU(), up, nn.ReLU())

    def forward(self, embeddings: Tensor) -> Tensor:
        adapted: Tensor = embeddings + self.residual(embeddings)
        return adapted


class TextHead(nn.Module):
    """CLIP's zero-shot classifier. Everyone can compute it, so it is neither trained nor sent."""

    class_vectors: Tensor

    def __init__(self, class_vectors: Tensor) -> None:
        super().__init__()
        self.register_buffer("class_vectors", class_vectors, persistent=False)

    @full_precision
    def forward(self, features: Tensor) -> Tensor:
        return normalize(features, dim=1) @ self.class_vectors.T


class FrozenNetwork(Network):
    """A method with other trainable parts builds its network of `encode` and `embedder`."""

    def __init__(self, embedder: Embedder, classes: list[str], reads_images: bool) -> None:
        dim, head = embedder.images([np.zeros((1, 1, 1, 1), np.uint8)])[0].shape[-1], None
        if "text-tower" in embedder.pretrained.encoder.offers:
            head = TextHead(embedder.class_vectors(list(map(prompt, classes))))
        super().__init__(Adapter(dim), dim, len(classes), head)
        self.embedder = embedder
        self.classes = classes
        self.encode = embedder.encoder() if reads_images else nn.Identity()
        """From the network's inputs to the encoder's embeddings."""

    def features(self, inputs: Tensor) -> Tensor:
        embeddings = self.encode(inputs)
        return super().features(embeddings.mean(1) if self.embedder.patches else embeddings)


@dataclass(frozen=True, kw_only=True)
class Frozen(Backbone):
    pretrained: Pretrained
    patches: bool = False

    @classmethod
    def on(cls, pretrained: Pretrained, reads_images: bool, patches: bool = False) -> Self:
        title, offers = pretrained.encoder.title, pretrained.encoder.offers - {"batch-norm"}
        return cls(
            title=title if "text-tower" in offers else f"frozen {title}, linear head",
            offers=offers | OFFERS | {"frozen-encoder"},
            fingerprint=pretrained.fingerprint,
            unavailable=pretrained.unavailable,
            reads_images=reads_images,
            pretrained=pretrained,
            patches=patches,
        )

    def resolve(self, settings: RunSettings) -> RunSettings:
        size = self.preprocess(settings).size
        update: dict[str, Any] = {"image_size": size, "width": 1.0, "group_norm": None}
        # Embeddings are made once, so their images cannot be augmented.
        augment = settings.augment if self.reads_images else None
        encoder = self.pretrained.encoder.name
        update |= NO_LORA | {"encoder": encoder, "augment": augment}
        return settings.model_copy(update=update)

    def preprocess(self, settings: RunSettings) -> Preprocess:
        return self.pretrained.encoder.preprocess(settings.image_size)

    def build(self, settings: RunSettings, classes: list[str]) -> Network:
        return FrozenNetwork(self._embedder(settings), classes, self.reads_images)

    def inputs(
        self, settings: RunSettings, sets: list[Images], device: torch.device
    ) -> list[Inputs]:
        if self.reads_images:
            return super().inputs(settings, sets, device)
        embedder = self._embedder(settings)
        if self.patches:  # 50 to 200 times as large, so they stay in the cache until a batch asks
            return [_from_cache(embedder, images, device) for images in sets]
        embedded = embedder.images(sets, device)
        return [(embeddings.to(device), torch.clone) for embeddings in embedded]

    def uncached(self, settings: RunSettings, sets: list[Images], device: torch.device) -> set[Any]:
        if self.reads_images:
            return super().uncached(settings, sets, device)
        return self._embedder(settings).uncached(sets, device)

    def first_pass(
        self, settings: RunSettings, images: Images, device: torch.device
    ) -> Callable[[], object]:
        if self.reads_images:
            return super().first_pass(settings, images, device)
        model, preprocess = self._embedder(settings).model().to(device), self.preprocess(settings)

        def embed() -> Tensor:
            inputs = preprocess(torch.tensor(np.asarray(images), device=device))
            return forward(settings.precision, model, inputs).cpu()

        return embed

    def _embedder(self, settings: RunSettings) -> Embedder:
        return Embedder(
            self.pretrained, self.preprocess(settings), settings.precision, self.patches
        )


def _from_cache(embedder: Embedder, images: Images, device: torch.device) -> Inputs:
    def read(rows: Tensor) -> Tensor:
        return embedder.images([images[rows.numpy()]], device)[0].to(device)

    return torch.arange(len(images)), read


def prompt(class_name: str) -> str:
    if class_name.isdecimal():
        return f'a photo of the number: "{class_name}".'
    return f"a photo of a {class_name.replace('_', ' ')}."
