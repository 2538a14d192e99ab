"""Runs jobs side by side, one process of one thread on each core."""

import os
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial

import loky

from benchmark.runs.job import Job
from benchmark.runs.records import Record, RecordStore
from benchmark.runs.worker import execute, follow_parent, save

OnRound = Callable[[Job, int], None]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
POLL_SECONDS = 0.5


def default_workers(job: Job) -> int:
    """The cores that affinity and cgroup limits allow; or one, to have a GPU's memory to itself."""
    return 1 if job.device.type == "cuda" else int(loky.cpu_count())


def in_this_process(
    jobs: list[Job], store: RecordStore, on_round: OnRound, force: bool, debug: bool
) -> Generator[tuple[Job, Record], None, None]:
    for job in jobs:
        yield job, execute(job, store, force, debug, partial(on_round, job))


def in_workers(
    jobs: list[Job], store: RecordStore, on_round: OnRound, force: bool, workers: int
) -> Generator[tuple[Job, Record], None, None]:
    """Each worker is a pool of its own, so that one that is killed takes no other run with it."""
    waiting = deque(jobs)
    running: dict[Future[Record], tuple[Job, loky.ProcessPoolExecutor]] = {}

    def start_next(worker: loky.ProcessPoolExecutor | None) -> None:
        if waiting:
            job, worker = waiting.popleft(), worker or worker_pool()
            running[worker.submit(execute, job, store, force)] = job, worker
        elif worker:
            worker.shutdown(kill_workers=True)

    try:
        for _ in range(workers):
            start_next(None)
        while running:
            done, _ = wait(running, POLL_SECONDS, FIRST_COMPLETED)
            for future in done:
                job, worker = running[future]
                try:
                    record = future.result()
                except loky.BrokenProcessPool:
                    reason = "its process was killed, perhaps for lack of memory (try fewer --jobs)"
                    record, worker = job.record("failed", reason=reason), None
                    save(record, store)
                del running[future]
                start_next(worker)
                yield job, record
            for job, _ in running.values():
                with suppress(OSError, ValueError):
                    on_round(job, int(store.work_path(job.id, "progress").read_text()))
    finally:
        for _, worker in running.values():
            worker.shutdown(kill_workers=True)


def worker_pool(size: int = 1, variables: dict[str, str] | None = None) -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(
        size, initializer=follow_parent, initargs=(os.getpid(),), env=ONE_THREAD | (variables or {})
    )
