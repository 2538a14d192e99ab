"""FDSE, F2DC, FedFA and FedRDN, on worked values."""

from dataclasses import replace

import pytest
import torch
from pytest import approx
from torch import nn

from baselines.feature_shift.fdse import attention, consensus, split_layers
from baselines.feature_shift.fedfa import Augmentation, FedFASettings
from benchmark.backbones.network import Network
from benchmark.backbones.resnet import resnet10
from benchmark.config import RunConfig
from benchmark.federation import Context
from benchmark.randomness import keyed
from benchmark.registry.methods import find_method
from data_modules.errors import InputError
from data_modules.transforms import Preprocess
from image_toys import examples_of, pictures, visit
from toys import blobs, logits, overheard, perceptron, trained


def changed(name, network, **settings):
    method, config = find_method(name).method, RunConfig(method=name, dataset="toy", **settings)
    return method.network(network, Context(method.settings(), config, 2, 3, None, Preprocess(32)))


def test_the_consensus_ignores_lengths_and_a_repeated_direction():
    updates = torch.tensor([[6.0, 0], [2, 0], [0, 1]])  # their mean length is 3
    assert consensus(updates).tolist() == approx([1.5, 1.5])
    assert consensus(torch.zeros(2, 2)).tolist() == [0, 0]


def test_erasers_mix_with_those_like_them():
    mixed = attention(torch.tensor([[1.0, 0], [3, 0], [0, 5]]), tau=0.01)
    assert torch.allclose(mixed, torch.tensor([[2.0, 0], [2, 0], [0, 5]]))


def test_fdse_sends_each_client_its_eraser_and_keeps_its_statistics_at_home():
    heard = overheard(federation := trained(blobs("fdse"), 1))
    federation.run_round()
    first, second = (download["weights"] for _, _, download, _ in heard[:2])
    unlike = {name for name in first if not torch.equal(first[name], second[name])}
    assert "body.0.eraser.0.weight" in unlike and all(".eraser." in name for name in unlike)
    sent = {name for name in heard[0][3]["weights"] if name.endswith("running_mean")}
    assert sent == {"body.1.running_mean"}


def test_fdse_splits_every_convolution_of_a_resnet_at_an_odd_width_too():
    network = changed("fdse", resnet10(3, 5 / 64, 32))
    assert len(split_layers(network)) == 13 and network(torch.ones(2, 3, 32, 32)).shape == (2, 3)


def test_fedfa_follows_each_stage_that_has_more_than_one_pixel():
    body = changed("fedfa", resnet10(3, 1 / 16, 32)).body
    places = {k: m.running.shape[1] for k, m in enumerate(body) if isinstance(m, Augmentation)}
    assert places == {5: 4, 7: 8, 9: 16}


def test_fedfa_moves_most_the_channel_on_which_clients_disagree(monkeypatch):
    monkeypatch.setattr(torch, "randn_like", torch.ones_like)
    layer = Augmentation(2, FedFASettings(p=1))
    layer.between_clients[0] = torch.tensor([0.0, 5])  # so γ is 0 and 2
    x = torch.tensor([[-1.0, 1], [1, 3]])[:, None, None].repeat(1, 2, 1, 1)  # means of variance 2
    assert (layer(x) - x).mean((0, 2, 3)).tolist() == approx([2**0.5, 6**0.5], abs=1e-4)
    assert layer.eval()(x) is x


def test_fedfa_augments_a_share_p_of_the_batches():
    layer, x = Augmentation(1, FedFASettings(p=0.2)), torch.arange(8.0).view(2, 1, 2, 2)
    with keyed("share"):
        assert 25 < sum(layer(x) is not x for _ in range(200)) < 55


def test_fedfas_variances_come_down_and_do_not_go_back():
    heard = overheard(federation := pictures("fedfa", p=1))
    trained(federation, 2)
    reported = torch.stack([reply["weights"]["body.2.running"] for *_, reply in heard[:3]])
    *_, download, reply = heard[3]
    assert torch.equal(download["weights"]["body.2.between_clients"], reported.var(0))
    assert "body.2.between_clients" not in reply["weights"]


def test_f2dc_with_a_silent_corrector_gives_the_backbones_features():
    plain, x = resnet10(3, 1 / 16, 32), torch.linspace(-1, 1, 6144).view(2, 3, 32, 32)
    network = changed("f2dc", plain).eval()
    assert not torch.allclose(network.features(x), plain.features(x), atol=1e-6)
    nn.init.zeros_(network.corrector[-1].weight)
    assert torch.allclose(network.features(x), plain.features(x), atol=1e-6)


def test_fedrdn_sends_statistics_once_and_undoes_a_new_clients_tint():
    heard, own = overheard(federation := pictures("fedrdn")), examples_of("fedrdn")[0]
    trained(federation, 2)
    assert sum("colours" in download or "colours" in reply for *_, download, reply in heard) == 6
    tinted = replace(own, prepare=lambda rows: 3 * own.prepare(rows) + 2)
    usual = logits(federation, 0, own)
    [as_new] = federation.predict_as_new(0, [tinted], tinted)
    assert torch.allclose(as_new, usual, atol=1e-4)
    assert not torch.allclose(logits(federation, 0, tinted), usual, atol=1e-2)


def test_fedrdn_per_image_gives_each_image_one_clients_statistics():
    with visit(trained(pictures("fedrdn", per_image=True), 1)) as client:
        layer = client.model.normalization
        assert torch.equal(layer.drawn(40).unique(dim=0), layer.everyones.unique(dim=0))


def test_an_unfit_network_is_refused_with_the_reason():
    pretrained = perceptron()
    pretrained.pretrained = True
    for name, network, settings, reason in (
        ("fdse", pretrained, {}, "would lose pretrained weights"),
        ("fdse", perceptron(batch_norm=False), {}, "that BatchNorm follows"),
        ("f2dc", Network(nn.Conv2d(3, 4, 1), 4, 3), {}, "f2dc .* one nn.Sequential"),
        ("fedfa", Network(nn.Sequential(nn.Flatten()), 4, 3), {}, "fedfa .* convolutional"),
        ("fedfa", resnet10(3, 1 / 16, 32), {"batch_size": 1}, "two images"),
    ):
        with pytest.raises(InputError, match=reason):
            changed(name, network, **settings)
