"""A record whose means count each client or domain by the size of its test set."""

from statistics import fmean
from typing import TypeVar

from benchmark.records.record import Evaluation, Record, Scores

Entry = TypeVar("Entry", bound=Scores)


def weighted(record: Record) -> Record:
    """A copy for the reports. What is stored keeps its plain means, and so its id."""
    if not record.history:
        return record
    sizes = record.data["test"]

    def mean(scores: dict[str, float]) -> float:
        return fmean(scores.values(), [sizes[name] for name in scores])

    def scored(entry: Entry) -> Entry:
        return entry.model_copy(update={"mean": mean(entry.scores)})

    def evaluation(entry: Evaluation) -> Evaluation:
        balanced = entry.balanced and scored(entry.balanced)
        return scored(entry).model_copy(update={"balanced": balanced})

    history = list(map(evaluation, record.history))
    last = None if record.mean is None else mean(record.scores)
    return record.model_copy(update={"history": history, "mean": last})
