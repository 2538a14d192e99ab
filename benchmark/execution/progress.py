"""Progress on stderr, with the time left: a bar on a terminal, and plain lines elsewhere."""

import logging
import time
from collections.abc import Callable
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from benchmark.execution.estimate import wall_seconds
from benchmark.records.record import Record
from benchmark.training.job import Job

log = logging.getLogger("fedshift")
Score = Callable[[Record], str]
"""What is shown of a run that has ended."""
LINE_SECONDS = 30
TRUSTED_SHARE = 0.1  # of the work, after which the measured pace replaces the estimate


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 1.5 * size:
            return (
                f"{seconds / size:.1f} {unit}"
                if seconds < 10 * size
                else f"{seconds / size:.0f} {unit}"
            )
    return f"{max(1, seconds):.0f} s"


def describe(job: Job) -> str:
    column = f", {job.column}" if job.column else ""
    return f"{job.label} on {job.backbone.title}{column}, seed {job.config.seed}"


def mean_test_score(record: Record) -> str:
    return f"{record.mean:.2f}%"


class ProgressBar:
    def __init__(self, seconds: dict[str, float], workers: int, score: Score, timed: bool) -> None:
        """Unless `timed`, the seconds are only the runs' shares of the work."""
        self._estimates, self._workers, self._score, self._timed = seconds, workers, score, timed
        self._shares = dict.fromkeys(seconds, 0.0)
        self._resumed: dict[str, float] = {}
        self._active: dict[str, str] = {}
        self._ended = 0
        self._started = self._last_line = time.monotonic()
        console = Console(stderr=True)
        columns = (
            BarColumn(20),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False),
        )
        self._bar = Progress(
            *columns,
            console=console,
            transient=True,
            disable=not console.is_terminal,
            auto_refresh=False,  # a run's workers may be forked, and must not inherit a held lock
        )
        self._task = self._bar.add_task("starting", total=sum(seconds.values()))

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def on_round(self, job: Job, done: int) -> None:
        self._resumed.setdefault(job.id, done / job.config.rounds)
        self._shares[job.id] = done / job.config.rounds
        self._active[job.id] = f"{job.label} {done}/{job.config.rounds}"
        self._refresh()
        if self._bar.disable and time.monotonic() - self._last_line >= LINE_SECONDS:
            self._line(f"  {self._status()}")

    def on_record(self, job: Job, record: Record) -> None:
        self._shares[job.id] = 1.0
        self._active.pop(job.id, None)
        self._ended += 1
        self._refresh()
        ended, total = self._ended, len(self._shares)
        outcome = f"{record.status}: {record.reason}"
        if record.status == "done":
            outcome = f"{self._score(record)} in {duration(record.seconds)}"
        left = f"; {self._left()}" if ended < total else ""
        self._line(f"[{ended}/{total}] {describe(job)}: {outcome}{left}")

    def _left(self) -> str:
        left = [(1 - self._shares[run]) * seconds for run, seconds in self._estimates.items()]
        here = self._work(self._shares) - self._work(self._resumed)
        pace = 1.0
        if here > TRUSTED_SHARE * sum(self._estimates.values()):
            pace = (time.monotonic() - self._started) * self._workers / here
        elif not self._timed:
            return "the time left is not known yet"
        return f"about {duration(pace * wall_seconds(left, self._workers))} left"

    def _work(self, shares: dict[str, float]) -> float:
        return sum(share * self._estimates[run] for run, share in shares.items())

    def _status(self) -> str:
        return f"{self._left()}; {', '.join(self._active.values())}"

    def _refresh(self) -> None:
        self._bar.update(self._task, completed=self._work(self._shares), description=self._status())
        self._bar.refresh()

    def _line(self, text: str) -> None:
        log.info("%s", text)
        self._last_line = time.monotonic()
