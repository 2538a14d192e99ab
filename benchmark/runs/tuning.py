"""An equal search for every row, on validation data. A trial is an ordinary run, so a search that
is stopped or lengthened repeats nothing."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from benchmark.runs.choices import Choice, Choices, not_set, place_of, with_values
from benchmark.runs.job import Job
from benchmark.runs.layout import Metric
from benchmark.runs.orchestrator import Orchestrator
from benchmark.runs.plan import Plan
from benchmark.runs.records import Record
from data_modules.errors import InputError

log = logging.getLogger("fedshift")
LR_FACTOR = 10
RANDOM_TRIALS = 5


@dataclass
class Search:
    """One row on one part. Its first trial has the table's own values."""

    job: Job
    space: dict[str, BaseDistribution]
    study: optuna.Study = field(init=False)

    def __post_init__(self) -> None:
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=RANDOM_TRIALS)
        self.study = optuna.create_study(sampler=sampler, direction="maximize")
        self.study.enqueue_trial(
            {key: value for key, value in _values(self.job).items() if key in self.space}
        )

    def choice(self) -> Choice:
        (row, part), best = place_of(self.job), self.study.best_trial
        default = self.study.trials[0].value
        return Choice(
            row=row,
            part=part,
            values=best.params,
            validation=best.value,
            default_validation=default,
        )


def tune(plan: Plan, orchestrator: Orchestrator, trials: int, metric: Metric) -> Choices:
    if trials < 1:
        raise InputError(f"A search needs at least one trial, not {trials}.")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    firsts = [row[0] for part in plan.parts for row in part.rows if row]
    for reason in dict.fromkeys(job.unavailable for job in firsts if job.unavailable):
        log.warning("Not tuned: %s.", reason)
    held_out = {"hold_out_validation": True}  # a score on training data would reward overfitting
    jobs = {place_of(job): with_values(job, held_out) for job in firsts if not job.unavailable}
    if not jobs:
        raise InputError("No row of this table can be run here, so there is nothing to tune.")
    searches = [Search(job, not_set(search_space(job), plan, job)) for job in jobs.values()]
    for number in range(1, trials + 1):
        log.info("Trial %d of %d", number, trials)
        asked = [search.study.ask(search.space) for search in searches]
        tried = [with_values(s.job, trial.params) for s, trial in zip(searches, asked, strict=True)]
        batch = replace(
            plan, parts=[replace(plan.parts[0], rows=[tried])], notes=plan.notes * (number == 1)
        )
        records = {record.id: record for record in orchestrator.run(batch)}
        for search, trial, job in zip(searches, asked, tried, strict=True):
            search.study.tell(trial, _validation(records[job.id], metric))
    choices = [search.choice() for search in searches]
    return Choices(
        table=plan.table.id, budget=plan.budget, metric=metric, trials=trials, choices=choices
    )


def search_space(job: Job) -> dict[str, BaseDistribution]:
    """The rate, and what the method declares `tunable`. A range stretches to the table's value."""
    lr, values = job.config.lr, _values(job)
    space: dict[str, BaseDistribution] = {
        "lr": FloatDistribution(lr / LR_FACTOR, lr * LR_FACTOR, log=True)
    }
    for name, declared in job.method().settings.model_fields.items():
        extra: Any = declared.json_schema_extra or {}
        if "search" in extra:
            key = f"{job.config.method}.{name}"
            low, high = min(*extra["search"], values[key]), max(*extra["search"], values[key])
            kind: Any = IntDistribution if declared.annotation is int else FloatDistribution
            space[key] = kind(low, high, log=extra["log"] and low > 0)
    return space


def _values(job: Job) -> dict[str, Any]:
    own = job.config.hyperparameters
    return {"lr": job.config.lr} | {f"{job.config.method}.{key}": own[key] for key in own}


def _validation(record: Record, metric: Metric) -> float:
    """Of the last round, which is the one that tables show."""
    if record.status == "failed":
        raise InputError(f"A trial of {record.config['method']} failed: {record.reason}")
    if record.status != "done":
        return 0.0
    last = record.history[-1]
    scores = last if metric == "accuracy" else last.balanced
    if scores is None:
        raise InputError(f"The record {record.id} has no {metric}. Add --force to train it again.")
    return scores.validation_mean
