"""Asks a person before hours of training."""

import os
import sys
from contextlib import suppress

from rich.console import Console
from rich.prompt import Confirm

from benchmark.execution.progress import duration
from data_modules.errors import InputError

UNASKED_SECONDS = 3_600


def require_consent(seconds: float, budget: str) -> None:
    if seconds <= UNASKED_SECONDS or not _someone_is_there():
        return
    question = f"This will take about {duration(seconds)} at the {budget} budget. Start?"
    with suppress(EOFError):
        if Confirm.ask(question, console=Console(stderr=True), default=False):
            return
    smaller = "smoke" if budget in ("cpu", "smoke") else "cpu"
    raise InputError(
        f"Nothing was trained. --budget {smaller} (for make, BUDGET={smaller}) is a quicker look, "
        "and --yes starts without asking."
    )


def _someone_is_there() -> bool:
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        return False
    with suppress(OSError, AttributeError):  # to read would suspend a job in the background
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True
