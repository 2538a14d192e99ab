"""Carries out jobs: reuses finished runs, makes the others, and tracks them in MLflow."""

import logging
from collections.abc import Callable
from contextlib import closing

from benchmark.execution.cluster import Cluster
from benchmark.execution.consent import require_consent
from benchmark.execution.estimate import (
    can_estimate,
    estimate_seconds,
    first_pass_seconds,
    wall_seconds,
)
from benchmark.execution.local import Local
from benchmark.execution.progress import ProgressBar, Score, duration, mean_test_score
from benchmark.machine import require
from benchmark.records import published
from benchmark.records.record import Progress, Record
from benchmark.records.store import RecordStore, refuse_newer
from benchmark.records.tracking import Tracker
from benchmark.training.job import Job
from data_modules.errors import InputError

log = logging.getLogger("fedshift")
WEEK = 7 * 86_400


class Orchestrator:
    def __init__(
        self,
        store: RecordStore,
        tracker: Tracker,
        workers: int | None = None,
        force: bool = False,
        debug: bool = False,
        ray: str | None = None,
        ask: bool = False,
    ) -> None:
        if ray and debug:
            raise InputError("--debug runs in this process, and so not with --ray.")
        self.store, self.tracker, self.force = store, tracker, force or debug
        self._ask = ask
        local = Local(store, 1 if debug else workers, self.force, debug)
        self.executor = Cluster(store, ray, workers) if ray else local

    def finished(self, job: Job) -> Record | None:
        if self.force:
            return None
        # Another machine's seconds would not compare with this one's.
        return self.store.finished(job.id) or (
            None if job.config.timed else published.STORE.finished(job.id)
        )

    def announce(self, wanted: list[Job]) -> list[Record]:
        """Says what `run` would do, and how long it would take. Returns the finished records."""
        records = {job.id: record for job in wanted if (record := self.finished(job))}
        self._schedule([job for job in wanted if job.id not in records], len(records), len(wanted))
        return list(records.values())

    def run(
        self,
        wanted: list[Job],
        on_change: Callable[[], object] = lambda: None,
        score: Score = mean_test_score,
        times: int = 1,
    ) -> list[Record]:
        """The record of each job. `on_change` is called as records appear. The caller means to
        do this much work so many `times`."""
        for job in wanted:
            refuse_newer(self.store.record_path(job.id))
        records = {job.id: record for job in wanted if (record := self.finished(job))}
        pending = list({job.id: job for job in wanted if job.id not in records}.values())
        jobs = [job for job in pending if not job.unavailable]
        if jobs and isinstance(self.executor, Local):
            require(jobs[0].device)
        self._check_writable()
        if copied := [r for r in records.values() if not self.store.finished(r.id)]:
            log.info("Runs reused from results/: %d. --force trains them here.", len(copied))
            for record in copied:
                self.store.write(record)
        seconds, workers, processes = self._schedule(jobs, len(records), len(wanted))
        if self._ask and seconds:
            self._ask = False
            wall = times * wall_seconds(list(seconds.values()), workers)
            require_consent(wall, jobs[0].config.budget)
        records |= self._not_run([job for job in pending if job.unavailable])
        on_change()

        # The longest first; but a frozen encoder's first pass must not hold up the other rows.
        jobs.sort(key=lambda job: (bool(job.config.encoder), -seconds.get(job.id, 0)))
        bar = ProgressBar(seconds or {job.id: 1 for job in jobs}, workers, score, bool(seconds))

        def on_progress(job: Job, progress: Progress) -> None:
            bar.on_round(job, progress.round)
            self.tracker.log(progress)

        untrained = list(records.values())
        if jobs:
            with bar, closing(self.executor.run(jobs, processes, on_progress)) as results:
                for job, record in results:
                    records[job.id] = record
                    bar.on_record(job, record)
                    on_change()
                    self.tracker.log(record)
        for record in untrained:
            self.tracker.log(record)
        return [records[job.id] for job in wanted]

    def _not_run(self, jobs: list[Job]) -> dict[str, Record]:
        records = {job.id: job.record("not-run", reason=job.unavailable) for job in jobs}
        for record in records.values():
            self.store.write(record)
        for reason in dict.fromkeys(job.unavailable for job in jobs):
            labels = dict.fromkeys(job.label for job in jobs if job.unavailable == reason)
            log.warning("Not run: %s: %s.", ", ".join(labels), reason)
        return records

    def _schedule(
        self, jobs: list[Job], reused: int, total: int
    ) -> tuple[dict[str, float], int, int]:
        """Each run's seconds, the runs side by side, and the processes of each."""
        if not jobs:
            log.info("Nothing to train: %d of %d runs are finished.", reused, total)
            return {}, 1, 1
        workers, known = self.executor.side_by_side(jobs), can_estimate(jobs)
        alone, first = (estimate_seconds(jobs), first_pass_seconds(jobs)) if known else ({}, {})
        processes = self.executor.processes(jobs, alone) if known else 1
        seconds = {run: alone[run] / processes + first.get(run, 0) for run in alone}
        datasets = ", ".join(dict.fromkeys(job.data.name for job in jobs))
        line = f"{len(jobs)} to train on {datasets}, {workers} at a time"
        line += f" on {processes} processes each" * (processes > 1) + f"; {reused} reused."
        if wall := wall_seconds(list(seconds.values()), workers):
            line += f" About {duration(wall)}"
            if first:
                once = duration(wall_seconds(list(first.values()), workers))
                line += f", of which {once} to embed or decode the images once"
            line += (
                ", without the rows whose weights are not here" * any(j.unavailable for j in jobs)
                + "."
            )
        log.info("Runs: %s", line)
        if wall > WEEK:
            log.warning(
                "That is more than a week. --methods, --seeds or --budget make it less, and "
                "--shard or --ray spread it."
            )
        return seconds, workers, processes

    def _check_writable(self) -> None:
        try:
            (self.store.folder / "work").mkdir(parents=True, exist_ok=True)
        except OSError as fault:
            folder = self.store.folder
            raise InputError(
                f"{folder} cannot be written: {fault.strerror}. Change --out."
            ) from fault
