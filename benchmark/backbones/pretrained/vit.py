"""The two ends of a timm vision transformer, for methods that work on the tokens between them."""

from typing import Any

from torch import Tensor, nn


def input_tokens(vit: Any, inputs: Tensor) -> Tensor:
    """The class token and the patches, with their positions."""
    tokens: Tensor = vit.norm_pre(vit._pos_embed(vit.patch_embed(inputs)))
    return tokens


def class_feature(vit: Any, tokens: Tensor) -> Tensor:
    """From the last block's output."""
    feature: Tensor = vit.norm(tokens[:, 0])
    return feature


def dropout_head(vit: Any, num_classes: int) -> tuple[int, nn.Module]:
    """The class feature's width and a head for it, which takes the place of any projection."""
    vit.reset_classifier(0)
    return vit.embed_dim, nn.Sequential(nn.Dropout(0.1), nn.Linear(vit.embed_dim, num_classes))
