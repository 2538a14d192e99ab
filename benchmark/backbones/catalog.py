"""Backbones by name."""

from functools import cache

from benchmark.backbones.backbone import Backbone, FromScratch
from benchmark.backbones.cnn import cnn, cnn_emnist
from benchmark.backbones.encoders import find_encoder
from benchmark.backbones.frozen import Frozen
from benchmark.backbones.resnet import resnet10, resnet10_fpl, resnet50
from data_modules.names import look_up

FROZEN = "encoder"
RESNET = frozenset({"features", "batch-norm"})
FROM_SCRATCH = {
    "resnet10": FromScratch(
        title="ResNet-10",
        description="FedPLVM's ResNet-10: a stride-2 stem and a max pool",
        image_size=64,
        offers=RESNET,
        make=resnet10,
    ),
    "resnet10-fpl": FromScratch(
        title="ResNet-10 (FPL's)",
        description="FPL's and FedHEAL's ResNet-10: a stride-1 stem and no pool",
        image_size=32,
        offers=RESNET,
        make=resnet10_fpl,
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
        description="FedPAC's three convolutions, without BatchNorm",
        image_size=32,
        offers=frozenset({"features"}),
        make=cnn,
        has_width=False,
    ),
    "cnn-emnist": FromScratch(
        title="CNN",
        description="FedPAC's two convolutions for grey images, without BatchNorm",
        image_size=28,
        offers=frozenset({"features"}),
        make=cnn_emnist,
        has_width=False,
        channels=1,
    ),
}
DESCRIPTIONS = {name: backbone.description for name, backbone in FROM_SCRATCH.items()} | {
    FROZEN: "an adapter and a head on frozen CLIP ViT-B/32, or on the model that --encoder names"
}


def backbone_name(spelling: str) -> str:
    return look_up("backbone", spelling, {name: name for name in DESCRIPTIONS} | {"clip": FROZEN})


@cache
def find_backbone(name: str, encoder: str | None = None, offline: bool = False) -> Backbone:
    if name == FROZEN:
        return Frozen.on(find_encoder(encoder), offline)
    return FROM_SCRATCH[name]
