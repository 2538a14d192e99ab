"""Turns a table and a request into jobs. Whatever can be refused is refused here, untrained."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import torch

from benchmark.backbones.backbone import Backbone
from benchmark.backbones.catalog import FROZEN, backbone_name, find_backbone
from benchmark.config import RunConfig, RunSettings, validated
from benchmark.protocols import PROTOCOLS
from benchmark.runs.data_choice import choose_data
from benchmark.runs.discovery import Found, find_method
from benchmark.runs.job import Job
from benchmark.runs.layout import Layout, LayoutRow
from benchmark.runs.machine import choose_device
from benchmark.runs.request import Request
from benchmark.tables.budgets import BUDGETS, Budget
from benchmark.tables.spec import Row, Table, builtin_tables
from data_modules.base import DomainDataModule
from data_modules.catalog import DATASETS
from data_modules.errors import InputError, unknown
from data_modules.names import canonical, look_up

log = logging.getLogger("fedshift")


@dataclass(frozen=True)
class Plan:
    table: Table
    request: Request
    budget: str
    data: DomainDataModule
    notes: list[str]
    rows: list[list[Job]]
    """For each row, a job for each seed."""

    @property
    def jobs(self) -> list[Job]:
        return list({job.id: job for row in self.rows for job in row}.values())

    def layout(self) -> Layout:
        return Layout(
            id=self.table.id,
            title=self.table.title,
            source=self.table.source,
            reported=self.table.reported,
            budget=self.budget,
            reduced=BUDGETS[self.budget].reduced,
            dataset=self.data.name,
            data_kind=self.data.kind,
            columns=list(self.data.domain_names),
            seeds=[job.config.seed for job in self.rows[0]],
            changes=self.request.assignments,
            notes=self.notes,
            rows=[
                LayoutRow(label=row[0].label, model=row[0].backbone.title, runs=[j.id for j in row])
                for row in self.rows
            ],
        )


@dataclass(frozen=True)
class _Resolved:
    label: str
    found: Found
    backbone: Backbone
    settings: dict[str, Any]


def plan_table(table: Table, request: Request, may_stand_in: bool = True) -> Plan:
    device = choose_device(request.device)
    budget_name = _budget_name(request, device)
    budget = table.budget(budget_name)
    protocol = look_up("protocol", table.protocol, {name: name for name in PROTOCOLS})
    rows = [_resolve(table, row, budget, request) for row in _chosen_rows(table, request)]
    _check_tuned_methods_run(request, rows)
    data, notes = choose_data(table.dataset, request, budget.reduced, may_stand_in)
    if data.dense and not all("dense-output" in row.backbone.offers for row in rows):
        raise InputError(f"{data.name} is labelled by masks, and the backbone only classifies.")

    def job(row: _Resolved, seed: int) -> Job:
        run = {"dataset": data.name, "protocol": protocol, "budget": budget_name, "seed": seed}
        config = validated(RunConfig, row.settings | run | {"device": device.type}, "setting")
        return Job(
            row.label, config, row.found.reference, row.found.version, row.backbone, data, device
        )

    seeds = request.seeds or range(min(table.seeds, budget.seeds or table.seeds))
    jobs = [[job(row, seed) for seed in seeds] for row in rows]
    if data.domains:
        PROTOCOLS[protocol](data, jobs[0][0].config)  # refuses an impossible partition
    return Plan(table, request, budget_name, data, notes, jobs)


def plan_run(method: str, dataset: str, protocol: str, request: Request) -> Plan:
    """One run, with the settings of the suite's table for the protocol, so that both share it."""
    protocol = look_up("protocol", protocol, {name: name for name in PROTOCOLS})
    tables = [table for table in builtin_tables().values() if table.protocol == protocol]
    table = next((table for table in tables if _is_for(table, dataset)), None)
    if table is None:  # the user's own data: all of it, with a true validation split
        own = {"train_samples": None, "hold_out_validation": True}
        table = tables[0].model_copy(update={"settings": tables[0].settings | own})
    asked = request.settings()
    backbone = asked.get("backbone") or (FROZEN if request.encoder or "encoder" in asked else None)
    if request.encoder and backbone_name(str(backbone)) != FROZEN:
        raise InputError(f"--encoder is for the backbone '{FROZEN}', not '{backbone}'.")
    row = _row_for(table, method, backbone and backbone_name(backbone))
    table = table.model_copy(update={"dataset": dataset, "rows": [row]})
    return plan_table(table, replace(request, seeds=request.seeds or [0]), may_stand_in=False)


def _is_for(table: Table, dataset: str) -> bool:
    names = (table.dataset, DATASETS[table.dataset].stand_in or "")
    return canonical(dataset) in map(canonical, names)


def _row_for(table: Table, method: str, backbone: str | None) -> Row:
    rows = [row for row in table.rows if canonical(row.method) == canonical(method)]
    for row in rows:
        if row.settings.get("backbone") == backbone:
            return row
    hyperparameters = rows[0].hyperparameters if rows else {}
    settings = {"backbone": backbone} if backbone else {}
    return Row(method=method, settings=settings, hyperparameters=hyperparameters)


def _budget_name(request: Request, device: torch.device) -> str:
    if request.budget:
        name = look_up("budget", request.budget, {name: name for name in BUDGETS})
        log.info("Budget: %s, on %s.", name, device)
        return name
    name = "paper" if device.type == "cuda" else "cpu"
    log.info("Budget: %s, the default on %s. --budget chooses another.", name, device)
    return name


def _chosen_rows(table: Table, request: Request) -> list[Row]:
    def name(method: str) -> str:
        return canonical(find_method(method).method.name)

    rows = table.rows
    if request.methods is not None:
        rows = [row for row in rows if name(row.method) in map(name, request.methods)]
    for method in [*(request.methods or []), *request.added]:
        same_name = [row for row in rows if name(row.method) == name(method)]
        if not same_name:
            rows = [*rows, Row(method=method)]
        elif method.endswith(".py") and find_method(same_name[0].method) != find_method(method):
            raise InputError(f"{same_name[0].method} and {method} give their methods one name.")
    if not rows:
        raise InputError("--methods names no method. Give names with commas: fedavg,fedpte.")
    return rows


def _resolve(table: Table, row: Row, budget: Budget, request: Request) -> _Resolved:
    """Later layers win: table, row, budget, the user's --set, what the method requires."""
    found = find_method(row.method)
    method, asked = found.method, request.settings()
    own_backbone = row.settings.get("backbone") or method.backbone
    name = own_backbone or asked.get("backbone") or table.settings.get("backbone")
    name = backbone_name(name or RunSettings().backbone)
    # A table's image size is its own network's, and not an encoder's.
    shared = table.settings | ({"image_size": None} if name == FROZEN else {})
    settings = budget.shrink(
        validated(RunSettings, shared | row.settings, "setting"), name == FROZEN
    )
    last = asked | dict(method.requires) | {"backbone": name}
    settings = validated(RunSettings, settings.model_dump() | last, "setting")

    offline = request.offline or request.dry_run
    backbone = find_backbone(name, request.encoder or settings.encoder, offline)
    if lacking := sorted(set(method.needs) - backbone.offers):
        raise InputError(
            f"{method.name} needs a backbone with {' and '.join(lacking)}, which {name} lacks. "
            "`fedshift list backbones` shows the others."
        )
    given = row.hyperparameters | request.hyperparameters(method.name)
    hyperparameters = validated(method.settings, given, f"{method.name} hyperparameter")
    resolved = backbone.resolve(settings).model_dump()
    resolved |= {"method": method.name, "hyperparameters": hyperparameters.model_dump(mode="json")}
    return _Resolved(row.label or method.title or method.name, found, backbone, resolved)


def _check_tuned_methods_run(request: Request, rows: list[_Resolved]) -> None:
    names = {row.found.method.name for row in rows}
    for name in request.tuned_methods():
        if canonical(name) not in map(canonical, names):
            raise unknown("method in --set", name, names)
