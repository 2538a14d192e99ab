"""Carries out a plan: reuses finished runs, makes the others, and mirrors them in MLflow."""

import logging
from collections.abc import Callable
from contextlib import closing

from benchmark.runs.estimate import estimate_seconds, wall_seconds
from benchmark.runs.executor import default_workers, in_this_process, in_workers
from benchmark.runs.faults import HOME
from benchmark.runs.job import Job
from benchmark.runs.plan import Plan
from benchmark.runs.progress import Meter, duration
from benchmark.runs.records import Record, RecordStore
from benchmark.runs.tracking import Tracker
from data_modules.errors import InputError

log = logging.getLogger("fedshift")
PUBLISHED = RecordStore(HOME / "results")
"""A record there has the id of a run only if its settings, data and revisions are the same."""


class Orchestrator:
    def __init__(
        self,
        store: RecordStore,
        workers: int | None = None,
        force: bool = False,
        debug: bool = False,
    ) -> None:
        self.store, self.debug = store, debug
        self.workers = 1 if debug else workers
        self.force = force or debug

    def finished(self, job: Job) -> Record | None:
        return None if self.force else self.store.finished(job.id) or PUBLISHED.finished(job.id)

    def announce(self, plan: Plan) -> None:
        """Says what `run` would do, and how long it would take."""
        self._schedule(plan, [job for job in plan.jobs if not self.finished(job)])

    def run(self, plan: Plan, on_change: Callable[[], object] = lambda: None) -> list[Record]:
        """The record of each of the plan's jobs. `on_change` is called as records appear."""
        self._check_writable()
        records = {job.id: record for job in plan.jobs if (record := self.finished(job))}
        if copied := [r for r in records.values() if not self.store.finished(r.id)]:
            log.info("%d runs are taken from results/. --force trains them here.", len(copied))
            for record in copied:
                self.store.write(record)
        pending = [job for job in plan.jobs if job.id not in records]
        seconds, workers = self._schedule(plan, pending)
        unrun: dict[str, dict[str, None]] = {}
        for job in pending:
            if job.unavailable:
                unrun.setdefault(job.unavailable, {})[job.label] = None
                records[job.id] = job.record("not-run", reason=job.unavailable)
                self.store.write(records[job.id])
        for reason, labels in unrun.items():
            log.warning("Not run: %s: %s.", ", ".join(labels), reason)
        on_change()

        jobs = sorted((j for j in pending if j.id not in records), key=lambda j: -seconds[j.id])
        tracker = Tracker(self.store.folder)
        for record in copied:
            tracker.mirror(record)
        with Meter(seconds, workers) as meter:
            if workers > 1:
                results = in_workers(jobs, self.store, meter.on_round, self.force, workers)
            else:
                results = in_this_process(jobs, self.store, meter.on_round, self.force, self.debug)
            with closing(results):
                for job, record in results:
                    records[job.id] = record
                    meter.on_record(job, record)
                    on_change()
                    tracker.mirror(record)
        return [records[job.id] for job in plan.jobs]

    def _schedule(self, plan: Plan, pending: list[Job]) -> tuple[dict[str, float], int]:
        for note in plan.notes:
            log.warning("%s", note)
        jobs = [job for job in pending if plan.request.dry_run or not job.unavailable]
        reused = len(plan.jobs) - len(pending)
        if not jobs:
            log.info("Nothing to train: %d of %d runs are finished.", reused, len(plan.jobs))
            return {}, 1
        for note in plan.partition_notes:
            log.info("%s", note)
        seconds = estimate_seconds(jobs)
        workers = min(len(jobs), self.workers or default_workers(jobs[0]))
        datasets = ", ".join(dict.fromkeys(job.data.name for job in jobs))
        line = f"{len(jobs)} to train on {datasets}, {workers} at a time; {reused} reused."
        if seconds:
            line += f" About {duration(wall_seconds(list(seconds.values()), workers))}"
            frozen = not all(job.backbone.reads_images for job in jobs)
            line += ", and one pass of the frozen encoder if it is not cached." if frozen else "."
        log.info("Runs: %s", line)
        return seconds, workers

    def _check_writable(self) -> None:
        try:
            (self.store.folder / "work").mkdir(parents=True, exist_ok=True)
        except OSError as fault:
            folder = self.store.folder
            raise InputError(
                f"{folder} cannot be written: {fault.strerror}. Change --out."
            ) from fault
