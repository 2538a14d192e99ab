"""Routers, and the losses that keep them from sending everything to one expert."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

NOISE, ROUTER_WIDTH, LARGEST_SCALE = 0.25, 256, 100


def imbalance(totals: Tensor) -> Tensor:
    """CV²: the variance over experts, divided by the squared mean."""
    return totals.var() / (totals.mean().square() + 1e-10) if len(totals) > 1 else 0 * totals.sum()


class TopRouter(nn.Module):
    """Cosine routing to one expert, with noise in training."""

    def __init__(self, dim: int, experts: int) -> None:
        super().__init__()
        self.projection = nn.Linear(dim, ROUTER_WIDTH)
        self.directions = nn.Parameter(0.01 * torch.randn(experts, ROUTER_WIDTH))
        self.log_scale = nn.Parameter(torch.tensor(math.log(2)))

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each token's expert and its gate, and the balance loss."""
        cosines = normalize(self.projection(tokens)) @ normalize(self.directions).T
        scores = self.log_scale.exp().clamp(max=LARGEST_SCALE) * cosines
        noisy = scores + NOISE * torch.randn_like(scores) if self.training else scores
        gates, chosen = noisy.softmax(1).max(1)
        chances = scores.softmax(1)
        load = torch.special.ndtr((chances - gates[:, None]) / NOISE)
        return chosen, gates, (imbalance(chances.sum(0)) + imbalance(load.sum(0))) / 2
