"""ELCFS: a step on a client's own images must also help on them in another client's colours."""

import torch
from pydantic import Field
from torch import Tensor
from torch.func import functional_call

from baselines.common.fourier import amplitudes, mix_amplitudes
from baselines.common.moments import KeepsMoments
from benchmark.config import tunable
from benchmark.federation import Aggregator, Batch, Channel, Message, Method, Settings
from benchmark.federation.weights import trainable


class ElcfsSettings(Settings):
    band: float = Field(0.0, ge=0, le=0.5)
    """L: the shared frequencies, as a share of the image's side. At 0 it is the mean colour."""
    inner_lr: float = tunable(0.001, search=(0.0001, 0.01), ge=0)
    inner_clip: float = Field(100.0, gt=0)


class ElcfsClient(KeepsMoments[ElcfsSettings]):
    private = ("moments", "bank")

    def initialize(self) -> None:
        super().initialize()
        self.bank = torch.empty(0)
        self.reach = int(self.settings.band * self.context.images.size)

    def share_amplitudes(self, download: Message) -> Message:
        pixels = (self.context.images.to_pixels(batch.inputs) for batch in self.examples.in_order())
        return {"amplitudes": torch.cat([amplitudes(images, self.reach) for images in pixels])}

    def keep_bank(self, download: Message) -> None:
        self.bank = download["bank"]

    def transformed(self, inputs: Tensor) -> Tensor:
        donors = self.bank[torch.randint(len(self.bank), inputs.shape[:1])]
        shares, images = torch.rand(len(inputs), device=inputs.device), self.context.images
        return images.from_pixels(
            mix_amplitudes(images.to_pixels(inputs), donors, shares, self.reach)
        )

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        theta, clip = trainable(self.model), self.settings.inner_clip
        inner = super().training_step(batch, batch_idx)
        gradients = torch.autograd.grad(inner, list(theta.values()), materialize_grads=True)
        pairs = list(zip(theta.items(), gradients, strict=True))
        stepped = {
            name: p - self.settings.inner_lr * g.clamp(-clip, clip) for (name, p), g in pairs
        }
        logits = functional_call(self.model, stepped, self.transformed(batch.inputs))
        # It has the inner loss's value and gradient, and spares a second backward pass.
        linear = torch.stack([(p * g).sum() for (_, p), g in pairs]).sum()
        return (
            inner.detach()
            + (linear - linear.detach())
            + self.context.task_loss(logits, batch.labels)
        )


class ElcfsAggregator(Aggregator[ElcfsSettings]):
    def prepare(self, clients: Channel) -> None:
        shared = [upload["amplitudes"] for upload in clients.exchange("share_amplitudes", {})]
        clients.exchange(
            "keep_bank", lambda k: {"bank": torch.cat(shared[:k] + shared[k + 1 :] or shared)}
        )


ELCFS = Method(
    name="elcfs",
    title="ELCFS",
    source="FedDG: Federated Domain Generalization on Medical Image Segmentation via Episodic "
    "Learning in Continuous Frequency Space",
    client=ElcfsClient,
    aggregator=ElcfsAggregator,
    settings=ElcfsSettings,
    needs={"pixels"},
    cost=2.4,
)
