"""FDA-Meta's client and server: the paper's Algorithm 1."""

from functools import partial

import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn.utils import get_total_norm

from baselines.personalized.gaussian import (
    Linear,
    Statistics,
    class_priors,
    discriminant,
    estimate,
    with_gaussian_head,
)
from baselines.personalized.pfedfda import GaussianClient
from benchmark.federation import (
    Aggregator,
    Batch,
    Channel,
    Client,
    Context,
    Message,
    Method,
    Network,
    RunningMean,
    Weights,
)
from benchmark.federation.weights import load_weights, trainable, zeros_like
from methods.fda_meta import maml, projection
from methods.fda_meta.settings import FDAMetaSettings

GLOBAL_STATISTICS = {"head.means", "head.covariance"}


def stepped(phi: Weights, gradient: Weights, settings: FDAMetaSettings) -> Weights:
    return {name: phi[name] - settings.meta_lr * g for name, g in gradient.items()}


class FDAMetaClient(GaussianClient[FDAMetaSettings]):
    @property
    def gaussian(self) -> bool:
        return self.settings.classifier == "gaussian"

    def receive(self, download: Message) -> None:
        Client.receive(self, download)
        self.projection: Tensor | None = download["projection"]
        adapts = self.settings.maml != "off" and len(self.examples) > 0
        for _ in range(self.settings.meta_rounds if adapts else 0):  # lines 7 to 9
            support, _ = self.sample_task()
            adapted = maml.adapt(trainable(self.model), self.loss_on(support), *self.inner_loop())
            load_weights(self.model, adapted)
        self.classify_with_priors_of(self.examples.labels)

    @torch.no_grad()
    def feature_loss(self, features: Tensor, batch: Batch) -> float:
        self.log("local_accuracy", batch.accuracy(self.model.head(features)))  # Eq 4 and 14
        return 0.0

    def upload(self) -> Message:
        gradient = self.meta_gradient() if self.settings.maml != "off" else {}
        if self.settings.meta_step != "server":  # Eq 26
            load_weights(self.model, stepped(trainable(self.model), gradient, self.settings))
        if self.settings.meta_step == "client":
            gradient = {}
        statistics = self.local_statistics() if self.gaussian else {}
        sent = self.context.shared_weights(self.model).items()
        weights = {name: tensor for name, tensor in sent if name not in GLOBAL_STATISTICS}
        return {"weights": weights, "statistics": statistics, "meta_gradient": gradient}

    def deploy(self, deployment: Message) -> None:
        if self.gaussian:
            super().deploy(deployment)
        else:
            self.receive(deployment)

    def classifier(self, statistics: Statistics, labels: Tensor) -> Linear:
        """Eq 23."""
        priors = class_priors(labels, self.context.num_classes)
        return discriminant(statistics, priors, self.projection)

    def classify_with_priors_of(self, labels: Tensor) -> None:
        if self.gaussian:
            self.head.weight, self.head.bias = self.classifier(self.head.statistics, labels)

    def local_statistics(self) -> Weights:
        """Eq 5 to 7. What belongs to a class that is not `counted` is zero."""
        labels, shared = self.examples.labels, self.head.means
        local = estimate(self.local_features(), labels, shared, self.settings.ridge)
        held = self.class_counts() > 0
        counted = (held | (self.settings.mean_over == "all")).to(shared)[:, None]
        statistics = {"means": counted * local.means, "covariance": local.covariance}
        if self.settings.projection == "means":
            statistics["directions"] = counted * projection.from_means(local, shared.mean(0)).T
        return statistics | {"counted": counted}

    def meta_gradient(self) -> Weights:
        """Line 22, averaged over the tasks. It is zero if no class has two samples."""
        phi, mean = trainable(self.model), RunningMean()
        second_order = self.settings.maml == "second-order"
        for _ in range(self.settings.tasks):
            support, query = self.sample_task()
            if not len(query):
                return zeros_like(phi)
            losses = self.loss_on(support), self.loss_on(query)
            mean.add(maml.meta_gradient(phi, *losses, *self.inner_loop(), second_order))
        return mean.result()

    def sample_task(self) -> tuple[Tensor, Tensor]:
        """A task holds its classes more evenly than the client does, so it has its own priors."""
        labels, s = self.examples.labels, self.settings
        support, query = maml.sample_task(labels, s.support, s.query)
        self.classify_with_priors_of(labels[support])
        return support, query

    def inner_loop(self) -> tuple[float, int]:
        return self.settings.inner_lr, self.settings.inner_steps

    def loss_on(self, rows: Tensor) -> maml.Objective:
        inputs, labels = self.examples.batch(rows)
        self.model.eval()  # so that a trial step leaves BatchNorm's statistics alone

        def loss(phi: Weights) -> Tensor:
            logits = self.context.forward(partial(functional_call, self.model, phi), inputs)
            return self.context.task_loss(logits, labels)

        return loss


class FDAMetaAggregator(Aggregator[FDAMetaSettings]):
    def initialize(self) -> None:
        self.projection: Tensor | None = None  # W_g

    def download(self, client: int) -> Message:
        return super().download(client) | {"projection": self.projection}

    deployment = download

    def run_round(self, clients: Channel) -> None:
        means = {part: RunningMean() for part in ("weights", "meta_gradient", "statistics")}
        for upload in clients.stream("local_update", self.download):
            for part, mean in means.items():
                mean.add(upload[part])
        phi, gradient, statistics = (mean.result() for mean in means.values())  # line 29, Eq 9
        load_weights(self.model, phi | stepped(phi, gradient, self.settings))
        if gradient:
            self.log("meta_gradient_norm", get_total_norm(gradient.values()))
        if statistics:
            self.update_statistics(statistics)

    def update_statistics(self, mean: Weights) -> None:
        """Eq 10 to 12, for each class over the clients that count. With none, it stays."""

        def by_class(name: str, before: Tensor) -> Tensor:
            return torch.where(mean["counted"] > 0, mean[name] / mean["counted"], before)

        updated = Statistics(
            by_class("means", self.model.get_buffer("head.means")), mean["covariance"]
        )
        load_weights(self.model.head, updated._asdict())
        if self.settings.projection == "means":
            before = (
                torch.zeros_like(updated.means) if self.projection is None else self.projection.T
            )
            self.projection = by_class("directions", before).T
        elif self.settings.projection == "eigenvectors":
            self.projection = projection.from_eigenvectors(updated)
        if self.projection is not None:
            self.log("projection_norm", self.projection.norm())


def with_chosen_head(network: Network, context: Context[FDAMetaSettings]) -> Network:
    gaussian = context.settings.classifier == "gaussian"
    return with_gaussian_head(network, context) if gaussian else network


FDA_META = Method(
    name="fda-meta",
    title="FDA-Meta",
    source="Generative Models for Personalized Federated Learning via Class-Separable Latent "
    "Spaces and Meta-Adaptation",
    client=FDAMetaClient,
    aggregator=FDAMetaAggregator,
    settings=FDAMetaSettings,
    needs={"features"},
    network=with_chosen_head,
    personalized=True,
    cost=3.0,
)
