"""Starts the suite's own processes quickly."""

import gc
import os
import signal
import sys
import threading
import time
from importlib import import_module


def preload(module: str = "benchmark.runs.orchestrator") -> None:
    """Imports without the garbage collector, which would walk the libraries' objects again and
    again. Frozen, they also stay shared with forked helpers."""
    if module not in sys.modules:
        gc.disable()
        try:
            import_module(module)
        finally:
            gc.freeze()
            gc.enable()


def start_worker(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and no worker outlives it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    preload()
