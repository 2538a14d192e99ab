"""Deals a pool of samples to clients. One that is too small is topped up, not drawn again."""

import heapq
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmark.config import Partitioner, RunConfig, RunSettings
from benchmark.protocols import partition_files
from benchmark.protocols.partitioners import PARTITIONERS, Held
from benchmark.randomness import keyed_rng
from data_modules.base import DomainDataModule
from data_modules.errors import InputError
from data_modules.samples import Array, Samples

SMALLEST_SHARE = 0.1  # of the mean client
ALPHA, PER_CLIENT = {"alpha": 0.5}, {"classes_per_client": 2}
OPTIONS: dict[object, dict[str, Any]] = {
    "dirichlet": ALPHA,
    "quantity": ALPHA,
    "classes": PER_CLIENT,
    "shards": PER_CLIENT,
}
"""What each partition reads, with its default."""


def with_its_options(settings: RunSettings) -> RunSettings:
    """A partition's own option gets its default, and another's is unset."""
    if not settings.partition:
        return settings.model_copy(update=dict.fromkeys(PER_CLIENT))
    own = OPTIONS.get(settings.partition, {})
    values = {key: getattr(settings, key) or default for key, default in own.items()}
    return settings.model_copy(update=dict.fromkeys([*ALPHA, *PER_CLIENT]) | values)


def deal_pool(
    pool: Samples,
    data: DomainDataModule,
    clients: int,
    partition: Partitioner | Path,
    settings: RunSettings,
    rng: Generator,
) -> tuple[list[Array], list[str]]:
    """By a user's file, or by a built-in partition."""
    if isinstance(partition, Path):
        return partition_files.dealt(pool, data, clients, partition, rng)
    return deal(pool, clients, partition, settings, rng)


def deal(
    pool: Samples,
    clients: int,
    partition: Partitioner,
    settings: RunSettings,
    rng: Generator,
    fewest: int = 1,
    unit: str = "samples",
) -> tuple[list[Array], list[str]]:
    """Each client's rows, in random order, and what the user must be told. No client has fewer
    than `fewest`."""
    usual = int(SMALLEST_SHARE * len(pool) / clients) if OPTIONS.get(partition) is ALPHA else 0
    least = settings.min_client_samples or max(fewest, usual)
    if clients * least > len(pool):
        raise InputError(
            f"{clients:,} clients of at least {least:,} {unit} need {clients * least:,}, and "
            f"there are {len(pool):,}. Ask for at most {len(pool) // least:,} clients."
        )
    held = PARTITIONERS[partition](pool.strata, clients, settings, rng)
    shortfalls = [least - len(rows) for rows in held if len(rows) < least]
    _top_up(held, least)
    note = (
        f"{len(shortfalls):,} of {clients:,} clients were dealt fewer than {least:,} {unit}, "
        f"and got {sum(shortfalls):,} in all from the largest clients."
    )
    shuffled = np.array if partition == "iid" else rng.permutation
    return [shuffled(rows) for rows in held], [note] if shortfalls else []


def deal_groups(
    pool: Samples,
    clients: int,
    partition: Partitioner,
    settings: RunSettings,
    rng: Generator,
    fewest: int,
) -> tuple[list[Array], list[str]]:
    """As `deal`, but a group goes whole to one client, as a sample of its commonest class."""
    assert pool.groups is not None
    order = np.argsort(pool.groups, kind="stable")
    members = np.split(order, np.unique(pool.groups[order], return_index=True)[1][1:])
    strata = pool.strata
    labels = np.array([np.bincount(strata[rows]).argmax() for rows in members])
    held, notes = deal(Samples(labels, labels), clients, partition, settings, rng, fewest, "groups")
    return [np.concatenate([members[group] for group in groups]) for groups in held], notes


def deal_domains(
    pools: dict[str, Samples], data: DomainDataModule, counts: dict[str, int], config: RunConfig
) -> tuple[dict[str, dict[str, Samples]], list[str]]:
    """For each domain, its clients' samples."""
    if config.partition not in (None, "iid") and max(counts.values()) == 1:
        raise InputError(
            f"The partition {config.partition} deals a domain's samples among its clients, and "
            f"each of the {len(counts)} domains has one. Give more --clients."
        )
    dealt, notes = {}, []
    for domain, count in counts.items():
        pool, rng = pools[domain], keyed_rng(config.seed, "clients", domain)
        if count > len(pool):
            raise InputError(f"{domain} has {len(pool)} training samples for {count} clients.")
        partition = config.partition if count > 1 or isinstance(config.partition, Path) else None
        held, remarks = deal_pool(pool, data, count, partition or "iid", config, rng)
        names = [domain] if count == 1 else [f"{domain}/{k + 1}" for k in range(count)]
        dealt[domain] = {name: pool[rows] for name, rows in zip(names, held, strict=True)}
        notes += [f"{domain}: {remark}" for remark in remarks]
    return dealt, notes


def _top_up(held: Held, least: int) -> None:
    """A small client takes a run of the largest one's last rows. They are mostly of one class,
    so the skew is kept."""
    donors = [(-len(rows), number) for number, rows in enumerate(held) if len(rows) > least]
    heapq.heapify(donors)
    for rows in held:
        while len(rows) < least:
            number = heapq.heappop(donors)[1]
            donor = held[number]
            rows += [donor.pop() for _ in range(min(least - len(rows), len(donor) - least))]
            if len(donor) > least:
                heapq.heappush(donors, (-len(donor), number))
