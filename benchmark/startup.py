"""Starts the suite's own processes quickly."""

import ctypes
import gc
import os
import platform
import signal
import sys
import threading
import time
from importlib import import_module
from types import ModuleType
from typing import Any

ENGINE = "benchmark.runs.orchestrator"
# glibc's options, by their numbers: it keeps what a step frees, and need not fault it in again.
ALLOCATOR = {-1: ("MALLOC_TRIM_THRESHOLD_", 2**28), -3: ("MALLOC_MMAP_THRESHOLD_", 2**25)}


def preload() -> None:
    """Imports without the garbage collector, which would walk the libraries' objects again and
    again. Frozen, they also stay shared with forked helpers."""
    if ENGINE not in sys.modules:
        gc.disable()
        signals = _DeferredSignal("scipy.signal")
        sys.modules.setdefault(signals.__name__, signals)
        try:
            import_module(ENGINE)
        finally:
            signals.withdraw()
            gc.freeze()
            gc.enable()
        _keep_freed_memory()


class _DeferredSignal(ModuleType):
    """Lightning imports torchmetrics, which imports scipy.signal only to ask if it has `hamming`.
    That is a sixth of the start-up. Any other question gets the real module's answer."""

    hamming = None

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # `inspect` asks every module for it
            raise AttributeError(name)
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


def _keep_freed_memory() -> None:
    for option, (variable, size) in ALLOCATOR.items():
        if platform.libc_ver()[0] == "glibc" and variable not in os.environ:
            ctypes.CDLL(None).mallopt(option, size)


def start_worker(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and no worker outlives it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    preload()
