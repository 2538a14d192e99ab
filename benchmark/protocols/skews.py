"""What `in-domain` can do to its clients' training samples. Test splits stay as they are."""

import numpy as np

from benchmark.config import RunConfig
from benchmark.randomness import keyed_rng
from data_modules.errors import InputError
from data_modules.samples import Samples

Clients = dict[str, Samples]


def mixed(clients: Clients, by_domain: list[list[str]], config: RunConfig) -> Clients:
    """Each client keeps its size, and swaps a share of its samples for those of other domains.
    Two clients may draw the same sample, since a small domain has too few to go round."""
    assert config.mixed_ratio
    if len(by_domain) < 2:
        raise InputError("mixed_ratio needs two domains or more.")
    result = {}
    for own in by_domain:
        others = Samples.joined([samples for name, samples in clients.items() if name not in own])
        for name in own:
            count = min(len(others), round(config.mixed_ratio * len(clients[name])))
            rng = keyed_rng(config.seed, "mixed", name)
            both = Samples.joined(
                [clients[name][count:], others[rng.permutation(len(others))[:count]]]
            )
            result[name] = both[rng.permutation(len(both))]
    return result


def label_skewed(clients: Clients, classes: int, config: RunConfig) -> Clients:
    """Each class has Dirichlet shares over the clients. The client with the largest keeps all it
    has of the class, and the others in proportion, so a large α changes nothing."""
    assert config.alpha
    rng = keyed_rng(config.seed, "label skew")
    shares = rng.dirichlet(np.full(len(clients), config.alpha), classes)
    result = {}
    for (name, samples), kept in zip(clients.items(), shares.T / shares.max(1), strict=True):
        by_class = [np.flatnonzero(samples.labels == label) for label in range(classes)]
        rows = [own[: round(share * len(own))] for own, share in zip(by_class, kept, strict=True)]
        if not any(map(len, rows)):  # no client is left empty
            rows = [by_class[int(np.argmax((kept + 1) * [len(own) > 0 for own in by_class]))][:1]]
        result[name] = samples[np.sort(np.concatenate(rows))]
    return result
