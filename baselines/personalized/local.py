"""Local: each client trains alone, in the rounds in which it is sampled. Nothing is sent."""

from benchmark.federation import Aggregator, Channel, Client, Message, Method


class LocalClient(Client):
    def local_update(self, download: Message) -> Message:
        self.fit()
        return {}


class SilentAggregator(Aggregator):
    def run_round(self, clients: Channel) -> None:
        clients.exchange("local_update", {})


LOCAL = Method(
    name="local",
    title="Local",
    source="No federation: each client trains alone",
    client=LocalClient,
    aggregator=SilentAggregator,
    personal=lambda network, settings: network.state_dict(),
    cost=1.0,
)
