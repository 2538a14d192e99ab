"""Hands a tracker's work to MLflow's own process, where a command has started one."""

import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from importlib import import_module
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from benchmark.records import mlflow_process
from benchmark.records.mlflow_store import MlflowStore
from benchmark.records.record import Progress, Record
from benchmark.records.tracking import Tracker
from benchmark.startup import without_collection

log = logging.getLogger("fedshift")
_there: Tracker
"""In MLflow's process: the one that does the work."""


class BackgroundTracker(Tracker):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._executor, self._opened = mlflow_process.executor, False
        self._sent: deque[tuple[str, Future[list[str]]]] = deque()

    def log(self, record: Record) -> None:
        if not self._executor:
            return super().log(record)
        if not self._opened:
            self._opened = True
            self._send("", _open, self.store.folder, self.experiment, self.table, self.searching)
        self._collect(wait=False)
        # Progress holds all the rounds so far, so a slow store can be spared some of it.
        if not (isinstance(record, Progress) and any(run == record.id for run, _ in self._sent)):
            self._send(record.id, _log, record, self.parents.get(record.id))

    def __exit__(self, kind: type | None, *_: object) -> None:
        if not self._opened:
            return super().__exit__(kind)
        if kind:  # a stop is prompt, and the next command adds what is left out
            self._sent = deque(s for s in self._sent if not (s[0] and s[1].cancel()))
        self._send("", _close, kind and BaseException)
        self._collect(wait=True)

    def _send(self, run: str, work: Callable[..., None], *arguments: Any) -> None:
        assert self._executor
        try:
            self._sent.append((run, self._executor.submit(_warnings_of, work, *arguments)))
        except BrokenExecutor:
            self.store.give_up("its process was killed")

    def _collect(self, wait: bool) -> None:
        while self._sent and (wait or self._sent[0][1].done()):
            try:
                for warning in self._sent.popleft()[1].result():
                    log.warning("%s", warning)
            except BrokenExecutor:
                self.store.give_up("its process was killed")


def _warnings_of(work: Callable[..., None], *arguments: Any) -> list[str]:
    """The command prints them, above its progress bar."""
    log.handlers, log.propagate = [kept := BufferingHandler(capacity=1_000)], False
    work(*arguments)
    return [entry.getMessage() for entry in kept.buffer]


def _open(folder: Path, experiment: str, table: str | None, searching: bool) -> None:
    global _there
    _there = Tracker(MlflowStore(folder), experiment, table, searching=searching)
    with suppress(Exception), without_collection():  # the first write reports any fault
        import_module("mlflow")


def _log(record: Record, parent: str | None) -> None:
    if parent:
        _there.parents[record.id] = parent
    _there.log(record)


def _close(kind: type | None) -> None:
    _there.__exit__(kind)
