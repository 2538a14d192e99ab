"""The arithmetic of secure aggregation: pairwise masks that cancel in the sum.

It simulates the arithmetic only. The masks come from the run's seed, and not from secrets.
"""

import numpy as np
import torch
from torch import Tensor

from benchmark.precision import in_64_bits
from benchmark.randomness import keyed_rng

UNIT = 2**32
"""Fixed point, in integers that wrap around at 2⁶⁴."""


def masked(values: Tensor, client: int, participants: list[int], key: tuple[int, ...]) -> Tensor:
    encoded = (in_64_bits(values) * UNIT).round().long().to(values.device)
    whole = np.iinfo(np.int64)
    for other in participants:
        if other != client:
            rng = keyed_rng(*key, "mask", *sorted((client, other)))
            mask = rng.integers(whole.min, whole.max, len(values), endpoint=True)
            encoded += (1 if client < other else -1) * torch.from_numpy(mask).to(values.device)
    return encoded


def decoded(total: Tensor) -> Tensor:
    """Of the sum of every participant's masked values."""
    return (in_64_bits(total) / UNIT).float().to(total.device)
