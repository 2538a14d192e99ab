"""Turns a table and a request into jobs. Whatever can be refused is refused here, untrained."""

import logging
import re
from dataclasses import dataclass
from functools import cached_property

import torch

from benchmark.machine import choose_device, require
from benchmark.planning.columns import on_dataset
from benchmark.planning.conflicts import conflicts, refuse_impossible
from benchmark.planning.datasets import choose_data
from benchmark.planning.figures import require_drawable
from benchmark.planning.own_model import on_own_model
from benchmark.planning.part import Part, check_class_names, check_masks, on_data
from benchmark.planning.request import Request
from benchmark.planning.row_plan import RowPlan, plan_row
from benchmark.planning.rows import chosen_rows
from benchmark.planning.tuned_values import with_tuned_values
from benchmark.protocols import find_protocol
from benchmark.records.store import RecordStore
from benchmark.registry.methods import forget_changed_files
from benchmark.registry.own_models import find_model
from benchmark.tables.budgets import BUDGETS
from benchmark.tables.spec import Table
from benchmark.training.job import Job
from data_modules.base import DomainDataModule
from data_modules.catalog import open_dataset
from data_modules.errors import InputError
from data_modules.support.names import look_up

log = logging.getLogger("fedshift")


@dataclass(frozen=True)
class Plan:
    table: Table
    request: Request
    budget: str
    seeds: list[int]
    parts: list[Part]
    notes: list[str]
    partition_notes: list[str]
    conflicts: list[str]
    """What was asked for and is not in the runs, with the reason."""

    @cached_property
    def jobs(self) -> list[Job]:
        """The shard's. Which are finished has no say, so shards may start at any time."""
        jobs = (job for part in self.parts for row in part.jobs for job in row)
        return list({job.id: job for job in jobs}.values())[_share(self.request.shard)]


def plan_table(
    table: Table, request: Request, single_run: bool = False, to_tune: bool = False
) -> Plan:
    forget_changed_files()
    find_model.cache_clear()
    device = choose_device(request.device)
    if not (request.ray or request.dry_run or (request.out / "records").exists()):
        require(device)  # before any download, since nothing can be reused or sent elsewhere
    budget = _budget_name(request, device)
    if request.dataset:
        table = on_dataset(table, request.dataset, request.run_settings)
    chosen, columns = chosen_rows(table, request), table.parts()
    names = [narrowed.dataset for _, narrowed in columns]
    for name in names:  # a misspelt one is refused before any weights are fetched
        open_dataset(name, request.data_root, read=request.read)
    rows_by_column = [
        [plan_row(narrowed, column, row, budget, request, single_run) for row in chosen]
        for column, narrowed in columns
    ]
    datasets, notes = choose_data(names, request, BUDGETS[budget].reduced, single_run)

    limits = table.budget(budget)
    usual = max(limits.fewest_seeds, min(table.seeds, limits.seeds or table.seeds))
    seeds = list(range(request.seeds or usual)) if request.seed is None else [request.seed]
    reuses = None if request.force or request.debug else RecordStore(request.out)
    compared = len({row.config.precision for rows in rows_by_column for row in rows}) > 1
    parts = []
    for (column, narrowed), planned in zip(columns, rows_by_column, strict=True):
        data, protocol = datasets[narrowed.dataset], find_protocol(narrowed.protocol)
        rows = [on_own_model(row, data, single_run) for row in planned]
        for target in _targets(data, rows, single_run) if protocol.holds_out else [None]:
            present = request.dry_run or (target in data.domains if target else data.domains)
            for row in rows if present else ():
                check_masks(row, data)
                check_class_names(row, data)
            here = [on_data(row, data, target, device) for row in rows]
            runs = seeds if present else []
            parts.append(Part(column, data, protocol, target, device, runs, here, reuses, compared))
    parts = [part.with_models_tried() for part in parts]
    if to_tune:
        parts = [part.for_tuned_values() for part in parts]
    elif not request.papers_values:
        parts = with_tuned_values(parts, table, budget, request.tuned)
    partition_notes = [note for part in parts for note in part.partition_notes()]
    if not single_run:
        refuse_impossible(parts, request)
        require_drawable(table.figure, parts)
    unmet = conflicts(parts, request, single_run)
    return Plan(table, request, budget, seeds, parts, notes, partition_notes, unmet)


def _targets(data: DomainDataModule, rows: list[RowPlan], single_run: bool) -> list[str]:
    """The domains that any row holds out."""
    asked = {row.config.target and data.domain_name(row.config.target) for row in rows}
    targets = [name for name in data.domain_names if name in asked or not all(asked)]
    if single_run and not all(asked):
        targets = list(data.domains)[-1:]
        log.info("Held out: %s, the last domain. --target chooses another.", *targets)
    if single_run and (reason := data.missing.get(targets[0])):
        raise InputError(f"The target {targets[0]} cannot be had: {reason}.")
    return targets


def _budget_name(request: Request, device: torch.device) -> str:
    if request.budget:
        name = look_up("budget", request.budget, {name: name for name in BUDGETS})
        if request.announce_budget:
            log.info("Budget: %s, on %s.", name, device)
        return name
    name = "paper" if device.type == "cuda" else "cpu"
    log.info("Budget: %s, the default on %s. --budget chooses another.", name, device)
    return name


def _share(shard: str | None) -> slice:
    """Shard N is shard 0, so that a job array may count from 0 or from 1."""
    if shard is None:
        return slice(None)
    parts = re.fullmatch(r"\s*(\d+)\s*/\s*([1-9]\d*)\s*", shard, re.ASCII)
    if not parts or int(parts[1]) > int(parts[2]):
        raise InputError(
            f"--shard takes I/N, with I from 1 to N or from 0 to N − 1, not '{shard}'."
        )
    return slice((int(parts[1]) - 1) % int(parts[2]), None, int(parts[2]))
