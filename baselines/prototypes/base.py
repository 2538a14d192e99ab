"""The exchange that prototype methods share: local prototypes go up, global ones come down."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor

from baselines.prototypes.finch import finch_centres
from baselines.prototypes.losses import Anchors, Prototypes
from benchmark.federation import Aggregator, Batch, Client, Message, Weights
from benchmark.federation.context import S
from benchmark.federation.segmentation import class_features
from benchmark.precision import full_precision


def by_class(features: Tensor, labels: Tensor, summary: Callable[[Tensor], Tensor]) -> Prototypes:
    return {label: summary(features[labels == label]) for label in labels.unique().tolist()}


def mean_row(rows: Tensor) -> Tensor:
    return rows.mean(0, keepdim=True)


def pooled(uploads: list[Message]) -> Prototypes:
    """All the clients' prototypes of each class."""
    sent = [upload["prototypes"] for upload in uploads]
    labels = sorted({label for prototypes in sent for label in prototypes})
    return {label: torch.cat([p[label] for p in sent if label in p]) for label in labels}


def count_weighted_means(
    uploads: list[Message], transform: Callable[[Tensor], Tensor] = torch.clone
) -> Prototypes:
    """For each class, the mean of the clients' prototypes, weighted by their "counts" of it."""
    totals = torch.stack([upload["counts"] for upload in uploads]).sum(0)
    means: Prototypes = {}
    for upload in uploads:
        for label, row in upload["prototypes"].items():
            share = upload["counts"][label] / totals[label]
            means[label] = means.get(label, 0) + share * transform(row)
    return means


class PrototypeClient(Client[S], ABC):
    @abstractmethod
    def local_prototypes(self) -> Prototypes: ...

    @abstractmethod
    def prototype_loss(self, features: Tensor, labels: Tensor, anchors: Anchors) -> Tensor: ...

    def receive(self, download: Message) -> None:
        super().receive(download)
        self.anchors = Anchors.of(download["prototypes"]) if download["prototypes"] else None

    @full_precision
    def feature_loss(self, features: Tensor, batch: Batch) -> Tensor | float:
        if self.anchors is None:  # round 1
            return 0.0
        loss = self.prototype_loss(*class_features(features, batch.labels), self.anchors)
        self.log("prototype_loss", loss)
        return loss

    def upload(self) -> Message:
        return super().upload() | {"prototypes": self.local_prototypes()}


class ClassMeanClient(PrototypeClient[S]):
    """Uploads each class's mean over the features seen in the last local epoch."""

    def on_train_epoch_start(self) -> None:
        self.seen: list[tuple[Tensor, Tensor]] = []

    @full_precision
    def feature_loss(self, features: Tensor, batch: Batch) -> Tensor | float:
        self.seen.append(class_features(features.detach(), batch.labels))
        return super().feature_loss(features, batch)

    def local_prototypes(self) -> Prototypes:
        features, labels = map(torch.cat, zip(*self.seen, strict=True))
        return by_class(features, labels, mean_row)


class ClusteringClient(PrototypeClient[S]):
    """Uploads the FINCH centres of each class's features under the trained model."""

    def local_prototypes(self) -> Prototypes:
        return by_class(*self.labelled_features(), finch_centres)


class PrototypeAggregator(Aggregator[S], ABC):
    @abstractmethod
    def global_prototypes(self, local: Prototypes) -> Prototypes:
        """From this round's local prototypes. A class that nobody sent keeps its last ones."""

    def initialize(self) -> None:
        self.prototypes: Prototypes = {}

    def download(self, client: int) -> Message:
        return super().download(client) | {"prototypes": self.prototypes}

    def aggregate(self, mean: Weights, uploads: list[Message]) -> None:
        super().aggregate(mean, uploads)
        self.prototypes |= self.global_prototypes(pooled(uploads))
        counts = [len(self.prototypes.get(c, ())) for c in range(self.context.num_classes)]
        self.log("clusters_per_class", counts)


class ClusteringAggregator(PrototypeAggregator[S]):
    """Runs FINCH on each class's local prototypes."""

    def global_prototypes(self, local: Prototypes) -> Prototypes:
        return {label: finch_centres(rows) for label, rows in local.items()}
