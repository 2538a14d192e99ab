"""FedAvg: local SGD and a mean weighted by client size. The base Client and Aggregator are it."""

from benchmark.federation import Method

FEDAVG = Method(
    name="fedavg",
    title="FedAvg",
    source="Communication-Efficient Learning of Deep Networks from Decentralized Data",
)
