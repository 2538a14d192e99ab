"""A client's local epochs: on a short Fabric loop, or on a stock Trainer. Both give the same
weights, but starting a Trainer costs as much as a small client's epoch."""

import logging
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import torch
from lightning import Fabric, LightningModule, Trainer
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.utilities.warnings import PossibleUserWarning
from lightning.pytorch.callbacks import LambdaCallback
from torch import Tensor
from torch.optim import Optimizer

from benchmark.federation.hooks import needs_a_trainer, validates
from benchmark.federation.optimizers import clip_gradients
from data_modules.errors import HookError

if TYPE_CHECKING:
    from benchmark.federation.client import Client


@dataclass
class Progress:
    epoch: int = 0
    steps: int = 0


@contextmanager
def _tf32() -> Iterator[None]:
    """For a GPU's training steps alone: a method's covariances and the like need every bit."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def fit(client: "Client", epochs: int) -> list[Tensor]:
    """Trains `client` and returns the loss of each step."""
    client.progress = Progress()
    client.train()
    device = client.examples.labels.device
    with _tf32() if device.type == "cuda" else nullcontext():
        if client.config.loop == "fabric" and client.automatic_optimization:
            kind: type = type(client)
            optimizer = None if needs_a_trainer(kind) else client.configure_optimizers()
            if isinstance(optimizer, Optimizer):  # a scheduler, or several optimisers, is not
                fabric = _fabric(device, client.config.precision)
                return _short_loop(client, optimizer, epochs, fabric)
        return _trainer_loop(client, epochs, device)


def _short_loop(
    client: "Client", optimizer: Optimizer, epochs: int, fabric: Fabric
) -> list[Tensor]:
    losses: list[Tensor] = []

    def closure() -> Any:
        with fabric.autocast():
            loss = _loss_of(client.training_step(batch, batch_idx))
        optimizer.zero_grad()
        if loss is not None:
            _require_a_gradient(loss)
            fabric.backward(loss)
            losses.append(loss.detach())
        clip_gradients(optimizer, client.config)
        client.on_before_optimizer_step(optimizer)
        return loss

    batches = client.train_dataloader()
    client.on_train_start()
    for _ in range(epochs):
        client.on_train_epoch_start()
        for batch_idx, batch in enumerate(batches):
            steps_before = len(losses)
            optimizer.step(closure)
            client.progress.steps += 1
            outputs = {"loss": losses[-1]} if len(losses) > steps_before else {}
            client.on_train_batch_end(outputs, batch, batch_idx)
        client.on_train_epoch_end()
        client.progress.epoch += 1
    client.on_train_end()
    return losses


def _trainer_loop(client: "Client", epochs: int, device: torch.device) -> list[Tensor]:
    losses: list[Tensor] = []
    kind: type = type(client)

    def keep_loss(_trainer: Trainer, _client: LightningModule, output: Any, *_: Any) -> None:
        if (loss := _loss_of(output)) is not None:
            losses.append(loss.detach())

    def clip(_trainer: Trainer, _client: LightningModule, optimizer: Optimizer) -> None:
        clip_gradients(optimizer, client.config)  # a Trainer's own would follow the client's hook

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PossibleUserWarning)  # advice on workers and idle GPUs
        warnings.filterwarnings("ignore", message=".*(LeafSpec|`batch_size` from an ambiguous).*")
        trainer = Trainer(
            **_placement(device, client.config.precision),
            max_epochs=epochs,
            limit_val_batches=None if validates(kind) else 0,
            num_sanity_val_steps=0,
            callbacks=[LambdaCallback(on_train_batch_end=keep_loss, on_before_optimizer_step=clip)],
            default_root_dir=os.devnull,  # under Slurm it resumes any checkpoint that lies there
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(client)
    client.progress = Progress(trainer.current_epoch, trainer.global_step)
    client.trainer = None
    client.to(device)  # a Trainer leaves its module on the CPU
    return losses


def _require_a_gradient(loss: object) -> None:
    if not isinstance(loss, Tensor) or not loss.requires_grad or loss.numel() != 1:
        raise HookError(
            "The loss must be a tensor of one number that depends on the model's parameters",
            *("training_step", "feature_loss"),
        )


def _loss_of(output: Any) -> Tensor | None:
    loss: Tensor | None = output.get("loss") if isinstance(output, Mapping) else output
    return loss


@cache
def _fabric(device: torch.device, precision: str | None) -> Fabric:
    # Those that `fabric run` sets would override the arguments.
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("LT_")}
    try:
        return Fabric(**_placement(device, precision))
    finally:
        os.environ.update(hidden)


def _placement(device: torch.device, precision: str | None) -> dict[str, Any]:
    for package in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(package).setLevel(logging.WARNING)  # a banner for every client
    devices = 1 if device.index is None else [device.index]
    # Lightning would take the tasks of Slurm, torchrun, LSF or MPI for this client's own.
    local = {"plugins": [LightningEnvironment()]}
    return {"accelerator": device.type, "devices": devices, "precision": precision} | local
