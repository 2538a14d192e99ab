"""`fedshift.choose`: which method suits this data and model. It is `tune`, `table` and `compose`
in a row, on baselines that are no paper's."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Unpack

import pandas as pd

from benchmark.api import actions
from benchmark.api.composing import compose
from benchmark.api.training import MethodName, Name, RunOptions, request_of
from benchmark.execution.consent import require_consent
from benchmark.execution.progress import duration
from benchmark.planning.layout import layout_of
from benchmark.planning.plan import Plan, plan_table
from benchmark.planning.request import Request
from benchmark.records.layout import Metric
from benchmark.records.mlflow_store import MlflowStore
from benchmark.records.tracking import Tracker
from benchmark.reports.statistics import FEWEST_SEEDS
from benchmark.tables.budgets import BUDGETS
from benchmark.training.job import Job
from benchmark.tuning.baselines import baselines_for
from benchmark.tuning.cost import Cost, cost_of
from benchmark.tuning.search import searches_of
from data_modules.errors import InputError
from data_modules.torch_data import TorchData

log = logging.getLogger("fedshift")
TRIALS, SMOKE_TRIALS = 8, 2


class ChoiceOptions(RunOptions, total=False):
    methods: MethodName | Sequence[MethodName]
    add: MethodName | Sequence[MethodName]


def choose(
    dataset: Name | TorchData,
    protocol: str | None = None,
    trials: int | None = None,
    seeds: int | None = None,
    metric: Metric | None = None,
    against: str | None = None,
    save_as: str | None = None,
    dry_run: bool = False,
    **options: Unpack[ChoiceOptions],
) -> pd.DataFrame:
    """A line for each method, best first. `attrs` has the `answer`, the `files`, the id of the
    `table`, and the `run` to export. A dry run returns a line with the cost."""
    flags = {"dataset": dataset, "seeds": seeds, "dry_run": dry_run}
    request = request_of(flags, options, ChoiceOptions)
    return make_choice(request, protocol, trials, metric, against, save_as)


def make_choice(
    request: Request,
    protocol: str | None,
    trials: int | None,
    metric: Metric | None,
    against: str | None,
    save_as: str | None,
) -> pd.DataFrame:
    if request.tuned:
        raise InputError("`choose` makes its own search, and so takes no tuned values.")
    if trials is not None and trials < 1:
        raise InputError(f"A search needs at least one trial, not {trials}.")
    table = baselines_for(str(request.dataset), protocol, request)
    seeds = request.seeds or FEWEST_SEEDS
    request = request.model_copy(update={"seeds": seeds, "skips_unfit": True})
    plan = plan_table(table, request, to_tune=True)
    if not (plan.jobs or request.dry_run):
        raise InputError(" ".join(plan.notes))  # which say why there is no data
    layout = layout_of(plan).shown(None, metric, against).named_for(request.out, save_as)
    trials = trials or (SMOKE_TRIALS if plan.budget == "smoke" else TRIALS)
    cost = _stated_cost(plan, trials, layout.metric)
    if request.dry_run:
        return pd.DataFrame([asdict(cost)])
    if not request.yes:
        require_consent(cost.seconds or 0, plan.budget)

    final = _tuned(plan, trials, layout.metric)
    # The search is part of this table, and no change to it that would need another name.
    named = layout.model_dump(include={"id", "variant", "origin"})
    layout = layout_of(final).shown(None, metric, against).model_copy(update=named)
    records = actions.fill_table(final, layout)
    if not any(record.status == "done" for record in records):
        raise InputError(f"No run ended with a score: {records[0].status}: {records[0].reason}.")

    title = f"{table.title} on {plan.parts[0].data.name}"
    frame = compose(layout.id, caption=title, ranked=True, save_as=layout.id, out=request.out)
    first = frame.iloc[0]
    frame.attrs |= {
        "table": layout.id,
        "run": first["best_run"] if first["place"] == 1 and pd.isna(first["fault"]) else None,
        "failed": [record.id for record in records if record.status in ("failed", "diverged")],
    }
    return frame


def _tuned(plan: Plan, trials: int, metric: Metric) -> Plan:
    """What has been said and agreed to is not said or asked again."""
    agreed = {"yes": True, "budget": plan.budget, "announce_budget": False}
    plan = replace(plan, request=plan.request.model_copy(update=agreed), partition_notes=[])
    file = actions.tune_plan(plan, trials, metric)[1] if searches_of(plan) else None
    final = plan_table(plan.table, plan.request.model_copy(update={"tuned": file}))
    return replace(final, partition_notes=[])


def _stated_cost(plan: Plan, trials: int, metric: Metric) -> Cost:
    orchestrator = actions.orchestrator_of(plan, Tracker(MlflowStore(plan.request.out)))
    labels = [row.label for row in plan.parts[0].rows if not row.unavailable]
    held_out = f", for each of {len(plan.parts)} held-out domains" * (len(plan.parts) > 1)
    log.info("Methods: %s.", ", ".join(labels) or "none")
    for row in (row for row in plan.parts[0].rows if row.unavailable):
        log.warning("Not run: %s: %s.", row.label, row.unavailable)
    log.info("Trials per method: %d, and then seeds: %d%s.", trials, len(plan.seeds), held_out)
    searched = {search.row.label for search in searches_of(plan)}
    if fixed := [label for label in labels if label not in searched and plan.jobs]:
        log.info("With every value fixed, and so no trials: %s.", ", ".join(fixed))
    if job := next((j for j in plan.jobs if j.data.domains and not j.unavailable), None):
        _state_size(job)
    cost = cost_of(plan, orchestrator, trials, metric)
    time = f" About {duration(cost.seconds)}, {cost.at_a_time} at a time." if cost.seconds else ""
    log.info("Runs to train: at most %d.%s", cost.runs, time)
    return cost


def _state_size(job: Job) -> None:
    config, sizes = job.config, list(map(len, job.partition().clients.values()))
    if len(sizes) < 2:
        raise InputError(
            f"Under {config.protocol}, {job.data.name} gives one client, so there is nothing to "
            "federate. Give --clients, or another --protocol."
        )
    lifted = " --budget paper uses all the data, for more rounds." * BUDGETS[config.budget].reduced
    images = f"{sum(sizes):,} training images of {config.image_size} pixels"
    log.info(
        "A run has %d clients, %s, and %d rounds.%s", len(sizes), images, config.rounds, lifted
    )
