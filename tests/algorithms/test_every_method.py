"""What must hold for every installed method."""

import pytest
import torch

from benchmark.federation.checkpoint import load_checkpoint, save_checkpoint
from benchmark.federation.local_training import overrides_other_hooks
from benchmark.runs.discovery import installed_methods
from toys import blob_examples, blobs, digest, logits, trained

pytestmark = pytest.mark.parametrize("name", installed_methods())


def small(name, **options):
    """The method at its defaults, but for a server schedule cut short."""
    return blobs(name, **options, **({"server_epochs": 20} if name == "mpft" else {}))


def test_differs_from_fedavg_unless_it_is_fedavg(name):
    # Equal sizes, so that a plain mean alone does not count as a difference.
    probe = blob_examples()[0]
    ours, fedavg = (logits(trained(small(method)), 0, probe) for method in (name, "fedavg"))
    assert torch.allclose(ours, fedavg, atol=1e-5) == (name == "fedavg")


def test_learns(name):
    federation = trained(blobs(name), rounds=1 if name == "mpft" else 12)
    examples = blob_examples()
    hits = [logits(federation, k, e).argmax(1) == e.labels for k, e in enumerate(examples)]
    assert (torch.cat(hits).float().mean() > 0.7) == (name != "majority")


def test_a_stock_trainer_gives_the_same_weights(name):
    assert not overrides_other_hooks(installed_methods()[name].client)  # or both would be Trainers
    short, stock = small(name), small(name, settings={"loop": "trainer"})
    assert digest(short) == digest(stock)
    probe = blob_examples()[0]  # personal models, and fine-tuning for a score
    assert torch.equal(logits(short, 0, probe), logits(stock, 0, probe))


def test_resumes_to_the_same_weights_and_traffic(name, tmp_path):
    half = {"participation": 0.67}
    whole, resumed = small(name, settings=half), small(name, settings=half)
    save_checkpoint(tmp_path / "saved", trained(small(name, settings=half), 2).state_dict())
    resumed.load_state_dict(load_checkpoint(tmp_path / "saved", torch.device("cpu")))
    assert digest(resumed, rounds=2) == digest(whole, rounds=4)
    assert resumed.traffic == whole.traffic
    probe = blob_examples()[0]
    assert torch.equal(logits(resumed, 0, probe), logits(whole, 0, probe))


def test_being_scored_changes_no_weight(name):
    scored = small(name)
    for _ in range(3):
        scored.run_round()
        logits(scored, 1, blob_examples()[0])
    assert digest(scored, rounds=0) == digest(small(name))


def test_trains_clients_of_one_sample_one_class_or_a_batch_and_one(name):
    federation = trained(small(name, sizes=(1, 2, 9)))
    assert logits(federation, 0, blob_examples()[0]).isfinite().all()
    untrained = digest(small(name, sizes=(1, 2, 9)), rounds=0)
    assert (digest(federation, rounds=0) == untrained) == (name == "majority")


def test_scores_a_client_that_was_never_sampled(name):
    federation = trained(small(name, settings={"participation": 0.34}), rounds=1)
    idle = min({0, 1, 2} - set(federation.sampled(1)))
    assert logits(federation, idle, blob_examples()[0]).isfinite().all()


def test_keeps_of_a_client_only_what_is_declared(name):
    federation = trained(small(name))
    for kept in federation.clients.kept.values():
        assert kept["weights"].keys() == federation.context.personal
        assert tuple(kept["attributes"]) == installed_methods()[name].client.private
