"""What training needs when labels are masks."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

SMOOTHING = 1.0  # pixels, so that an empty mask has a loss too


def dice_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """1 − 2Σpg / (Σp² + Σg²) over an image's foreground, from "V-Net: Fully Convolutional Neural
    Networks for Volumetric Medical Image Segmentation"."""
    p, g = 1 - logits.softmax(1)[:, 0].flatten(1), (masks.flatten(1) > 0).float()
    dice = (2 * (p * g).sum(1) + SMOOTHING) / (p.square().sum(1) + g.sum(1) + SMOOTHING)
    return 1 - dice.mean()


def class_features(features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Rows of features and their classes. With masks, an image has a row for each class in it:
    the mean of the feature map over that class's pixels."""
    if labels.ndim == 1:
        return features, labels
    members = one_hot(labels.flatten(1)).to(features.dtype)
    sums, areas = torch.einsum("bpc,bdp->bcd", members, features.flatten(2)), members.sum(1)
    images, classes = areas.nonzero(as_tuple=True)
    return sums[images, classes] / areas[images, classes, None], classes
