"""A trainable adapter and a head on a frozen encoder, whose embeddings are computed once."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import torch
from filelock import FileLock, Timeout
from torch import Tensor, nn
from torch.nn.functional import normalize

from benchmark.backbones.backbone import Backbone, Inputs
from benchmark.backbones.encoders import Encoder, Towers, prompt
from benchmark.backbones.hub import weights_fingerprint
from benchmark.backbones.network import Network
from benchmark.config import RunSettings
from data_modules.cache import save_array
from data_modules.errors import UnavailableError
from data_modules.files import cache_directory, short_hash
from data_modules.samples import Array, array_digest

EMBEDDING_REVISION = 1
ENCODER_BATCH = 32


class Adapter(nn.Module):
    """MPFT's: e + A(e), through a bottleneck of a quarter of the width."""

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

    def forward(self, features: Tensor) -> Tensor:
        return normalize(features, dim=1) @ self.class_vectors.T


@dataclass(frozen=True, kw_only=True)
class Frozen(Backbone):
    encoder: Encoder
    weights: Path | None

    @classmethod
    def on(cls, encoder: Encoder, offline: bool) -> Self:
        weights, unavailable = None, None
        try:
            weights = encoder.weights(offline)
        except UnavailableError as reason:
            unavailable = f"no weights for {encoder.title}: {reason}"
        head = "the text head" if encoder.has_text_tower else "a trained linear head"
        offers = {"features", "frozen-encoder", *(["text-tower"] if encoder.has_text_tower else [])}
        return cls(
            title=encoder.title if encoder.has_text_tower else f"{encoder.title}, linear head",
            description=f"an adapter and {head} on {encoder.title}",
            image_size=encoder.image_size,
            offers=frozenset(offers),
            fingerprint=weights_fingerprint(weights) if weights else None,
            unavailable=unavailable,
            encoder=encoder,
            weights=weights,
        )

    def resolve(self, settings: RunSettings) -> RunSettings:
        update = {"image_size": self._size(settings), "width": 1.0, "encoder": self.encoder.name}
        return settings.model_copy(update=update)

    def build(self, settings: RunSettings, classes: list[str]) -> Network:
        cpu = torch.device("cpu")
        if self.encoder.has_text_tower:
            key = list(map(prompt, classes))
            vectors = self._cached(key, settings, cpu, lambda t: _class_vectors(t, classes))
            dim = vectors.shape[1]
            return Network(Adapter(dim), dim, len(classes), TextHead(vectors))
        blank = np.zeros((1, 1, 1, 1), np.uint8)
        dim = self._embeddings(blank, settings, cpu).shape[1]
        return Network(Adapter(dim), dim, len(classes))

    def inputs(
        self, settings: RunSettings, sets: list[Array], device: torch.device
    ) -> list[Inputs]:
        for images in sets:
            with suppress(Timeout):  # another run is embedding this set: share the work
                self._embeddings(images, settings, device, wait=False)
        return [(self._embeddings(x, settings, device).to(device), torch.clone) for x in sets]

    def _size(self, settings: RunSettings) -> int:
        # A text head is aligned with the image tower at its own resolution only.
        fixed = self.encoder.has_text_tower
        return self.image_size if fixed else settings.image_size or self.image_size

    def _embeddings(
        self, images: Array, settings: RunSettings, device: torch.device, wait: bool = True
    ) -> Tensor:
        def embed(towers: Towers) -> Tensor:
            batches = torch.tensor(images).split(ENCODER_BATCH)
            return torch.cat([towers.embed(towers.preprocess(b.to(device))).cpu() for b in batches])

        return self._cached(array_digest(images), settings, device, embed, wait)

    def _cached(
        self,
        key: object,
        settings: RunSettings,
        device: torch.device,
        compute: Callable[[Towers], Tensor],
        wait: bool = True,
    ) -> Tensor:
        size = self._size(settings)
        identity = [EMBEDDING_REVISION, self.encoder.name, self.fingerprint, size, device.type, key]
        path = cache_directory() / "embeddings" / f"{short_hash(identity)}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=-1 if wait else 0):
            with suppress(OSError, ValueError, EOFError):  # absent or damaged
                return torch.from_numpy(np.load(path))
            # Loading draws random numbers, and a cache miss must not shift the run's own.
            with torch.random.fork_rng(devices=[]), torch.no_grad():
                values = compute(_towers(self.encoder, self.weights, size, device))
            save_array(path, values.numpy())
            return values


@lru_cache(maxsize=1)
def _towers(encoder: Encoder, weights: Path, image_size: int, device: torch.device) -> Towers:
    return encoder.load(weights, image_size, device)


def _class_vectors(towers: Towers, classes: list[str]) -> Tensor:
    assert towers.class_vectors is not None
    return towers.class_vectors(classes)
