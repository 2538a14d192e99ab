"""A run's second part, the client rule. The plain one trains the weights that it receives."""

from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar, Generic

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from torchmetrics import Metric

from benchmark.backbones.network import Network
from benchmark.federation import local_training
from benchmark.federation.context import IDLE, Context, S, require_finite
from benchmark.federation.examples import Batch, Examples, ShuffledBatches, batch_rows
from benchmark.federation.messages import Message, entry_of
from benchmark.federation.optimizers import learning_rate, make_optimizer
from benchmark.federation.segmentation import class_features
from benchmark.federation.weights import Weights, load_weights, trainable
from benchmark.randomness import keyed_rng


class Client(local_training.OnEitherLoop, Generic[S]):
    """One visit to one client. The object is new each time, around the one live model."""

    private: ClassVar[tuple[str, ...]] = ()
    """The attributes that last between visits. Nothing else does."""
    scored_as: "ClassVar[type[Client] | None]" = None
    """The class that a client has while it is scored, if that is another."""
    _is_plain = True

    def __init__(
        self,
        model: Network,
        context: Context[S],
        index: int,
        examples: Examples,
        validation: Examples | None = None,
    ) -> None:
        super().__init__()
        self.model = model
        self.context = context
        self.settings = context.settings
        """The method's hyperparameters."""
        self.config = context.config
        """The run's settings."""
        self.index = index
        """Its number, from 0."""
        self.examples = examples
        """Its training data."""
        self.validation = validation or examples
        """Its domain's validation split, or its own."""
        self.global_weights: Weights = {}
        """As they were received in this round."""
        self.earlier_steps = 0
        """Its optimiser's, before this training. Only a user's module keeps its optimiser."""
        self._metrics: dict[str, Metric] = {}
        self.initialize()

    def initialize(self) -> None:
        """Gives the private attributes the values they have before the first visit."""

    # The exchange

    def local_update(self, download: Message) -> Message:
        """`receive`, `fit` and `upload`."""
        self.receive(download)
        self.fit()
        return self.upload()

    def receive(self, download: Message) -> None:
        """Loads the download's weights into `model`."""
        self.global_weights = entry_of(download, "weights", "The download", "download")
        load_weights(self.model, self.global_weights)
        known = self.context.frozen.items()
        self.context.frozen = {name: self.global_weights.get(name, t) for name, t in known}

    def upload(self) -> Message:
        """What the server gets after local training."""
        return {"weights": self.context.shared_weights(self.model), "samples": len(self.examples)}

    # Local training

    def fit(self, epochs: int | None = None) -> None:
        """Trains for the run's local epochs, or for `epochs`."""
        epochs = self.config.local_epochs if epochs is None else epochs
        losses = local_training.fit(self, epochs, self.examples.device)
        if epochs != 0 and not (losses if self.automatic_optimization else self.progress.steps):
            self.context.logbook.add_step(IDLE, 1.0)
            losses = []
        if losses:
            require_finite(torch.stack(losses), "the loss")
        for loss in losses:
            self.context.logbook.add_step("loss", loss)
        while self._metrics:
            name, metric = self._metrics.popitem()
            self.context.logbook.add_step(name, metric.compute())
            metric.reset()

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        """The loss of a batch: the task's, plus `feature_loss`."""
        features = self.model.features(batch.inputs)
        task_loss = self.context.task_loss(self.model.head(features), batch.labels)
        self.log("task_loss", task_loss)
        return task_loss + self.feature_loss(features, batch)

    def feature_loss(self, features: Tensor, batch: Batch) -> Tensor | float:
        """A term on the batch's features, added to the task's loss."""
        return 0.0

    def parameter_loss(self) -> Tensor | float:
        """A term on the parameters, added to the loss of any `training_step`."""
        return 0.0

    def configure_optimizers(self) -> Any:
        return self.optimizer_for(trainable(self.model).values())

    def optimizer_for(self, parameters: Iterable[Any], **options: Any) -> torch.optim.Optimizer:
        """The run's optimiser, for these parameters or groups of them."""
        return make_optimizer(parameters, self.config, self.context.round, **options)

    @property
    def lr(self) -> float:
        """This round's learning rate."""
        return learning_rate(self.config, self.context.round)

    def train_dataloader(self) -> ShuffledBatches:
        key = (self.config.seed, "batches", self.context.round, self.index)
        return ShuffledBatches(
            self.examples,
            self.config.batch_size,
            lambda: keyed_rng(*key, self.current_epoch),
            self.config.local_steps,
            bool(self.config.even_batches),
        )

    def val_dataloader(self) -> Iterable[Batch]:
        """Scored after each local epoch, if the client has a validation hook or a callback."""
        rows = batch_rows(torch.arange(len(self.validation)), self.config.batch_size, even=True)
        return DataLoader(rows, None, collate_fn=self.validation.batch, generator=torch.Generator())  # type: ignore[arg-type]

    def validation_step(self, batch: Batch, batch_idx: int) -> Any:
        logits = self.model(batch.inputs)
        self.log("val_loss", self.context.task_loss(logits, batch.labels))
        self.log("val_accuracy", batch.accuracy(logits))

    def shared_parameters(self) -> Weights:
        """The live parameters that are both trained and averaged."""
        return {n: p for n, p in trainable(self.model).items() if self.context.is_shared(n)}

    def distance_to_global(self) -> Tensor:
        """The squared distance between the live parameters and those received this round."""
        pairs = ((p, self.global_weights.get(name)) for name, p in trainable(self.model).items())
        return torch.stack([(p - w).square().sum() for p, w in pairs if w is not None]).sum()

    def class_counts(self) -> Tensor:
        """The number of training samples of every class."""
        return self.examples.labels.bincount(minlength=self.context.num_classes)

    def local_features(self) -> Tensor:
        """The feature of every training sample, in evaluation mode and in `examples`' order."""
        return self.labelled_features()[0]

    @torch.no_grad()
    def labelled_features(self) -> tuple[Tensor, Tensor]:
        """As `local_features`, with their classes. A mask gives a row for each of its classes."""
        self.model.eval()
        features_of = partial(self.context.forward, self.model.features)
        batches = (class_features(features_of(x), y) for x, y in self.examples.in_order())
        features, labels = map(torch.cat, zip(*batches, strict=True))
        return features, labels

    @torch.no_grad()
    def validation_logits(self) -> Tensor:
        self.model.eval()
        batches = self.validation.in_order()
        return torch.cat([self.context.forward(self.model, inputs) for inputs, _ in batches])

    # Evaluation

    def deploy(self, deployment: Message) -> None:
        """Makes `model` the one to be scored. Nothing changed here is kept."""
        load_weights(self.model, entry_of(deployment, "weights", "The deployment", "deployment"))

    def deploy_without_data(self, deployment: Message) -> None:
        """As `deploy`, for a new client that has no example to adapt on."""
        Client.deploy(self, deployment)

    def on_predict_model_eval(self) -> None:
        self.eval()

    def predict_step(self, inputs: Tensor, batch_idx: int) -> Tensor:
        """The logits of one batch of a test or validation set, whose labels are never seen."""
        logits: Tensor = self.model(inputs)
        return logits

    def log(self, name: str, value: Any, *args: Any, **kwargs: Any) -> None:
        """Into the record's diagnostics, with `reduce_fx` over the round's steps and clients."""
        if isinstance(value, Metric):
            self._metrics[name] = value
            return
        self.context.logbook.add_step(name, value, kwargs.get("reduce_fx", "mean"))
        if self._trainer:
            super().log(name, value, *args, **kwargs)
