"""FedSA-LoRA: only A is averaged. Each client keeps its B and its head."""

from baselines.personalized.parts import head_keys
from benchmark.backbones.lora import factors
from benchmark.federation import Method, Network, Settings


def b_and_head(network: Network, settings: Settings) -> set[str]:
    return {f"{name}.b.weight" for name in factors(network)} | head_keys(network, settings)


FEDSA_LORA = Method(
    name="fedsa-lora",
    title="FedSA-LoRA",
    source="Selective Aggregation for Low-Rank Adaptation in Federated Learning",
    personal=b_and_head,
    needs={"lora"},
    cost=1.0,
)
