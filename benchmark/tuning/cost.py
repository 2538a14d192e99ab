"""What a search and the table after it will cost, before either starts."""

from dataclasses import dataclass

from benchmark.execution.estimate import (
    can_estimate,
    estimate_seconds,
    first_pass_seconds,
    wall_seconds,
)
from benchmark.execution.orchestrator import Orchestrator
from benchmark.planning.part import cells
from benchmark.planning.plan import Plan
from benchmark.records.layout import Metric
from benchmark.training.job import Job
from benchmark.tuning.search import Search, searches_of


@dataclass(frozen=True)
class Cost:
    runs: int
    """At most, since a trial may turn out to be one of the table's runs."""
    seconds: float | None
    """Unknown before the data is downloaded."""
    at_a_time: int


def cost_of(plan: Plan, orchestrator: Orchestrator, trials: int, metric: Metric) -> Cost:
    """The plan must be made with `to_tune`. Values change a run's id, but not its time."""
    searches = searches_of(plan)
    left = [_trials_left(search, orchestrator, trials, metric) for search in searches]
    stages = [
        [s.job({}) for s, count in zip(searches, left, strict=True) if count > number]
        for number in range(trials)
    ]
    by_row = {id(s.table_row): (s, count) for s, count in zip(searches, left, strict=True)}
    stages.append([])
    for row, part in ((row, part) for row, part in cells(plan.parts) if not row.unavailable):
        search, undecided = by_row.get(id(row), (None, 0))
        if search and not undecided and (best := search.leader()):
            row = row.with_layer("tuned value", best.params)
        runs = (part.job(row, seed) for seed in part.seeds)
        stages[-1] += [job for job in runs if undecided or not orchestrator.finished(job)]
    if not (jobs := [job for stage in stages for job in stage]):
        return Cost(0, 0, 1)
    workers = orchestrator.executor.side_by_side(jobs)
    return Cost(len(jobs), _seconds(stages, workers) if can_estimate(jobs) else None, workers)


def _trials_left(search: Search, orchestrator: Orchestrator, trials: int, metric: Metric) -> int:
    """It replays those that are finished."""
    for done in range(trials):
        trial = search.sampler.ask()
        if not (record := orchestrator.finished(search.job(trial.params))):
            return trials - done
        search.tell(trial, record, metric)
    return 0


def _seconds(stages: list[list[Job]], workers: int) -> float:
    """A stage starts when the one before it has ended."""
    jobs = list({job.id: job for stage in stages for job in stage}.values())
    each, once = estimate_seconds(jobs), first_pass_seconds(jobs)
    durations = [list(once.values()), *([each[job.id] for job in stage] for stage in stages)]
    return sum(wall_seconds(seconds, workers) for seconds in durations)
