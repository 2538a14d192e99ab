"""The samples that `fixed_validation` keeps out of every seed's test split."""

import numpy as np

from benchmark.config import RunConfig
from data_modules.samples import Array, Samples

SHARE = 1 / 3
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing, since labels may cycle in a file


def reserved(samples: Samples, config: RunConfig) -> Array:
    """A mask of whole groups. No seed, partition or limit on the data has a say in it."""
    if not config.fixed_validation:
        return np.zeros(len(samples), bool)
    keys = np.asarray(samples.numbers if samples.groups is None else samples.groups, np.uint64)
    return np.asarray(keys * GOLDEN < SHARE * 2**64)
