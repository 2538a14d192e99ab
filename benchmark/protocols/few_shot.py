"""The few-shot protocol of prompt learning: a client keeps a few training samples of each class."""

from dataclasses import replace

import numpy as np

from benchmark.config import RunConfig
from benchmark.protocols.partition import Partition
from benchmark.randomness import keyed_rng
from data_modules.samples import Samples


def with_few_shots(partition: Partition, config: RunConfig) -> Partition:
    if not config.shots:
        return partition

    def few(name: str, samples: Samples) -> Samples:
        order = keyed_rng(config.seed, "shots", name).permutation(len(samples))
        labels = samples.labels[order]
        kept = [order[labels == label][: config.shots] for label in np.unique(labels)]
        return samples[np.sort(np.concatenate(kept))]

    return replace(partition, clients={n: few(n, own) for n, own in partition.clients.items()})
