"""A stock LightningModule as the client rule."""

from copy import deepcopy
from dataclasses import replace

import pytest
import torch
from lightning import LightningModule, Trainer
from torch import nn
from torch.nn.functional import cross_entropy
from torch.optim import lr_scheduler
from torchmetrics import Accuracy

import fedshift as api
from benchmark.backbones.own.network import OwnNetwork
from benchmark.federation.examples import Examples, ShuffledBatches
from benchmark.randomness import keyed_rng
from toys import federate

ROUNDS, EPOCHS, BATCH = 3, 2, 4


class Stock(LightningModule):
    def __init__(self, num_classes):
        super().__init__()
        self.save_hyperparameters()
        self.conv = nn.Sequential(nn.Conv2d(3, 2, 8, 8), nn.BatchNorm2d(2), nn.ReLU())
        self.out = nn.Linear(32, num_classes)
        self.accuracy = Accuracy("multiclass", num_classes=num_classes)

    def forward(self, images):
        return self.out(self.conv(images).view(len(images), -1))

    def training_step(self, batch):
        images, labels = batch
        logits = self(images)
        self.accuracy(logits, labels)
        self.log_dict({"train_accuracy": self.accuracy, "smoothing": 0.1}, prog_bar=True)
        return cross_entropy(logits, labels, label_smoothing=0.1)

    def test_step(self, batch, batch_idx):
        self.log("test_loss", cross_entropy(self(batch[0]), batch[1]))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.05, momentum=0.9)


class Scheduled(Stock):
    def training_step(self, batch, batch_idx):
        return {"loss": super().training_step(batch) * (1 + self.current_epoch + self.global_step)}

    def on_before_optimizer_step(self, optimizer):
        nn.utils.clip_grad_norm_(self.parameters(), 3.0)

    def configure_optimizers(self):
        groups = [{"params": self.conv.parameters()}, {"params": self.out.parameters()}]
        optimizer, steps = torch.optim.AdamW(groups), self.trainer.estimated_stepping_batches
        schedule = lr_scheduler.OneCycleLR(optimizer, [0.01, 0.03], steps)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


class Validated(Stock):
    def validation_step(self, batch, batch_idx):
        self.log("score", 1.0)

    def configure_optimizers(self):
        optimizer = torch.optim.RMSprop(self.parameters())
        plateau = lr_scheduler.ReduceLROnPlateau(optimizer, patience=2)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": plateau, "monitor": "score"}}


@pytest.fixture
def examples():
    return Examples(torch.randn(12, 3, 32, 32), torch.arange(12) % 3)


def trained(method, module, clients, **hyperparameters):
    network = OwnNetwork(deepcopy(module), "out", 32, 3)
    settings = {"rounds": ROUNDS, "local_epochs": EPOCHS, "batch_size": BATCH}
    federation = federate(method, network, clients, hyperparameters, **settings)
    for _ in range(ROUNDS):
        federation.run_round()
    with federation.aggregator.model.assembled() as whole:
        return whole.state_dict()


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[n], other[n]) for n in one)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [Stock, Scheduled, Validated])
def test_one_client_ends_in_the_weights_of_a_stock_trainer(kind, examples):
    ours = trained("fedavg", module := kind(3), [examples])

    def rng():
        done, epoch = divmod(module.current_epoch, EPOCHS)
        return keyed_rng(0, "batches", done + 1, 0, epoch)

    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
    trainer = Trainer(accelerator="cpu", max_epochs=ROUNDS * EPOCHS, **quiet)
    trainer.fit(module, ShuffledBatches(examples, BATCH, rng), [torch.zeros(1)])
    assert same(ours, module.state_dict())


@pytest.mark.parametrize("method", ["fedprox", "moon"])
def test_a_methods_term_adds_to_the_modules_loss(method, examples):
    module, clients = Stock(3), [examples, replace(examples, labels=examples.labels.flip(0))]
    plain = trained("fedavg", module, clients)
    assert same(trained(method, module, clients, mu=0), plain)
    assert not same(trained(method, module, clients, mu=1), plain)


def test_fednovas_work_counts_the_momentum_of_earlier_rounds(examples):
    class Sloped(Stock):
        def training_step(self, batch):
            return self.out.bias.sum()  # every gradient is 1, so the bias falls by lr × work

    network = OwnNetwork(Sloped(3), "out", 32, 3)
    federation = federate("fednova", network, [examples], {}, batch_size=BATCH, momentum=0.9)
    bias = federation.aggregator.model.head.bias
    for _ in range(ROUNDS):
        before, work = bias[0].item(), federation.run_round()["effective_steps"]
        assert before - bias[0].item() == pytest.approx(0.05 * work, rel=1e-3)


def test_fine_tuning_starts_afresh_after_the_schedule_has_run_out(examples):
    class Ending(Stock):
        def configure_optimizers(self):
            optimizer = super().configure_optimizers()
            return [optimizer], [lr_scheduler.StepLR(optimizer, 1, gamma=0)]

    federation = federate("fedavg-ft", OwnNetwork(Ending(3), "out", 32, 3), [examples], {})
    federation.run_round()
    with federation.deployed(0) as client:
        assert not torch.equal(client.model.head.bias, federation.aggregator.model.head.bias)


def test_its_global_model_is_exported_without_the_data(fedshift, shapes):
    run = api.run("fedavg", shapes, backbone=Stock, budget="smoke")
    files = api.export(run["id"], backbone=Stock)
    assert [file.name for file in files] == ["model.safetensors", "model.pt"]


def test_each_method_runs_on_it_or_says_why_not(fedshift, shapes):
    methods = ["fedavg", "fedprox", "moon", "fedpte", "scaffold", "fedrep", "fedlc"]
    api.table(
        "fedpte-1-resnet10", dataset=shapes, backbone=Stock, methods=methods, budget="smoke", jobs=1
    )
    runs = api.records().set_index("method")
    assert set(runs["status"][methods[:4]]) == {"done"} and set(runs["lr"]) == {0.05}
    assert "requires momentum = 0.0" in runs["reason"]["scaffold"]
    assert "also trains outside the training_step" in runs["reason"]["fedrep"]
    assert "both want the training step" in runs["reason"]["fedlc"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"automatic_optimization": False}, "optimises by hand"),
        ({"configure_callbacks": lambda self: []}, "configure_callbacks cannot be honoured"),
        (
            {"training_step": lambda self, batch: batch["x"]},
            r"TypeError.*test_module_rule.py, line",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused(fedshift, shapes, members, message):
    with pytest.raises(api.InputError, match=message):
        api.run("fedavg", shapes, backbone=type("Odd", (Stock,), members), budget="smoke")
