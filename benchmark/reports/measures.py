"""What a cell can show of a record."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import ceil
from statistics import fmean, median, stdev
from typing import TypeVar

from benchmark.records.layout import Metric, Selection
from benchmark.records.record import Evaluation, Record, Scores
from benchmark.tables.spec import reads_the_score

Entry = TypeVar("Entry", bound=Scores)
MEBIBYTE, MEGABYTE = 2**20, 10**6
NEAR_PEAK = 0.95
NOT_RECORDED = "not recorded"
WHEN: dict[Selection, str] = {
    "last": "after the last round",
    "validation": "after the round with the best validation score",
    "oracle": "after the best test round (oracle: it peeks at the test data)",
}


@dataclass(frozen=True)
class Measure:
    heading: str
    lead: str
    """With {} where the selection rule belongs."""
    value: Callable[[Record, str | None, Selection], float | None]
    """Of one domain, or of the whole run."""
    reported: str = "Avg"
    """Its column in the papers' tables."""
    lower_is_better: bool = False
    digits: int = 2
    has_best: bool = True
    """A dataset's size has none."""
    across: Callable[[list[float]], float | None] | None = None
    """Makes one figure of the values of all the clients or domains, in place of their mean."""
    by_round: Callable[[Evaluation, str | None], float | None] | None = None
    """Its value after a scored round, if it has a curve."""
    absent: str = "–"
    """What a cell shows if a run has no value."""
    follows_weights: bool = False
    """Whether it reads the run's mean test score, which a table may weight by test size."""

    each: Callable[[Record, str | None, Selection], list[float | None]] | None = None
    """Its value for each client, where a record has more than its domains'."""

    def members(self, record: Record, domain: str | None, when: Selection) -> list[float | None]:
        """Its value for each client or domain."""
        if self.each:
            return self.each(record, domain, when)
        return [self.value(record, name, when) for name in ([domain] if domain else record.scores)]

    @property
    def worst_of(self) -> Callable[[list[float]], float]:
        """Of `members`, which are plain scores if the measure is `across` them."""
        return max if self.lower_is_better and not self.across else min

    @property
    def in_points(self) -> bool:
        """Whether it is a percentage."""
        return "(%" in self.lead


def history(record: Record, balanced: bool) -> list[Scores]:
    if not balanced:
        return list(record.history)
    return [entry.balanced for entry in record.history if entry.balanced]


def _score(
    balanced: bool, record: Record, domain: str | None, selection: Selection
) -> float | None:
    if not (entries := history(record, balanced)):
        return _mean_recall(record, domain) if selection == "last" else None
    return _part(_chosen(entries, selection), domain)


def _each_score(
    balanced: bool, record: Record, domain: str | None, selection: Selection
) -> list[float | None]:
    """A client with a model of its own has the mean of its scores on the domains."""
    names = [domain] if domain else list(record.scores)
    if record.config.get("target") or not _averages_clients(record):
        return [_score(balanced, record, name, selection) for name in names]
    entries, clients = history(record, balanced), defaultdict(list)
    for name in names if entries else ():
        for client, score in _chosen(entries, selection).by_client.get(name, {}).items():
            clients[client].append(score)
    return [*map(fmean, clients.values())] or [None]


def _averages_clients(record: Record) -> bool:
    """A record without `by_client` shows it by having more predictions than test images."""
    if record.history[-1].by_client:
        return True
    if record.scores_clients or "state" not in record.artifacts:
        return False
    predictions = sum(sum(row) for confusion in record.confusion.values() for row in confusion)
    pixels = record.config["image_size"] ** 2 if record.data.get("score") == "dice" else 1
    return bool(predictions > pixels * sum(record.data["test"].values()))


def _chosen(entries: Sequence[Entry], selection: Selection) -> Entry:
    return {
        "last": entries[-1],
        "validation": max(entries, key=lambda entry: entry.validation_mean),
        "oracle": max(entries, key=lambda entry: entry.mean),
    }[selection]


def _part(entry: Scores, domain: str | None) -> float | None:
    return entry.scores.get(domain) if domain else entry.mean


def _validation(entry: Evaluation, domain: str | None) -> float | None:
    return entry.validation_scores.get(domain) if domain else entry.validation_mean


def _macro_f1(record: Record, domain: str | None, _: Selection) -> float | None:
    """Over the classes that are present or predicted."""

    def f1(confusion: list[list[int]]) -> float:
        totals = [sum(row) + sum(r[c] for r in confusion) for c, row in enumerate(confusion)]
        return 100 * fmean(2 * confusion[c][c] / total for c, total in enumerate(totals) if total)

    return _of({name: f1(confusion) for name, confusion in record.confusion.items()}, domain)


def _mean_of_last(count: int, record: Record, domain: str | None, _: Selection) -> float | None:
    since = record.history[-1].round - count
    scores = [_part(entry, domain) for entry in record.history if entry.round > since]
    known = [score for score in scores if score is not None]
    return fmean(known) if len(known) == count else None


def _until(
    goal: float,
    cost: Callable[[Record, Evaluation], float],
    record: Record,
    domain: str | None,
    _: Selection,
) -> float | None:
    reached = (entry for entry in record.history if (_part(entry, domain) or 0) >= goal)
    return next((cost(record, entry) for entry in reached), None)


def _megabytes(record: Record, entry: Evaluation) -> float:
    """A record without `bytes_sent` has its total only, which is spread evenly over its rounds."""
    evenly = (record.bytes_up + record.bytes_down) * entry.round / record.history[-1].round
    return (evenly if entry.bytes_sent is None else entry.bytes_sent) / MEGABYTE


def _few_shot(shots: int) -> Measure:
    return Measure(
        f"{shots}-shot",
        f"{shots}-shot is the mean test accuracy (%) of new clients with up to {shots} "
        f"example{'s' * (shots != 1)} per class to adapt on",
        lambda record, *_: _of(record.new_clients.get(shots, {}), None),
        f"{shots}-shot",
        absent="no new clients",
    )


def _mean_recall(record: Record, domain: str | None) -> float | None:
    """For a record whose history has no balanced accuracy."""
    recalls = {
        name: 100 * fmean(row[true] / sum(row) for true, row in enumerate(confusion) if sum(row))
        for name, confusion in record.confusion.items()
    }
    return None if record.scores_clients else _of(recalls, domain)


def _of(values: dict[str, float], domain: str | None) -> float | None:
    return values.get(domain) if domain else fmean(values.values()) if values else None


def _round_time(record: Record) -> float | None:
    seconds = record.diagnostics.get("round_seconds", [])
    return median(seconds[1:] or seconds) if seconds else None


def _images(counts: dict[str, int], domain: str | None) -> float | None:
    """A domain's clients are named DOMAIN/1, DOMAIN/2, and so on."""
    by_domain: Counter[str] = Counter()
    for name, count in counts.items():
        by_domain[name.partition("/")[0]] += count
    return _of(dict(by_domain), domain)


def _rounds_to_peak(record: Record) -> int:
    peak = max(entry.mean for entry in record.history)
    return next(entry.round for entry in record.history if entry.mean >= NEAR_PEAK * peak)


MEASURES = {
    "accuracy": Measure(
        "accuracy",
        "Test accuracy (%) {}",
        partial(_score, False),
        each=partial(_each_score, False),
        by_round=_part,
        follows_weights=True,
    ),
    "dice": Measure(
        "Dice",
        "Dice (%) of an image's mask, averaged over the test images, {}",
        partial(_score, False),
        each=partial(_each_score, False),
        by_round=_part,
        follows_weights=True,
    ),
    "balanced-accuracy": Measure(
        "balanced accuracy",
        "Balanced test accuracy (%) {}",
        partial(_score, True),
        "balanced",
        each=partial(_each_score, True),
        by_round=lambda entry, domain: _part(entry.balanced, domain) if entry.balanced else None,
        follows_weights=True,
    ),
    "validation": Measure(
        "validation",
        "Validation accuracy (%) {}",
        lambda record, domain, selection: _validation(_chosen(record.history, selection), domain),
        "validation accuracy",
        by_round=_validation,
    ),
    "macro-f1": Measure("macro F1", "Macro F1 (%) after the last round", _macro_f1, "macro F1"),
    "auc": Measure(
        "AUC",
        "AUC (%) is the mean over classes, each against the rest, after the last round",
        lambda record, domain, _: _of(record.auc, domain),
        "AUC",
    ),
    "worst": Measure(
        "worst",
        "Worst is the test score (%) of the worst client or domain {}",
        partial(_score, False),
        "worst",
        across=min,
        each=partial(_each_score, False),
        absent=NOT_RECORDED,
    ),
    "worst-tenth": Measure(
        "worst tenth",
        "Worst tenth is the mean test score (%) of the worst tenth of the clients or domains {}",
        partial(_score, False),
        "worst tenth",
        across=lambda scores: fmean(sorted(scores)[: ceil(len(scores) / 10)]),
        each=partial(_each_score, False),
        absent=NOT_RECORDED,
    ),
    "spread": Measure(
        "spread",
        "Spread is the standard deviation of the clients' or domains' test scores {}",
        partial(_score, False),
        "spread",
        lower_is_better=True,
        across=lambda scores: stdev(scores) if len(scores) > 1 else None,
        each=partial(_each_score, False),
    ),
    **{f"{shots}-shot": _few_shot(shots) for shots in (0, 1, 5, 10)},
    "calibration-error": Measure(
        "calibration error",
        "Expected calibration error (%, 15 bins) after the last round",
        lambda record, domain, _: _of(record.calibration_error, domain),
        "calibration error",
        lower_is_better=True,
    ),
    "peak-accuracy": Measure(
        "peak accuracy (oracle)",
        "Peak accuracy is the best test round's, so it peeks at the test data",
        lambda record, domain, _: _score(False, record, domain, "oracle"),
        "peak accuracy",
    ),
    "rounds-to-peak": Measure(
        "rounds to 95% of peak",
        "Rounds are counted to the first scored one within 95% of the peak",
        lambda record, *_: _rounds_to_peak(record),
        "rounds to 95% of peak",
        lower_is_better=True,
        digits=1,
    ),
    "upload": Measure(
        "MiB up",
        "MiB up is what one client uploads in one round, as measured",
        lambda record, *_: record.bytes_up / record.visits / MEBIBYTE,
        "upload",
        lower_is_better=True,
        digits=4,
    ),
    "domain-distance": Measure(
        "distance",
        "The mean distance between two source domains' mean features, of unit length each, "
        "after the last round",
        lambda record, *_: record.domain_distance,
        "distance",
        lower_is_better=True,
        digits=4,
    ),
    "self-training": Measure(
        "self-trained",
        "Self-trained is after two more rounds on the held-out images that the model is surest of, "
        "under its own labels",
        lambda record, domain, _: _of(record.self_trained, domain),
        "self-training",
    ),
    "round-time": Measure(
        "seconds per round",
        "Seconds per round is the median of all rounds but the first, without scoring, in one "
        "process and with no other run beside it",
        lambda record, *_: _round_time(record),
        "round time",
        lower_is_better=True,
        digits=3,
    ),
    "training-images": Measure(
        "train",
        "The images that a domain's clients train on",
        lambda record, domain, _: _images(record.data["train"], domain),
        "training images",
        digits=0,
        has_best=False,
    ),
    "test-images": Measure(
        "test",
        "The images that a domain is scored on",
        lambda record, domain, _: _images(record.data["test"], domain),
        "test images",
        digits=0,
        has_best=False,
    ),
}


def find_measure(name: str, metric: Metric = "accuracy") -> Measure:
    return _plain(name) if metric == "accuracy" else _balanced(name)


@cache
def _balanced(name: str) -> Measure:
    """The measure as it reads the balanced scores."""
    if name in ("accuracy", "balanced-accuracy"):
        return MEASURES["balanced-accuracy"]
    plain = _plain(name)
    if name.endswith("-shot") or name == "self-training":
        return replace(plain, value=lambda *_: None, absent="recorded as plain accuracy only")
    if not reads_the_score(name):
        return plain

    def value(record: Record, domain: str | None, selection: Selection) -> float | None:
        entries = [entry for entry in map(_as_balanced, record.history) if entry]
        seen = record.model_copy(update={"history": entries})
        return plain.value(seen, domain, selection) if entries else None

    def by_round(entry: Evaluation, domain: str | None) -> float | None:
        seen = _as_balanced(entry)
        return plain.by_round(seen, domain) if seen and plain.by_round else None

    return replace(
        plain,
        lead=f"{plain.lead}, by balanced accuracy",
        value=value,
        reported=f"balanced {plain.reported}",
        by_round=by_round if plain.by_round else None,
        each=partial(_each_score, True) if plain.each else None,
    )


def _as_balanced(entry: Evaluation) -> Evaluation | None:
    """Of the balanced validation scores, only the mean is recorded."""
    if not entry.balanced:
        return None
    return entry.model_copy(update=dict(entry.balanced) | {"validation_scores": {}})


@cache
def _plain(name: str) -> Measure:
    """One of `MEASURES`, or one whose name ends with a number."""
    if name in MEASURES:
        return MEASURES[name]
    kind, _, number = name.rpartition("-")
    if kind == "last":
        return Measure(
            f"last {number}",
            f"Last {number} is the mean test score (%) of the last {number} rounds",
            partial(_mean_of_last, int(number)),
            name,
            absent="too few scored rounds",
            follows_weights=True,
        )
    unit, lead, cost = {
        "rounds-to": ("rounds", "Rounds", lambda _, entry: entry.round),
        "megabytes-to": ("MB", "Megabytes, up and down and for all clients,", _megabytes),
    }[kind]
    return Measure(
        f"{unit} to {number}%",
        f"{lead} are counted to the first scored round whose test score is {number}% or more",
        partial(_until, float(number), cost),
        name,
        lower_is_better=True,
        digits=1,
        absent="not reached",
    )
