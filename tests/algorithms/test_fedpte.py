import math

import numpy as np
import pytest
import torch
from pytest import approx
from scipy.spatial.distance import jensenshannon
from scipy.special import multigammaln, softmax
from scipy.stats import multivariate_t, norm

from baselines.prototypes.losses import Anchors
from image_toys import visit
from methods.fedpte.evidence import log_evidence
from methods.fedpte.method import NOISE_PER_SENSITIVITY
from methods.fedpte.settings import FedPTESettings
from methods.fedpte.topology import Evolution, bisect, structure_score
from toys import at_angles, blobs, overheard

DIM = 512


def predictive_chain(points, m, kappa, nu):
    """The marginal likelihood as a product of Student-t predictives, one point at a time."""
    d = points.shape[1]
    scale, total = (nu - d - 1) * np.eye(d), 0.0
    for x in points:
        df = nu - d + 1
        total += multivariate_t(m, scale * (kappa + 1) / (kappa * df), df).logpdf(x)
        scale = scale + kappa / (kappa + 1) * np.outer(x - m, x - m)
        m, kappa, nu = (kappa * m + x) / (kappa + 1), kappa + 1, nu + 1
    return total


def equation_6(points, kappa=0.1):
    """As printed, with its log 2π and a dense determinant, and m₀ at the cluster's centre."""
    (n, d), centred = points.shape, points - points.mean(0)
    nu, s0 = d + 5, 4 * np.eye(d)
    return (
        -n * d / 2 * math.log(2 * math.pi)
        + d / 2 * math.log(kappa / (kappa + n))
        + multigammaln((nu + n) / 2, d)
        - multigammaln(nu / 2, d)
        + nu / 2 * np.linalg.slogdet(s0)[1]
        - (nu + n) / 2 * np.linalg.slogdet(s0 + centred.T @ centred)[1]
    )


def group(count, at, seed=0):
    """A tight group of prototypes, `at` along the first axis."""
    points = 0.01 * torch.randn(count, DIM, generator=torch.Generator().manual_seed(seed + count))
    points[:, 0] += at
    return points


class OneClass(Evolution):
    def __call__(self, points, centres):
        return super().__call__({0: points}, {} if centres is None else {0: centres})[0]


def evolution(**settings):
    return OneClass(FedPTESettings(**settings))


def positions(centres):
    return sorted(round(x, 1) for x in centres[:, 0].tolist())


@pytest.mark.parametrize(("n", "d"), [(1, 1), (1, 8), (5, 2), (40, 3), (7, 64), (2, 512), (9, 512)])
@pytest.mark.parametrize(("kappa0", "excess"), [(0.1, 5), (1.0, 20)])
def test_evidence_equals_a_chain_of_student_t_predictives(n, d, kappa0, excess):
    rng = np.random.default_rng(n + d)
    points, m0 = 2 * rng.normal(size=(n, d)) + 1, rng.normal(size=d)
    ours = log_evidence(torch.tensor(points), torch.tensor(m0), kappa0, d + excess)
    assert ours == approx(predictive_chain(points, m0, kappa0, d + excess), rel=1e-8)


def test_the_split_ratio_equals_the_papers_dense_form():
    a, b = group(4, 0).double(), group(6, 9).double()
    expected = equation_6(a.numpy()) + equation_6(b.numpy()) - equation_6(np.vstack([a, b]))
    assert evolution().log_split_ratio(a, b) == approx(expected, rel=1e-8)


def test_distant_groups_split_and_close_ones_do_not():
    evolve = evolution()
    assert positions(evolve(torch.cat([group(5, 0), group(5, 20, 1)]), None)) == [0, 20]
    assert positions(evolve(torch.cat([group(5, 0), group(5, 2, 1)]), None)) == [1]
    assert (evolve.decisions.splits, evolve.decisions.merges) == (1, 0)


def test_under_the_parents_prior_mean_even_distant_groups_stay_whole():
    points = torch.cat([group(5, 0), group(5, 1000, 1)])
    assert len(evolution(prior_mean="parent")(points, None)) == 1


def test_close_clusters_merge_into_their_weighted_mean_and_distant_ones_do_not():
    evolve = evolution()
    points = torch.cat([group(2, 0), group(6, 2), group(4, 50)])
    centres = torch.cat([group(1, 0), group(1, 2), group(1, 50)])
    assert positions(evolve(points, centres)) == [1.5, 50]
    assert (evolve.decisions.splits, evolve.decisions.merges) == (0, 1)


def test_a_cluster_takes_part_in_one_change_a_round():
    far = torch.cat([group(5, at, seed) for seed, at in enumerate((0, 100, 100_000, 100_100))])
    once = evolution()(far, None)
    assert positions(once) == [50, 100_050]
    assert positions(evolution()(far, once)) == [0, 100, 100_000, 100_100]
    near = [group(3, at, seed) for seed, at in enumerate((0, 0.4, 1))]
    centres = torch.stack([points.mean(0) for points in near])
    assert positions(evolution()(torch.cat(near), centres)) == [0.2, 1]


def test_an_empty_cluster_is_dropped():
    evolve = evolution()
    assert positions(evolve(group(4, 1), torch.cat([group(1, 0), group(1, 99)]))) == [1]
    assert evolve.decisions.dropped == 1


def test_the_split_penalty_stops_an_unbalanced_split():
    few, many = group(2, 0), group(8, 20)
    assert evolution().split_penalty(few, many) == approx(0.75)
    threshold = evolution().log_split_ratio(few, many) / 0.75
    for factor, clusters, vetoes in ((0.99, 2, 0), (1.01, 1, 1)):
        evolve = evolution(beta_split=factor * threshold)
        assert len(evolve(torch.cat([few, many]), None)) == clusters
        assert evolve.decisions.penalty_vetoes == vetoes


def test_the_merge_penalty_stops_a_merge_of_unlike_clusters():
    a, b = group(4, 0), group(5, 3)
    divergence = jensenshannon(*(softmax(c.double().mean(0).numpy()) for c in (a, b))) ** 2
    assert evolution().merge_penalty(a, b) == approx(1.5 * divergence)
    threshold = -evolution().log_split_ratio(a, b) / divergence
    centres = torch.stack([a.mean(0), b.mean(0)])
    for factor, clusters, vetoes in ((0.99, 1, 0), (1.01, 2, 1)):
        evolve = evolution(beta_merge=factor * threshold)
        assert len(evolve(torch.cat([a, b]), centres)) == clusters
        assert evolve.decisions.penalty_vetoes == vetoes


def test_bisect_refines_the_principal_cut():
    # The mean, 2.6, puts 3 with 20, until a step of 2-means moves it.
    points = torch.tensor([0.0] * 7 + [3, 3, 20])[:, None]
    assert sorted(map(len, bisect(points))) == [1, 9]
    assert bisect(torch.ones(3, 4)) is None
    assert bisect(torch.ones(1, 4)) is None


def test_the_topology_carries_over_and_its_changes_are_logged():
    federation = blobs("fedpte")

    def one_round(*groups):
        federation.aggregator.aggregate({}, [{"prototypes": {1: points}} for points in groups])
        log = federation.context.logbook.close_round()
        return log["splits"], log["merges"], log["clusters_per_class"]

    assert one_round(group(5, -10), group(5, 10, 1)) == (1, 0, [0, 2, 0])
    assert one_round(group(5, -10), group(5, 10, 1)) == (0, 0, [0, 2, 0])
    assert one_round(group(5, -1), group(5, 1, 1)) == (0, 1, [0, 1, 0])


def test_unit_prototypes_are_too_close_to_split():
    aggregator = blobs("fedpte", unit_prototypes=True).aggregator
    assert (
        len(aggregator.global_prototypes({0: torch.cat([group(5, -10), group(5, 10, 1)])})[0]) == 1
    )


def test_the_contrast_falls_as_a_feature_nears_its_own_prototype():
    anchors = Anchors(at_angles(0, 90), torch.tensor([0, 1]))
    with visit(blobs("fedpte", lam=3, tau=0.5)) as client:
        near, far = (
            client.prototype_loss(at_angles(angle), torch.tensor([0]), anchors) for angle in (0, 90)
        )
    assert (near, far) == approx((3 * math.log1p(math.exp(-2)), 3 * math.log1p(math.exp(2))))


def test_every_client_counts_alike_in_the_mean():
    federation = blobs("fedpte", sizes=(8, 16, 64))
    heard = overheard(federation)
    federation.run_round()
    sent = torch.stack([reply["weights"]["head.bias"] for *_, reply in heard])
    assert torch.allclose(federation.weights()["head.bias"], sent.mean(0))


def test_splits_and_merges_can_each_be_switched_off():
    points = torch.cat([group(3, 0), group(3, 1, 1), group(5, 100), group(5, 120, 1)])
    centres = torch.cat([group(1, 0), group(1, 1), group(1, 110)])
    assert positions(evolution()(points, centres)) == [0.5, 100, 120]
    assert positions(evolution(split=False)(points, centres)) == [0.5, 110]
    assert positions(evolution(merge=False)(points, centres)) == [0, 1, 100, 120]


def test_the_squared_error_splits_what_the_evidence_leaves_whole():
    low, high = torch.tensor([[0.0], [1.0]]), torch.tensor([[3.0], [4.0]])
    assert evolution(evidence="sse").log_split_ratio(low, high) == approx(10 - 0.5 - 0.5)
    close = torch.cat([group(5, 0), group(5, 2, 1)])
    assert positions(evolution(evidence="sse")(close, None)) == [0, 2]


def test_random_decisions_ignore_the_points():
    evolve, far = evolution(evidence="random"), torch.cat([group(2, 0), group(2, 1000, 1)])
    assert 70 < sum(len(evolve(far, None)) == 2 for _ in range(200)) < 130


def test_equation_34_lowers_the_penalties_of_tight_clusters():
    clusters = [torch.tensor([[-1.0], [1.0]]), torch.tensor([[1.0], [7.0]])]
    assert structure_score(clusters) == approx(1 - math.tanh(2 / 4))
    assert structure_score(clusters[:1]) == 0
    points = {0: torch.cat([group(2, 0), group(8, 20)]), 1: group(1, 1e6)}
    beta = 1.5 * evolution().log_split_ratio(group(2, 0), group(8, 20)) / 0.75
    for adaptive, count in ((False, 1), (True, 2)):  # S_score is about 1, which halves β
        evolve = Evolution(FedPTESettings(beta_split=beta, adaptive=adaptive))
        assert len(evolve(points, {})[0]) == count


def test_without_the_contrast_a_feature_is_pulled_to_the_nearest_centre_of_its_class():
    anchors = Anchors(torch.tensor([[0.0, 0], [4, 0], [3, 1]]), torch.tensor([0, 0, 1]))
    features, labels = torch.tensor([[3.0, 1], [9, 9]]), torch.tensor([0, 2])
    with visit(blobs("fedpte", contrast=False, lam=3)) as client:
        assert client.prototype_loss(features, labels, anchors) == approx(3 * (1 + 0) / 2)


def test_uploaded_prototypes_get_noise_that_meets_the_stated_bound():
    sent = []
    for noise in (0, 5):
        heard = overheard(federation := blobs("fedpte", noise=noise))
        federation.run_round()
        sent.append(torch.cat([rows for *_, up in heard for rows in up["prototypes"].values()]))
    assert (sent[1] - sent[0]).std() == approx(5 * 1.2112, rel=0.15)
    # The exact δ of a Gaussian mechanism, from "Improving the Gaussian Mechanism for Differential
    # Privacy": the classical formula is proved for ε < 1 only.
    a, b = 1 / (2 * NOISE_PER_SENSITIVITY), 4 * NOISE_PER_SENSITIVITY
    assert 1e-7 < norm.cdf(a - b) - math.exp(4) * norm.cdf(-a - b) <= 1e-5
