"""A classifier of features by Gaussians with one covariance. It is computed, never trained."""

from collections.abc import Callable
from typing import NamedTuple, Self

import scipy
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, one_hot

from benchmark.federation import Context, Network
from benchmark.federation.context import require_finite
from benchmark.precision import full_precision, in_64_bits
from data_modules.samples import Array

EPSILON = 1e-4
Linear = tuple[Tensor, Tensor]
"""A weight and a bias."""


class Statistics(NamedTuple):
    means: Tensor
    """(classes, features)"""
    covariance: Tensor

    def toward(self, other: Self, beta: Tensor) -> "Statistics":
        """`beta` is the share of `other`: one number, or one for the means and one for Σ."""
        means = self.means.lerp(other.means, beta[0].to(self.means))
        return Statistics(means, self.covariance.lerp(other.covariance, beta[-1].to(means)))


class GaussianHead(nn.Module):
    """Its statistics are state, and so are sent and averaged. Its classifier is each client's."""

    means: Tensor
    covariance: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(self, dim: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("means", torch.rand(classes, dim))
        self.register_buffer("covariance", torch.eye(dim))
        self.register_buffer("weight", torch.zeros(classes, dim), persistent=False)
        self.register_buffer("bias", torch.zeros(classes), persistent=False)

    @property
    def statistics(self) -> Statistics:
        return Statistics(self.means, self.covariance)

    @full_precision
    def forward(self, features: Tensor) -> Tensor:
        return linear(features, self.weight, self.bias)


def with_gaussian_head(network: Network, context: Context) -> Network:
    network.head = GaussianHead(network.feature_dim, network.num_classes)
    return network


def class_priors(labels: Tensor, classes: int) -> Tensor:
    """Uniform if there are no labels."""
    priors = in_64_bits(labels.bincount(minlength=classes)) / max(1, len(labels)) + EPSILON
    return priors / priors.sum()


def shrunk(covariance: Tensor) -> Tensor:
    """(1 − ε)Σ + ε(tr Σ / d)I in float64, which is invertible even where Σ is not."""
    require_finite(covariance, "the features' covariance")
    sigma = in_64_bits(covariance)
    scale = sigma.diagonal().mean().clamp(min=1e-12)
    return (1 - EPSILON) * sigma + EPSILON * scale * torch.eye(len(sigma), device=sigma.device)


def discriminant(
    statistics: Statistics, priors: Tensor, projection: Tensor | None = None
) -> Linear:
    """logit_c(z) = zᵀΣ⁻¹μ_c − ½μ_cᵀΣ⁻¹μ_c + log π_c. With a projection W, the same for Wᵀz."""
    # On the host, since a GPU would be waited for at each of these small solves.
    mu, sigma = statistics.means.cpu().double(), shrunk(statistics.covariance.cpu())
    if projection is None:
        weight = torch.linalg.solve(sigma, mu.T).T
    else:
        w = projection.cpu().double()
        weight = mu @ w @ torch.linalg.pinv(w.T @ sigma @ w, rtol=1e-10, hermitian=True) @ w.T
    bias = priors.cpu().log() - (weight * mu).sum(1) / 2
    return weight.to(statistics.means), bias.to(statistics.means)


def estimate(
    features: Tensor, labels: Tensor, fallback: Tensor, ridge: float, fewest: int = 1
) -> Statistics:
    """Class means, and the pooled covariance within classes. A class with fewer than `fewest`
    samples takes its mean from `fallback`."""
    members = one_hot(labels, len(fallback)).to(features)
    counts = members.sum(0)[:, None]
    means = members.T @ features / counts.clamp(min=1)
    residuals = features - means[labels]
    scatter = residuals.T @ residuals / max(1, len(features) - 1)
    covariance = scatter + ridge * torch.eye(len(scatter), device=scatter.device) + EPSILON
    return Statistics(torch.where(counts >= fewest, means, fallback), covariance)


def cross_validated_beta(
    features: Tensor,
    labels: Tensor,
    classifier: Callable[[Tensor, Tensor], Callable[[Tensor], Linear]],
    count: int,
) -> Tensor:
    """The `count` numbers in [0, 1] with the least held-out cross-entropy over two stratified
    folds. `classifier` takes a fold, and returns its classifier as a function of those numbers."""
    rows = labels.argsort(stable=True)
    rows = rows[labels.bincount()[labels[rows]] > 1]
    if not len(rows):
        return torch.zeros(count)
    folds = [(features[half], labels[half]) for half in (rows[::2], rows[1::2])]
    fitted = [classifier(*fold) for fold in folds]

    def loss_and_gradient(point: Array) -> tuple[float, Array]:
        beta = torch.tensor(point, requires_grad=True)
        pairs = zip(fitted, reversed(folds), strict=True)
        loss = torch.stack([cross_entropy(linear(z, *at(beta)), y) for at, (z, y) in pairs]).sum()
        return loss.item(), torch.autograd.grad(loss, beta)[0].numpy()

    limits = {"maxiter": 10, "gtol": 1e-3}
    found = scipy.optimize.minimize(
        loss_and_gradient,
        [0.5] * count,
        method="L-BFGS-B",
        jac=True,
        bounds=[(0, 1)] * count,
        options=limits,
    )
    return torch.from_numpy(found.x)
