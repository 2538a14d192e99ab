"""Multi-scale implicit decoupling distillation: Eq 2 to 7."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, cosine_similarity, kl_div, normalize

from benchmark.precision import full_precision
from methods.fed_dip.network import FedDipNetwork
from methods.fed_dip.settings import FedDipSettings

SCALES = (1, 2, 4)


@full_precision
def regional_logits(model: FedDipNetwork, patches: Tensor, texts: Tensor) -> Tensor:
    """ρ of Eq 2 and 3, as (batch, cells, classes). Patches are (batch, rows, columns, dim)."""
    maps = torch.einsum("buvd,bcd->bcuv", normalize(patches, dim=-1), normalize(texts, dim=-1))
    scales = [scale for scale in SCALES if scale <= maps.shape[-1]]
    cells = torch.cat([adaptive_avg_pool2d(maps, scale).flatten(2) for scale in scales], dim=2)
    return model.towers.logit_scale * cells.mT


def divergence(teacher: Tensor, student: Tensor) -> Tensor:
    """KL(σ(teacher) ‖ σ(student)) along the last axis."""
    return kl_div(
        student.log_softmax(-1), teacher.log_softmax(-1), reduction="none", log_target=True
    ).sum(-1)


def agreement(teacher: Tensor, student: Tensor, centred: bool) -> Tensor:
    """γ of Eq 4. CLIP's logits share a large offset, which holds it near 1 unless `centred`."""
    if centred:
        teacher, student = (logits - logits.mean(-1, keepdim=True) for logits in (teacher, student))
    return ((1 + cosine_similarity(teacher, student, dim=-1)) / 2).clamp(0, 1)


def midd_terms(
    model: FedDipNetwork,
    teacher: Tensor,
    patches: Tensor,
    texts: Tensor,
    settings: FedDipSettings,
    log: Callable[[str, Tensor], None] = lambda name, value: None,
) -> tuple[Tensor, Tensor]:
    """The two terms of Eq 7, as means over cells. All but the adapters is detached, so that the
    first reaches A_di only, and the second A_ds only."""
    patches, texts = patches.detach(), texts.detach()
    invariant = regional_logits(model, patches + model.invariant(patches), texts)
    with torch.no_grad():
        student = regional_logits(model, model.fused(patches), texts)
        gamma = agreement(teacher, student, settings.centred)
    log("gamma", gamma.mean())
    consistency = (gamma**settings.sharpness * divergence(teacher, invariant)).mean()  # Eq 5
    if model.specific is None:
        return consistency, torch.zeros_like(consistency)
    specific = regional_logits(model, patches + model.specific(patches), texts)
    apart = divergence(teacher, specific).clamp(max=settings.divergence_cap)  # Eq 6
    return consistency, -((1 - gamma) ** settings.sharpness * apart).mean()
