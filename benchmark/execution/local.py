"""Runs jobs on this machine: side by side, one process of one thread on each core."""

import os
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pickle import PicklingError

import loky
import torch

from benchmark.execution.estimate import can_estimate, gpu_bytes
from benchmark.machine import gpus_of
from benchmark.records.record import Progress, Record
from benchmark.records.store import RecordStore
from benchmark.startup import start_worker
from benchmark.training.job import Job
from benchmark.training.worker import execute, save
from data_modules.errors import InputError

OnProgress = Callable[[Job, Progress], None]
Results = Generator[tuple[Job, Record], None, None]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
POLL_SECONDS = 0.5
RUNS_PER_GPU = 8
WORTH_SPREADING = 5.0  # seconds of a run, below which workers save less than they cost


@dataclass(frozen=True)
class Local:
    store: RecordStore
    workers: int | None = None
    """Unset: the cores that affinity and cgroup limits allow, or the runs that fit on the GPUs."""
    force: bool = False
    debug: bool = False

    def side_by_side(self, jobs: list[Job]) -> int:
        alone = any(job.config.timed for job in jobs)
        return 1 if alone else min(len(jobs), self._workers(jobs))

    def processes(self, jobs: list[Job], seconds: dict[str, float]) -> int:
        """For each run: the cores that are left over take some of its clients."""
        first, longest = jobs[0], max(seconds.values(), default=0)
        short = not self.workers and longest < WORTH_SPREADING
        if first.device.type == "cuda" or first.config.timed or short:
            return 1
        cores = self._workers(jobs) // self.side_by_side(jobs)
        return min(cores, len(first.partition().clients)) if cores > 1 else 1

    def run(self, jobs: list[Job], processes: int, on_progress: OnProgress) -> Results:
        if (workers := self.side_by_side(jobs)) > 1:
            yield from self._in_workers(jobs, on_progress, workers, processes)
            return
        for job in jobs:
            report = partial(on_progress, job)
            yield job, execute(job, self.store, self.force, self.debug, report, processes)

    def _workers(self, jobs: list[Job]) -> int:
        cores, gpus = int(loky.cpu_count()), gpus_of(jobs[0].device)
        if self.workers or not gpus or not can_estimate(jobs):
            return self.workers or len(gpus) or cores
        largest = max(map(gpu_bytes, {(j.label, j.column): j for j in jobs}.values()))
        torch.cuda.empty_cache()  # of the steps that were measured
        free = min(torch.cuda.mem_get_info(gpu)[0] for gpu in gpus)
        return len(gpus) * max(1, min(RUNS_PER_GPU, cores // len(gpus), int(free / largest)))

    def _in_workers(
        self, jobs: list[Job], on_progress: OnProgress, workers: int, processes: int
    ) -> Results:
        """Each worker is a pool of its own, so that one that is killed takes no other run with
        it. Workers take the GPUs in turn."""
        waiting, devices = deque(jobs), gpus_of(jobs[0].device) or [jobs[0].device]
        running: dict[Future[Record], tuple[Job, loky.ProcessPoolExecutor]] = {}
        make = partial(execute, store=self.store, force=self.force, processes=processes)

        def start_next(worker: loky.ProcessPoolExecutor | None, device: torch.device) -> None:
            if waiting:
                job, worker = replace(waiting.popleft(), device=device), worker or worker_pool()
                self._news(job)  # a killed command's
                running[worker.submit(make, job)] = job, worker
            elif worker:
                worker.shutdown(kill_workers=True)

        try:
            for number in range(workers):
                start_next(None, devices[number % len(devices)])
            while running:
                done, _ = wait(running, POLL_SECONDS, FIRST_COMPLETED)
                for future in done:
                    job, worker = running[future]
                    try:
                        record = future.result()
                    except loky.BrokenProcessPool:
                        reason = (
                            "its process was killed, perhaps for lack of memory (try fewer --jobs)"
                        )
                        record, worker = job.record("failed", reason=reason), None
                        save(record, self.store)
                    except PicklingError as fault:
                        raise InputError(
                            f"{job.config.method} holds or reads something that cannot be sent to "
                            "another process, such as an open file. Give jobs=1."
                        ) from fault
                    del running[future]
                    start_next(worker, job.device)
                    yield job, record
                for job, _ in running.values():
                    if progress := self._news(job):
                        on_progress(job, progress)
        finally:
            for _, worker in running.values():
                worker.shutdown(kill_workers=True)

    def _news(self, job: Job) -> Progress | None:
        """A worker's report is read once."""
        path = self.store.work_path(job.id, "progress")
        with suppress(OSError, ValueError):
            content = path.read_bytes()
            path.unlink()
            return Progress.model_validate_json(content)
        return None


def worker_pool(size: int = 1, variables: dict[str, str] | None = None) -> loky.ProcessPoolExecutor:
    # A worker ends by being killed, which would lose what a method printed into a buffer.
    env = ONE_THREAD | {"PYTHONUNBUFFERED": "1"} | (variables or {})
    return loky.ProcessPoolExecutor(
        size, initializer=start_worker, initargs=(os.getpid(),), env=env
    )
