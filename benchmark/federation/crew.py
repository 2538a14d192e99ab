"""Helper processes that share one run's work. Results come back in order, so their number changes
nothing but the time."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import torch
from loky.backend import get_context

from benchmark.federation.link import Link, Shared
from benchmark.randomness import threads

T = TypeVar("T")
Task = Callable[[], T]
AHEAD = 3  # tasks a process: enough to keep it busy, and few enough to bound the memory


class Crew:
    """This process, and the helpers that `hire` starts."""

    def __init__(self) -> None:
        self._helpers: list[_Helper] = []

    def hire(self, helpers: int, shared: Shared, rebuild: Callable[[], Shared]) -> None:
        """A forked helper starts at once and maps this process's memory. Any other calls
        `rebuild`."""
        context: Any = multiprocessing.get_context("fork") if can_fork() else get_context("loky")
        started: dict[Connection, Any] = {}
        for _ in range(helpers):
            ours, theirs = context.Pipe()
            inherited = [ours, *started]
            arguments = (lambda: shared, inherited) if can_fork() else (rebuild, [])
            started[ours] = context.Process(target=_serve, args=(theirs, *arguments), daemon=True)
            started[ours].start()
            theirs.close()
        # A link has threads, so none is made before the last fork.
        self._helpers += [_Helper(own, Link(ours, shared)) for ours, own in started.items()]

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
    def __init__(self, process: Any, link: Link) -> None:
        self._process, self._link = process, link
        self._tickets = count()
        self._arrived: dict[int, list[Any]] = {}

    def send(self, task: Task[Any]) -> int:
        self._link.send((ticket := next(self._tickets), task))
        return ticket

    def has(self, ticket: int) -> bool:
        return ticket in self._arrived or self._link.has_news()

    def receive(self, ticket: int) -> list[Any]:
        """The task's result in a list, which is empty if there is none."""
        with suppress(EOFError):
            while ticket not in self._arrived:
                self._arrived.update([self._link.receive()])
        return self._arrived.pop(ticket, [])

    def stop(self) -> None:
        self._process.terminate()
        self._process.join()
        self._link.close()


def _serve(connection: Connection, build: Callable[[], Shared], others: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for other in others:  # or no helper would see its parent go
        other.close()
    with threads(), suppress(EOFError):
        link = Link(connection, build(), on_close=partial(os._exit, 0))
        while True:
            ticket, task = link.receive()
            outcome = []
            with suppress(Exception):
                outcome.append(task())
            sys.stdout.flush()
            link.send((ticket, outcome))
