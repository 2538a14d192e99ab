"""FedDAP: there is a prototype for each class in each domain. Features align with their own
domain's, and are contrasted with those of the other domains."""

from pydantic import Field
from torch import Tensor
from torch.nn.functional import cosine_similarity

from baselines.prototypes.base import ClassMeanClient, pooled
from baselines.prototypes.losses import Anchors, Prototypes, cosine, info_nce
from benchmark.config import tunable
from benchmark.federation import Aggregator, Batch, Message, Method, Settings, Weights
from benchmark.federation.segmentation import class_features
from benchmark.precision import full_precision


class FedDAPSettings(Settings):
    alignment: float = tunable(1.0, search=(0.01, 10), loss_weight=True, ge=0)
    """λ₁."""
    contrast: float = tunable(1.0, search=(0.01, 10), loss_weight=True, ge=0)
    """λ₂."""
    tau: float = tunable(0.02, search=(0.01, 0.5), gt=0)
    fusion_tau: float = Field(0.001, gt=0)
    """The temperature of the attention among one domain's clients."""


class FedDAPClient(ClassMeanClient[FedDAPSettings]):
    """Its `anchors` are the other domains' prototypes."""

    def receive(self, download: Message) -> None:
        super().receive(download)
        self.own_domain = Anchors.of(download["own"]) if download["own"] else None

    def prototype_loss(self, features: Tensor, labels: Tensor, anchors: Anchors) -> Tensor:
        return self.settings.contrast * info_nce(features, labels, anchors, self.settings.tau)

    @full_precision
    def feature_loss(self, features: Tensor, batch: Batch) -> Tensor | float:
        contrast = super().feature_loss(features, batch)
        if self.own_domain is None:
            return contrast
        z, labels = class_features(features, batch.labels)
        gap = self.own_domain.mean_loss(
            1 - cosine_similarity(z, self.own_domain.class_mean(labels)), labels
        )
        self.log("alignment_loss", gap)
        return contrast + self.settings.alignment * gap


def fused(rows: Tensor, tau: float) -> Tensor:
    """A mean that favours the rows most like the others."""
    return (cosine(rows, rows).sum(1) / tau).softmax(0)[None] @ rows


class FedDAPAggregator(Aggregator[FedDAPSettings]):
    def initialize(self) -> None:
        self.by_domain: dict[str, Prototypes] = {}

    def download(self, client: int) -> Message:
        domain = self.context.domains.get(client, "")  # a new client has none
        others = pooled([{"prototypes": p} for d, p in self.by_domain.items() if d != domain])
        own = self.by_domain.get(domain, {})
        return super().download(client) | {"own": own, "prototypes": others}

    def aggregate(self, mean: Weights, uploads: list[Message]) -> None:
        super().aggregate(mean, uploads)
        self.by_domain, tau = {}, self.settings.fusion_tau
        domain_of = self.context.domains
        for domain in dict.fromkeys(domain_of[upload["client"]] for upload in uploads):
            local = pooled([u for u in uploads if domain_of[u["client"]] == domain])
            self.by_domain[domain] = {label: fused(rows, tau) for label, rows in local.items()}


FEDDAP = Method(
    name="feddap",
    title="FedDAP",
    source="FedDAP: Domain-Aware Prototype Learning for Federated Learning under Domain Shift",
    client=FedDAPClient,
    aggregator=FedDAPAggregator,
    settings=FedDAPSettings,
    needs={"class-features"},
)
