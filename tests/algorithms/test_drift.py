import math

import pytest
import torch
from pytest import approx

from baselines.drift.moon import model_contrast
from toys import blobs, digest, overheard, parabolas, plain, thetas, trained


def test_fedprox_pulls_toward_the_global_model():
    # FedAvg gives 0.76, and a wrong sign 0.80.
    assert thetas(parabolas("fedprox", [(1, 4)], steps=2, mu=1), 1) == approx([0.72])


@pytest.mark.parametrize("name", ["fedprox", "moon"])
def test_without_its_term_it_is_fedavg_to_the_bit(name):
    sizes = (10, 24, 17)
    assert digest(blobs(name, sizes, mu=0)) == digest(blobs("fedavg", sizes))


def test_feddyn_reaches_the_joint_optimum():
    federation, path = parabolas("feddyn", alpha=1), []
    for _ in range(200):
        federation.run_round()
        path.append(federation.aggregator.download(0)["weights"]["body.theta"].item())
    assert [*path[:2], path[-1]] == approx([2.766720, 3.435160, 3], abs=1e-6)


def test_feddyn_scores_the_plain_mean_without_the_correction():
    assert thetas(parabolas("feddyn", sizes=[1, 3], alpha=1), 1) == approx([2.766720 / 2])


def test_feddyn_without_a_penalty_still_adds_the_correction():
    federation = trained(parabolas("feddyn", alpha=0), 1)
    assert federation.aggregator.w()["body.theta"].item() == approx(2 * 1.663860, abs=1e-6)


def test_scaffold_reaches_the_joint_optimum():
    path = thetas(parabolas("scaffold"), 200)
    assert [*path[:2], path[-1]] == approx([1.663860, 2.514891, 3], abs=1e-6)


def test_scaffolds_first_round_is_fedavg():
    ours, fedavg = (blobs(name, settings={"momentum": 0}) for name in ("scaffold", "fedavg"))
    assert digest(ours, 1) == digest(fedavg, 1)


def test_scaffold_counts_each_clients_own_steps():
    # On a nearly linear loss with slope −1, the control is that slope whatever the step count.
    federation = parabolas("scaffold", [(1e-9, 1e9)] * 2, sizes=[2, 6], settings={"batch_size": 2})
    kept = trained(federation, 1).clients.kept.values()
    assert [k["attributes"]["control"]["body.theta"].item() for k in kept] == approx([-1, -1])


@pytest.mark.parametrize(
    ("name", "on_server", "on_client"),
    [("scaffold", "control", "control"), ("feddyn", "mean_drift", "drift")],
)
def test_the_servers_state_is_the_mean_over_all_clients(name, on_server, on_client):
    losses = [(1, 0), (3, 4), (2, -1), (1, 7)]
    federation = parabolas(name, losses, settings={"participation": 0.5})
    for _ in range(5):
        federation.run_round()
        own = [k["attributes"][on_client]["body.theta"] for k in federation.clients.kept.values()]
        mean = getattr(federation.aggregator, on_server)["body.theta"]
        assert mean.item() == approx(sum(own).item() / len(losses))


def test_moon_contrast():
    z, other = torch.tensor([[2.0, 0.0]]), torch.tensor([[0.0, 1.0]])
    assert model_contrast(z, z, other, tau=0.5).item() == approx(0.126928, abs=1e-6)
    assert model_contrast(z, other, z, tau=0.5).item() == approx(2.126928, abs=1e-6)


def test_moon_contrasts_with_the_clients_own_last_model():
    federation = blobs("moon", network=plain(), settings={"lr": 0.3})
    heard = overheard(federation)
    assert "contrast" not in federation.run_round()
    for client, *_, reply in heard:
        previous = federation.clients.kept[client]["attributes"]["previous_weights"]
        torch.testing.assert_close(previous, reply["weights"], rtol=0, atol=0)
    # Training starts at the global model. Equal references would give log 2, and swapped ones more.
    federation.context.config = federation.context.config.model_copy(update={"lr": 1e-9})
    assert federation.run_round()["contrast"] < math.log(2) - 0.01
