"""Differential privacy, by sample and by client."""

import math

import numpy as np
import pytest
import torch
from opacus.accountants import PRVAccountant
from pytest import approx
from scipy.special import logsumexp
from torch import nn
from torch.nn.functional import cross_entropy
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close

from benchmark.backbones.own.network import OwnNetwork
from benchmark.conditions.privacy import accounting, by_client, by_sample
from fedshift import Client, InputError, Method, Network
from image_toys import visit
from toys import blob_examples, blobs, digest, parabolas, plain, thetas, trained

SAMPLE = {"privacy": "sample", "epsilon": 3}
CLIENT = {"privacy": "client", "epsilon": 3}
ONE_STEP = {"local_epochs": 1, "lr": 1, "momentum": 0, "weight_decay": 0}


@pytest.fixture
def no_noise(monkeypatch):
    monkeypatch.setattr(accounting, "noise_multiplier", lambda *_: 0.0)


def flat(federation):
    return parameters_to_vector(federation.aggregator.model.parameters()).detach()


def by_integration(mechanisms, delta):
    """ε, from the Rényi divergence of each sampled Gaussian, summed on a grid."""

    def divergence(order, sigma, q):
        x = np.linspace(-12 * sigma, order + 12 * sigma, 20_001)
        density = -(x**2) / (2 * sigma**2)
        ratio = np.logaddexp(math.log(1 - q + 1e-300), math.log(q) + (2 * x - 1) / (2 * sigma**2))
        return (logsumexp(density + order * ratio) - logsumexp(density)) / (order - 1)

    return min(
        sum(uses * divergence(a, sigma, q) for sigma, q, uses in mechanisms)
        + math.log1p(-1 / a)
        - math.log(delta * a) / (a - 1)
        for a in accounting.ORDERS
    )


@pytest.mark.parametrize(("epsilon", "chance", "uses"), [(1, 0.02, 60), (8, 0.1, 30), (3, 1, 5)])
def test_epsilon_agrees_with_two_other_accountants(epsilon, chance, uses):
    mechanisms = [(accounting.noise_multiplier(epsilon, 1e-5, chance, uses), chance, uses)]
    assert 0.98 * epsilon < by_integration(mechanisms, 1e-5) <= epsilon
    if chance < 1:
        (tighter := PRVAccountant()).history = mechanisms
        assert 0.6 * epsilon < tighter.get_epsilon(1e-5, eps_error=0.05) <= epsilon


def test_a_clients_noise_pays_for_the_steps_that_it_really_takes():
    steps = []

    class Counts(Client):
        def on_train_batch_end(self, outputs, batch, batch_idx):
            steps.append((self.index, len(batch.labels), self._noise))

    settings = SAMPLE | {"rounds": 6, "participation": 0.5, "min_local_epochs": 1}
    trained(blobs(Method(name="counts", client=Counts), (24, 60), plain(), settings), 6)
    for client, size in enumerate((24, 60)):
        _, sizes, noise = zip(*(step for step in steps if step[0] == client), strict=True)
        mechanisms = [(by_sample.COUNT_NOISE / 3, 1, 1), (noise[0], 8 / size, len(sizes))]
        assert 2.9 < by_integration(mechanisms, 1e-5) <= 3
        assert len(set(sizes)) > 2 and np.mean(sizes) == approx(8, abs=2)


@pytest.mark.parametrize("loop", ["fabric", "trainer"])
def test_each_samples_gradient_is_clipped(no_noise, loop):
    settings = SAMPLE | ONE_STEP | {"clip_norm": 0.5, "loop": loop}
    federation, model, own = blobs("fedavg", [6], plain(), settings), plain(), blob_examples([6])[0]
    losses = cross_entropy(model(own.inputs), own.labels, reduction="none")
    gradients = [torch.autograd.grad(x, model.parameters(), retain_graph=True) for x in losses]
    each = torch.stack(list(map(parameters_to_vector, gradients)))
    before = flat(federation)
    assert_close(flat(trained(federation, 1)), before - each.renorm(2, 0, 0.5).mean(0))


@pytest.mark.parametrize("name", ["fedprox", "feddyn", "moon"])
def test_without_noise_or_clipping_a_methods_terms_are_all_there(no_noise, name):
    strong = {"alpha": 1} if name == "feddyn" else {"mu": 1}
    settings = {"local_epochs": 3, "lr": 0.2}
    private, usual, fedavg = (
        flat(trained(blobs(method, (6, 7), plain(), settings | more, **values), 2))
        for method, more, values in (
            (name, SAMPLE | {"clip_norm": 1e6}, strong),
            (name, {}, strong),
            ("fedavg", {}, {}),
        )
    )
    assert_close(private, usual)
    assert not torch.allclose(private, fedavg, atol=1e-4)


@pytest.mark.parametrize("unit", [SAMPLE, CLIENT])
def test_the_noise_has_the_accountants_deviation(unit):
    network = Network(nn.Linear(6, 2000), 2000, 3)
    settings = unit | ONE_STEP | {"clip_norm": 0.01, "rounds": 1}
    federation = blobs("fedavg", [8] if unit is SAMPLE else [8] * 8, network, settings)
    before, module = flat(federation), by_sample if unit is SAMPLE else by_client
    sigma = module.guarantee(federation)["noise_multiplier"][0]
    deviation = (flat(trained(federation, 1)) - before).std().item()
    assert deviation == approx(sigma * 0.01 / 8, rel=0.03)


def test_updates_are_clipped_and_count_alike_even_an_attackers(no_noise):
    losses, settings = [(1, 1), (1, 100)], CLIENT | {"clip_norm": 2}
    assert thetas(parabolas("fedavg", losses, 1, 1, [1, 9], settings), 1) == approx([1.5])
    attacked = settings | {"attack": "scaling", "attackers": 1, "quantize_bits": 4}
    assert thetas(parabolas("fedavg", losses, 1, 1, [1, 9], attacked), 1) == approx([2])


def test_clients_come_by_chance_and_the_sum_is_divided_by_their_expected_number(no_noise):
    settings = CLIENT | {"participation": 0.25, "clip_norm": 1}
    federation = parabolas("fedavg", [(1, 1000)] * 4, 1, 1, settings=settings)
    came = [len(federation.sampled(number)) for number in range(1, 13)]
    assert 0 in came and max(came) > 1
    assert thetas(federation, 12) == approx(np.cumsum(came))


def test_an_empty_batch_adds_noise_alone(no_noise):
    settings = SAMPLE | ONE_STEP | {"batch_size": 1, "local_steps": 1}
    federation, moved = blobs("fedavg", [30], plain(), settings), set()
    for _ in range(8):
        before = flat(federation)
        moved.add(not flat(trained(federation, 1)).equal(before))
    assert moved == {False, True}


def test_class_counts_are_noisy_and_the_same_in_every_round():
    federation = blobs("fedlc", [300], plain(), SAMPLE | {"local_steps": 1})
    with visit(federation) as client:
        first = client.class_counts().tolist()
    with visit(trained(federation, 1)) as client:
        assert client.class_counts().tolist() == first != [100] * 3


def test_a_private_run_is_repeatable():
    assert digest(blobs("fedavg", network=plain(), settings=SAMPLE), 1) == digest(
        blobs("fedavg", network=plain(), settings=SAMPLE), 1
    )


class PullsInItsStep(Client):
    def training_step(self, batch, batch_idx):
        return super().training_step(batch, batch_idx) + self.distance_to_global()


@pytest.mark.parametrize(
    ("method", "unit", "cause"),
    [
        ("fedproto", SAMPLE, "sends its prototypes"),
        ("fedpte", CLIENT, "sends its prototypes"),
        ("pfedfda", CLIENT, "sends head.covariance"),
        ("fedrep", SAMPLE, "reads its data outside"),
        ("feddecorr", SAMPLE, "mixes the samples"),
        ("ditto", SAMPLE, "more steps|cannot split"),
        ("fedsam", SAMPLE, "the local optimiser"),
        ("median", CLIENT, "the reduction"),
        ("scaffold", CLIENT, "reads each upload"),
        (Method(name="pulls", client=PullsInItsStep), SAMPLE, "belongs in parameter_loss"),
    ],
)
def test_what_the_guarantee_does_not_cover_is_refused(method, unit, cause):
    with pytest.raises(InputError, match=cause):
        blobs(method, network=plain(), settings=unit).run_round()


def test_a_convolution_in_channels_last_gets_its_own_gradient(no_noise):
    def weights(**settings):
        torch.manual_seed(0)
        body = nn.Sequential(
            nn.Unflatten(1, (3, 2, 1)), nn.Conv2d(3, 4, 2, padding=1), nn.Flatten()
        )
        network = Network(body, 24, 3).to(memory_format=torch.channels_last)
        return trained(blobs("fedavg", [6], network, ONE_STEP | settings), 1).weights()

    assert_close(weights(**SAMPLE, clip_norm=1e6), weights())


def test_a_users_class_token_is_refused_by_name_and_the_rest_trains_once_it_is_frozen(no_noise):
    class WithToken(nn.Module):
        def __init__(self, trains):
            super().__init__()
            self.token = nn.Parameter(torch.ones(4), requires_grad=trains)
            self.hidden, self.unused, self.head = nn.Linear(6, 4), nn.Linear(1, 1), nn.Linear(4, 3)

        def forward(self, inputs):
            return self.head(self.hidden(inputs) + self.token)

    def weights(trains, **settings):
        torch.manual_seed(0)
        network = OwnNetwork(WithToken(trains), "head", 4, 3)
        return trained(blobs("fedprox", [6], network, ONE_STEP | settings), 1).weights()

    with pytest.raises(InputError, match=r"of body\.module\.token by sample"):
        weights(True, **SAMPLE)
    assert_close(weights(False, **SAMPLE, clip_norm=1e6), weights(False))


def test_a_layer_with_buffers_is_refused_by_name_and_the_rest_trains_once_it_is_frozen(no_noise):
    class Centered(nn.Module):
        def __init__(self, trains):
            super().__init__()
            self.scale = nn.Parameter(torch.ones(6), requires_grad=trains)
            self.mean = nn.Buffer(torch.ones(6), persistent=False)

        def forward(self, inputs):
            return (inputs - self.mean) * self.scale

    def weights(trains, **settings):
        torch.manual_seed(0)
        network = Network(nn.Sequential(Centered(trains), nn.Linear(6, 4)), 4, 3)
        return trained(blobs("fedavg", [6], network, ONE_STEP | settings), 1).weights()

    with pytest.raises(InputError, match=r"of body\.0 by sample, since that Centered has buffers"):
        weights(True, **SAMPLE)
    assert_close(weights(False, **SAMPLE, clip_norm=1e6), weights(False))
