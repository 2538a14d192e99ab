"""Test-time adaptation, from "Tent: Fully Test-Time Adaptation by Entropy Minimization". It sees no
label, and like all scoring it leaves no trace."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from benchmark.backbones.network import BatchNorm
from benchmark.federation import Client, Context, Method, Network
from benchmark.federation.joining import joined
from data_modules.errors import InputError

USUAL_RATE = 1e-3


def normalisations(model: nn.Module) -> list[nn.Module]:
    kinds = BatchNorm | nn.GroupNorm | nn.LayerNorm
    return [m for m in model.modules() if isinstance(m, kinds) and m.weight is not None]


class TentClient(Client):
    """Each batch is predicted with its own statistics, and then lowers its entropy by one step on
    the normalisations' scales and shifts."""

    def on_predict_start(self) -> None:
        self.model.requires_grad_(False)
        layers = [layer.train().requires_grad_() for layer in normalisations(self.model)]
        self._tent_parameters = [parameter for layer in layers for parameter in layer.parameters()]
        rate = USUAL_RATE if self.config.tent_lr is None else self.config.tent_lr
        self._tent = torch.optim.Adam(self._tent_parameters, rate)

    @torch.enable_grad()
    def predict_step(self, inputs: Tensor, batch_idx: int) -> Tensor:
        outputs = []
        for batch in inputs.tensor_split(math.ceil(len(inputs) / self.config.batch_size)):
            doubled = torch.cat([batch, batch]) if len(batch) == 1 else batch  # for BatchNorm
            logits = super().predict_step(doubled, batch_idx)
            if not logits.requires_grad:
                raise InputError(
                    f"No normalisation has a say in {self.config.method}'s predictions"
                )
            entropy = -(logits.softmax(1) * logits.log_softmax(1)).sum(1).mean()
            self._tent.zero_grad()
            entropy.backward(inputs=self._tent_parameters)
            self._tent.step()
            torch.clear_autocast_cache()
            outputs.append(logits.detach()[: len(batch)])
        return torch.cat(outputs)


def adapting(method: Method) -> Method:
    def network(given: Network, context: Context) -> Network:
        model = method.network(given, context)
        if not normalisations(model):
            raise InputError(
                f"Tent adapts normalisation layers, and {method.name}'s model has none"
            )
        return model

    scored = joined(method.client.scored_as or method.client, TentClient)
    client = joined(method.client, TentClient, scored_as=scored)
    return replace(method, network=network, client=client)
