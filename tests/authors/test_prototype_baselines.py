"""The prototype baselines against their authors' code. Every expected number came from that code,
run in 64 bits on these inputs and starting weights."""

import pytest
import torch
from pytest import approx
from torch import nn

from benchmark.backbones.frozen import Adapter, TextHead
from benchmark.backbones.network import Network
from benchmark.federation.examples import Examples
from toys import federate, logits

SIZES = (24, 18, 12, 15, 21)  # unequal, to tell a weighted mean from a plain one
FULL_BATCH = sum(SIZES)


@pytest.fixture(autouse=True)
def double_precision():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def wave(*shape, phase):
    """Irregular values between −1 and 1 that need no random generator."""
    steps = torch.arange(torch.Size(shape).numel())
    return torch.sin(0.37 * steps**2 + 1.3 * phase * steps + phase).reshape(shape)


def filled(module, phase=0):
    linear = (layer for layer in module.modules() if isinstance(layer, nn.Linear))
    for number, layer in enumerate(linear, start=phase + 1):
        for weights in layer.parameters():
            weights.data = wave(*weights.shape, phase=number) / layer.in_features**0.5
    return module


def network():
    return filled(Network(nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8), nn.Softplus()), 8, 3))


def client(number):
    """Even and odd clients draw their classes differently, so FINCH finds several clusters."""
    labels = torch.tensor([0, 1, 2, 0, number % 3]).repeat(5)[: SIZES[number]]
    centres = wave(3, 6, phase=10 + number % 2)
    return Examples(centres[labels] + 0.5 * wave(len(labels), 6, phase=20 + number), labels)


def federation_of(method, hyperparameters, **sgd):
    settings = {"lr": 0.1, "local_epochs": 2, "batch_size": FULL_BATCH} | sgd
    return federate(method, network(), list(map(client, range(5))), hyperparameters, **settings)


def probe(federation, index=0, width=6):
    """The logits of one input, under the model that a client is scored with."""
    unseen = Examples(wave(1, width, phase=30), torch.tensor([0]))
    return logits(federation, index, unseen)[0].tolist()


def mean_losses(federation):
    """The clients' mean training loss in each of three rounds."""
    return [federation.run_round()["loss"] for _ in range(3)]


def clusters_per_class(federation):
    return [len(federation.aggregator.prototypes[label]) for label in range(3)]


def theirs(*numbers):
    return approx(list(numbers), rel=1e-6)  # losses are logged in 32 bits


def test_fedproto():
    """yuetan031/FedProto at 97e42e2: `FedProto_taskheter`."""
    federation = federation_of("fedproto", {"lam": 2}, momentum=0.5, weight_decay=0)
    assert mean_losses(federation) == theirs(1.11163937, 1.139799685, 0.947021314)
    assert probe(federation, 0) == theirs(0.143878207, -0.985886073, 0.053060783)
    assert probe(federation, 3) == theirs(0.391439501, -1.024411559, -0.072040195)


def test_fpl():
    """WenkeHuang/RethinkFL at 74201b3: `FPL.loc_update`."""
    federation = federation_of("fpl", {}, momentum=0.9, weight_decay=1e-5)
    assert mean_losses(federation) == theirs(1.111639288, 1.163777382, 0.924158222)
    assert probe(federation) == theirs(0.092234113, -0.707679781, -0.064701853)
    assert clusters_per_class(federation) == [2, 2, 2]


def test_fedplvm():
    """TriStonesWang/FedPLVM at 867b5f1: `proposed`."""
    federation = federation_of("fedplvm", {}, lr=0.01, momentum=0.5, weight_decay=1e-5)
    assert mean_losses(federation) == theirs(1.171745802, 90.923886202, 65.850249229)
    assert probe(federation) == theirs(0.307861402, -1.307712099, 0.342757883)
    assert clusters_per_class(federation) == [3, 2, 2]


def fedpall_federation(monkeypatch, **sgd):
    """Every random choice is fixed: the order is the stored one, the mask drops the last tenth of
    the coordinates, and ρ is the middle of its range."""
    monkeypatch.setattr(torch, "randperm", torch.arange)
    monkeypatch.setattr(torch.Tensor, "uniform_", lambda x, a, b, **_: x.fill_((a + b) / 2))
    federation = federation_of(
        "fedpall", {"server_epochs": 2}, **{"momentum": 0, "weight_decay": 0} | sgd
    )
    filled(federation.aggregator.model.head, phase=40)
    filled(federation.aggregator.discriminator, phase=50)
    return federation


def test_fedpall(monkeypatch):
    """DistriAI/FedPall at e08e675: `ours`, on this extractor in place of the ResNet-50."""
    federation = fedpall_federation(monkeypatch)
    rounds = [federation.run_round() for _ in range(3)]
    assert [log["loss"] for log in rounds] == theirs(0.596571491, 0.910449508, 0.848943378)
    server_losses = [rounds[-1]["server_head_loss"], rounds[-1]["discriminator_loss"]]
    assert server_losses == theirs(0.002730779, 0.630108413)
    assert probe(federation, 0) == theirs(0.017071692, -0.056489817, -0.053666926)
    assert probe(federation, 3) == theirs(0.209033201, -0.119885558, -0.179009488)


def embeddings(number):
    """Five tight groups, which k-means must find. Two clients then fill one batch of ten."""
    groups = torch.arange(5).repeat_interleave(6)
    labels = torch.tensor([[0, 0, 1, 1, 2], [0, 1, 1, 2, 2]])[number, groups]
    centres = wave(5, 16, phase=60 + number)
    return Examples(centres[groups] + 0.01 * wave(30, 16, phase=70 + number), labels)


def mpft_federation(**hyperparameters):
    model = filled(Network(Adapter(16), 16, 3, TextHead(5 * wave(3, 16, phase=80))))
    return federate("mpft", model, [embeddings(0), embeddings(1)], hyperparameters)


@pytest.mark.parametrize(
    ("stop_deviation", "epochs", "loss", "scores"),
    [
        (0.01, 127, 0.527092964, (2.661459036, 6.128462014, -3.557923543)),
        (1e9, 21, 1.86086273, (3.665735893, 4.299774392, -3.119602538)),  # the earliest stop
    ],
)
def test_mpft(stop_deviation, epochs, loss, scores):
    """ntu-zjy/DomainFL at 030aed7: `agg_func`, `generate_protos_training_data` and
    `server_adative_training`, with the adapter and head of 10c128f."""
    federation = mpft_federation(server_lr=0.01, stop_deviation=stop_deviation)
    log = federation.run_round()
    assert [log["server_epochs"], log["server_loss"]] == theirs(epochs, loss)
    assert probe(federation, width=16) == theirs(*scores)


def feddap_federation():
    hyperparameters = {"alignment": 2, "contrast": 0.5, "fusion_tau": 0.1}
    federation = federation_of("feddap", hyperparameters, momentum=0.9, weight_decay=1e-5)
    federation.context.domains = dict(enumerate("aaabb"))
    return federation


def test_feddap():
    """quanghuy6997/FedDAP at 988211e: `feddap.loc_update`, with the domains 0, 0, 0, 1 and 1."""
    federation = feddap_federation()
    mean_losses(federation)
    assert probe(federation) == theirs(0.065591937, -0.724939127, -0.059442567)


def fedtgp_federation(margin_cap):
    hyperparameters = {"server_epochs": 5, "server_batch_size": 15, "server_lr": 0.1, "lam": 2}
    hyperparameters["margin_cap"] = margin_cap
    federation = federation_of("fedtgp", hyperparameters, momentum=0, weight_decay=0)
    filled(federation.aggregator.generator, phase=90)[0].weight.data = wave(3, 8, phase=89)
    return federation


@pytest.mark.parametrize(
    ("margin_cap", "squared_errors"),
    [
        (100, (0.767506581, 1.046540703, 0.772351475)),
        (0.2, (0.771144039, 1.032199399, 0.784163211)),
    ],
)
def test_fedtgp(margin_cap, squared_errors):
    """TsingZ0/FedTGP at c77cbbb: `clientTGP.train`, `receive_protos` and `update_TGP`. They pick
    the class by the mean squared error to its prototype, over the 8 features."""
    federation = fedtgp_federation(margin_cap)
    mean_losses(federation)
    assert [logit**2 / 8 for logit in probe(federation, 3)] == theirs(*squared_errors)
    assert max(probe(federation, 3)) < 0
