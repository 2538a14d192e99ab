"""The marginal likelihood of a cluster under a Normal-Inverse-Wishart prior."""

import math
from functools import cache

import torch
from torch import Tensor


def log_evidence(points: Tensor, m0: Tensor, kappa0: float, nu0: float) -> float:
    """Eq 6, for S₀ = (ν₀ − d − 1)·I. The exact marginal has log π where the paper prints log 2π,
    which cancels in Eq 8 and 11."""
    points, (n, d) = points.double(), points.shape
    kappa_n, nu_n, s0 = kappa0 + n, nu0 + n, nu0 - d - 1

    # Eq 7 is S_N = S₀ + UᵀU, where U has only N + 1 rows.
    mean = points.mean(0)
    u = torch.vstack([points - mean, math.sqrt(kappa0 * n / kappa_n) * (mean - m0)])
    # By the determinant lemma |S_N| / |S₀| = |I + UUᵀ/s₀|, in O(N²d) instead of O(d³).
    gram = u @ u.T if len(u) < d else u.T @ u
    log_det_ratio = float(torch.linalg.eigvalsh(gram / s0).clamp(min=0).log1p().sum())

    return (
        -n * d / 2 * math.log(math.pi)
        + d / 2 * math.log(kappa0 / kappa_n)
        + _log_gamma_ratio(nu_n / 2, nu0 / 2, d)
        - n * d / 2 * math.log(s0)  # (ν₀ − ν_N)/2 · log |S₀|
        - nu_n / 2 * log_det_ratio
    )


@cache  # clusters come in few sizes
def _log_gamma_ratio(a: float, b: float, d: int) -> float:
    """log Γ_d(a) − log Γ_d(b)."""
    shifts = torch.arange(d, dtype=torch.float64) / 2
    return float(((a - shifts).lgamma() - (b - shifts).lgamma()).sum())
