"""A run on another device or in another precision differs by rounding, and so can be reused."""

from dataclasses import replace
from itertools import product
from typing import get_args

from benchmark.config import DeviceKind, Precision
from benchmark.records import published
from benchmark.records.store import RecordStore
from benchmark.training.job import Job

DEVICES, PRECISIONS = get_args(DeviceKind), (None, *get_args(Precision))


def as_finished(job: Job, folder: RecordStore, keeps_precision: bool) -> Job:
    """The job with the device and precision of a finished run, if there is one. In the user's own
    folder only the device may differ, since they ask for another precision to see what it does."""
    if job.config.timed:
        return job
    own, devices = [job.config.precision], dict.fromkeys([job.config.device, *DEVICES])
    others = [] if keeps_precision else [p for p in PRECISIONS if p not in own]
    for store, precisions in ((folder, own), (published.STORE, own + others)):
        for precision, device in product(precisions, devices):
            config = job.config.model_copy(update={"device": device, "precision": precision})
            if store.finished((twin := replace(job, config=config)).id):
                return twin
    return job
