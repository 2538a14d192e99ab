"""LoRA, from "LoRA: Low-Rank Adaptation of Large Language Models". A layer's weight W is frozen
and acts as W + sBA. Only the factors A and B, and the network's head, train."""

from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.modules.linear import NonDynamicallyQuantizableLinear

from benchmark.backbones.network import Network
from benchmark.config import RunSettings
from data_modules.errors import InputError

USUAL_LAYERS = ("qkv", "query", "value", "q_proj", "v_proj")
"""Attention's inputs, as timm, torchvision and transformers name them."""
USUAL_SCALE = 2.0


class LowRank(nn.Module):
    """B starts at zero, so that the network starts as it was loaded."""

    def __init__(self, base: nn.Parameter, rank: int, scale: float) -> None:
        super().__init__()
        outputs, inputs = base.shape
        self.base, self.scale = base, scale
        self.a = nn.Linear(inputs, rank, bias=False, dtype=base.dtype)
        self.b = nn.Linear(rank, outputs, bias=False, dtype=base.dtype)
        nn.init.zeros_(self.b.weight)

    def merged(self) -> Tensor:
        return self.base + self.scale * self.b.weight @ self.a.weight


class LoraLinear(nn.Linear):
    lora: LowRank
    adapted = "weight"
    weight = property(lambda self: self.lora.merged())
    """Some attention blocks read it, and never call the layer."""

    def forward(self, x: Tensor) -> Tensor:
        lora = self.lora
        outputs: Tensor = linear(x, lora.base, self.bias) + lora.b(lora.scale * lora.a(x))
        return outputs


class LoraAttention(nn.MultiheadAttention):
    lora: LowRank
    adapted = "in_proj_weight"
    in_proj_weight = property(lambda self: self.lora.merged())


WITH_LORA: dict[type, type[LoraLinear | LoraAttention]] = {
    nn.Linear: LoraLinear,
    NonDynamicallyQuantizableLinear: LoraLinear,
    nn.MultiheadAttention: LoraAttention,
}


def with_lora(network: Network, settings: RunSettings) -> None:
    """Changes the network in place, if the settings give a rank."""
    if not settings.lora:
        return
    if not any(parameter.requires_grad for parameter in network.head.parameters()):
        raise InputError('LoRA trains a head, and the model has none. State it as `head = "NAME"`.')
    network.body.requires_grad_(False)
    scale = settings.lora_alpha / settings.lora if settings.lora_alpha else USUAL_SCALE
    for layer in _chosen(network.body, settings.lora_layers):
        kind = WITH_LORA[type(layer)]
        layer.lora = LowRank(getattr(layer, kind.adapted), settings.lora, scale)
        delattr(layer, kind.adapted)
        layer.__class__ = kind


def factors(network: nn.Module) -> dict[str, LowRank]:
    """LoRA's layers by name. Each has `a`, `b`, the frozen `base` and a `scale`."""
    return {name: part for name, part in network.named_modules() if isinstance(part, LowRank)}


def merge_lora(network: nn.Module) -> None:
    """Makes it the network without LoRA that computes the same, in place."""
    for layer in list(network.modules()):
        if isinstance(layer, LoraLinear | LoraAttention):
            name, weight = layer.adapted, nn.Parameter(layer.lora.merged().detach())
            layer.__class__ = type(layer).__bases__[0]
            del layer.lora
            setattr(layer, name, weight)


def _chosen(body: nn.Module, given: str | None) -> list[nn.Module]:
    layers = {
        name: layer
        for name, layer in body.named_modules()
        if type(layer) in WITH_LORA and getattr(layer, WITH_LORA[type(layer)].adapted) is not None
    }
    endings = [name.strip() for name in given.split(",")] if given else USUAL_LAYERS
    found = {end: [n for n in layers if f".{n}".endswith(f".{end}")] for end in endings}
    names = {name for own in found.values() for name in own}
    if not given:
        names |= {n for n, layer in layers.items() if isinstance(layer, nn.MultiheadAttention)}
    absent = [end for end in endings if not found[end]]
    if (given and absent) or not names:
        known = ", ".join(dict.fromkeys(name.rpartition(".")[2] for name in layers))
        remedy = f"Give lora_layers, from: {known}" if known else "It needs a transformer"
        raise InputError(f"LoRA finds no linear layer named {' or '.join(absent)}. {remedy}.")
    return [layer for name, layer in layers.items() if name in names]
