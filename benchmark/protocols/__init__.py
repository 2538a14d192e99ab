"""Protocols: who holds which samples, and what is scored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from benchmark.config import RunConfig, RunSettings
from benchmark.protocols.dealing import with_its_options
from benchmark.protocols.dirichlet import dirichlet
from benchmark.protocols.global_model import global_model
from benchmark.protocols.in_domain import in_domain
from benchmark.protocols.lodo import lodo
from benchmark.protocols.natural import natural
from benchmark.protocols.partition import Partition
from benchmark.protocols.public import PUBLIC_SAMPLES
from data_modules.base import DomainDataModule
from data_modules.errors import InputError
from data_modules.support.names import look_up


@dataclass(frozen=True)
class Protocol:
    name: str
    partition: Callable[[DomainDataModule, RunConfig], Partition]
    options: Mapping[str, Any]
    """The optional settings that it reads, with their defaults."""
    scores_clients: bool
    """Whether a score is a client's, and not a domain's."""
    offers: frozenset[str] = frozenset()

    @property
    def holds_out(self) -> bool:
        """Whether a run is scored on one domain, so that a table has a run for each."""
        return "target" in self.options

    @property
    def draws_tests(self) -> bool:
        """Whether each seed draws test samples of its own from all of the data."""
        return "fixed_validation" in self.options

    def resolve(self, settings: RunSettings) -> RunSettings:
        """`settings` with its defaults filled in. Another protocol's option is refused."""
        for option, value in settings:
            owners = [other.name for other in PROTOCOLS.values() if option in other.options]
            if owners and self.name not in owners and value is not None:
                raise InputError(
                    f"'{option}' is for the protocol {' or '.join(owners)}, not {self.name}."
                )
        unset = {key: value for key, value in self.options.items() if not getattr(settings, key)}
        if self.holds_out and settings.alpha and not settings.partition:
            unset["partition"] = "dirichlet"  # the one meaning that alpha has there
        return with_its_options(settings.model_copy(update=unset))


DEALING = dict.fromkeys(["partition", "alpha", "classes_per_client", "min_client_samples"])
BY_CLIENT = {"train_fraction": 1.0, "corruptions": None, "new_clients": None}
DIRICHLET = DEALING | {"alpha": 0.5, "clients": 100, "fixed_validation": None}
BY_DOMAIN = DEALING | dict.fromkeys(["clients", "validation_samples"])
GLOBAL = BY_DOMAIN | {"partition": "dirichlet", "clients": 10}
PUBLIC = dict.fromkeys(["public_data", "public_samples"])
IN_DOMAIN = BY_DOMAIN | PUBLIC | dict.fromkeys(["mixed_ratio", "dominant", "train_fraction"])
HELD_OUT = dict.fromkeys(["target", "self_training"])
LODO = BY_DOMAIN | PUBLIC | HELD_OUT | {"public_samples": PUBLIC_SAMPLES}
HAS_PUBLIC = frozenset({"public-data"})
PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("in-domain", in_domain, IN_DOMAIN, scores_clients=False, offers=HAS_PUBLIC),
        Protocol("lodo", lodo, LODO, scores_clients=False, offers=HAS_PUBLIC),
        Protocol("global", global_model, GLOBAL, scores_clients=False),
        Protocol("dirichlet", dirichlet, BY_CLIENT | DIRICHLET, scores_clients=True),
        Protocol("natural", natural, BY_CLIENT | {"clients": None}, scores_clients=True),
    )
}


def find_protocol(name: str) -> Protocol:
    return look_up("protocol", name, PROTOCOLS)
