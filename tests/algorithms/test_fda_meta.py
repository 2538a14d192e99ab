import pytest
import torch
from pytest import approx
from scipy.linalg import eigh, subspace_angles
from torch import nn
from torch.nn.functional import linear, scaled_dot_product_attention
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close

from baselines.personalized.gaussian import Statistics, discriminant, shrunk
from benchmark.backbones.network import Network
from benchmark.federation.examples import Examples
from benchmark.federation.weights import load_weights, trainable
from benchmark.randomness import keyed
from methods.fda_meta import maml, projection
from methods.fda_meta.method import FDAMetaClient
from toys import (
    blob_examples,
    blobs,
    digest,
    federate,
    logits,
    overheard,
    parabolas,
    plain,
    thetas,
    trained,
)


def statistics(classes=4, dim=7):
    with keyed("statistics"):
        root = torch.randn(dim, dim).double()
        return Statistics(torch.randn(classes, dim).double(), root @ root.T + torch.eye(dim))


@pytest.mark.parametrize(
    ("order", "meta_slope"), [("second-order", 0.9**2 * 0.9**2), ("first-order", 0.9**2)]
)
def test_a_round_on_a_parabola(order, meta_slope):
    # On ½(θ − 4)² a step of 0.1 shrinks the gap to 4 by 0.9: twice adapting, once training.
    # The query loss after two more steps has the slope 0.9²·gap, and 0.9² of that through them.
    gap = 4 * 0.9**3
    own = {"classifier": "linear", "maml": order, "inner_lr": 0.1, "meta_lr": 0.5}
    federation = parabolas("fda-meta", [(1, 4)], steps=1, sizes=[6], **own)
    assert thetas(federation, 1) == approx([4 - gap + 0.5 * meta_slope * gap])


class Attention(nn.Module):
    def forward(self, x):
        tokens = x.view(-1, 1, 2, 2)
        return scaled_dot_product_attention(tokens, tokens, tokens).flatten(1)


class WithUnusedLayer(nn.Tanh):
    def __init__(self):
        super().__init__()
        self.auxiliary = nn.Linear(4, 1)


@pytest.mark.parametrize(
    ("layer", "second_order"),
    [
        (nn.Tanh, False),
        *((layer, True) for layer in (nn.Tanh, Attention, nn.Hardsigmoid, WithUnusedLayer)),
    ],
)
def test_the_second_order_meta_gradient_is_the_finite_difference(layer, second_order):
    with keyed("smooth"):
        network = Network(nn.Sequential(nn.Linear(6, 4), layer()), 4, 3)
    examples = blob_examples()[0]
    examples = Examples(examples.inputs.double(), examples.labels)
    federation = federate("fda-meta", network, [examples], {})
    model = federation.aggregator.model.double()
    client = FDAMetaClient(model, federation.context, 0, examples)
    client.projection = torch.eye(4, 3).double()
    support, query = map(client.loss_on, client.sample_task())
    phi = trainable(model)

    def meta_loss():
        return query(maml.adapt(phi, support, lr=0.3, steps=2)).item()

    differences = []
    for tensor in phi.values():
        for entry in tensor.detach().view(-1):
            entry += 1e-6
            above = meta_loss()
            entry -= 2e-6
            differences.append((above - meta_loss()) / 2e-6)
            entry += 1e-6
    slope = parameters_to_vector(
        maml.meta_gradient(phi, support, query, 0.3, 2, second_order).values()
    )
    assert (slope.tolist() == approx(differences, abs=1e-7)) == second_order


def test_a_task_has_ten_and_five_of_a_class_or_what_there_is():
    labels = torch.tensor([0] * 40 + [1] * 6 + [2] * 2 + [3])
    support, query = maml.sample_task(labels, support=10, query=5)
    assert labels[support].bincount().tolist() == [10, 4, 1, 1]
    assert labels[query].bincount().tolist() == [5, 2, 1]
    assert not set(support.tolist()) & set(query.tolist())


def test_a_direction_is_a_class_offset_over_the_covariance():
    local = Statistics(torch.tensor([[3.0, 1.0], [1.0, 9.0]]), torch.tensor([2.0, 4.0]).diag())
    directions = projection.from_means(local, torch.tensor([1.0, 1.0]))
    assert directions.T.flatten().tolist() == approx([1, 0, 0, 2], rel=1e-3)


def test_the_eigenvectors_are_scipys():
    s = statistics()
    _, vectors = eigh(s.means.T.cov(), shrunk(s.covariance))
    assert subspace_angles(projection.from_eigenvectors(s), vectors[:, -3:]).max() < 1e-7


def test_the_projected_classifier_is_the_plain_one_on_projected_features():
    s, priors = statistics(), torch.tensor([0.1, 0.2, 0.3, 0.4])
    z, w = torch.randn(20, 7).double(), torch.randn(7, 3).double()
    gaps = (z[:, None] - s.means) @ w
    precision = (w.T @ shrunk(s.covariance) @ w).inverse()
    expected = priors.log() - torch.einsum("ncd,de,nce->nc", gaps, precision, gaps) / 2
    assert_close(linear(z, *discriminant(s, priors, w)).softmax(1), expected.softmax(1))


def test_projecting_by_the_classifiers_own_statistics_changes_nothing():
    s, priors, z = statistics(), torch.ones(4) / 4, torch.randn(20, 7).double()
    own = projection.from_means(s, s.means.mean(0))
    chances = [linear(z, *discriminant(s, priors, w)).softmax(1) for w in (own, None)]
    assert_close(*chances)


def lacking_classes(**hyperparameters):
    labels = torch.tensor([[0, 0, 1, 1], [1, 1, 1, 1]])
    examples = [Examples(torch.randn(4, 6), own) for own in labels]
    return federate("fda-meta", plain(), examples, hyperparameters), examples


def test_a_client_that_lacks_a_class_counts_with_its_global_mean():
    federation, examples = lacking_classes()
    heard, start = overheard(federation), federation.aggregator.model.head.means.clone()
    federation.run_round()
    first = plain()
    load_weights(first, heard[0][3]["weights"])
    own = first.features(examples[0].inputs[:2]).mean(0)
    means = federation.aggregator.model.head.means
    assert_close(means[[0, 2]], torch.stack([(own + start[0]) / 2, start[2]]))


def test_a_class_can_be_averaged_over_the_clients_that_hold_it():
    federation, _ = lacking_classes(mean_over="holders")
    heard = overheard(federation)
    federation.run_round()
    (*_, start, first), (*_, second) = heard
    first, second, server = first["statistics"], second["statistics"], federation.aggregator

    def expected(name, absent):
        return torch.stack([first[name][0], (first[name][1] + second[name][1]) / 2, absent])

    assert_close(server.model.head.means, expected("means", start["weights"]["head.means"][2]))
    assert_close(server.projection.T, expected("directions", torch.zeros(16)))
    assert_close(server.model.head.covariance, (first["covariance"] + second["covariance"]) / 2)


def test_with_every_part_off_it_is_fedavg():
    off = blobs("fda-meta", network=plain(), classifier="linear", maml="off")
    assert digest(off) == digest(blobs("fedavg", network=plain()))


@pytest.mark.parametrize(
    "switch",
    [
        {"classifier": "linear"},
        {"projection": "off"},
        {"projection": "eigenvectors"},
        {"maml": "off"},
        {"maml": "first-order"},
        {"beta": 0},
        {"beta": 1},
    ],
)
def test_each_switch_changes_the_scored_model(switch):
    probe = blob_examples()[0]
    whole, part = (trained(blobs("fda-meta", network=plain(), **own)) for own in ({}, switch))
    chances = [logits(federation, 0, probe).softmax(1) for federation in (whole, part)]
    assert not torch.allclose(*chances, atol=1e-5)


@pytest.mark.parametrize("name", ["pfedfda", "fda-meta"])
def test_fewer_samples_than_features_need_no_ridge(name):
    federation = trained(blobs(name, sizes=(1, 2, 9), ridge=0))
    assert logits(federation, 0, blob_examples()[0]).isfinite().all()


@pytest.mark.parametrize(("where", "steps"), [("server", 1), ("client", 1), ("both", 2)])
def test_the_meta_step_is_taken_by_the_server_the_client_or_both(where, steps):
    gap = 4 * 0.9**3
    own = {"classifier": "linear", "inner_lr": 0.1, "meta_lr": 0.5, "meta_step": where}
    heard = overheard(federation := parabolas("fda-meta", [(1, 4)], steps=1, sizes=[6], **own))
    assert thetas(federation, 1) == approx([4 - gap + steps * 0.5 * 0.9**4 * gap])
    assert bool(heard[0][3]["meta_gradient"]) == (where != "client")


@pytest.mark.parametrize("rounds", [0, 3])
def test_a_client_adapts_for_its_meta_rounds(rounds):
    own = {"classifier": "linear", "inner_lr": 0.1, "meta_lr": 0, "meta_rounds": rounds}
    federation = parabolas("fda-meta", [(1, 4)], steps=1, sizes=[6], **own)
    assert thetas(federation, 1) == approx([4 - 4 * 0.9 ** (2 * rounds + 1)])
