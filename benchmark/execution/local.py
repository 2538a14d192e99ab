"""Runs jobs on this machine: side by side, one process of one thread on each core."""

import gc
import logging
import os
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pickle import PicklingError

import loky
import torch

from benchmark.execution.estimate import can_estimate, gpu_bytes
from benchmark.execution.places import Placement, gpu_places
from benchmark.execution.progress import describe
from benchmark.faults import OUT_OF_GPU_MEMORY
from benchmark.gpus import free_bytes, gpus_of, prefer_the_freest
from benchmark.records.record import Progress, Record
from benchmark.records.store import RecordStore
from benchmark.spawning import SpawnContext
from benchmark.startup import start_worker
from benchmark.training.job import Job
from benchmark.training.worker import execute, save
from data_modules.errors import InputError

log = logging.getLogger("fedshift")
OnProgress = Callable[[Job, Progress], None]
Results = Generator[tuple[Job, Record], None, None]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
POLL_SECONDS = 0.5
KILLED = "its process was killed, perhaps for lack of memory (try fewer --jobs)"
AGAIN = "%s ran out of memory as one of %d runs on its GPU. It is tried again, with at most %d."
WORTH_SPREADING = 5.0  # seconds of a run, below which workers save less than they cost


@dataclass(frozen=True)
class Local:
    store: RecordStore
    workers: int | None = None
    """Unset: the cores that affinity and cgroup limits allow, or the runs that fit on the GPUs."""
    force: bool = False
    debug: bool = False

    def side_by_side(self, jobs: list[Job]) -> int:
        return len(self._places(jobs))

    def processes(self, jobs: list[Job], seconds: dict[str, float]) -> int:
        """For each run: the cores that are left over take some of its clients."""
        first, longest = jobs[0], max(seconds.values(), default=0)
        short = not self.workers and longest < WORTH_SPREADING
        if first.device.type != "cpu" or first.config.timed or short:
            return 1
        cores = (self.workers or int(loky.cpu_count())) // self.side_by_side(jobs)
        return min(cores, len(first.partition().clients)) if cores > 1 else 1

    def run(self, jobs: list[Job], processes: int, on_progress: OnProgress) -> Results:
        if len(places := self._places(jobs)) > 1:
            yield from self._in_workers(Placement(list(jobs), places), on_progress, processes)
            return
        for job in jobs:
            report = partial(on_progress, job)
            yield job, execute(job, self.store, self.force, self.debug, report, processes)

    def _places(self, jobs: list[Job]) -> list[torch.device]:
        """A device for each run at a time."""
        device, cores = jobs[0].device, int(loky.cpu_count())
        most = 1 if any(job.config.timed for job in jobs) else len(jobs)
        if not (gpus := gpus_of(device)) or not can_estimate(jobs):
            usual = len(gpus) or (cores if device.type == "cpu" else 1)
            return list(islice(cycle(gpus or [device]), min(most, self.workers or usual)))
        prefer_the_freest(device)
        largest = max(map(gpu_bytes, {(j.label, j.column): j for j in jobs}.values()))
        torch.cuda.empty_cache()  # of the steps that were measured
        free = {gpu: free_bytes(gpu) for gpu in gpus}
        places = gpu_places(free, largest, self.workers or cores)
        return list(islice(cycle(places), min(most, self.workers or len(places))))

    def _in_workers(self, placement: Placement, on_progress: OnProgress, processes: int) -> Results:
        """Each worker is a pool of its own, so that one that is killed takes no other run with
        it."""
        running: dict[Future[Record], tuple[Job, loky.ProcessPoolExecutor]] = {}
        make = partial(_in_a_worker, store=self.store, force=self.force, processes=processes)

        def start_next(idle: dict[torch.device, loky.ProcessPoolExecutor]) -> None:
            """A worker stays on its GPU, and ends when that has no more work for it."""
            while job := placement.take():
                worker = idle.pop(job.device, None) or worker_pool()
                self._news(job)  # a killed command's
                running[worker.submit(make, job)] = job, worker
            for worker in idle.values():
                worker.shutdown(kill_workers=True)

        try:
            start_next({})
            while running:
                done, _ = wait(running, POLL_SECONDS, FIRST_COMPLETED)
                for future in done:
                    job, worker = running[future]
                    record, crowd = self._outcome(job, future), placement.release(job)
                    del running[future]
                    if record.reason in (KILLED, OUT_OF_GPU_MEMORY):
                        worker.shutdown(kill_workers=True)
                        idle = {}
                    else:
                        idle = {job.device: worker}
                    if again := record.reason == OUT_OF_GPU_MEMORY and crowd > 1:
                        log.warning(AGAIN, describe(job), crowd, placement.retry(job, crowd))
                    start_next(idle)
                    if not again:
                        yield job, record
                for job, _ in running.values():
                    if progress := self._news(job):
                        on_progress(job, progress)
        finally:
            for _, worker in running.values():
                worker.shutdown(kill_workers=True)

    def _outcome(self, job: Job, future: Future[Record]) -> Record:
        try:
            return future.result()
        except loky.BrokenProcessPool:
            save(record := job.record("failed", reason=KILLED), self.store)
            return record
        except PicklingError as fault:
            raise InputError(
                f"{job.config.method} holds or reads something that cannot be sent to "
                "another process, such as an open file. Give jobs=1."
            ) from fault

    def _news(self, job: Job) -> Progress | None:
        """A worker's report is read once."""
        path = self.store.work_path(job.id, "progress")
        with suppress(OSError, ValueError):
            content = path.read_bytes()
            path.unlink()
            return Progress.model_validate_json(content)
        return None


def _in_a_worker(job: Job, store: RecordStore, force: bool, processes: int) -> Record:
    try:
        return execute(job, store, force, processes=processes)
    finally:
        if job.device.type == "cuda":  # or the worker would keep all that its largest run took
            gc.collect()
            with suppress(RuntimeError), torch.cuda.device(job.device):
                torch.cuda.empty_cache()


def worker_pool(size: int = 1, variables: dict[str, str] | None = None) -> loky.ProcessPoolExecutor:
    # A worker ends by being killed, which would lose what a method printed into a buffer.
    env = ONE_THREAD | {"PYTHONUNBUFFERED": "1"} | (variables or {})
    return loky.ProcessPoolExecutor(
        size, context=SpawnContext(), initializer=start_worker, initargs=(os.getpid(),), env=env
    )
