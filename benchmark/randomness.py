"""Randomness is keyed by (seed, purpose, round, client), never drawn from a running stream.

So every method sees the same partition, initial weights, client sample and batch order, and a
resumed run needs no saved generator.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from lightning.pytorch.utilities.seed import isolate_rng
from threadpoolctl import threadpool_limits

from data_modules.support.files import short_hash


def keyed_rng(*key: int | str) -> np.random.Generator:
    return np.random.default_rng(_seed(key))


@contextmanager
def keyed(*key: int | str) -> Iterator[None]:
    """Seeds the global generators of torch, NumPy and Python for one block."""
    seed = _seed(key)
    with isolate_rng(include_cuda=torch.cuda.is_initialized()), _on_apples_gpu(seed):
        # torch.manual_seed would format a traceback for each kind of device that is not in use.
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        random.seed(seed)
        yield


@contextmanager
def _on_apples_gpu(seed: int) -> Iterator[None]:
    """Lightning leaves its generator out."""
    if not torch.backends.mps.is_available():
        yield
        return
    before = torch.mps.get_rng_state()
    torch.mps.manual_seed(seed)
    try:
        yield
    finally:
        torch.mps.set_rng_state(before)


@contextmanager
def threads(count: int = 1) -> Iterator[None]:
    """The order of a sum, and so the weights, would otherwise depend on the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        torch.set_num_threads(before)


def _seed(key: tuple[int | str, ...]) -> int:
    return int(short_hash(key), 16)
