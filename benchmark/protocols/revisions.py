"""The part of a run's id that keeps a record from being reused if its samples were dealt by
another rule. It is empty wherever the rules agree."""

from pathlib import Path

from benchmark.config import RunConfig
from benchmark.protocols import PROTOCOLS
from data_modules.base import DomainDataModule
from data_modules.samples import array_digest


def revision_of(data: DomainDataModule, config: RunConfig) -> list[str]:
    revisions = []
    several = (config.clients or 0) > len(data.trained_domains)
    if config.protocol == "in-domain" and config.alpha and not config.partition and several:
        revisions.append("shared label skew")
    if data.has_groups and (data.groups_cross or PROTOCOLS[config.protocol].scores_clients):
        revisions.append("groups stay apart")
    if isinstance(config.partition, Path) and data.domains:
        revisions.append(f"stored in the order {array_digest(data.stored_places)}")
    return revisions
