"""The short loop and the stock Trainer."""

import pytest
import torch
from lightning import Callback, Trainer
from torchmetrics import MeanMetric

from fedshift import Client, Method
from toys import blobs, digest


def with_client(client, loop="fabric"):
    return blobs(Method(name="mine", client=client), sizes=(16,), settings={"loop": loop})


@pytest.mark.parametrize(("loop", "fits"), [("fabric", 0), ("trainer", 3)])
def test_a_trainer_is_started_only_when_asked_for(loop, fits, monkeypatch):
    calls, fit = [], Trainer.fit
    monkeypatch.setattr(Trainer, "fit", lambda *args: calls.append(fit(*args)))
    blobs("fedavg", settings={"loop": loop}).run_round()
    assert len(calls) == fits


def test_both_loops_call_the_same_hooks_and_log_the_same():
    def observe(loop):
        calls = []

        def hook(name):
            return lambda self, *_: calls.append((name, self.current_epoch, self.global_step))

        class Observed(Client):
            on_train_start, on_train_end = hook("start"), hook("end")
            on_train_epoch_start, on_train_epoch_end = hook("epoch"), hook("epoch end")
            on_before_optimizer_step, on_train_batch_end = hook("step"), hook("batch end")

            def initialize(self):
                self.label_mean = MeanMetric()

            def training_step(self, batch, batch_idx):
                self.label_mean.update(batch.labels.float())
                self.log_dict({"label_mean": self.label_mean, "index": float(batch_idx)})
                return {"loss": super().training_step(batch, batch_idx)}

        return with_client(Observed, loop).run_round(), calls

    logged, calls = observe("fabric")
    assert (logged, calls) == observe("trainer")
    assert (logged["label_mean"], logged["index"], len(calls)) == (15 / 16, 0.5, 14)


def test_a_hook_that_the_short_loop_lacks_is_not_ignored():
    class Frozen(Client):
        def on_after_backward(self):
            self.model.head.bias.grad = None

    federation = with_client(Frozen)
    before = federation.weights()["head.bias"].clone()
    federation.run_round()
    assert torch.equal(federation.weights()["head.bias"], before)


def test_callbacks_run():
    steps = []

    class Counter(Callback):
        def on_train_batch_end(self, trainer, *_):
            steps.append(trainer.global_step)

    class Watched(Client):
        def configure_callbacks(self):
            return Counter()

    with_client(Watched).run_round()
    assert steps == [1, 2, 3, 4]


def test_a_scheduler_is_stepped():
    class OneEpoch(Client):
        def configure_optimizers(self):
            optimizer = super().configure_optimizers()
            return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, gamma=0)]

    scheduled, short = with_client(OneEpoch), blobs("fedavg", (16,), settings={"local_epochs": 1})
    scheduled.run_round(), short.run_round()
    assert torch.equal(scheduled.weights()["head.weight"], short.weights()["head.weight"])


def test_manual_optimization():
    class Manual(Client):
        def initialize(self):
            self.automatic_optimization = False

        def training_step(self, batch, batch_idx):
            self.optimizers().zero_grad()
            self.manual_backward(super().training_step(batch, batch_idx))
            self.optimizers().step()

    assert digest(with_client(Manual)) == digest(with_client(Client))
