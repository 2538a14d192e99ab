"""Which data a table runs on when not all of its dataset can be had."""

from collections import defaultdict

from benchmark.runs.request import Request
from data_modules.base import DomainDataModule
from data_modules.catalog import open_dataset
from data_modules.errors import InputError


def choose_data(
    name: str, request: Request, reduced: bool, may_stand_in: bool
) -> tuple[DomainDataModule, list[str]]:
    """The data, and what the user must be told about it."""
    data = open_dataset(name, request.data_root, offline=request.offline or request.dry_run)
    data.setup()
    if not data.missing:
        return data, []
    if request.dry_run and not (request.offline and reduced):
        then = "go on without what it cannot get" if reduced else "refuse to go on without them"
        absent = ", ".join(data.missing)
        return data, [f"Not on disk: {absent}. A real run would download them, or {then}."]
    why = why_missing(data)
    if reduced and data.domains:
        return data, [f"{why} The run goes on with the other {len(data.domains)} domains."]
    if reduced and may_stand_in and data.stand_in:
        stand_in = open_dataset(data.stand_in)
        stand_in.setup()
        return stand_in, [
            f"{why} So this table uses the stand-in {stand_in.name}, not {data.name}."
        ]
    remedy = f"Run `fedshift data fetch {data.name}` with a network, or give --data-root"
    if reduced:
        raise InputError(f"{why}\n{remedy}. The stand-in is --dataset {data.stand_in}.")
    raise InputError(f"{why}\nThe paper budget needs every domain. {remedy}, or use --budget cpu.")


def why_missing(data: DomainDataModule) -> str:
    domains = defaultdict(list)
    for domain, reason in data.missing.items():
        domains[reason].append(domain)
    return " ".join(f"{', '.join(names)}: {reason}." for reason, names in domains.items())
