"""Fisher's discriminant directions, as the columns of a (features, directions) matrix."""

import torch
from torch import Tensor

from baselines.personalized.gaussian import Statistics, shrunk
from benchmark.precision import in_64_bits


def from_means(local: Statistics, global_mean: Tensor) -> Tensor:
    """Eq 7, a column for each class: Σ⁻¹(μ_c − μ̄)."""
    offsets = in_64_bits(local.means - global_mean).T
    directions: Tensor = torch.linalg.solve(shrunk(local.covariance), offsets)
    return directions.to(local.means)


def from_eigenvectors(statistics: Statistics) -> Tensor:
    """Eq 17: the leading solutions of S_B·w = λ·S_W·w, with all classes weighted alike."""
    offsets = in_64_bits(statistics.means - statistics.means.mean(0)).T
    root = torch.linalg.cholesky(shrunk(statistics.covariance))  # S_W = LLᵀ
    whitened = torch.linalg.solve_triangular(root, offsets, upper=False)
    leading = torch.linalg.svd(whitened, full_matrices=False).U[:, : len(statistics.means) - 1]
    directions: Tensor = torch.linalg.solve_triangular(root.T, leading, upper=True)
    return directions.to(statistics.means)
