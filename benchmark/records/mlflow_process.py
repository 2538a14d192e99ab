"""A process for MLflow. Loading it and making a database take as long as loading PyTorch, so a
command has that done on another core meanwhile, and no round waits for a store."""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmark.startup import follow_parent, without_collection

executor: ProcessPoolExecutor | None = None


@contextmanager
def started(folder: Path) -> Iterator[None]:
    """It writes nothing in `folder` until it is given a run."""
    from loky.backend import get_context

    global executor
    own = None
    with suppress(OSError, NotImplementedError):  # without semaphores, MLflow stays in this process
        if not executor:
            own = ProcessPoolExecutor(1, get_context("loky"), _prepare, (os.getpid(),))
    if not own:
        yield
        return
    with own as executor:
        own.submit(_load, Path(folder))
        try:
            yield
        finally:
            executor = None


def _prepare(parent: int) -> None:
    follow_parent(parent)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a stopped command's runs are still to be marked
    os.dup2(2, 1)  # stdout may be promised to --json


def _load(folder: Path) -> None:
    from benchmark.records.mlflow_store import MlflowStore

    with suppress(Exception), without_collection():  # the first write reports any fault
        MlflowStore(folder).load()
