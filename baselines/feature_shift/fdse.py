"""FDSE: each layer is split into an extractor that all clients share, and a small personal eraser
of the domain's shift. Extractors take a step that suits every client, and similar erasers mix."""

from contextlib import ExitStack
from itertools import pairwise
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import normalize

from baselines.common.simplex import simplex_minimum
from benchmark.config import tunable
from benchmark.federation import (
    Aggregator,
    Batch,
    Client,
    Context,
    Message,
    Method,
    Network,
    Settings,
    Weights,
)
from benchmark.precision import full_precision, in_64_bits
from data_modules.errors import InputError

MOMENTUM, EPS = 0.1, 1e-8


class FDSESettings(Settings):
    lam: float = tunable(0.01, search=(0.001, 0.5), loss_weight=True, ge=0)
    tau: float = tunable(0.5, search=(0.01, 1), gt=0)
    """The lower it is, the more of its own eraser a client keeps."""
    beta: float = tunable(0.1, search=(0.001, 0.5), ge=0)
    """Layer l has a share of the consistency term in proportion to exp(βl)."""
    max_norm: float = Field(10.0, gt=0)
    """Of the gradient. The consistency term divides by a variance that starts near zero."""


class SplitLayer(nn.Module):
    """The extractor makes half of the channels, and the eraser one more from each of them."""

    def __init__(self, layer: nn.Conv2d | nn.Linear, norm: str) -> None:
        super().__init__()
        self.norm = norm
        """The name of the shared BatchNorm layer that follows it."""
        self.bias = nn.Parameter(torch.zeros(len(layer.weight)))
        half = (len(layer.weight) + 1) // 2
        self.extractor: nn.Module
        if isinstance(layer, nn.Linear):
            self.extractor = nn.Linear(layer.in_features, half)
            self.eraser = nn.ModuleList([nn.BatchNorm1d(half), Scale(half)])
        else:
            shape: Any = layer.kernel_size, layer.stride, layer.padding, layer.dilation
            self.extractor = nn.Conv2d(layer.in_channels, half, *shape)
            depthwise = nn.Conv2d(half, half, 3, padding=1, groups=half, bias=False)
            self.eraser = nn.ModuleList([nn.BatchNorm2d(half), depthwise])

    def forward(self, x: Tensor) -> Tensor:
        normalized = self.eraser[0](self.extractor(x))
        both = torch.cat([normalized, self.eraser[1](normalized)], 1)[:, : len(self.bias)]
        return both + self.bias.view(-1, *[1] * (both.ndim - 2))


class Scale(nn.Module):
    """A depthwise convolution of one pixel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(channels).uniform_(-1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return self.weight * x


def split(network: Network, context: Context) -> Network:
    """Every trained layer that BatchNorm follows, except a grouped convolution."""
    if network.pretrained:
        raise InputError("fdse replaces the network's layers, and would lose pretrained weights.")
    for path, parent in list(network.body.named_modules(prefix="body")):
        for (name, layer), (norm, after) in pairwise(list(parent.named_children())):
            if (
                isinstance(layer, nn.Conv2d | nn.Linear)
                and isinstance(after, nn.BatchNorm1d | nn.BatchNorm2d)
                and len(layer.weight) == after.num_features > 1
                and getattr(layer, "groups", 1) == 1
                and after.track_running_stats
                and all(p.requires_grad for p in (layer.weight, *after.parameters()))
            ):
                setattr(parent, name, SplitLayer(layer, f"{path}.{norm}"))
    if not split_layers(network):
        raise InputError("fdse needs a trained layer that BatchNorm follows, and found none.")
    return network


def split_layers(network: Network) -> dict[str, SplitLayer]:
    return {name: m for name, m in network.named_modules() if isinstance(m, SplitLayer)}


def eraser_statistics(network: Network, settings: FDSESettings) -> list[str]:
    layers = split_layers(network).items()
    return [name for path, m in layers for name, _ in m.eraser.named_buffers(f"{path}.eraser")]


class FDSEClient(Client[FDSESettings]):
    def on_train_start(self) -> None:
        self.split_layers = list(split_layers(self.model).values())
        self.moving: Tensor | None = None

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        if self.context.round == 1:  # there are no global statistics yet
            return super().training_step(batch, batch_idx)
        outputs: dict[str, Tensor] = {}
        with ExitStack() as hooks:
            for layer in self.split_layers:
                hook = layer.register_forward_hook(lambda m, _, y: outputs.update({m.norm: y}))
                hooks.enter_context(hook)
            loss = super().training_step(batch, batch_idx)
        terms = torch.stack([self.inconsistency(y, norm) for norm, y in outputs.items()])
        shares = (self.settings.beta * torch.arange(len(terms), device=terms.device)).softmax(0)
        if self.moving is not None:
            self.moving = self.moving.detach()
        self.log("consistency_loss", consistency := (shares * terms).sum())
        return loss + self.settings.lam * consistency

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        gradients = [p.grad for p in self.model.parameters() if p.grad is not None]
        norm = torch.stack([gradient.norm() for gradient in gradients]).norm()
        scale = (self.settings.max_norm / (norm + 1e-6)).clamp(max=1)
        for gradient in gradients:
            gradient.mul_(scale)

    @full_precision
    def inconsistency(self, outputs: Tensor, norm: str) -> Tensor:
        """As the authors' code has it: the mean and variance are those of the channels' means, and
        one moving average of them runs through all the layers and steps."""
        channels = outputs.mean([0, *range(2, outputs.ndim)])
        now = torch.stack([channels.mean(), channels.var()])
        self.moving = now if self.moving is None else self.moving.lerp(now, MOMENTUM)
        mean, var = self.moving[0], self.moving[1] + EPS
        global_mean, global_var = (
            self.global_weights[f"{norm}.running_{s}"] for s in ("mean", "var")
        )
        of_means = (global_mean.square() - mean.square()) / var
        of_variances = (var / (global_var + EPS)).log() + global_var / var
        term: Tensor = (of_means + of_variances).mean() / 2
        return term


def consensus(updates: Tensor) -> Tensor:
    """The shortest mixture of the rows' directions, which opposes none, times their mean length."""
    rows = in_64_bits(updates)
    lengths = rows.norm(dim=1, keepdim=True)
    directions = rows / (lengths + EPS)
    shares = simplex_minimum((directions @ directions.T).cpu()).to(directions)
    step: Tensor = lengths.mean() * shares @ directions
    return step.to(updates)


def attention(rows: Tensor, tau: float) -> Tensor:
    """For each row, a mixture of the rows that favours those like it."""
    return (normalize(rows) @ normalize(rows).T / tau).softmax(1) @ rows


class FDSEAggregator(Aggregator[FDSESettings]):
    weigh_by_samples = False
    keep_updates = True

    def initialize(self) -> None:
        self.erasers: dict[int, Weights] = {}

    def download(self, client: int) -> Message:
        message = super().download(client)
        return message | {"weights": message["weights"] | self.erasers.get(client, {})}

    def deployment(self, client: int) -> Message:
        return {"weights": super().deployment(client)["weights"] | self.erasers.get(client, {})}

    @torch.no_grad()
    def aggregate(self, mean: Weights, uploads: list[Message]) -> None:
        """The global erasers are the mean, for the clients that have none of their own yet."""
        erasers = tuple(f"{name}.eraser." for name in split_layers(self.model))
        stepped = {}
        for name, w in self.shared_parameters().items():
            rows = torch.stack([upload["weights"][name].flatten() for upload in uploads])
            if name.startswith(erasers):
                for upload, row in zip(uploads, attention(rows, self.settings.tau), strict=True):
                    self.erasers.setdefault(upload["client"], {})[name] = row.view(w.shape).clone()
            else:
                stepped[name] = w + consensus(rows - w.flatten()).view(w.shape)
        super().aggregate(mean | stepped, uploads)


FDSE = Method(
    name="fdse",
    title="FDSE",
    source="Federated Learning with Domain Shift Eraser",
    client=FDSEClient,
    aggregator=FDSEAggregator,
    settings=FDSESettings,
    needs={"batch-norm"},
    requires={"group_norm": None},
    network=split,
    personal=eraser_statistics,
    cost=2.0,
)
