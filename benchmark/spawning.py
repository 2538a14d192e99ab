"""Starts processes afresh, and deaf to Ctrl-C, which a terminal sends to every one of them.

A process can ignore it only once it has loaded its code, and until then would end in a traceback.
So it inherits a mask that blocks the signal."""

import signal
import sys
from multiprocessing import resource_tracker

from loky.backend.context import LokyContext
from loky.backend.process import LokyProcess


class _Process(LokyProcess):  # type: ignore[misc]
    def start(self) -> None:
        if sys.platform == "win32":  # which has no masks
            return super().start()
        resource_tracker.ensure_running()  # loky would start it next, and that lifts the mask
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            super().start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)


class SpawnContext(LokyContext):  # type: ignore[misc]
    Process = _Process
