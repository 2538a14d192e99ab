import numpy as np
import pytest
import torch
from pytest import approx
from scipy.optimize import minimize
from torch.testing import assert_close

from baselines.personalized.fedpac import feature_statistics, head_weights
from toys import blob_examples, blobs, digest, overheard, plain, trained


def test_a_client_trusts_its_own_head_more_the_further_the_others_are():
    v, h = torch.ones(2), torch.tensor([[[1.0, 0.0]], [[0.0, 1.0]]])
    assert head_weights(v, h, 0).tolist() == approx([0.75, 0.25])
    assert head_weights(v, h, 1).tolist() == approx([0.25, 0.75])


@pytest.mark.parametrize("client", [0, 1])
def test_among_alike_clients_the_less_noisy_head_counts_more(client):
    weights = head_weights(torch.tensor([1.0, 3.0]), torch.ones(2, 1, 2), client)
    assert weights.tolist() == approx([0.75, 0.25])


@pytest.mark.parametrize("seed", range(5))
def test_the_weights_are_a_general_solvers(seed):
    rng = np.random.default_rng(seed)
    v, h = rng.uniform(0.01, 1, 12), rng.normal(size=(12, 2, 2))
    p = np.diag(v) + [[((h[3] - a) * (h[3] - b)).sum() for a in h] for b in h]
    solved = minimize(
        lambda a: a @ p @ a,
        np.full(12, 1 / 12),
        method="SLSQP",
        bounds=[(0, 1)] * 12,
        constraints={"type": "eq", "fun": lambda a: a.sum() - 1},
        tol=1e-14,
    ).x
    solved[solved <= 1e-3] = 0
    assert 0 < np.count_nonzero(solved) < 12  # some bounds are active
    ours = head_weights(torch.tensor(v), torch.tensor(h), 3)
    assert ours.tolist() == approx(solved / solved.sum(), abs=1e-5)


def test_a_singular_problem_still_gives_weights():
    weights = head_weights(torch.zeros(3), torch.zeros(3, 2, 2), 0)
    assert weights.min() >= 0 and weights.sum() == approx(1)


def test_feature_statistics():
    # π = (⅔, ⅓), μ = (2, 6), s = (5, 36): V = (10/3 − 16/9 + 12 − 4) / 3.
    found = feature_statistics(torch.tensor([[1.0], [3.0], [6.0]]), torch.tensor([0, 0, 1]), 3)
    assert found["h"].flatten().tolist() == approx([4 / 3, 2, 0])
    assert found["v"].item() == approx(86 / 27)


def test_each_client_keeps_its_own_mixture_of_the_heads():
    federation = blobs("fedpac", (10, 24, 17), plain())
    heard = overheard(federation)
    weights = trained(federation, 1).weights()
    uploads = [reply for _, action, _, reply in heard if action == "local_update"]
    v, h = (torch.stack([upload[key] for upload in uploads]) for key in "vh")
    heads = torch.stack([upload["head"]["weight"] for upload in uploads])
    for client in range(3):
        mixed = torch.einsum("k,kcd->cd", head_weights(v, h, client).float(), heads)
        assert_close(weights[f"client{client}.head.weight"], mixed)
        assert not torch.allclose(mixed, heads[client])


def test_alignment_starts_in_round_two_and_draws_features_to_their_centroids():
    def scatter(federation):
        model, centroids = federation.aggregator.model, federation.aggregator.prototypes
        table = torch.cat([centroids[label] for label in range(3)])
        gaps = [model.features(e.inputs) - table[e.labels] for e in blob_examples()]
        return torch.cat(gaps).square().mean()

    aligned, free = (blobs("fedpac", network=plain(), lam=lam) for lam in (5, 0))
    assert digest(aligned, 1) == digest(free, 1)
    assert scatter(trained(aligned, 8)) < 0.7 * scatter(trained(free, 8))
