"""FedPTE's client and server. Local prototypes (Eq 2) are FINCH centres, as in FedPLVM."""

from torch import Tensor
from torch.nn.functional import normalize

from baselines.prototypes.base import ClusteringClient, PrototypeAggregator
from baselines.prototypes.losses import Anchors, Prototypes, info_nce
from benchmark.federation import Method
from methods.fedpte.settings import FedPTESettings
from methods.fedpte.topology import Evolution


class FedPTEClient(ClusteringClient[FedPTESettings]):
    def prototype_loss(self, features: Tensor, labels: Tensor, anchors: Anchors) -> Tensor:
        contrast = info_nce(features, labels, anchors, self.settings.tau)  # Eq 19
        return self.settings.lam * contrast  # Eq 20


class FedPTEAggregator(PrototypeAggregator[FedPTESettings]):
    weigh_by_samples = False  # Eq 29

    def global_prototypes(self, local: Prototypes) -> Prototypes:
        if self.settings.unit_prototypes:
            local = {label: normalize(rows, dim=1) for label, rows in local.items()}
        evolve = Evolution(self.settings)
        centres = {label: evolve(rows, self.prototypes.get(label)) for label, rows in local.items()}
        for name, count in vars(evolve.decisions).items():
            self.log(name, count)
        return centres


FEDPTE = Method(
    name="fedpte",
    title="FedPTE",
    source="Bayesian Evidence-Driven Prototype Evolution for Federated Domain Adaptation",
    client=FedPTEClient,
    aggregator=FedPTEAggregator,
    settings=FedPTESettings,
    needs={"features"},
)
