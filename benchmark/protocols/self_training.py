"""Adapts a trained model to unlabelled images, under its own predictions."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from benchmark.federation import Client
from benchmark.federation.examples import Examples
from benchmark.federation.pool import logits_of
from benchmark.federation.weights import trainable
from benchmark.precision import in_64_bits

ROUNDS = 2


def self_trained_logits(client: Client, target: Examples, share: float) -> Tensor:
    """After plain local training on the share of `target` that the model is surest of, labelled
    by the model. `target`'s own labels are not read."""
    blank = torch.zeros(len(target.inputs), dtype=torch.long, device=target.inputs.device)
    unlabelled = Examples(target.inputs, blank, target.prepare)
    confidence, guesses = in_64_bits(logits_of(client, unlabelled)).log_softmax(1).max(1)
    surest = confidence.argsort(descending=True, stable=True)[: math.ceil(share * len(blank))]
    labels = guesses[surest].to(client.device)
    guessed = replace(unlabelled, inputs=target.inputs[surest], labels=labels)
    if trainable(client.model):
        for _ in range(ROUNDS):
            Client(client.model, client.context, client.index, guessed).fit()
    return logits_of(client.eval(), unlabelled)
