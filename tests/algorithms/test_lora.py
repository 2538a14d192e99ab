"""LoRA on several libraries' transformers, and what each of its rules sends."""

import pytest
import timm
import torch
from torch import nn
from torchvision.models import SwinTransformer, VisionTransformer

from benchmark.backbones.lora import factors, merge_lora, with_lora
from benchmark.backbones.network import Network
from benchmark.config import RunSettings
from benchmark.federation import Method
from benchmark.federation.weights import trainable
from data_modules.errors import InputError
from image_toys import pictures
from toys import overheard, trained

SMALL = {"img_size": 16, "patch_size": 4, "embed_dim": 8, "depth": 1, "num_heads": 2}
BODIES = {
    "timm": lambda: timm.models.VisionTransformer(**SMALL, num_classes=8),
    "a weight that is read": lambda: timm.models.Beit(**SMALL, num_classes=8, head_init_scale=9),
    "torchvision": lambda: VisionTransformer(16, 4, 1, 2, 8, 8),
    "swin": lambda: SwinTransformer([4, 4], 8, [2], [2], [2, 2], num_classes=8),
}


@pytest.mark.parametrize("kind", BODIES)
def test_it_starts_as_the_plain_network_trains_only_its_factors_and_merges(kind):
    network, images = Network(BODIES[kind](), 8, 3).eval(), torch.randn(2, 3, 16, 16)
    if kind == "torchvision":
        network.body.heads = nn.Identity()  # which starts at zero
    names, before = set(network.state_dict()), network(images)
    with_lora(network, RunSettings(lora=2))
    assert torch.allclose(network(images), before, atol=1e-6)
    layers = factors(network)
    assert set(trainable(network)) == {f"{name}.{x}.weight" for name in layers for x in "ab"} | {
        *("head.weight", "head.bias")
    }

    for layer in layers.values():
        nn.init.normal_(layer.b.weight)
    with torch.no_grad():
        adapted = network(images)
        merge_lora(network)
        assert torch.allclose(network(images), adapted, atol=1e-5)
    assert set(network.state_dict()) == names and not torch.allclose(adapted, before, atol=1e-4)


@pytest.mark.parametrize(
    ("body", "layers", "message"),
    [
        (BODIES["timm"], "qkv, fc3", "named fc3. Give lora_layers, from: qkv, proj, fc1"),
        (lambda: nn.Conv2d(3, 8, 1), None, "It needs a transformer"),
    ],
)
def test_layers_that_are_not_there_are_refused(body, layers, message):
    with pytest.raises(InputError, match=message):
        with_lora(Network(body(), 8, 3), RunSettings(lora=2, lora_layers=layers))


def kinds(message):
    return {name.rpartition("lora.")[2].partition(".")[0] for name in message["weights"]}


@pytest.mark.parametrize(
    ("method", "down", "up"),
    [
        (Method(name="fedavg", needs={"lora"}), "a b head", "a b head"),
        ("ffa-lora", "b head", "b head"),
        ("fedsa-lora", "a", "a"),
        ("fedex-lora", "a b head base", "a b head"),
    ],
)
def test_only_what_the_rule_needs_travels(method, down, up):
    heard = overheard(federation := pictures(method))
    trained(federation, 2)
    for *_, download, upload in heard[3:]:
        assert (kinds(download), kinds(upload)) == (set(down.split()), set(up.split()))


def test_fedex_lora_gives_the_mean_of_the_clients_products_and_fedavg_does_not():
    def largest_error(method):
        settings = {"lr": 0.03, "participation": 0.67}
        heard = overheard(federation := pictures(method, (7, 17, 11), settings))
        layers, errors = factors(federation.aggregator.model), []
        for _ in range(3):
            heard.clear()
            bases = {name: layer.base.clone() for name, layer in layers.items()}
            federation.run_round()
            uploads = [upload for *_, upload in heard]
            for name, layer in layers.items():
                products = (
                    u["samples"]
                    * u["weights"][f"{name}.b.weight"]
                    @ u["weights"][f"{name}.a.weight"]
                    for u in uploads
                )
                mean = layer.scale * sum(products) / sum(u["samples"] for u in uploads)
                errors.append((layer.merged() - bases[name] - mean).abs().max())
        return max(errors)

    assert largest_error("fedex-lora") < 1e-6
    assert largest_error(Method(name="fedavg", needs={"lora"})) > 1e-3
