"""A linear head on frozen features, under FedAvg. It is the floor for adapters with no text."""

from benchmark.backbones.frozen import FrozenNetwork
from benchmark.federation import Context, Method, Network


def probe(frozen: FrozenNetwork, context: Context) -> Network:
    return Network(frozen.encode, frozen.feature_dim, frozen.num_classes)


LINEAR_PROBE = Method(
    name="linear-probe",
    title="Linear probe",
    source="Understanding Intermediate Layers Using Linear Classifier Probes",
    network=probe,
    needs={"frozen-encoder"},
    backbone="encoder",
    cost=0.3,
)
