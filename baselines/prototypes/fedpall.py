"""FedPall: personal extractors, aligned by prototypes and by fooling a discriminator of clients,
under a head that the server trains on disguised features."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div, normalize

from baselines.prototypes.base import PrototypeClient, by_class, count_weighted_means, mean_row
from baselines.prototypes.losses import Anchors, Prototypes
from benchmark.backbones.network import Network
from benchmark.config import tunable
from benchmark.federation import Aggregator, Batch, Channel, Context, Message, Method, Settings
from benchmark.federation.examples import batch_rows
from benchmark.federation.weights import batch_norm_keys

HIDDEN = 512


class FedPallSettings(Settings):
    adversarial: float = tunable(0.3, search=(0.003, 3), loss_weight=True, ge=0)
    contrastive: float = tunable(0.7, search=(0.003, 3), loss_weight=True, ge=0)
    temperature: float = Field(3.0, gt=0)
    least_own_share: float = Field(0.8, ge=0, le=1)
    """An uploaded feature is between this and all of its own, and the rest its prototype."""
    kept_coordinates: float = Field(0.9, gt=0, le=1)
    server_epochs: int = Field(1, ge=1)


def perceptron(inputs: int, outputs: int, bias: bool = True) -> nn.Module:
    return nn.Sequential(
        *(nn.Linear(inputs, HIDDEN, bias), nn.BatchNorm1d(HIDDEN), nn.ReLU()),
        *(nn.Linear(HIDDEN, HIDDEN, bias), nn.BatchNorm1d(HIDDEN), nn.ReLU()),
        nn.Linear(HIDDEN, outputs, bias),
    )


def with_perceptron_head(network: Network, context: Context) -> Network:
    network.head = perceptron(network.feature_dim, network.num_classes)
    return network


def distance_from_uniform(logits: Tensor) -> Tensor:
    """KL(uniform ‖ softmax)."""
    uniform = torch.full_like(logits, 1 / logits.shape[1])
    return kl_div(logits.log_softmax(1), uniform, reduction="batchmean")


def prototype_contrast(z: Tensor, labels: Tensor, anchors: Anchors, temperature: float) -> Tensor:
    """The authors' form, whose denominator leaves the prototypes unnormalised."""
    unit = normalize(z, dim=1)
    positive = (unit * normalize(anchors.class_mean(labels), dim=1)).sum(1) / temperature
    return anchors.mean_loss(
        (unit @ anchors.vectors.T / temperature).logsumexp(1) - positive, labels
    )


class FedPallClient(PrototypeClient[FedPallSettings]):
    private = ("unsent",)

    def initialize(self) -> None:
        self.unsent: tuple[Tensor, Tensor] | None = None  # features and labels, between exchanges

    def receive(self, download: Message) -> None:
        super().receive(download)
        discriminator = perceptron(self.model.feature_dim, self.context.num_clients, bias=False)
        discriminator.load_state_dict(download["discriminator"])
        self.discriminator = discriminator.to(self.device).requires_grad_(False)

    def feature_loss(self, features: Tensor, batch: Batch) -> Tensor | float:
        adversarial = distance_from_uniform(self.discriminator(features))
        self.log("adversarial_loss", adversarial)
        return self.settings.adversarial * adversarial + super().feature_loss(features, batch)

    def prototype_loss(self, features: Tensor, labels: Tensor, anchors: Anchors) -> Tensor:
        s = self.settings
        return s.contrastive * prototype_contrast(features, labels, anchors, s.temperature)

    @torch.no_grad()
    def local_prototypes(self) -> Prototypes:
        """From one more pass in training mode, as the authors do."""
        batches = self.train_dataloader()
        passed = [(self.context.forward(self.model.features, x), y) for x, y in batches]
        for features, _ in passed:
            self.model.head(features)  # refreshes the BatchNorm statistics that it is scored with
        features, labels = map(torch.cat, zip(*passed, strict=True))
        self.unsent = features, labels
        return by_class(features, labels, mean_row)

    def upload(self) -> Message:
        return super().upload() | {"counts": self.class_counts()}

    def disguised_features(self, download: Message) -> Message:
        """M ⊙ (ρz + (1 − ρ)g_y), with one ρ and one M for the whole client."""
        assert self.unsent is not None
        (z, labels), self.unsent = self.unsent, None
        rho = torch.empty(()).uniform_(self.settings.least_own_share, 1).item()
        mask = torch.randperm(z.shape[1]) < int(self.settings.kept_coordinates * z.shape[1])
        g = Anchors.of(download["prototypes"]).class_mean(labels)
        return {"features": mask.to(z.device) * (rho * z + (1 - rho) * g), "labels": labels}


class FedPallAggregator(Aggregator[FedPallSettings]):
    def initialize(self) -> None:
        self.prototypes: Prototypes = {}
        self.discriminator = perceptron(self.model.feature_dim, self.context.num_clients, False)
        self.discriminator.to(next(self.model.parameters()).device)
        parameters = [*self.model.head.parameters(), *self.discriminator.parameters()]
        self.optimizer = torch.optim.SGD(
            parameters, self.config.lr, momentum=0.9, weight_decay=1e-5
        )

    def download(self, client: int) -> Message:
        head, local = self.model.head.state_dict(prefix="head."), batch_norm_keys(self.model)
        return {
            "weights": {name: tensor for name, tensor in head.items() if name not in local},
            "discriminator": self.discriminator.state_dict(),
            "prototypes": self.prototypes,
        }

    def run_round(self, clients: Channel) -> None:
        self.prototypes |= mean_directions(clients.exchange("local_update", self.download))
        uploads = clients.exchange("disguised_features", {"prototypes": self.prototypes})
        features = torch.cat([upload["features"] for upload in uploads])
        labels = torch.cat([upload["labels"] for upload in uploads])
        senders = torch.cat([torch.full_like(u["labels"], u["client"]) for u in uploads])
        for _ in range(self.settings.server_epochs):
            order = torch.randperm(len(labels))
            for rows in batch_rows(order, self.config.batch_size, bool(self.config.even_batches)):
                head_loss = cross_entropy(self.model.head(features[rows]), labels[rows])
                sender_loss = cross_entropy(self.discriminator(features[rows]), senders[rows])
                self.optimizer.zero_grad()
                torch.autograd.backward([head_loss, sender_loss])
                self.optimizer.step()
        self.log("server_head_loss", head_loss)
        self.log("discriminator_loss", sender_loss)


def mean_directions(uploads: list[Message]) -> Prototypes:
    """For each class, the count-weighted mean of the clients' prototypes at unit length."""
    return count_weighted_means(uploads, lambda row: normalize(row, dim=1))


FEDPALL = Method(
    name="fedpall",
    title="FedPall",
    source="FedPall: Prototype-based Adversarial and Collaborative Learning "
    "for Federated Learning with Feature Drift",
    revision=2,
    client=FedPallClient,
    aggregator=FedPallAggregator,
    settings=FedPallSettings,
    needs={"features"},
    backbone="resnet50",
    cost=1.8,
    network=with_perceptron_head,
    personal=lambda network, settings: network.state_dict(),  # scored straight after training
)
