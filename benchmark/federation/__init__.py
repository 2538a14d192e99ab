"""A method's parts (client, aggregator, settings) and the simulation that runs them."""

from benchmark.backbones.network import Network
from benchmark.config import Settings, tunable
from benchmark.federation.aggregator import Aggregator
from benchmark.federation.channel import Channel
from benchmark.federation.client import Client
from benchmark.federation.context import Context
from benchmark.federation.examples import Batch
from benchmark.federation.messages import Message
from benchmark.federation.method import Method
from benchmark.federation.weights import RunningMean, Weights

__all__ = [
    "Aggregator",
    "Batch",
    "Channel",
    "Client",
    "Context",
    "Message",
    "Method",
    "Network",
    "RunningMean",
    "Settings",
    "Weights",
    "tunable",
]
