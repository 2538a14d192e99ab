"""Backbones by name."""

from collections.abc import Collection

from benchmark.backbones.backbone import Backbone
from benchmark.backbones.cnn import cnn, cnn_emnist
from benchmark.backbones.frozen import Frozen
from benchmark.backbones.pretrained.catalog import find_pretrained
from benchmark.backbones.pretrained.encoder import Access
from benchmark.backbones.resnet import resnet10, resnet10_cifar, resnet50
from benchmark.backbones.trained import OFFERS, FineTuned, FromScratch
from benchmark.backbones.unet import unet
from data_modules.support.names import canonical
from data_modules.support.plugins import with_plugins

FROZEN = "encoder"
RESNET = OFFERS | {"batch-norm"}
FROM_SCRATCH = {
    "resnet10": FromScratch(
        title="ResNet-10",
        description="ResNet-10 with a stride-2 stem and a max pool",
        image_size=64,
        offers=RESNET,
        make=resnet10,
    ),
    "resnet10-cifar": FromScratch(
        title="ResNet-10 (CIFAR stem)",
        description="ResNet-10 with a stride-1 stem and no pool",
        image_size=32,
        offers=RESNET,
        make=resnet10_cifar,
    ),
    "resnet50": FromScratch(
        title="ResNet-50",
        description="torchvision's ResNet-50, not pretrained",
        image_size=64,
        offers=RESNET,
        make=resnet50,
    ),
    "cnn": FromScratch(
        title="CNN",
        description="three convolutions, without BatchNorm",
        image_size=32,
        offers=OFFERS,
        make=cnn,
        has_width=False,
    ),
    "cnn-emnist": FromScratch(
        title="CNN",
        description="two convolutions for grey images, without BatchNorm",
        image_size=28,
        offers=OFFERS,
        make=cnn_emnist,
        has_width=False,
        channels=1,
    ),
    "unet": FromScratch(
        title="U-Net",
        description="Ronneberger's U-Net with BatchNorm, for data that is labelled by masks",
        image_size=320,
        offers=frozenset({"dense-output", "class-features", "batch-norm"}),
        make=unet,
    ),
}
FROZEN_DESCRIPTION = (
    "an adapter and a head on frozen CLIP ViT-B/32, or on the model that --encoder names"
)


def from_scratch() -> dict[str, FromScratch]:
    return with_plugins("backbones", FROM_SCRATCH, FromScratch)


def descriptions() -> dict[str, str]:
    return {name: b.description for name, b in from_scratch().items()} | {
        FROZEN: FROZEN_DESCRIPTION
    }


def is_own(name: str) -> bool:
    """Whether it is a user's model: FILE.py, or a function's name with its brackets."""
    return name.endswith((".py", "()"))


def backbone_name(spelling: str) -> str:
    """One of ours, in its own spelling; or a pretrained model's, as it was given."""
    ours = {canonical(name): name for name in descriptions()} | {"clip": FROZEN}
    return ours.get(canonical(spelling), spelling)


def find_backbone(
    name: str, encoder: str | None = None, access: Access = Access.LOOK, needs: Collection[str] = ()
) -> Backbone:
    if name == FROZEN:
        pretrained = find_pretrained(encoder or "clip", access)
        return Frozen.on(pretrained, "pixels" in needs, "patches" in needs)
    if name in from_scratch():
        return from_scratch()[name]
    return FineTuned.on(find_pretrained(name, access, "backbone", tuple(descriptions())))
