"""A method: a client, an aggregator and their settings."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from benchmark.backbones.network import Network
from benchmark.config import Settings
from benchmark.federation.aggregator import Aggregator
from benchmark.federation.client import Client

Need = Literal["features", "batch-norm", "frozen-encoder", "text-tower", "dense-output"]


@dataclass(frozen=True, kw_only=True)
class Method:
    """Assign one to a name in a module, and the suite finds it."""

    name: str
    title: str = ""
    """Its row's label, if not the name."""
    source: str = ""
    """The title of its paper."""
    revision: int = 1
    """Raised by any change that alters results, so that old records are not reused."""

    client: type[Client] = Client
    aggregator: type[Aggregator] = Aggregator
    settings: type[Settings] = Settings

    needs: Collection[Need] = ()
    """What the backbone must offer."""
    backbone: str | None = None
    """The backbone it gets unless one is asked for, if not the table's."""
    requires: Mapping[str, Any] = field(default_factory=dict)
    """Run settings that its derivation depends on. They override all others."""
    network: Callable[[Network, Any], Network] = lambda network, settings: network
    """Changes the backbone's network, say to give it another head."""
    personal: Callable[[Network, Any], Collection[str]] = lambda network, settings: ()
    """The names of the tensors that each client keeps and is scored with."""
    personalized: bool = False
    """Set if clients are scored with models of their own although no tensor is `personal`."""
    cost: float = 1.25
    """Roughly its time as a multiple of FedAvg's, for the estimate and the order of runs."""
