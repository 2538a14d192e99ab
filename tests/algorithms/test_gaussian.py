"""The Gaussian classifier, and pFedFDA."""

import numpy as np
import pytest
import torch
from pytest import approx
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from torch.nn.functional import linear
from torch.testing import assert_close

from baselines.personalized import gaussian
from baselines.personalized.gaussian import (
    Statistics,
    class_priors,
    cross_validated_beta,
    discriminant,
    estimate,
)
from toys import blob_examples, blobs, logits, overheard, plain, trained


def correlated(sizes=(150, 60, 30, 15), dim=6):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    mixing = np.eye(dim) + 0.2 * rng.normal(size=(dim, dim))
    noise = rng.normal(size=(len(labels), dim)) @ mixing
    return torch.tensor(rng.normal(size=(len(sizes), dim))[labels] + noise), torch.tensor(labels)


@pytest.mark.parametrize(("priors", "boundary"), [((0.5, 0.5), 1), ((0.9, 0.1), 2.098612)])
def test_the_boundary_moves_toward_the_rarer_class(priors, boundary):
    statistics = Statistics(torch.tensor([[0.0], [2.0]]), torch.eye(1))
    weight, bias = discriminant(statistics, torch.tensor(priors))
    assert ((bias[0] - bias[1]) / (weight[1] - weight[0])).item() == approx(boundary)


@pytest.mark.parametrize(("epsilon", "tolerance"), [(0, 1e-10), (gaussian.EPSILON, 2e-3)])
def test_it_is_scikit_learns_lda(monkeypatch, epsilon, tolerance):
    monkeypatch.setattr(gaussian, "EPSILON", epsilon)
    z, labels = correlated()
    means, covariance = estimate(z, labels, torch.zeros(4, 6), ridge=0)
    biased = covariance * (len(z) - 1) / len(z)  # scikit-learn divides by n
    ours = linear(z, *discriminant(Statistics(means, biased), class_priors(labels, 4)))
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(z, labels).predict_proba(z)
    assert ours.softmax(1).numpy() == approx(theirs, abs=tolerance)


@pytest.mark.parametrize("features", [torch.zeros(3, 50), torch.eye(3, 50), 1e4 * torch.eye(3, 50)])
@pytest.mark.parametrize("projection", [None, torch.ones(50, 3), torch.zeros(50, 3)])
def test_a_singular_covariance_gives_finite_logits(features, projection):
    statistics = Statistics(features, features.T @ features)
    classifier = discriminant(statistics, torch.ones(3) / 3, projection)
    assert linear(features, *classifier).isfinite().all()


def test_a_rare_or_absent_class_takes_the_fallback_mean():
    z, labels = torch.tensor([[1.0], [2.0], [6.0], [7.0]]), torch.tensor([0, 0, 0, 1])
    fallback = torch.full((3, 1), -1.0)
    assert estimate(z, labels, fallback, 0).means.flatten().tolist() == [3, 7, -1]
    means, covariance = estimate(z, labels, fallback, ridge=1, fewest=3)
    assert means.flatten().tolist() == [3, -1, -1]
    assert covariance.item() == approx(14 / 3 + 1 + 1e-4)


def chosen_beta(z, labels, shared):
    def classifier(fold, fold_labels):
        local = estimate(fold, fold_labels, shared.means, ridge=0.1)
        return lambda beta: discriminant(shared.toward(local, beta), torch.ones(4) / 4)

    return cross_validated_beta(z, labels, classifier, 1).item()


def test_cross_validation_prefers_the_statistics_that_fit():
    z, labels = correlated((200,) * 4, dim=12)
    truth = estimate(z, labels, torch.zeros(4, 12), ridge=0)
    assert chosen_beta(z, labels, Statistics(truth.means.roll(1, 0), truth.covariance)) > 0.8
    assert chosen_beta(z[::50], labels[::50], truth) < 0.3
    assert chosen_beta(z[::200], labels[::200], truth) == 0  # no class can be split


def test_pfedfda_with_no_local_share_never_moves_its_statistics():
    start, end = blobs("pfedfda", beta=0).weights(), trained(blobs("pfedfda", beta=0)).weights()
    for name in ("head.means", "head.covariance", "body.0.weight"):
        assert torch.equal(start[name], end[name]) == name.startswith("head")


def test_pfedfda_uploads_the_statistics_between_the_global_and_its_own():
    federation = blobs("pfedfda", network=plain(), settings={"lr": 1e-12}, beta=0.25)
    heard = overheard(federation)
    federation.run_round()
    (_, _, download, reply), own = heard[1], blob_examples()[1]
    z = plain().features(own.inputs)
    local = torch.stack([z[own.labels == label].mean(0) for label in range(3)])
    expected = 0.25 * local + 0.75 * download["weights"]["head.means"]
    assert_close(reply["weights"]["head.means"], expected)


def test_pfedfda_scores_with_statistics_of_the_clients_training_data():
    federation = trained(blobs("pfedfda", (24, 300), plain(), beta=1, ridge=0.5))
    own, features = blob_examples((24, 300))[1], federation.aggregator.model.features
    z = features(own.inputs).detach().double()
    means = torch.stack([z[own.labels == label].mean(0) for label in range(3)])
    precision = ((z - means[own.labels]).T.cov() + 0.5 * torch.eye(16)).inverse()
    gaps = z[:, None] - means
    mahalanobis = torch.einsum("ncd,de,nce->nc", gaps, precision, gaps)
    chances = logits(federation, 1, own).double().softmax(1)
    assert_close(chances, (-mahalanobis / 2).softmax(1), atol=2e-3, rtol=0)
