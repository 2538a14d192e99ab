"""Helper processes that share one run's work. Results come back in order, so their number changes
nothing but the time."""

import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import count
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import torch
from loky.backend import get_context

from benchmark.randomness import threads

T = TypeVar("T")
Task = Callable[[], T]
Shared = Sequence[object]
"""Objects that every process has, and that tasks only name: the model and the data."""
AHEAD = 3  # tasks a process: enough to keep it busy, and few enough to bound the memory


class Crew:
    """This process, and the helpers that `hire` starts."""

    def __init__(self) -> None:
        self._helpers: list[_Helper] = []

    def hire(self, helpers: int, shared: Shared, rebuild: Callable[[], Shared]) -> None:
        """A forked helper starts at once and maps this process's memory. Any other calls
        `rebuild`."""
        context: Any = multiprocessing.get_context("fork") if can_fork() else get_context("loky")
        for _ in range(helpers):
            ours, theirs = context.Pipe()
            inherited = [ours, *(helper.connection for helper in self._helpers)]
            arguments = (lambda: shared, inherited) if can_fork() else (rebuild, [])
            process = context.Process(target=_serve, args=(theirs, *arguments), daemon=True)
            process.start()
            theirs.close()
            self._helpers.append(_Helper(process, ours, shared))

    def dismiss(self) -> None:
        while self._helpers:
            self._helpers.pop().stop()

    def map(self, task_at: Callable[[int], Task[T]], costs: Sequence[int]) -> Iterator[T]:
        """The result of each task. Alone, a task is made and done only when it is asked for."""
        if not self._helpers:
            yield from (task_at(place)() for place in range(len(costs)))
            return
        owners, made = self._deal(costs), 0
        pending: dict[int, _Pending] = {}
        for head in range(len(costs)):
            while made < min(len(costs), head + AHEAD * (len(self._helpers) + 1)):
                pending[made] = _Pending(task_at(made), owners[made])
                made += 1
            for own in (entry for entry in pending.values() if not entry.helper):
                if pending[head].is_done():
                    break
                own.attempt()
            yield pending.pop(head).result()

    def _deal(self, costs: Sequence[int]) -> "list[_Helper | None]":
        """Each task to whoever has least so far. None is this process, which loses ties."""
        loads: dict[_Helper | None, int] = dict.fromkeys([*self._helpers, None], 0)
        owners = []
        for cost in costs:
            owners.append(min(loads, key=loads.__getitem__))
            loads[owners[-1]] += cost
        return owners


def can_fork() -> bool:
    """Autograd refuses to run in a forked child once it has started a GPU's threads."""
    return sys.platform == "linux" and not torch.cuda.device_count()


class _Pending:
    def __init__(self, task: Task[Any], helper: "_Helper | None") -> None:
        self.task, self.helper = task, helper
        self.ticket = helper.send(task) if helper else 0
        self.outcome: list[Any] = []
        self.fault: Exception | None = None

    def is_done(self) -> bool:
        return self.helper.has(self.ticket) if self.helper else bool(self.outcome or self.fault)

    def attempt(self) -> None:
        """A fault waits for its turn, so that the first in order is the one reported."""
        if not self.outcome and not self.fault:
            try:
                self.outcome = [self.task()]
            except Exception as fault:
                self.fault = fault

    def result(self) -> Any:
        """What a helper failed at, or died over, is done again here, with its own traceback."""
        self.outcome = self.helper.receive(self.ticket) if self.helper else self.outcome
        self.attempt()
        if self.fault:
            raise self.fault
        return self.outcome[0]


class _Helper:
    def __init__(self, process: Any, connection: Connection, shared: Shared) -> None:
        self.process, self.connection = process, connection
        self._numbers = {id(member): number for number, member in enumerate(shared)}
        self._tickets = count()
        self._arrived: dict[int, list[Any]] = {}

    def send(self, task: Task[Any]) -> int:
        pickler = pickle.Pickler(content := BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.persistent_id = lambda member: self._numbers.get(id(member))  # type: ignore[method-assign]
        pickler.dump((ticket := next(self._tickets), task))
        with suppress(OSError):
            self.connection.send_bytes(content.getbuffer())
        return ticket

    def has(self, ticket: int) -> bool:
        return ticket in self._arrived or self.connection.poll()

    def receive(self, ticket: int) -> list[Any]:
        """The task's result in a list, which is empty if there is none."""
        with suppress(OSError, EOFError):
            while ticket not in self._arrived:
                self._arrived.update([pickle.loads(self.connection.recv_bytes())])
        return self._arrived.pop(ticket, [])

    def stop(self) -> None:
        self.connection.close()
        self.process.terminate()
        self.process.join()


def _serve(connection: Connection, build: Callable[[], Shared], others: list[Connection]) -> None:
    """Threads read and write the pipe, so that neither side ever waits on the other's work."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for other in others:  # or no helper would see its parent go
        other.close()
    inbox, outbox = SimpleQueue[bytes](), SimpleQueue[bytes]()
    for source, sink in ((connection.recv_bytes, inbox.put), (outbox.get, connection.send_bytes)):
        Thread(target=_pump, args=(source, sink), daemon=True).start()
    with threads():
        shared = build()
        while True:
            unpickler = pickle.Unpickler(BytesIO(inbox.get()))
            unpickler.persistent_load = shared.__getitem__  # type: ignore[method-assign]
            ticket, task = unpickler.load()
            outcome = []
            with suppress(Exception):
                outcome.append(task())
            sys.stdout.flush()
            outbox.put(pickle.dumps((ticket, outcome), pickle.HIGHEST_PROTOCOL))


def _pump(source: Callable[[], bytes], sink: Callable[[bytes], None]) -> None:
    with suppress(OSError, EOFError):
        while True:
            sink(source())
    os._exit(0)
