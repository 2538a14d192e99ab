"""CCST: clients share their styles once, and each trains on its images in the others' styles."""

from dataclasses import replace
from typing import Self

import numpy as np
import torch
from pydantic import FilePath, model_validator
from torch import Tensor

from baselines.averaging.fedavg import PlainMean
from baselines.generalization.adain import EPSILON, Codec, load_codec
from benchmark.config import Count
from benchmark.federation import Channel, Client, Message, Method, Settings
from benchmark.federation.examples import Examples, ShuffledBatches
from benchmark.precision import in_64_bits
from benchmark.randomness import keyed_rng

CODEC_BATCH = 32


class CcstSettings(Settings):
    copies: Count = 3
    """J: the styles that each image is seen in, its own among the candidates."""
    encoder_file: FilePath | None = None
    """AdaIN's vgg_normalised.pth."""
    decoder_file: FilePath | None = None
    """AdaIN's decoder.pth."""

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if bool(self.encoder_file) != bool(self.decoder_file):
            raise ValueError("give both encoder_file and decoder_file, or neither")
        return self


class CcstClient(Client[CcstSettings]):
    private = ("styles",)

    def initialize(self) -> None:
        self.styles = torch.empty(0)

    def share_style(self, download: Message) -> Message:
        """Over all its images and positions."""
        moments = []
        for batch in self.examples.in_order(CODEC_BATCH):
            features = in_64_bits(self._codec().encoder(self._pixels(batch.inputs)))
            moments.append(torch.stack([features.mean((2, 3)), features.square().mean((2, 3))], 1))
        mean, square = torch.cat(moments).mean(0)
        style = torch.stack([mean, (square - mean**2 + EPSILON).sqrt()]).float()
        return {"style": style.to(self.examples.labels.device)}

    def keep_styles(self, download: Message) -> None:
        self.styles = download["styles"]

    def train_dataloader(self) -> ShuffledBatches:
        return replace(super().train_dataloader(), examples=self.enlarged())

    def enlarged(self) -> Examples:
        """An input is a row and a client. It is styled when drawn, the same each time."""
        clients = np.tile(np.arange(len(self.styles)), (len(self.examples), 1))
        drawn = keyed_rng(self.config.seed, "styles", self.index).permuted(clients, axis=1)
        pairs = [
            (row, k)
            for row, picks in enumerate(drawn[:, : self.settings.copies].tolist())
            for k in picks
        ]
        inputs = self.examples.labels.new_tensor(pairs)
        return replace(
            self.examples,
            inputs=inputs,
            labels=self.examples.labels[inputs[:, 0]],
            prepare=self._styled,
        )

    def _styled(self, pairs: Tensor) -> Tensor:
        rows, clients = pairs.T
        inputs, foreign = self.examples.batch(rows).inputs, clients != self.index
        if foreign.any():
            styled = self._codec()(self._pixels(inputs[foreign]), self.styles[clients[foreign]])
            styled = styled.mean(1, keepdim=True) if inputs.shape[1] == 1 else styled
            inputs[foreign] = self.context.images.from_pixels(styled)
        return inputs

    def _pixels(self, inputs: Tensor) -> Tensor:
        return self.context.images.to_pixels(inputs).expand(-1, 3, -1, -1)

    def _codec(self) -> Codec:
        files = self.settings.encoder_file, self.settings.decoder_file
        return load_codec(*files).to(self.examples.labels.device)


class CcstAggregator(PlainMean):
    def prepare(self, clients: Channel) -> None:
        styles = [upload["style"] for upload in clients.exchange("share_style", {})]
        clients.exchange("keep_styles", {"styles": torch.stack(styles)})


CCST = Method(
    name="ccst",
    title="CCST",
    source="Federated Domain Generalization for Image Recognition via Cross-Client Style Transfer",
    client=CcstClient,
    aggregator=CcstAggregator,
    settings=CcstSettings,
    caveat=lambda settings: None if settings.decoder_file else "stand-in style decoder",
    needs={"pixels"},
    cost=2,
)
