"""`fedshift export` and `fedshift.load`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn.functional import cross_entropy

import fedshift as api
from benchmark.backbones.pretrained.clip import CLIPS
from benchmark.planning.request import Request
from benchmark.planning.single_run import plan_run
from image_toys import toy_clip

SETTINGS = ["rounds=3", "batch_size=8", "lr=0.03"]


def made(fedshift, method, data, protocol, *settings):
    """The record, and each target with its test samples in the order that they were scored in."""
    given = dict(setting.split("=") for setting in [*SETTINGS, *settings])
    request = Request(budget="smoke", settings=given, device="cpu")
    flags = [word for setting in request.assignments() for word in ("--set", setting)]
    record = fedshift(
        f"run --budget smoke --json --method {method} --protocol {protocol} --dataset", data, *flags
    ).json
    return record, plan_run(method, str(data), protocol, request).jobs[0].partition().targets


def accuracy(logits, samples):
    return 100 * int((np.argmax(logits, 1) == samples.labels).sum()) / len(samples)


@pytest.mark.slow
def test_in_a_new_process_the_file_alone_gives_the_records_accuracy(fedshift):
    record, targets = made(fedshift, "fedavg", "digits-builtin", "in-domain", "train_samples=96")
    [file] = fedshift("export --to models", record["id"][:6]).out.split()
    Path("runs").rename("gone")
    np.savez("tests.npz", **{name: target.test.images for name, target in targets.items()})
    script = (
        "import json, sys, numpy, fedshift; model = fedshift.load(sys.argv[1])\n"
        "tests = numpy.load('tests.npz')\n"
        "print(json.dumps({name: model.logits(tests[name]).tolist() for name in tests}))"
    )
    logits = json.loads(subprocess.check_output([sys.executable, "-c", script, file]))
    assert {name: accuracy(logits[name], t.test) for name, t in targets.items()} == record["scores"]
    assert len(set(record["scores"].values())) > 1

    model, image = api.load(file), targets["Blended"].test.images[:1]
    Image.fromarray(image[0]).resize((32, 32)).save("one.png")
    assert model.card.preprocessing["size"] == 32 and model.classes == list("0123456789")
    assert model.features(image).shape == (1, 512) and model.predict("one.png")[0] in model.classes


def loss(logits, samples):
    return cross_entropy(torch.tensor(logits).double(), torch.tensor(samples.labels)).item()


@pytest.mark.parametrize(
    "method", ["majority", "fedavg-ft", "ditto", "fedrod", "pfedfda", "fda-meta"]
)
@pytest.mark.slow
def test_a_personalized_run_has_a_model_for_each_client(fedshift, shapes, method):
    record, targets = made(fedshift, method, shapes, "dirichlet", "clients=3", "participation=0.7")
    assert "Give the run's --dataset" in fedshift("export", record["id"]).err
    models = map(api.load, fedshift("export --json --dataset", shapes, record["id"]).json["files"])
    logits = {m.card.client: m.logits(targets[m.card.client].test.images) for m in models}
    assert {name: accuracy(logits[name], t.test) for name, t in targets.items()} == record["scores"]
    losses = [loss(logits[name], target.test) for name, target in targets.items()]
    assert np.mean(losses) == pytest.approx(record["history"][-1]["loss"], rel=1e-5)


@pytest.mark.parametrize(
    "method", ["fedsr", "zero-shot", "fedapt", "plan", "fed-dip", "feddg-moe", "fedhymoe"]
)
@pytest.mark.slow
def test_a_run_with_a_network_of_its_own_loads_by_its_id(fedshift, shapes, monkeypatch, method):
    monkeypatch.setitem(CLIPS, "toy", toy_clip().encoder)
    model = "backbone=cnn" if method == "fedsr" else "encoder=toy"
    named = shutil.copytree(shapes, Path("named"))
    (named / "classes.txt").write_text("cat\ndog\nfox")
    record, targets = made(fedshift, method, named, "lodo", model, "target=dim")
    logits = api.load(record["id"]).logits(targets["dim"].test.images)
    assert loss(logits, targets["dim"].test) == pytest.approx(
        record["history"][-1]["loss"], rel=1e-5
    )


def test_a_users_method_is_executed_only_when_it_is_given(fedshift, shapes):
    fedshift("new mine")
    record, _ = made(fedshift, "mine.py", shapes, "in-domain", "backbone=cnn")
    assert "Give the path of mine.py" in fedshift("export", record["id"]).err
    [file] = fedshift("export --method mine.py", f"runs/records/{record['id']}.json").out.split()
    Path("mine.py").unlink()
    assert api.load(file).classes == ["0", "1", "2"]  # the network is the backbone's own


def test_what_is_not_a_model_is_refused(fedshift, shapes):
    record, _ = made(fedshift, "fedavg", shapes, "in-domain", "backbone=cnn")
    weights = Path("runs") / record["artifacts"]["weights"]
    with pytest.raises(api.InputError, match="not a model that"):
        api.load(weights)
    weights.write_bytes(weights.read_bytes()[:50])
    assert "damaged" in fedshift("export", record["id"]).err
    weights.unlink()
    assert "--force" in fedshift("export", record["id"]).err
    assert "0 runs" in fedshift("export nothing").err
