"""The run's optimiser, at the round's learning rate."""

import math
from collections.abc import Iterable
from typing import Any

import torch

from benchmark.config import RunSettings

STEP_AFTER, STEP_FACTOR = 0.8, 0.1


def learning_rate(config: RunSettings, round_number: int) -> float:
    done = max(0, round_number - 1) / config.rounds
    match config.lr_schedule:
        case "cosine":
            return config.lr * (1 + math.cos(math.pi * done)) / 2
        case "step" if done >= STEP_AFTER:
            return config.lr * STEP_FACTOR
    return config.lr


def make_optimizer(
    parameters: Iterable[Any], config: RunSettings, round_number: int, **options: Any
) -> torch.optim.Optimizer:
    lr = learning_rate(config, round_number)
    options = {"lr": lr, "weight_decay": config.weight_decay, "fused": True} | options
    match config.optimizer:
        case "adam":
            return torch.optim.Adam(parameters, **options)
        case "adamw":
            return torch.optim.AdamW(parameters, **options)
    return torch.optim.SGD(parameters, momentum=config.momentum, **options)
