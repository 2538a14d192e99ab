"""Worker processes that share one run's clients. Results come back in order, so the number of
workers changes nothing but the time."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from mmap import mmap
from typing import Generic, TypeVar

import torch
from threadpoolctl import threadpool_limits

from benchmark.federation.pickling import Packet, Pickling, Shared
from benchmark.spawning import SpawnContext
from benchmark.startup import start_worker

T = TypeVar("T")
Task = Callable[[], T]
AHEAD = 3  # tasks per process: enough to keep it busy, and few enough to bound the memory
SLOT_BYTES = 2**26  # which takes memory only as far as it is written
_in_a_worker = Pickling(())


@dataclass
class _Pending(Generic[T]):
    task: Task[T]
    future: Future[Packet] | None = None
    slot: int | None = None
    results: list[T] = field(default_factory=list)


class WorkerPool:
    """Until `start`, it does each task in this process, when its result is asked for."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None

    def start(self, processes: int, shared: Shared, rebuild: Callable[[], Shared]) -> None:
        """This process is one of them. A forked worker maps its memory, and any other calls
        `rebuild`."""
        if (workers := processes - 1) > 0:
            self._processes, forks = processes, can_fork()
            slots = [mmap(-1, SLOT_BYTES) for _ in range(AHEAD * processes * forks)]
            self._pickling, self._free = Pickling(shared, slots), list(range(len(slots)))
            context = multiprocessing.get_context("fork") if forks else SpawnContext()
            arguments = os.getpid(), (lambda: shared) if forks else rebuild, slots
            self._executor = ProcessPoolExecutor(workers, context, _prepare, arguments)

    def stop(self) -> None:
        if self._executor:
            for process in list(self._executor._processes.values()):  # or it would finish its task
                process.terminate()
            self._executor.shutdown(cancel_futures=True)
            self._executor = None

    def map(self, tasks: Iterable[Task[T]], costs: Iterable[int]) -> Iterator[T]:
        """This process takes its share of the cost, and the workers take the rest as it comes."""
        if not self._executor:
            yield from (task() for task in tasks)
            return
        pending: deque[_Pending[T]] = deque()
        lead = 0  # of the workers' cost over their share
        for task, cost in zip(tasks, costs, strict=True):
            pending.append(_Pending(task) if lead > 0 else self._submitted(task))
            lead += -cost * (self._processes - 1) if lead > 0 else cost
            if len(pending) == AHEAD * self._processes:
                yield self._first_result(pending)
        while pending:
            yield self._first_result(pending)

    def _submitted(self, task: Task[T]) -> _Pending[T]:
        assert self._executor
        slot = self._free.pop() if self._free else None
        with suppress(BrokenExecutor):
            future = self._executor.submit(_do, self._pickling.dumps(task, slot), slot)
            return _Pending(task, future, slot)
        return _Pending(task)

    def _first_result(self, pending: deque[_Pending[T]]) -> T:
        """A task that failed, or whose worker died, is done again here, for its traceback."""
        first = pending.popleft()
        for waiting in (other for other in pending if not other.future and not other.results):
            if not first.future or first.future.done():
                break
            with suppress(Exception):
                waiting.results.append(waiting.task())
        if first.future and not first.future.exception():
            first.results.append(self._pickling.loads(first.future.result(), first.slot))
        # The slot of a result that is never asked for is not used again.
        self._free += [] if first.slot is None else [first.slot]
        return first.results[0] if first.results else first.task()


def can_fork() -> bool:
    """Autograd refuses to run in a forked child once it has started a GPU's threads."""
    return sys.platform == "linux" and not torch.cuda.device_count()


def _prepare(parent: int, build: Callable[[], Shared], slots: list[mmap]) -> None:
    global _in_a_worker
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    start_worker(parent)
    torch.set_num_threads(1)
    threadpool_limits(1)
    _in_a_worker = Pickling(build(), slots)


def _do(task: Packet, slot: int | None) -> Packet:
    result = _in_a_worker.loads(task, slot)()
    sys.stdout.flush()
    return _in_a_worker.dumps(result, slot)
