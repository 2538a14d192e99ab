"""What the gate measures of a run: its accuracy, and a trace of its first rounds."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmark.federation.messages import copied
from benchmark.federation.weights import Weights
from benchmark.randomness import threads
from benchmark.runs.faults import describe
from benchmark.runs.job import Job
from benchmark.runs.records import RecordStore
from benchmark.runs.training import Run

TRACED_ROUNDS = 3
ACCURACY = "accuracy"
Values = dict[str, float]


def measure(job: Job, thread_count: int = 1) -> Values | str:
    """Or why the run did not end. No record or checkpoint is read or kept."""
    if job.unavailable:
        return job.unavailable
    try:
        with TemporaryDirectory() as folder, threads(thread_count):
            return _traced(Run(job, RecordStore(Path(folder))))
    except Exception as fault:
        return describe(fault)


def _traced(run: Run) -> Values | str:
    values: Values = {}
    initial = copied(run.federation.aggregator.model.state_dict())
    before = {}

    def trace(number: int) -> None:
        if number <= TRACED_ROUNDS:
            # Counts are left out: rounding can move one by a whole step.
            terms = {name: v for name, v in run.logs[-1].items() if isinstance(v, float)}
            after = copied(run.federation.weights())
            terms |= _movement(initial | before, after)
            values.update({f"round {number} {name}": v for name, v in sorted(terms.items())})
            before.update(after)

    record = run.train(trace)
    if record.mean is None:
        return f"{record.status}: {record.reason}"
    losses = {f"round {e.round} test loss": e.loss for e in record.history[:1]}
    return {ACCURACY: record.mean, "bytes up": record.bytes_up} | values | losses


def _movement(before: Weights, after: Weights) -> Values:
    """BatchNorm's statistics would drown the parameters, so they are measured apart."""
    squares = {"update size": 0.0, "statistics' update size": 0.0}
    for name, tensor in after.items():
        start = before.get(name, before.get(name.partition(".")[2]))  # under 'client<number>.'
        if tensor.is_floating_point() and start is not None:
            kind = "statistics' update size" if ".running_" in name else "update size"
            squares[kind] += torch.dist(tensor.double(), start.double()).item() ** 2
    return {kind: total**0.5 for kind, total in squares.items() if total}
