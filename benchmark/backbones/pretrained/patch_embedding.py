"""timm's patch embedding, kept in 32 bits: in bf16 it puts CLIP's feature up to 14% off."""

from timm.layers import PatchEmbed
from torch import nn

from benchmark.precision import full_precision


class ExactPatchEmbed(PatchEmbed):  # type: ignore[misc]
    forward = full_precision(PatchEmbed.forward)


def with_exact_patches(model: nn.Module) -> nn.Module:
    """Changes the class, so that the tensors keep their names and a copy uses its own."""
    for module in model.modules():
        if type(module) is PatchEmbed:
            module.__class__ = ExactPatchEmbed
    return model
