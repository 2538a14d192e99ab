"""A process for MLflow, so that no round waits for a store. Loading MLflow and making a database
take as long as loading PyTorch, and would slow that, so it starts with the first run."""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress

from benchmark.startup import follow_parent

executor: ProcessPoolExecutor | None = None


@contextmanager
def started() -> Iterator[None]:
    from benchmark.spawning import SpawnContext

    global executor
    own = None
    with suppress(OSError, NotImplementedError):  # without semaphores, MLflow stays in this process
        if not executor:
            own = ProcessPoolExecutor(1, SpawnContext(), _prepare, (os.getpid(),))
    if not own:
        yield
        return
    with own as executor:
        try:
            yield
        finally:
            executor = None


def _prepare(parent: int) -> None:
    follow_parent(parent)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a stopped command's runs are still to be marked
    os.dup2(2, 1)  # stdout may be promised to --json
