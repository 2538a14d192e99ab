"""`--set lora=` and `--set shots=`, as a user meets them."""

from pathlib import Path

import numpy as np
import pytest
import torch
from test_export import accuracy, made

import fedshift as api
from benchmark.planning.request import Request
from benchmark.planning.single_run import plan_run

OWN = """
from torch import nn

image_size = 16


class Tiny(nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.patches, self.head = nn.Conv2d(3, 8, 4, 4), nn.Linear(8, classes)
        self.block = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True)

    def forward(self, images):
        return self.head(self.block(self.patches(images).flatten(2).mT).mean(1))


def model(classes):
    return Tiny(classes)
"""
TRAINS_ITSELF = f"""
import torch
from lightning import LightningModule
{OWN.replace("nn.Module", "LightningModule").partition("def model")[0].rstrip()}

    def training_step(self, batch):
        return nn.functional.cross_entropy(self(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), 0.01)


def model(classes):
    return Tiny(classes)
"""
ON_A_VIT = ["backbone=untrained-clip", "lora=2"]


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *((name, ON_A_VIT) for name in ("fedprox", "ffa-lora", "fedex-lora", "fedsa-lora")),
        *((name, ["encoder=untrained-clip", "shots=4"]) for name in ("fedotp", "fedpgp")),
    ],
)
@pytest.mark.slow
def test_the_exported_model_has_no_factors_and_the_records_accuracy(fedshift, method, settings):
    record, targets = made(fedshift, method, "digits-builtin", "in-domain", "rounds=2", *settings)
    models = list(map(api.load, fedshift("export", record["id"]).out.split()))
    assert len(models) == (5 if method in ("fedsa-lora", "fedotp", "fedpgp") else 1)
    for model in models:
        assert not [name for name in model.network.state_dict() if "lora" in name]
        for name, target in targets.items():
            if model.card.client in (None, *target.clients):
                scored = accuracy(model.logits(target.test.images), target.test)
                assert scored == record["scores"][name]


@pytest.mark.parametrize(
    ("method", "source", "numbers"),
    [("fedavg", OWN, 2 * 8 + 24 * 2), ("ffa-lora", TRAINS_ITSELF, 24 * 2)],
    ids=["A and B of a module", "B of a LightningModule"],
)
def test_a_users_transformer_sends_its_factors_and_gets_its_own_state_dict_back(
    fedshift, shapes, method, source, numbers
):
    Path("tiny.py").write_text(source)
    record, targets = made(fedshift, method, shapes, "in-domain", "backbone=tiny.py", "lora=2")
    sent = record["bytes_up_by_part"]
    assert sent["body"] == 3 * 2 * 4 * numbers  # rounds, clients, bytes

    file, plain = fedshift("export --backbone tiny.py", record["id"]).out.split()
    exec(source, names := {})
    (module := names["model"](3).eval()).load_state_dict(torch.load(plain))
    images = targets["dim"].test.images
    inputs = torch.tensor(images).permute(0, 3, 1, 2) / 127.5 - 1
    exported = api.load(file, backbone="tiny.py").logits(images)
    assert np.allclose(module(inputs).detach(), exported, atol=1e-4)
    assert accuracy(exported, targets["dim"].test) == record["scores"]["dim"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--method ffa-lora --backbone untrained-clip", "Give --set lora=8"),
        ("--method ffa-lora --set lora=8", "needs a backbone with lora"),
        ("--method fedavg --backbone untrained-clip --set lora_alpha=8", "needs 'lora' too"),
        ("--method fedavg --backbone untrained-clip --set lora=2 --set lora_layers=q", "named q"),
    ],
)
def test_what_cannot_have_lora_is_refused_before_training(fedshift, shapes, words, message):
    outcome = fedshift(f"run --budget smoke {words} --dataset", shapes)
    assert outcome.code == 2 and message in outcome.err


def test_lora_trains_under_dp_sgd(fedshift, shapes):
    private = [*ON_A_VIT, "privacy=sample", "epsilon=8"]
    record, _ = made(fedshift, "ffa-lora", shapes, "in-domain", *private)
    assert record["status"] == "done" and record["data"]["privacy"]


@pytest.mark.parametrize("protocol", ["in-domain", "lodo", "dirichlet"])
def test_shots_limit_each_class_of_each_client_and_nothing_else(shapes, protocol):
    def partition(**settings):
        settings |= {"backbone": "cnn", "clients": 2, "train_samples": 60}
        request = Request(budget="smoke", settings=settings, device="cpu")
        return plan_run("fedavg", str(shapes), protocol, request).jobs[0].partition()

    whole, few = partition(), partition(shots=3)
    for name, samples in whole.clients.items():
        counts = np.bincount(samples.labels)
        assert counts.max() > 3
        assert np.bincount(few.clients[name].labels).tolist() == counts.clip(max=3).tolist()
    for name, target in whole.targets.items():
        assert np.array_equal(few.targets[name].test.images, target.test.images)
