"""Starts the suite's own processes quickly."""

import ctypes
import gc
import os
import platform
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

ENGINE = "benchmark.api.actions"
# glibc's options, by their numbers: it keeps what a step frees, and need not fault it in again.
# It would map each block over 32 MB afresh, and a large batch's activations are such blocks.
ALLOCATOR = {-1: ("MALLOC_TRIM_THRESHOLD_", -1), -4: ("MALLOC_MMAP_MAX_", 0)}


def preload() -> None:
    if ENGINE not in sys.modules:
        # What Apple's GPU has no kernel for goes to the CPU. torch reads this as it loads.
        os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")
        with without_collection():
            import_module(ENGINE)
        _keep_freed_memory()


@contextmanager
def without_collection() -> Iterator[None]:
    """For imports: the garbage collector would walk the libraries' objects again and again.
    Frozen, they also stay shared with forked workers."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _keep_freed_memory() -> None:
    for option, (variable, size) in ALLOCATOR.items():
        if platform.libc_ver()[0] == "glibc" and variable not in os.environ:
            ctypes.CDLL(None).mallopt(option, size)


def start_worker(parent: int) -> None:
    follow_parent(parent)
    preload()


def follow_parent(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and no worker outlives it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
