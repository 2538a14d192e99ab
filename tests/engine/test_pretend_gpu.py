"""Where tensors are, and when the host waits, on a pretend GPU."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import fedshift as api
from benchmark import machine
from benchmark.execution import local
from benchmark.federation import local_training
from benchmark.federation.simulation import Federation
from benchmark.registry.methods import installed_methods
from benchmark.training import run
from fedshift import Aggregator, Client, Method
from image_toys import examples_of, on_pictures, small
from pretend_gpu import DRAW_ON_THE_DEVICE, pretend_gpu
from toys import blobs, logits, moved, perceptron, trained, write_masks

WAIT_IN_A_STEP = {
    "fedotp",
    "ccst",
    "diprompt",
    "elcfs",
    "fed-dip",
    "fed-dip-cached",
    "fedhymoe-am",
    "plan",
}
WAIT_IN_A_STEP |= {name for name in installed_methods() if name.startswith("feddg-moe")}
RUN = "run --budget smoke --device cuda --jobs 1 --json --method"


@pytest.fixture
def gpu(monkeypatch):
    """`in_steps` has the waits from the end of one training step to the end of the next."""
    loop = local_training._short_loop

    def watched(client, *arguments):
        usual, before = client.on_train_batch_end, []

        def on_train_batch_end(outputs, batch, number):
            usual(outputs, batch, number)
            gpu.in_steps.append(gpu.waits[before[-1] :] if number else None)
            before.append(len(gpu.waits))

        client.on_train_batch_end = on_train_batch_end
        return loop(client, *arguments)

    monkeypatch.setattr(local_training, "_short_loop", watched)
    machine.environment.cache_clear()
    with pretend_gpu() as gpu:
        gpu.in_steps = []
        yield gpu
    machine.environment.cache_clear()


def waits_in_steps(gpu):
    return {wait for step in gpu.in_steps for wait in step or ()}


@pytest.mark.slow
@pytest.mark.parametrize("name", installed_methods())
def test_every_tensor_is_in_its_place_and_few_methods_wait(name, gpu):
    network = {} if on_pictures(name) else {"network": perceptron(dropout=0)}
    federation = trained(small(name, settings={"device": "cuda"}, **network), 2)
    assert logits(federation, 0, moved(examples_of(name)[0], "cuda")).is_cuda
    assert bool(waits_in_steps(gpu)) == (name in WAIT_IN_A_STEP), waits_in_steps(gpu)
    assert bool(gpu.draws) == (name in DRAW_ON_THE_DEVICE)


@pytest.mark.slow
def test_cached_patches_reach_the_device(fedshift, gpu):
    few = "--set shots=1 --set test_samples=10 --encoder untrained-clip --dataset digits-builtin"
    assert fedshift(f"{RUN} fedotp {few}").json["status"] == "done"


def test_doprompt_keeps_its_loss_out_of_autocast(gpu, monkeypatch):
    autocast = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda device_type, **how: autocast("cpu", **how))
    trained(small("doprompt", settings={"device": "cuda", "precision": "bf16-mixed"}), 1)


class OnTheHost(Client):
    def feature_loss(self, features, batch):
        return (features - torch.zeros(features.shape[1])).square().mean()


class ThroughNumpy(Client):
    def upload(self):
        return super().upload() | {"spread": float(np.std(self.local_features().numpy()))}


class LeftBehind(Aggregator):
    def initialize(self):
        self.extra = torch.nn.Linear(16, 3)

    def aggregate(self, mean, uploads):
        self.extra(mean["head.weight"])


@pytest.mark.parametrize(
    "bug", [{"client": OnTheHost}, {"client": ThroughNumpy}, {"aggregator": LeftBehind}]
)
def test_a_planted_misplacement_is_caught(bug):
    method = Method(name="planted", **bug)
    blobs(method).run_round()
    with pretend_gpu(), pytest.raises((RuntimeError, TypeError), match=r"same device|to numpy"):
        blobs(method, settings={"device": "cuda"}).run_round()


def test_a_planted_wait_is_counted(gpu):
    class Reads(Client):
        def feature_loss(self, features, batch):
            return features.mean().item()

    blobs(Method(name="planted", client=Reads), settings={"device": "cuda"}).run_round()
    assert [wait.split()[0] for wait in waits_in_steps(gpu)] == ["item"]


@pytest.mark.parametrize(
    "words",
    [
        "fedpte --set augment=true --set snapshots=1",
        "pooled --set augment=true",
        "linear-probe --encoder untrained-clip",
        "fedavg --protocol lodo --backbone cnn --set self_training=0.5",
    ],
)
@pytest.mark.slow
def test_a_whole_run_never_waits_in_a_step(fedshift, shapes, gpu, words):
    record = fedshift(f"{RUN} {words} --debug --set batch_size=8 --dataset", shapes).json
    assert record["status"] == "done" and record["environment"]["tf32"]
    assert gpu.precisions[:2] == ["high", "highest"]
    assert [] in gpu.in_steps and not waits_in_steps(gpu)


@pytest.mark.slow
def test_masks_too(fedshift, gpu, tmp_path):
    data = write_masks(tmp_path / "masks/one").parent
    assert (
        fedshift(f"{RUN} fedpte --backbone unet --debug --dataset", data).json["status"] == "done"
    )


@pytest.mark.slow
def test_a_run_resumes_exports_and_is_reused_without_a_gpu(fedshift, shapes, monkeypatch):
    words, run_round = f"{RUN} ditto --dataset", Federation.run_round
    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    with pretend_gpu(), monkeypatch.context() as patch:
        whole = fedshift(words, shapes, "--out=whole").json
        patch.setattr(Federation, "run_round", lambda f: 1 / 0 if f.round else run_round(f))
        assert fedshift(words, shapes).json["status"] == "failed"
        patch.setattr(Federation, "run_round", lambda f: run_round(f) if f.round else 1 / 0)
        assert fedshift(words, shapes).json["weights_sha256"] == whole["weights_sha256"]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert len(api.export(whole["id"], dataset=shapes)) == 2
    assert "Nothing to train" in fedshift(words, shapes).err
    assert "There is no device cuda" in fedshift(words, shapes, "--seed=1").err
    assert fedshift(words, shapes, "--device=cpu").json["id"] == whole["id"]


@pytest.mark.parametrize(("free", "runs"), [(2**38, 8), (2**36, 3), (2**20, 1)])
def test_as_many_runs_share_a_gpu_as_fit(fedshift, shapes, gpu, monkeypatch, free, runs):
    monkeypatch.setattr(local.loky, "cpu_count", lambda: 16)
    monkeypatch.setattr(local, "free_bytes", lambda _: free)
    table = {"dataset": str(shapes), "seeds": 9, "rows": [{"method": "fedavg"}]}
    settings = {"backbone": "cnn", "batch_size": 256}  # a step takes 1 GiB, and scoring 16
    Path("mine.yaml").write_text(json.dumps(table | {"settings": settings}))
    assert f", {runs} at a time" in fedshift("table mine.yaml --dry-run").err
