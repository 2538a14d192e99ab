"""A user's method cannot make a table look finished, end the command, or spoil its output."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmark.execution.transport import packed, read_files, unpacked
from benchmark.planning.request import Request
from benchmark.planning.single_run import plan_run
from benchmark.registry.methods import find_method, forget_changed_files

TABLE = "table fedpte-1 --budget smoke --set backbone=cnn --json"
STEP = "def training_step(self, batch, k):"


def method(body, head="", side="Client"):
    """The body is on line 4."""
    Path("methods").mkdir(exist_ok=True)
    Path("methods/mine.py").write_text(
        f"import os, sys; from fedshift import *\n{head}\nclass C({side}):\n    {body}\n"
        f"M = Method(name='mine', {side.lower()}=C)\n"
    )
    return "methods/mine.py"


@pytest.mark.parametrize(
    ("side", "body", "message"),
    [
        ("Client", f"{STEP} super().training_step(batch, k)", "No step was taken"),
        ("Client", "def fit(self): pass", "No step was taken"),
        ("Client", f"{STEP} return super().training_step(batch, k).item()", "must be a tensor"),
        ("Client", f"{STEP} sys.exit(0)", "It exited with 0"),
        ("Client", "def upload(self): return {'samples': 1}", "The upload has no 'weights'"),
        ("Client", "def upload(self): return [1]", "must be a dict, not a list"),
        ("Client", "def upload(self): return {'weights': self.model}", "cannot be sent"),
        ("Client", "def predict_step(self, x, k): return self.model(x)[:, 0]", "for each image"),
        ("Aggregator", "def download(self, client): return {}", "The download has no 'weights'"),
        ("Aggregator", "def accept(self, upload): pass", "must return a dict"),
    ],
)
def test_its_run_fails_at_its_own_line_and_the_table_goes_on(fedshift, shapes, side, body, message):
    outcome = fedshift(
        f"{TABLE} --jobs 1 --methods {method(body, side=side)},moon --dataset", shapes
    )
    moon, mine = outcome.json["runs"]
    assert (outcome.code, moon["status"], mine["status"]) == (1, "done", "failed")
    assert message in mine["reason"] and "mine.py, line 4)" in mine["reason"]


def test_an_exit_on_import_is_an_error(fedshift):
    outcome = fedshift("run --dataset digits-builtin --method", method("pass", "sys.exit(0)"))
    assert outcome.code == 2 and "exited with 0" in outcome.err and "line 2" in outcome.err


@pytest.mark.slow
def test_what_it_prints_in_a_worker_stays_out_of_the_json(fedshift, shapes, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    body = "def on_train_start(self): print('a step'); os.write(1, b'from C')"
    words = f"{TABLE} --jobs 2 --methods {method(body, 'print(1)')},fedavg --dataset {shapes}"
    command = [Path(sys.executable).with_name("fedshift"), *words.split()]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    assert len(json.loads(ended.stdout)["runs"]) == 2
    assert "a step" in ended.stderr and "from C" in ended.stderr


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("import shared", "pass"),
        ("from kit import outer", "pass"),
        ("from bare.inner import WEIGHT", "pass"),
        ("", "def initialize(self): import shared"),
        ("", "def initialize(self): from bare.deep import inner"),
        ("import importlib; own = importlib.import_module('sha' + 'red')", "pass"),
    ],
)
def test_its_version_follows_the_code_that_it_imports(fedshift, monkeypatch, head, body):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, text in {"kit/__init__": "", "kit/outer": "from . import inner"}.items():
        Path("lib/kit").mkdir(parents=True, exist_ok=True)
        Path(f"lib/{name}.py").write_text(text)
    Path("lib/bare/deep").mkdir(parents=True)
    for name in ("kit/inner", "bare/inner", "bare/deep/inner"):
        Path(f"lib/{name}.py").write_text("from shared import WEIGHT")
    file, versions = method(body, f"sys.path.insert(0, os.path.abspath('lib')); {head}"), []
    for text in ("WEIGHT = 1", "# A comment.\nWEIGHT = (1)\n", "WEIGHT = 2"):
        Path("lib/shared.py").write_text(text)
        forget_changed_files()
        versions.append(find_method(file).version)
    assert versions[0] == versions[1] != versions[2]


def test_an_edit_in_another_folder_trains_it_again_and_goes_to_a_cluster(fedshift, shapes):
    Path("lib").mkdir()
    head = "sys.path.insert(0, os.path.dirname(__file__) + '/../lib'); import weight"
    file = method(f"{STEP} return super().training_step(batch, k) * weight.VALUE", head)
    digests = []
    for value in (1, 2):
        Path("lib/weight.py").write_text(f"VALUE = {value}")
        outcome = fedshift(f"run --method {file} --budget smoke --json --dataset", shapes)
        digests.append(outcome.json["weights_sha256"])
    assert digests[0] != digests[1]

    [job] = plan_run(file, str(shapes), None, Request(budget="smoke", device="cpu")).jobs
    content, file_sets = packed(job)
    moved = unpacked(content, lambda key: read_files(file_sets[key]))
    Path("lib/weight.py").unlink()
    assert moved.method().name == "mine" and moved.method_reference != job.method_reference
