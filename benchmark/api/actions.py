"""The one path from a request to its files, for the command line and for Python."""

import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmark.execution.orchestrator import Orchestrator
from benchmark.planning import single_run
from benchmark.planning.layout import layout_of
from benchmark.planning.plan import Plan, plan_table
from benchmark.planning.request import Request
from benchmark.records.background import BackgroundTracker
from benchmark.records.layout import Layout, Metric, Selection
from benchmark.records.mlflow_store import MlflowStore
from benchmark.records.record import Record
from benchmark.records.store import RecordStore
from benchmark.records.tracking import Tracker
from benchmark.tables.spec import Table
from benchmark.tables.tuned import TunedValues
from data_modules.errors import InputError

log = logging.getLogger("fedshift")
QUICK_SECONDS, RENDERING_SHARE = 0.2, 0.05


def make_run(method: str, dataset: str, protocol: str | None, request: Request) -> Record:
    plan = single_run.plan_run(method, dataset, protocol, request)
    if (row := plan.parts[0].rows[0]).tuned_keys:
        log.info("Tuned: %s, %s.", ", ".join(row.tuned_keys), row.search)
    return make_records(plan)[0]


def make_records(plan: Plan) -> list[Record]:
    with BackgroundTracker(MlflowStore(plan.request.out)) as tracker:
        return orchestrator_of(plan, tracker).run(plan.jobs)


def make_table(
    table: Table,
    request: Request,
    selection: Selection | None = None,
    metric: Metric | None = None,
    against: str | None = None,
    save_as: str | None = None,
    measures: Sequence[str] | None = None,
) -> tuple[Plan, Layout, list[Record]]:
    """A dry run writes nothing, and has only the records that are already finished."""
    if request.no_train and (request.force or request.debug):
        raise InputError("--force and --debug train every run, and so do not go with --no-train.")
    plan = plan_table(table, request)
    layout = layout_of(plan).shown(selection, metric, against, measures)
    layout = layout.named_for(request.out, save_as)
    return plan, layout, fill_table(plan, layout)


def fill_table(plan: Plan, layout: Layout) -> list[Record]:
    from benchmark.reports.output import write_leaderboard, write_markdown, write_table

    request, store = plan.request, RecordStore(plan.request.out)
    orchestrator = orchestrator_of(
        plan, BackgroundTracker.of_table(MlflowStore(request.out), layout)
    )
    if request.dry_run:
        return orchestrator.announce(plan.jobs)
    jobs = plan.jobs
    if request.no_train:
        jobs = list(filter(orchestrator.finished, jobs))
        log.info("Runs that --no-train leaves pending: %d.", len(plan.jobs) - len(jobs))
    with orchestrator.tracker:
        records = orchestrator.run(jobs, _throttled(lambda: write_markdown(layout, store)))
        write_table(layout, store)
    write_leaderboard(store)
    return records


def planned_runs(plan: Plan, finished: list[Record]) -> list[dict[str, Any]]:
    """With the layer that set each value."""
    cells = (cell for part in plan.parts for cell in zip(part.rows, part.jobs, strict=True))
    origins = {job.id: row.origins for row, jobs in cells for job in jobs}
    ids = {record.id for record in finished}
    return [
        {
            "id": job.id,
            "status": "finished" if job.id in ids else "planned",
            "config": job.config.model_dump(mode="json"),
            "set_by": origins[job.id],
        }
        for job in plan.jobs
    ]


def tune_table(
    table: Table, request: Request, trials: int | None, metric: Metric
) -> tuple[TunedValues, Path]:
    if request.shard:
        raise InputError("A trial depends on those before it, so a search has no shards.")
    return tune_plan(plan_table(table, request, to_tune=True), trials, metric)


def tune_plan(plan: Plan, trials: int | None, metric: Metric) -> tuple[TunedValues, Path]:
    from benchmark.tuning.files import save
    from benchmark.tuning.search import tune

    table, request = plan.table, plan.request
    with BackgroundTracker(
        MlflowStore(request.out), f"{table.id} search", table.id, searching=True
    ) as tracker:
        values = tune(plan, orchestrator_of(plan, tracker), trials, metric)
    words = [table.id, plan.budget, *request.variant(), *[metric] * (metric != "accuracy")]
    return values, save(values, request.out / "tuned", words)


def orchestrator_of(plan: Plan, tracker: Tracker) -> Orchestrator:
    """It also tells the user what the plan has to say."""
    for note in [*plan.notes, *plan.conflicts]:
        log.warning("%s", note)
    for note in plan.partition_notes:
        log.info("%s", note)
    asked, store = plan.request, RecordStore(plan.request.out)
    return Orchestrator(
        store, tracker, asked.jobs, asked.force, asked.debug, asked.ray, ask=not asked.yes
    )


def _throttled(render: Callable[[], object]) -> Callable[[], None]:
    """Rendering a large table after each of its runs would take time quadratic in their number."""
    due = 0.0

    def when_due() -> None:
        nonlocal due
        if (start := time.monotonic()) >= due:
            render()
            spent = time.monotonic() - start
            due = start + spent / RENDERING_SHARE * (spent > QUICK_SECONDS)

    return when_due
