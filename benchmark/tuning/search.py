"""A trial is an ordinary run, so a search that is stopped or lengthened repeats nothing."""

import logging
from dataclasses import dataclass
from itertools import chain

from optuna.trial import FrozenTrial
from optuna.trial import Trial as OpenTrial

from benchmark.execution.orchestrator import Orchestrator
from benchmark.planning.part import Part, cells
from benchmark.planning.plan import Plan
from benchmark.planning.row_plan import RowPlan
from benchmark.planning.search_space import search_space, table_values
from benchmark.planning.settings import Values
from benchmark.planning.tuned_values import equal_trials
from benchmark.records.layout import Metric
from benchmark.records.record import Record
from benchmark.tables.tuned import Trial, TunedRow, TunedValues
from benchmark.training.job import Job
from benchmark.tuning.sampler import Sampler
from data_modules.errors import InputError

log = logging.getLogger("fedshift")
FEW_IMAGES = 200  # at which an accuracy's standard error is about 3 points


@dataclass
class Search:
    """Of one method and model, on one part."""

    row: RowPlan
    part: Part

    def __post_init__(self) -> None:
        self.table_row = self.row
        # A score on training data would reward overfitting.
        settings = {k: v for k, v in self.row.budget.search.items() if k not in self.row.fixed}
        self.row = self.row.with_layer("search setting", settings | {"hold_out_validation": True})
        space, values = search_space(self.row), table_values(self.row)
        self.sampler = Sampler(space, {key: values[key] for key in space}, self.row.config.lr)
        self.records: list[Record] = []
        self.diverged: set[int] = set()

    def job(self, values: Values) -> Job:
        return self.part.job(self.row.with_layer("tuned value", values), seed=0)

    def tell(self, trial: OpenTrial, record: Record, metric: Metric) -> None:
        self.records.append(record)
        self.sampler.study.tell(trial, _validation(record, metric))
        if _diverged(record):
            self.diverged.add(trial.number)

    def leader(self) -> FrozenTrial | None:
        """The best trial whose values have diverged nowhere."""
        stable = (t for t in self.sampler.study.trials if t.number not in self.diverged)
        return max(stable, key=lambda trial: trial.value or 0, default=None)

    def choice(self, best: FrozenTrial) -> TunedRow:
        row, study, space = self.row, self.sampler.study, self.sampler.space
        return TunedRow(
            row=row.title,
            part=self.part.name,
            values=best.params,
            validation=best.value,
            default_validation=study.trials[0].value,
            method=row.method.name,
            model=row.model,
            revision=row.method.revision,
            dataset=self.part.data.name,
            fingerprint=self.part.data.fingerprint,
            protocol=self.part.protocol.name,
            split=self.part.data.split,
            optimizer=row.optimizer,
            target=self.part.target,
            table_lr=row.table_lr,
            validation_images=sum(self.records[0].data["validation"].values()),
            at_edge=[k for k, v in best.params.items() if v in (space[k].low, space[k].high)],
            tried=[
                Trial(values=t.params, validation=t.value, diverged=t.number in self.diverged)
                for t in study.trials
            ],
        )


def tune(plan: Plan, orchestrator: Orchestrator, trials: int | None, metric: Metric) -> TunedValues:
    """The plan must be made with `to_tune`."""
    usual = equal_trials(plan.table, plan.budget, plan.parts[0])
    if (trials := usual if trials is None else trials) < 1:
        raise InputError(f"A search needs at least one trial, not {trials}.")
    for reason in dict.fromkeys(row.unavailable for row, _ in cells(plan.parts) if row.unavailable):
        log.warning("Not tuned: %s.", reason)
    if not (searches := searches_of(plan)):
        raise InputError("No row of this table can be run here and has a value to tune.")
    for number in range(1, trials + 1):
        log.info("Trial %d of %d", number, trials)
        asked = [search.sampler.ask() for search in searches]
        jobs = [search.job(trial.params) for search, trial in zip(searches, asked, strict=True)]
        for search, job in zip(searches, jobs, strict=True):
            orchestrator.tracker.parents[job.id] = f"{search.row.title}, {search.part.name}"
        records = orchestrator.run(
            jobs,
            score=lambda r: f"validation {_validation(r, metric):.2f}%",
            times=trials - number + 1,
        )
        for search, trial, record in zip(searches, asked, records, strict=True):
            search.tell(trial, record, metric)
    if plan.request.seeds:
        _strike_what_diverges(searches, orchestrator)
    return TunedValues(
        table=plan.table.id,
        budget=plan.budget,
        metric=metric,
        trials=trials,
        seeds=plan.request.seeds or 0,
        origin=plan.request.origin(),
        devices=sorted({r.environment["device"] for search in searches for r in search.records}),
        choices=_choices(searches),
    )


def searches_of(plan: Plan) -> list[Search]:
    """Rows of one method and model share a search: that of the row which leaves most open."""
    alike: dict[tuple[str, ...], list[tuple[RowPlan, Part]]] = {}
    for row, part in cells(plan.parts):
        if not row.unavailable and search_space(row):
            alike.setdefault((row.method.name, row.model, part.name), []).append((row, part))
    return [Search(*min(same, key=lambda cell: len(cell[0].fixed))) for same in alike.values()]


def _strike_what_diverges(searches: list[Search], orchestrator: Orchestrator) -> None:
    """The best rate on one seed is often near the edge of stability, and past it on another."""
    while leaders := [(search, best) for search in searches if (best := search.leader())]:
        log.info("Checking that the values of %d rows diverge on no seed", len(leaders))
        jobs = [
            [
                s.part.job(s.table_row.with_layer("tuned value", best.params), n)
                for n in s.part.seeds
            ]
            for s, best in leaders
        ]
        records = orchestrator.run(list(chain(*jobs)), score=lambda _: "stable")
        diverged, searches = {r.id for r in records if _diverged(r, "run")}, []
        for (search, best), own in zip(leaders, jobs, strict=True):
            if any(job.id in diverged for job in own):
                search.diverged.add(best.number)
                searches.append(search)


def _choices(searches: list[Search]) -> list[TunedRow]:
    choices = []
    for search in searches:
        where = f"{search.row.title}, {search.part.name}"
        if not (best := search.leader()):
            log.warning("%s: every trial diverged, so it is not tuned.", where)
            continue
        choice = search.choice(best)
        for key in choice.at_edge:
            value = choice.values[key]
            log.warning("%s: %s = %g is at the edge of its range.", where, key, value)
        choices.append(choice)
    if (
        fewest := min((c.validation_images or 0 for c in choices), default=FEW_IMAGES)
    ) < FEW_IMAGES:
        log.warning(
            "Some values were chosen on only %d validation images. --set validation_share= gives "
            "more.",
            fewest,
        )
    return choices


def _diverged(record: Record, kind: str = "trial") -> bool:
    """A failure says nothing about the values, so it ends the search."""
    if record.status == "failed":
        raise InputError(f"A {kind} of {record.config['method']} failed: {record.reason}")
    return record.status != "done"


def _validation(record: Record, metric: Metric) -> float:
    """Of the last round, which is the one that tables show."""
    if _diverged(record):
        return 0.0
    last = record.history[-1]
    scores = last if metric == "accuracy" else last.balanced
    if scores is None:
        raise InputError(f"The record {record.id} has no {metric}. Add --force to train it again.")
    return scores.validation_mean
