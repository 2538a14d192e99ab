"""FFA-LoRA: A keeps its random start, so the mean of the clients' B is the mean of their BA."""

from benchmark.backbones.lora import factors
from benchmark.federation import Method, Network, Settings


def a_factors(network: Network, settings: Settings) -> set[str]:
    return {f"{name}.a.weight" for name in factors(network)}


FFA_LORA = Method(
    name="ffa-lora",
    title="FFA-LoRA",
    source="Improving LoRA in Privacy-preserving Federated Learning",
    frozen=a_factors,
    needs={"lora"},
    cost=1.0,
)
