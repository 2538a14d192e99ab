"""Multi-scale implicit decoupling distillation: Eq 2 to 7."""

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, cosine_similarity, kl_div, normalize

from benchmark.precision import full_precision
from methods.fed_dip.network import FedDipNetwork, fuse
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


class Midd:
    """The two terms of Eq 7 for one teacher, as means over cells. All but the adapters is
    detached, so that the first reaches A_di only, and the second A_ds only."""

    def __init__(
        self,
        model: FedDipNetwork,
        teacher: Tensor,
        patches: Tensor,
        texts: Tensor,
        settings: FedDipSettings,
    ) -> None:
        self.model, self.teacher, self.settings = model, teacher, settings
        self.patches, self.texts = patches.detach(), texts.detach()
        self.specific, self.invariant = model.a_ds(self.patches), model.invariant(self.patches)
        with torch.no_grad():
            student = self.logits(fuse(self.patches, self.specific, self.invariant))
            self.gamma = agreement(teacher, student, settings.centred)

    def logits(self, patches: Tensor) -> Tensor:
        return regional_logits(self.model, patches, self.texts)

    def consistency(self) -> Tensor:
        """Eq 5."""
        apart = divergence(self.teacher, self.logits(self.patches + self.invariant))
        return (self.gamma**self.settings.sharpness * apart).mean()

    def complementarity(self) -> Tensor:
        """Eq 6."""
        if self.model.specific is None:
            return self.gamma.new_zeros(())
        apart = divergence(self.teacher, self.logits(self.patches + self.specific))
        apart = apart.clamp(max=self.settings.divergence_cap)
        return -((1 - self.gamma) ** self.settings.sharpness * apart).mean()
