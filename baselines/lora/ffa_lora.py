"""FFA-LoRA: A keeps its random start, so the mean of the clients' B is the mean of their BA."""

from benchmark.backbones.lora import factors
from benchmark.federation import Context, Method, Network


def with_frozen_a(network: Network, context: Context) -> Network:
    for layer in factors(network).values():
        layer.a.requires_grad_(False)
    return network


FFA_LORA = Method(
    name="ffa-lora",
    title="FFA-LoRA",
    source="Improving LoRA in Privacy-preserving Federated Learning",
    network=with_frozen_a,
    needs={"lora"},
    cost=1.0,
)
