"""What the suite's shortcuts save, each beside the plain way and with the same result."""

from functools import partial
from unittest.mock import patch

import numpy as np
import open_clip
import timm
import torch
from safetensors.torch import save_file
from timing import interleaved, spread, timed
from torch.nn.functional import cross_entropy, pad
from workloads import WORKLOADS

from benchmark.backbones.catalog import find_backbone
from benchmark.backbones.pretrained import towers
from benchmark.config import RunConfig
from benchmark.federation.examples import INFERENCE_BATCH, Examples
from benchmark.federation.simulation import Federation
from benchmark.federation.weights import RunningMean
from benchmark.planning.request import Request
from benchmark.planning.single_run import plan_run
from benchmark.randomness import keyed
from benchmark.records.store import RecordStore
from benchmark.training.run import Run
from data_modules.photographs.pacs import Pacs
from methods.fedhymoe.method import FEDHYMOE
from methods.fedpte.evidence import log_evidence

CPU = torch.device("cpu")


def ratio(slow, fast, turns):
    seconds = interleaved({"slow": timed(slow), "fast": timed(fast)}, turns)
    return seconds["slow"] / seconds["fast"]


def fedpte_round(root, scratch):
    """Table 1's cpu budget, which has two local epochs."""

    def federation(method):
        [job] = plan_run(
            method, "digit", None, Request(budget="cpu", device="cpu", data_root=root)
        ).jobs
        return Run(job, RecordStore(scratch)).federation

    return ratio(federation("fedpte").run_round, federation("fedavg").run_round, 9)


def evidence(n=20, d=512, kappa0=0.1):
    points, nu0 = torch.randn(n, d).double(), d + 5
    m0, s0 = points.mean(0), nu0 - d - 1

    def dense():
        gamma = torch.mvlgamma(torch.tensor([nu0 + n, nu0]).double() / 2, d)
        s_n = s0 * torch.eye(d).double() + (points - m0).T @ (points - m0)
        return float(
            d / 2 * (np.log(kappa0 / (kappa0 + n)) - n * np.log(np.pi) + nu0 * np.log(s0))
            + (gamma[0] - gamma[1])
            - (nu0 + n) * torch.linalg.cholesky(s_n).diagonal().log().sum()
        )

    ours = partial(log_evidence, points, m0, kappa0, nu0)
    np.testing.assert_allclose(ours(), dense(), rtol=1e-8)
    return ratio(*(lambda form=form: [form() for _ in range(20)] for form in (dense, ours)), 15)


def cached_features(scratch):
    """FedHyMoe's 5 rounds of 10 epochs, on an untrained ViT-S/16 at 64 pixels. The cache is
    empty at first, so its one pass is counted."""
    name, file = "vit_small_patch16_224.dino", scratch / "vit.safetensors"
    save_file(timm.create_model(name).state_dict(), file)
    schedule = {"rounds": 5, "local_epochs": 10, "optimizer": "adam", "lr": 0.001}
    config = RunConfig(method="fedhymoe", dataset="noise", image_size=64, **schedule)
    images = np.random.default_rng(0).integers(256, size=(2, 64, 64, 64, 3), dtype=np.uint8)
    backbones = [find_backbone("encoder", f"{name}:{file}", needs=n) for n in (["pixels"], [])]
    logits = []

    def train(backbone, network):
        inputs = backbone.inputs(config, list(images), CPU)
        examples = [Examples(own, torch.arange(64) % 7, prepare) for own, prepare in inputs]
        federation = Federation(FEDHYMOE, config, network, examples)
        for _ in range(config.rounds):
            federation.run_round()
        logits.extend(next(federation.predict([(0, examples[:1])])))

    def seconds(backbone):
        with keyed("network"):
            network = backbone.build(config, list("abcdefg"))
        return timed(partial(train, backbone, network))()

    every_batch, once = map(seconds, backbones)
    torch.testing.assert_close(*logits, atol=1e-3, rtol=1e-3)
    return [every_batch / once]


def cut_texts():
    """PromptFL's step on the text side: 16 learned tokens before each of PACS's classes."""
    clip = towers.Towers(open_clip.create_model("ViT-B-16-quickgelu"))
    context = torch.nn.Parameter(0.02 * torch.randn(1, 16, clip.text_width))
    names, cut = [f"{name}." for name in Pacs.published_classes], towers._tokenized
    images, labels = torch.randn(32, 512), torch.arange(32) % len(names)

    def whole(*key):
        return pad(cut(*key), (0, towers.CONTEXT_LENGTH - cut(*key).shape[1]))

    def step(tokenized, sharing):
        with patch.multiple(towers, _tokenized=tokenized, TEXTS_PER_PROMPT=sharing):
            logits = clip.logits(images, clip.text(names, context))
        return logits, *torch.autograd.grad(cross_entropy(logits, labels), context)

    plain, ours = partial(step, whole, 1), partial(step, cut, towers.TEXTS_PER_PROMPT)
    torch.testing.assert_close(plain(), ours(), atol=1e-4, rtol=1e-3)
    return ratio(plain, ours, 5)


@torch.no_grad()
def large_batches(workload):
    network = workload.network().eval()
    inputs = torch.randn(1024, 3, 32, 32).contiguous(memory_format=torch.channels_last)
    sizes = workload.batch, INFERENCE_BATCH
    return ratio(*(lambda size=size: list(map(network, inputs.split(size))) for size in sizes), 5)


def streamed_mean():
    uploads = [WORKLOADS["B"].network().state_dict() for _ in range(4)]

    def stacked():
        return {
            name: torch.stack([u[name] for u in uploads]).double().mean(0) for name in uploads[0]
        }

    def streamed():
        mean = RunningMean()
        for upload in uploads:
            mean.add(upload)
        return mean.result()

    return ratio(stacked, streamed, 7)


def compare(root, scratch):
    cases = {
        ("a FedPTE round", "a FedAvg round"): partial(fedpte_round, root, scratch),
        ("the dense evidence of 20 points of 512 features", "the determinant lemma"): evidence,
        ("FedHyMoe without cached features", "with them"): partial(cached_features, scratch),
        ("PromptFL's step on 77 tokens a class", "on cut texts after one prompt"): cut_texts,
        **{
            (f"scoring job {job} in training batches", f"batches of {INFERENCE_BATCH}"): partial(
                large_batches, workload
            )
            for job, workload in WORKLOADS.items()
        },
        ("the mean of stacked uploads", "a running mean"): streamed_mean,
    }
    print("\n| what is timed | compared with | times as long |\n|---|---|--:|")
    for (name, reference), case in cases.items():
        print(f"| {name} | {reference} | {spread(case())} |", flush=True)
