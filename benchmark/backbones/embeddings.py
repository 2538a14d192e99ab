"""What a frozen encoder makes of images or class names is computed once, and cached."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from benchmark.backbones.pretrained.encoder import Pretrained
from benchmark.backbones.pretrained.fixed import Fixed
from benchmark.backbones.pretrained.towers import Patches, Towers
from benchmark.backbones.vector_cache import absent_keys, cached_vectors
from benchmark.precision import autocast, forward
from data_modules.samples import Array, Images, image_digests
from data_modules.support.files import cache_directory, short_hash
from data_modules.transforms import Preprocess

REVISION = 3
BATCH, GPU_BATCH = 8, 32
CPU = torch.device("cpu")


@lru_cache(maxsize=1)
def _loaded(pretrained: Pretrained, size: int) -> Fixed:
    # Loading draws random numbers, and a cache miss must not shift the run's own.
    with torch.random.fork_rng(devices=[]):
        return pretrained.frozen(size)


@dataclass(frozen=True)
class Embedder:
    pretrained: Pretrained
    preprocess: Preprocess
    precision: str | None = None
    patches: bool = False
    """Whether an image's embedding is all its patch tokens, and not one vector."""

    def model(self) -> Fixed:
        return _loaded(self.pretrained, self.preprocess.size)

    def encoder(self) -> nn.Module:
        """From preprocessed images to what `images` gives."""
        return Patches(self.towers()) if self.patches else self.model()

    def towers(self) -> Towers:
        towers = self.model()
        assert isinstance(towers, Towers), "the method must declare that it needs a text tower"
        return towers

    def images(self, sets: list[Images], device: torch.device = CPU) -> list[Tensor]:
        """Each image is cached by itself: other seeds and splits hold the same images."""
        if not sets:
            return []
        places = [(k, row) for k, images in enumerate(sets) for row in range(len(images))]
        size = BATCH if device.type == "cpu" else GPU_BATCH

        def batch(positions: Array) -> Tensor:
            by_set = groupby((places[position] for position in positions), itemgetter(0))
            parts = (
                np.asarray(sets[k][np.array([row for _, row in members])]) for k, members in by_set
            )
            inputs = torch.cat([self.preprocess(torch.tensor(p, device=device)) for p in parts])
            # Always a full batch, or an image's rounding would depend on what was cached before.
            return inputs[torch.arange(size) % len(inputs)]

        @torch.no_grad()
        def embed(positions: Array) -> Array:
            model = self.encoder().to(device)
            batches = map(batch, np.split(positions, range(size, len(positions), size)))
            rows = torch.cat([forward(self.precision, model, inputs).cpu() for inputs in batches])
            return rows[: len(positions)].flatten(1).numpy()

        keys = [digest for images in sets for digest in image_digests(images)]
        vectors = torch.from_numpy(cached_vectors(self._file(device.type), keys, embed))
        if self.patches:
            vectors = vectors.unflatten(1, (-1, self.towers().module.visual.output_dim))
        return list(vectors.split([len(images) for images in sets]))

    def uncached(self, sets: list[Images], device: torch.device) -> set[tuple[Path, str]]:
        file, keys = self._file(device.type), [k for images in sets for k in image_digests(images)]
        return {(file, key) for key in absent_keys(file, keys)}

    def class_vectors(self, texts: list[str]) -> Tensor:
        """A row for each text, whose product with a unit embedding is a logit."""

        def embed(_: Array) -> Array:
            towers = self.towers().to(CPU)
            with torch.no_grad(), autocast(self.precision, CPU):
                features = towers.text(texts)
            return (towers.logit_scale * normalize(features.float())).reshape(1, -1).numpy()

        flat = cached_vectors(self._file("texts"), [short_hash(texts)], embed)
        return torch.from_numpy(flat).view(len(texts), -1)

    def _file(self, key: object) -> Path:
        model = [self.pretrained.encoder.name, self.pretrained.fingerprint, self.preprocess.size]
        model += [self.precision] if self.precision else []
        model += ["patches"] if self.patches else []
        return cache_directory() / "embeddings" / f"{short_hash([REVISION, model, key])}.sqlite"
