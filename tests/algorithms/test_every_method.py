"""What must hold for every installed method."""

import math
import re

import pytest
import torch
from torch.nn.functional import cross_entropy

from benchmark.federation import Method
from benchmark.federation.checkpoint import load_checkpoint, save_checkpoint
from benchmark.federation.context import DivergedError
from benchmark.federation.hooks import needs_a_trainer
from benchmark.federation.parallel import can_fork
from benchmark.protocols.new_clients import first_of_each_class
from benchmark.registry.methods import installed_methods
from image_toys import examples_of, on_pictures, pictures, small
from toys import blobs, digest, logits, trained

pytestmark = pytest.mark.parametrize("name", installed_methods())


NOT_TRAINED = {"majority", "zero-shot"}
FEDAVG_IF_ALL_ARE_ALIKE = {"fedlc", "fednova"}


def test_differs_from_fedavg_unless_it_is_fedavg(name):
    # Equal sizes, so that a plain mean alone does not count as a difference.
    method, probe = installed_methods()[name], examples_of(name)[0]
    sizes = {"sizes": (10, 24, 17)} if name in FEDAVG_IF_ALL_ARE_ALIKE else {}
    fedavg = small("fedavg", **sizes)
    if on_pictures(name):  # on the same backbone
        fedavg = pictures(Method(name="fedavg", needs=method.needs, backbone=method.backbone))
    ours, theirs = (
        logits(trained(federation), 0, probe) for federation in (small(name, **sizes), fedavg)
    )
    assert torch.allclose(ours, theirs, atol=1e-5) == (name == "fedavg")


def test_learns(name):
    examples = examples_of(name)
    labels = torch.cat([own.labels for own in examples])

    def scored(federation):
        return torch.cat([logits(federation, k, own) for k, own in enumerate(examples)])

    if on_pictures(name):  # by the loss, since untrained towers may start out right by luck
        lr = {"doprompt": 3e-4, "fedpr": 0.1, "hcvp": 1e-3}.get(name, 0.01)
        federation = pictures(name, settings={"lr": lr, "local_epochs": 4})
        before = min(math.log(3), cross_entropy(scored(federation), labels))
        learnt = cross_entropy(scored(trained(federation, 4)), labels) < 0.75 * before
    else:
        federation = trained(blobs(name), rounds=1 if name == "mpft" else 12)
        learnt = (scored(federation).argmax(1) == labels).float().mean() > 0.7
    assert learnt == (name not in NOT_TRAINED)


@pytest.mark.slow
def test_trains_in_mixed_precision(name):
    federation = trained(small(name, settings={"precision": "bf16-mixed"}), 2)
    assert logits(federation, 0, examples_of(name)[0]).isfinite().all()


@pytest.mark.slow
def test_a_stock_trainer_gives_the_same_weights(name):
    assert not needs_a_trainer(installed_methods()[name].client)  # or both would be Trainers
    short, stock = small(name), small(name, settings={"loop": "trainer"})
    assert digest(short) == digest(stock)
    probe = examples_of(name)[0]  # personal models, and fine-tuning for a score
    assert torch.equal(logits(short, 0, probe), logits(stock, 0, probe))


@pytest.mark.slow
def test_resumes_to_the_same_weights_and_traffic(name, tmp_path):
    half = {"participation": 0.67}
    whole, resumed = small(name, settings=half), small(name, settings=half)
    save_checkpoint(tmp_path / "saved", trained(small(name, settings=half), 2).state_dict())
    resumed.load_state_dict(load_checkpoint(tmp_path / "saved", torch.device("cpu")))
    assert digest(resumed, rounds=2) == digest(whole, rounds=4)
    assert resumed.traffic == whole.traffic
    probe = examples_of(name)[0]
    assert torch.equal(logits(resumed, 0, probe), logits(whole, 0, probe))


@pytest.mark.skipif(not can_fork(), reason="a toy cannot be rebuilt in a new process")
@pytest.mark.slow
def test_a_worker_process_changes_no_bit(name):
    alone, spread = (small(name, settings={"participation": 0.67}) for _ in range(2))
    logs = [alone.run_round() for _ in range(3)]
    spread.clients.workers.start(2, [spread.clients], None)
    try:
        assert [spread.run_round() for _ in range(3)] == logs
    finally:
        spread.clients.workers.stop()
    assert digest(spread, rounds=0) == digest(alone, rounds=0) and spread.traffic == alone.traffic


@pytest.mark.slow
def test_being_scored_changes_no_weight(name):
    scored = small(name)
    for _ in range(3):
        scored.run_round()
        logits(scored, 1, examples_of(name)[0])
    assert digest(scored, rounds=0) == digest(small(name))


@pytest.mark.slow
def test_trains_clients_of_one_sample_one_class_or_a_batch_and_one(name):
    federation = trained(small(name, sizes=(1, 2, 9)))
    assert logits(federation, 0, examples_of(name)[0]).isfinite().all()
    untrained = digest(small(name, sizes=(1, 2, 9)), rounds=0)
    assert (digest(federation, rounds=0) == untrained) == (name in NOT_TRAINED)


def test_scores_a_client_that_was_never_sampled(name):
    federation = trained(small(name, settings={"participation": 0.34}), rounds=1)
    idle = min({0, 1, 2} - set(federation.sampled(1)), default=2)
    assert logits(federation, idle, examples_of(name)[0]).isfinite().all()


@pytest.mark.slow
def test_scores_a_new_client_and_keeps_nothing_of_it(name):
    federation, examples = trained(small(name), rounds=1), examples_of(name)[0]
    before = digest(federation, rounds=0), federation.traffic.bytes_up
    sets = [first_of_each_class(examples, shots) for shots in (0, 1)]
    assert torch.stack(federation.predict_as_new(0, sets, examples)).isfinite().all()
    assert (digest(federation, rounds=0), federation.traffic.bytes_up) == before


@pytest.mark.parametrize("lr", [1e4, 1e30])
@pytest.mark.slow
def test_too_high_a_rate_is_divergence_and_no_other_fault(name, lr):
    federation = small(name, settings={"lr": lr, "optimizer": "sgd"})
    try:
        assert logits(trained(federation), 0, examples_of(name)[0]).isfinite().all()
    except DivergedError as fault:
        assert re.search(r"not finite in round \d on (client \d|the server)", str(fault))


def test_keeps_of_a_client_only_what_is_declared(name):
    federation = trained(small(name))
    for kept in federation.clients.kept.values():
        assert kept["weights"].keys() == federation.context.personal
        assert tuple(kept["attributes"]) == installed_methods()[name].client.private
