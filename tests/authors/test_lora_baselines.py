"""LoRA and its rules, against peft 0.22.0's layers under the servers of CERT-Lab/fedex-lora at
2fa2e4a. Those take a plain mean, so the clients are equally large."""

import pytest
from test_generalization_baselines import (
    SGD,
    WIDTH,
    assert_gives,
    double_precision,  # noqa: F401
    federation_of,
    vit,
)

from benchmark.backbones.lora import with_lora
from benchmark.backbones.network import Network
from benchmark.config import RunSettings

THEIRS = {
    "fedavg": ([1.25338, 1.09748], [-0.69961, 1.08722, 0.38076, -1.26444, -0.36947, -0.33675]),
    "ffa-lora": ([1.31371, 1.23093], [-0.86604, 0.9934, 0.45754, -1.14885, -0.21607, -0.35437]),
    # Without their transposition of the residual.
    "fedex-lora": ([1.25338, 1.09749], [-0.70115, 1.08857, 0.3805, -1.26332, -0.37035, -0.33745]),
    # With the personal tensors that Pengxin-Guo/FedSA-LoRA at fc276b5 lists.
    "fedsa-lora": ([1.25338, 0.97525], [-0.53972, 0.72555, 0.58231, -1.33552, -0.37888, -0.2619]),
}


@pytest.mark.parametrize("name", THEIRS)
def test_the_rule_gives_their_losses_and_logits(name):
    network = Network(vit(), WIDTH, 3)
    with_lora(network, RunSettings(lora=2, lora_layers="attn.proj"))
    assert_gives(federation_of(name, SGD | {"lr": 0.02}, network, (3, 3, 3)), *THEIRS[name])
