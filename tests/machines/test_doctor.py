"""`fedshift doctor`."""

import socket
from pathlib import Path

import pytest
import torch

from benchmark import builds, machine
from benchmark.doctor import surroundings
from benchmark.federation import Client
from pretend_gpu import pretend_gpu


def faults(outcome):
    findings = [finding for finding in outcome.json["findings"] if finding["remedy"]]
    assert outcome.code == bool(findings)
    return {f["subject"]: f"{f['found']} {f['remedy']}" for f in findings}


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)


def test_a_healthy_machine_fits_one_screen_and_is_left_as_it_was(fedshift):
    outcome = fedshift("doctor")
    assert outcome.code == 0 and len(outcome.out.splitlines()) < 24 and not any(Path().iterdir())
    for word in ("driver", "PyTorch", "Trained a step", "bf16", "cores", "memory", "MLflow"):
        assert word in outcome.out


def test_each_fault_has_its_remedy(fedshift, monkeypatch, tmp_path):
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    monkeypatch.setattr(builds, "find_driver", lambda: builds.Driver("550.54", [8.0]))
    monkeypatch.setattr(Client, "training_step", lambda *_: 1 / 0)
    monkeypatch.setattr(surroundings, "CGROUPS", tmp_path)
    monkeypatch.setattr(surroundings, "OWN_CGROUP", tmp_path / "cgroup")
    Path("cgroup").write_text("0::/job/step\n")
    Path("job").mkdir()
    Path("job/memory.max").write_text("500000000\n")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:secret@{address}")
        outcome = fedshift("doctor --json --out cgroup/runs --data-root nowhere")
    expected = {"PyTorch": "TORCH_BUILD=cu126", "cpu": "division by zero", "memory": "0.5 GB"}
    expected |= {"output": "--out", "data": "--data-root", "MLflow": address}
    found = faults(outcome)
    assert found.keys() == expected.keys() and "secret" not in outcome.out
    assert all(expected[subject] in found[subject] for subject in expected)


def test_a_damaged_store_and_a_broken_library_are_faults(fedshift, monkeypatch):
    Path("mlflow.db").write_text("no database" * 100)
    monkeypatch.setattr("benchmark.cli.doctor.preload", lambda: __import__("no_such_library"))
    found = faults(fedshift("doctor --json --out ."))
    assert "damaged" in found["MLflow"] and "no_such_library" in found["libraries"]


@pytest.mark.parametrize(("kind", "name"), [("cuda", "cuda:0"), ("mps", "mps")])
def test_a_gpu_trains_a_step(fedshift, kind, name):
    with pretend_gpu(kind):
        outcome = fedshift("doctor --json")
    machine.environment.cache_clear()
    found = {finding["subject"]: finding["found"] for finding in outcome.json["findings"]}
    assert not faults(outcome) and "Trained a step" in found[name]
