"""Gives every copy of a published dataset one order, and so the same fingerprint and runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from data_modules.cache import CachedDomain, decode_once
from data_modules.samples import Array, Domain, Samples, array_digest
from data_modules.support.files import short_hash


def in_content_order(domain: CachedDomain, classes: Sequence[str], renumber: Array) -> CachedDomain:
    """`renumber` gives each of the domain's classes its place in `classes`."""

    def decode() -> Domain:
        splits = {split: _ordered(domain[split], renumber) for split in domain.splits}
        return Domain(splits, tuple(classes), tuple(domain.notes), domain.value_range)

    key = ["ordered", domain.fingerprint, domain.splits, classes, renumber.tolist(), domain.notes]
    return decode_once(short_hash(key), decode)


def _ordered(samples: Samples, renumber: Array) -> Samples:
    labels = samples.labels if samples.dense else renumber[samples.labels]
    samples = replace(samples, images=np.asarray(samples.images), labels=labels)
    return samples[content_order(samples)]


def content_order(samples: Samples) -> Array:
    # The label and the owner settle the order of identical images.
    digests = np.array(list(map(array_digest, np.asarray(samples.images), samples.labels)))
    owners = [] if samples.owners is None else [samples.owners]
    return np.lexsort([*owners, digests])
