"""Apple's GPU, which has no 64 bits, as a pretend device."""

import pytest
import torch

from benchmark import machine
from benchmark.federation.checkpoint import load_checkpoint, save_checkpoint
from benchmark.randomness import keyed
from benchmark.registry.methods import installed_methods
from image_toys import examples_of, on_pictures, small
from pretend_gpu import pretend_gpu
from toys import logits, moved, perceptron, trained

RUN = "run --budget smoke --json --backbone cnn --method"


@pytest.fixture
def gpu():
    with pretend_gpu("mps") as gpu:
        yield gpu
    machine.environment.cache_clear()


@pytest.mark.slow
@pytest.mark.parametrize("name", installed_methods())
def test_every_method_trains_resumes_and_predicts(name, gpu, tmp_path):
    def new():
        network = {} if on_pictures(name) else {"network": perceptron(dropout=0)}
        return small(name, settings={"device": "mps"}, **network)

    save_checkpoint(tmp_path / "saved", trained(new(), 1).state_dict())
    (resumed := new()).load_state_dict(load_checkpoint(tmp_path / "saved", gpu.device))
    assert logits(trained(resumed, 1), 0, moved(examples_of(name)[0], "mps")).is_mps


def test_the_pretend_device_refuses_64_bits(gpu):
    with pytest.raises(TypeError, match="float64"):
        torch.ones(1, device="mps").double()


def test_its_generator_is_keyed(gpu):
    for key in (1, 2, 1):
        with keyed(key):
            pass
    assert gpu.seeds[0] == gpu.seeds[2] != gpu.seeds[1]


def test_a_run_is_made_there_and_reused_on_the_cpu(fedshift, shapes, gpu):
    words = f"{RUN} fedavg --protocol lodo --set self_training=0.5 --dataset"
    record = fedshift(words, shapes, "--device=mps", "--debug").json
    assert (record["status"], record["environment"]["device"]) == ("done", "Apple GPU")
    assert fedshift(words, shapes).json["id"] == record["id"]


def test_without_a_mac_it_is_refused(fedshift, shapes):
    outcome = fedshift(f"{RUN} fedavg --device mps --dataset", shapes)
    assert outcome.code == 2 and "needs a Mac with Apple silicon" in outcome.err
