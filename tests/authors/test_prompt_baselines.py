"""The baselines on CLIP's two towers, against the numbers that their authors' code gave.

That code ran in single precision on its own implementation of CLIP, cut to our toy's size and
given the same weights. Every batch holds all of a client's images.
"""

import math
from dataclasses import replace
from functools import cache

import open_clip
import pytest
import torch
from test_generalization_baselines import SIZES, domain, filled, scattered

from baselines.prompts import plan
from benchmark.backbones.frozen import Frozen
from benchmark.backbones.pretrained.encoder import Access, Pretrained
from benchmark.config import RunConfig
from benchmark.federation.simulation import Federation
from benchmark.registry.methods import find_method
from image_toys import ARCHITECTURE, CLASSES, SIDE, ToyClip, saved
from toys import logits, trained

SGD = {"lr": 0.01, "momentum": 0.9, "weight_decay": 5e-4}
TOLERANCE = 1e-4


@cache
def clip():
    def make():
        model = filled(open_clip.CLIP(**ARCHITECTURE))
        model.logit_scale.data.fill_(math.log(10))
        return model

    file = saved("scattered-clip", make)
    toy = ToyClip(name="scattered", title="toy", architecture="toy", file=file)
    return Frozen.on(Pretrained.fetch(toy, Access.LOOK), reads_images=True)


def federation_of(name, settings, **hyperparameters):
    method = find_method(name).method
    settings = {"rounds": 2, "local_epochs": 2, "batch_size": 6} | settings
    config = RunConfig(method=name, dataset="toy", hyperparameters=hyperparameters, **settings)
    return Federation(
        replace(method, network=lambda *parts: filled(method.network(*parts))),
        config,
        replace(clip(), patches="patches" in method.needs).build(config, CLASSES),
        [domain(f"client {k}", size, SIDE) for k, size in enumerate(SIZES)],
    )


def assert_gives(federation, losses, unseen):
    """Each round's mean loss, and then the logits of two images of another domain."""
    assert [federation.run_round()["loss"] for _ in losses] == pytest.approx(losses, abs=TOLERANCE)
    scored = logits(federation, 0, domain("unseen", 2, SIDE))
    assert scored.flatten().tolist() == pytest.approx(unseen, abs=TOLERANCE)


def test_zero_shot():
    """openai/CLIP at d05afc4."""
    assert_gives(
        federation_of("zero-shot", {}),
        [],
        [-4.06118, -1.8026, -3.97194, -3.69746, -2.33287, -3.75952],
    )


def test_fedclip():
    """microsoft/PersonalizedFL at 441670e, given class names without underscores."""
    settings = {"optimizer": "adam", "lr": 0.01, "weight_decay": 0.2}
    assert_gives(
        federation_of("fedclip", settings),
        [1.5332, 1.45721],
        [-4.83608, -4.29156, -4.55201, -4.4828, -3.83538, -4.20317],
    )


def test_promptfl():
    """PEILab-Federated-Learning/PromptFL at da401e7: its model, step and mean. Each client had a
    model and an optimiser of its own, where its main loop shares one among all."""
    assert_gives(
        federation_of("promptfl", SGD),
        [1.14354, 1.13138],
        [-0.83347, -0.19681, -0.79783, -1.50224, -0.87391, -1.47255],
    )


def test_fedotp():
    """HongxiaLee/FedOTP at 9948611: its model and step, with its script's transport settings."""
    assert_gives(
        federation_of("fedotp", SGD, tokens=4),
        [1.38643, 1.33744],
        [0.69722, 1.75862, 0.94071, 0.72325, 1.319, 0.57485],
    )


def test_fedpgp():
    """TianyuCuiOvO/FedPGP at d43045b: its model and step."""
    assert_gives(
        federation_of("fedpgp", SGD, tokens=4, rank=2),
        [2.79669, 2.69371],
        [-2.14065, 0.11626, -1.44091, -2.26465, -0.39504, -2.0015],
    )


def test_fedapt(monkeypatch):
    """leondada/FedAPT at 2f8060a. At this temperature the test images mix their keys."""
    monkeypatch.setattr(torch, "rand", lambda *shape: scattered("keys", *shape).abs())
    federation = federation_of("fedapt", SGD | {"weight_decay": 1e-5}, tokens=4, temperature=0.5)
    assert_gives(
        federation, [2.45077, 2.11978], [-0.62747, -0.40642, -1.11964, -0.95621, -0.95544, -2.16817]
    )


def test_fedpr():
    """chunmeifeng/FedPR at f5c3e67: its optimiser, projection and mean, around MaPLe's image tower.
    The 8 tokens outnumber the 6 directions that are dropped, so the projection is unique."""
    settings = {"optimizer": "adam", "lr": 0.1, "weight_decay": 0}
    assert_gives(
        federation_of("fedpr", settings, tokens=8),
        [1.19019, 1.07529],
        [-2.43126, -2.59421, -2.48927, -2.07429, -2.81414, -2.25127],
    )


def test_fedprs_prompts_start_uniform_between_zero_and_one():
    """As in chunmeifeng/FedPR at f5c3e67, whose rate of 0.1 suits that scale."""
    method, config = find_method("fedpr").method, RunConfig(method="fedpr", dataset="toy")
    context = federation_of("fedpr", {}, tokens=200).context
    prompts = method.network(clip().build(config, CLASSES), context).prompts.detach()
    spread = [x.item() for x in (prompts.min(), prompts.max(), prompts.mean(), prompts.std())]
    assert spread == pytest.approx([0.0, 1.0, 0.504, 0.289], abs=0.02)


def test_fedmaple():
    """muzairkhattak/multimodal-prompt-learning at 69bce21. It is centralized, so its clients were
    averaged by PromptFL's code."""
    assert_gives(
        federation_of("fedmaple", SGD),
        [1.40108, 1.21537],
        [-0.90795, -0.0067, -1.07333, -0.5017, -0.47881, -1.17197],
    )


def test_plans_first_stage(monkeypatch):
    """GongShuai8210/PLAN at f02cdd8: an image's logits under each client's prompts after round 1.
    The second stage is not compared, since ours has the paper's aggregator."""
    monkeypatch.setattr(plan, "random_tokens", lambda *shape: scattered("prompts", *shape) / 50)
    federation = federation_of("plan", SGD | {"lr": 0.0015}, tokens=2, reference_weight=0.5)
    model, image = trained(federation, 1).aggregator.model, domain("unseen", 1, SIDE).inputs
    banked = zip(model.bank.text, model.bank.image, strict=True)
    scored = torch.cat([model.logits_under(image, *prompts) for prompts in banked])
    assert scored.flatten().tolist() == pytest.approx(
        [-1.31166, -1.65341, -1.25456, -1.25536, -1.93338, -1.18647, -1.58859, -3.12026, -1.04516],
        abs=TOLERANCE,
    )
