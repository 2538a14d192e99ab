"""Turns a table and a request into jobs. Whatever can be refused is refused here, untrained."""

import logging
from collections.abc import Iterator

import torch

from benchmark.config import RunConfig, validated
from benchmark.protocols import PROTOCOLS, find_protocol
from benchmark.runs.data_choice import choose_data
from benchmark.runs.discovery import find_method
from benchmark.runs.job import Job
from benchmark.runs.machine import choose_device
from benchmark.runs.plan import Part, Plan
from benchmark.runs.request import Request
from benchmark.runs.resolution import Resolved, resolve
from benchmark.tables.budgets import BUDGETS
from benchmark.tables.spec import Column, Row, Table
from data_modules.base import DomainDataModule
from data_modules.errors import InputError, unknown
from data_modules.names import canonical, look_up

log = logging.getLogger("fedshift")
PARTITION_KEYS = {"seed", "train_samples", "test_samples"}.union(
    *(protocol.options for protocol in PROTOCOLS.values())
)


def plan_table(table: Table, request: Request, may_stand_in: bool = True) -> Plan:
    device = choose_device(request.device)
    budget = _budget_name(request, device)
    rows, tables = _chosen_rows(table, request), table.parts()
    _check_tuned_methods_run(request, rows)
    resolved = [[resolve(part, row, budget, request) for row in rows] for _, part in tables]
    datasets = [part.dataset for _, part in tables]
    chosen, notes = choose_data(datasets, request, BUDGETS[budget].reduced, may_stand_in)

    seeds = request.seeds or range(min(table.seeds, table.budget(budget).seeds or table.seeds))
    parts = []
    for (column, part), own_rows in zip(tables, resolved, strict=True):
        data = chosen[part.dataset]
        planned = seeds if data.domains or request.dry_run else []
        jobs = [[_job(row, column, data, seed, device) for seed in planned] for row in own_rows]
        parts.append(Part(column, data, find_protocol(part.protocol), jobs))
    partition_notes = [note for part in parts for note in _try_partitions(part)]
    return Plan(table, request, budget, rows, parts, notes, partition_notes)


def _job(
    row: Resolved, column: Column | None, data: DomainDataModule, seed: int, device: torch.device
) -> Job:
    if data.dense and "dense-output" not in row.backbone.offers:
        raise InputError(f"{data.name} is labelled by masks, and the backbone only classifies.")
    settings = row.settings | {"dataset": data.name, "seed": seed, "device": device.type}
    if data.corrupted:
        if "corruptions" not in PROTOCOLS[row.settings["protocol"]].options:
            raise InputError(f"{data.name} corrupts clients, and needs --protocol {data.protocol}.")
        settings["corruptions"] = settings["corruptions"] or "ten"
    config, found = validated(RunConfig, settings, "setting"), row.found
    label = column.label if column else None
    return Job(row.label, label, config, found.reference, found.version, row.backbone, data, device)


def _try_partitions(part: Part) -> Iterator[str]:
    """Makes each partition of the first seed, to refuse an impossible one. Yields their notes."""
    firsts = (row[0] for row in part.rows if row and part.data.domains)
    distinct = {job.config.model_dump_json(include=PARTITION_KEYS): job for job in firsts}
    for job in distinct.values():
        for note in job.partition().notes:
            yield f"{job.column}: {note}" if job.column else note


def _budget_name(request: Request, device: torch.device) -> str:
    if request.budget:
        name = look_up("budget", request.budget, {name: name for name in BUDGETS})
        log.info("Budget: %s, on %s.", name, device)
        return name
    name = "paper" if device.type == "cuda" else "cpu"
    log.info("Budget: %s, the default on %s. --budget chooses another.", name, device)
    return name


def _name(method: str) -> str:
    return find_method(method).method.name


def _chosen_rows(table: Table, request: Request) -> list[Row]:
    rows = table.rows
    if request.methods is not None:
        rows = [row for row in rows if _name(row.method) in map(_name, request.methods)]
    for method in [*(request.methods or []), *request.added]:
        same_name = [
            row for row in rows if canonical(_name(row.method)) == canonical(_name(method))
        ]
        if not same_name:
            rows = [*rows, Row(method=method)]
        elif method.endswith(".py") and find_method(same_name[0].method) != find_method(method):
            raise InputError(f"{same_name[0].method} and {method} give their methods one name.")
    if not rows:
        raise InputError("--methods names no method. Give names with commas: fedavg,fedpte.")
    return rows


def _check_tuned_methods_run(request: Request, rows: list[Row]) -> None:
    names = {_name(row.method) for row in rows}
    for name in request.tuned_methods():
        if canonical(name) not in map(canonical, names):
            raise unknown("method in --set", name, names)
