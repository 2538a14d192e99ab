"""What a frozen encoder makes of images or class names is computed once, and cached."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor
from torch.nn.functional import normalize

from benchmark.backbones.pretrained.encoder import Pretrained
from benchmark.backbones.pretrained.fixed import Fixed
from benchmark.backbones.pretrained.towers import Towers
from data_modules.cache import save_array
from data_modules.files import cache_directory, short_hash
from data_modules.samples import Images, array_digest
from data_modules.transforms import Preprocess

log = logging.getLogger("fedshift")
REVISION = 2
BATCH = 32
CPU = torch.device("cpu")


@dataclass(frozen=True)
class Embedder:
    pretrained: Pretrained
    preprocess: Preprocess

    @lru_cache(maxsize=1)  # noqa: B019 (one model a process is the point)
    def model(self) -> Fixed:
        # Loading draws random numbers, and a cache miss must not shift the run's own.
        with torch.random.fork_rng(devices=[]):
            return self.pretrained.frozen(self.preprocess.size)

    def towers(self) -> Towers:
        towers = self.model()
        assert isinstance(towers, Towers), "the method must declare that it needs a text tower"
        return towers

    def images(self, images: Images, device: torch.device = CPU, wait: bool = True) -> Tensor:
        def embed() -> Tensor:
            model, starts = self.model().to(device), range(0, len(images), BATCH)
            batches = (
                torch.tensor(np.asarray(images[k : k + BATCH]), device=device) for k in starts
            )
            return torch.cat([model(self.preprocess(batch)).cpu() for batch in batches])

        return self._cached([array_digest(images), device.type], embed, wait)

    def class_vectors(self, texts: list[str]) -> Tensor:
        """A row for each text, whose product with a unit embedding is a logit."""

        def embed() -> Tensor:
            towers = self.towers().to(CPU)
            return towers.logit_scale * normalize(towers.text(texts))

        return self._cached(texts, embed)

    def _cached(self, key: object, compute: Callable[[], Tensor], wait: bool = True) -> Tensor:
        model = [self.pretrained.encoder.name, self.pretrained.fingerprint, self.preprocess.size]
        path = cache_directory() / "embeddings" / f"{short_hash([REVISION, model, key])}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=-1 if wait else 0):
            try:
                return torch.from_numpy(np.load(path))
            except (OSError, ValueError, EOFError):
                if path.exists():
                    log.warning("%s is damaged and will be rebuilt.", path)
            with torch.no_grad():
                values = compute()
            save_array(path, values.numpy())
            return values
