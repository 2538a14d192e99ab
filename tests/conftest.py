import gc
import json
import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub.constants
import pytest
import torch
from threadpoolctl import threadpool_limits

from baselines.generalization import adain
from benchmark import machine
from benchmark.backbones.pretrained import tiny_clip
from benchmark.cli import main
from benchmark.records import mlflow_process, published
from benchmark.records.mlflow_store import MlflowStore
from benchmark.records.store import RecordStore
from benchmark.reports import figures
from loopback import serving
from toys import write_dataset

USERS_HUB_CACHE = huggingface_hub.constants.HF_HUB_CACHE  # so that weights are downloaded once
REAL_DATA = Path(os.environ.get("FEDSHIFT_REAL_DATA", "")).absolute()

torch.set_num_threads(1)
threadpool_limits(1)


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all of the libraries


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test touches the network, or the user's caches, data or MLflow server."""
    home = tmp_path_factory.getbasetemp()
    home = home.parent if "PYTEST_XDIST_WORKER" in os.environ else home  # one for all workers
    mlflow = ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID")
    for name in ("FEDSHIFT_DATA", "HF_HUB_CACHE", *mlflow):
        os.environ.pop(name, None)
    os.environ.update(
        FEDSHIFT_CACHE=str(home / "cache"),
        FEDSHIFT_OFFLINE="1",
        HF_HOME=str(home / "hub"),
        HF_HUB_OFFLINE="1",
        NO_PROXY="127.0.0.1",
    )
    # The hub's library read its variables when it was imported.
    huggingface_hub.constants.HF_HUB_CACHE = str(home / "hub" / "hub")
    huggingface_hub.constants.HF_HUB_OFFLINE = True


@pytest.fixture(autouse=True)
def brief_pretraining(request, monkeypatch):
    """Only the real-data checks need what the suite pre-trains to have learnt anything."""
    if "real_data" not in request.keywords:
        monkeypatch.setattr(tiny_clip, "STEPS", 20)
        monkeypatch.setattr(adain, "STEPS", 20)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FEDSHIFT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(empty_cache):
    with serving() as httpd:
        yield httpd


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """A user's dataset of two domains."""
    return write_dataset(tmp_path_factory.mktemp("data") / "shapes", ["dim", "bright"], classes=3)


@pytest.fixture(scope="session")
def digit_root(tmp_path_factory):
    """A data root with made-up images in the place of four of Digit's five domains."""
    root = tmp_path_factory.mktemp("root")
    write_dataset(root / "digit", ["mnist", "svhn", "usps", "mnist-m"], classes=10)
    return root


@pytest.fixture(scope="session")
def empty_mlflow(tmp_path_factory):
    """A database to copy, since making one takes seconds."""
    store = MlflowStore(tmp_path_factory.mktemp("mlflow"))
    store.client.search_experiments()
    return store.folder / "mlflow.db"


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


@pytest.fixture
def fedshift(request, tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder, on the CPU, without the published
    records. It leaves out MLflow and the curves, unless the test is marked for them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(mlflow_process, "started", nullcontext)
    if not request.node.get_closest_marker("mlflow"):
        monkeypatch.setattr(MlflowStore, "attempt", lambda *_: None)
    monkeypatch.setattr(published, "STORE", RecordStore(tmp_path / "results"))
    if not request.node.get_closest_marker("curves"):
        monkeypatch.setattr(figures, "draw_curves", lambda *_: None)
    if "cuda" not in request.keywords:
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        monkeypatch.setattr(machine, "DEVICES", tmp_path / "dev")
        for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS"):
            monkeypatch.delenv(name, raising=False)

    def command(words, *more):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main([*words.split(), *map(str, more)])
        return Outcome(exit.value.code, *capsys.readouterr())

    return command


@pytest.fixture
def from_the_hub(fedshift, monkeypatch):
    """Makes a table on the real data, and returns its runs. These are the only checks that
    download. Where the hub cannot be reached, they are skipped."""
    monkeypatch.delenv("FEDSHIFT_OFFLINE")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", USERS_HUB_CACHE)

    def made(words):
        runs = fedshift(words, "--jobs=1", "--json", "--data-root", REAL_DATA).json["runs"]
        if runs[0]["status"] == "not-run":
            pytest.skip(runs[0]["reason"])
        return runs

    return made
