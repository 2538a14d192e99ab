"""FedAvg: local SGD and a mean weighted by client size. The base Client and Aggregator are it."""

from benchmark.federation import Aggregator, Method


class PlainMean(Aggregator):
    """For the methods that count every client alike."""

    weigh_by_samples = False


FEDAVG = Method(
    name="fedavg",
    title="FedAvg",
    source="Communication-Efficient Learning of Deep Networks from Decentralized Data",
)
