"""How many runs share each GPU, and what happens when they are too many."""

import math
from collections import Counter
from concurrent.futures import Future
from types import SimpleNamespace

import pynvml
import pytest
import torch

from benchmark import gpus
from benchmark.execution import local
from benchmark.execution.places import gpu_places
from benchmark.faults import OUT_OF_GPU_MEMORY, describe
from benchmark.training.run import Run

GPUS = [torch.device("cuda", index) for index in range(3)]
TABLE = "table fedpte-1 --budget smoke --methods fedavg,fedprox --seeds 4 --json --dataset"


def test_nvml_is_asked_by_uuid(monkeypatch):
    def handle(uuid):
        if uuid not in (free := {"GPU-0": 5, "MIG-1": 7}):
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)
        return SimpleNamespace(free=free[uuid])

    def properties(gpu):
        return SimpleNamespace(uuid=gpu.index, total_memory=6)

    monkeypatch.setattr(pynvml, "nvmlInit", lambda: None)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByUUID", handle)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetMemoryInfo", lambda memory: memory)
    monkeypatch.setattr(torch.cuda, "get_device_properties", properties)
    assert list(map(gpus.free_bytes, GPUS)) == [5, 7, 6]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    monkeypatch.setattr(torch.cuda, "set_device", (chosen := []).append)
    gpus.prefer_the_freest(torch.device("cuda"))
    assert chosen == [GPUS[1]]


@pytest.mark.parametrize(
    ("free", "largest", "cores", "runs"),
    [
        ([80, 1, 25], 10, 64, [8, 0, 2]),
        ([80, 1, 25], 10, 5, [3, 0, 2]),
        ([80, 80, 80], 10, 2, [1, 1, 1]),
        ([80, 1, 70], math.inf, 64, [1, 0, 1]),
        ([0, 0, 0], 10, 64, [1, 1, 1]),
    ],
)
def test_each_gpu_gets_the_runs_that_fit_on_it(free, largest, cores, runs):
    counts = Counter(gpu_places(dict(zip(GPUS, free, strict=True)), largest, cores))
    assert [counts[gpu] for gpu in GPUS] == runs


@pytest.mark.parametrize("room", [2, 0])
def test_a_run_is_tried_again_among_fewer(fedshift, shapes, monkeypatch, room):
    """FedProx's runs fit if the device holds at most `room` runs."""
    live, crowds = {}, []

    def submit(_, job):
        live[future := Future()] = job
        return future

    def wait(*_):
        future, crowd = next(iter(live)), len(live)
        job = live.pop(future)
        crowds.append((job.config.method, crowd))
        full = job.config.method == "fedprox" and crowd > room
        future.set_result(job.record("failed", reason=OUT_OF_GPU_MEMORY if full else "it fitted"))
        return [future], None

    pool = SimpleNamespace(submit=submit, shutdown=lambda **_: None)
    monkeypatch.setattr(local, "worker_pool", lambda: pool)
    monkeypatch.setattr(local, "wait", wait)
    outcome = fedshift(TABLE, shapes, "--jobs=4")
    reasons = Counter((run["config"]["method"], run["reason"]) for run in outcome.json["runs"])
    last = "it fitted" if room else OUT_OF_GPU_MEMORY
    assert reasons == {("fedavg", "it fitted"): 4, ("fedprox", last): 4}
    assert "one of 4 runs on its GPU. It is tried again, with at most 2." in outcome.err
    assert room or crowds[-4:] == [("fedprox", 1)] * 4
    assert outcome.err.count("[8/8]") == 1


def test_a_run_that_does_not_fit_alone_names_what_to_lower(fedshift, shapes, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(Run, "train", full)
    monkeypatch.setattr("benchmark.execution.estimate.forward", full)
    outcome = fedshift("run --method fedavg --budget smoke --set batch_size=7 --dataset", shapes)
    assert outcome.code == 1 and "Lower batch_size or image_size" in outcome.out
    for text in (
        "CUDA error: out of memory",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling",
    ):
        assert describe(RuntimeError(text)) == OUT_OF_GPU_MEMORY
