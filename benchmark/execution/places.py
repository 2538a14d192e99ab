"""How many runs each device holds at a time, and which run goes where."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace

import torch

from benchmark.training.job import Job

RUNS_PER_GPU = 8


def gpu_places(free: dict[torch.device, int], largest: float, cores: int) -> list[torch.device]:
    """A GPU for each run at a time, taken in turn. `largest` is a generous guess of a run's bytes,
    so a GPU where none fits still gets one, unless it is much fuller than another."""
    freest = max(free.values())
    fitting = {
        gpu: min(RUNS_PER_GPU, int(free[gpu] / largest)) or int(2 * free[gpu] >= freest)
        for gpu in sorted(free, key=lambda gpu: -free[gpu])
    }
    turns = [gpu for turn in range(RUNS_PER_GPU) for gpu in fitting if turn < fitting[gpu]]
    return turns[: max(cores, len(set(turns)))]


@dataclass
class Placement:
    waiting: list[Job]
    places: list[torch.device]
    _running: dict[str, Job] = field(default_factory=dict)
    _crowds: dict[str, int] = field(default_factory=dict)
    """By job id: the most runs that its device has held since it started."""
    _limits: dict[str, int] = field(default_factory=dict)
    """By row: the most that may, once one of its runs has been out of memory."""

    def take(self) -> Job | None:
        """The first waiting job that there is room for, on the emptiest device."""
        room = Counter(self.places)
        for device in sorted(room, key=lambda device: len(self._on(device))):
            there = self._on(device)
            if (crowd := len(there) + 1) > min([room[device], *map(self._limit, there)]):
                continue
            for number, job in enumerate(self.waiting):
                if crowd <= self._limit(job):
                    placed = self._running[job.id] = replace(job, device=device)
                    del self.waiting[number]
                    for run in (placed, *there):
                        self._crowds[run.id] = max(crowd, self._crowds.get(run.id, 0))
                    return placed
        return None

    def release(self, job: Job) -> int:
        """Returns its crowd."""
        del self._running[job.id]
        return self._crowds.pop(job.id)

    def retry(self, job: Job, crowd: int) -> int:
        """Among half as many at most. Returns that number."""
        self._limits[job.label] = int(min(crowd // 2, self._limit(job)))
        self.waiting.append(job)
        return self._limits[job.label]

    def _on(self, device: torch.device) -> list[Job]:
        return [job for job in self._running.values() if job.device == device]

    def _limit(self, job: Job) -> float:
        return self._limits.get(job.label, math.inf)
