"""ResNets from torchvision's blocks, at any width. None is pretrained."""

from torch import nn

from benchmark.backbones.network import Network
from benchmark.backbones.small_maps import SmallMaps

FEATURE_DIM = 512


def resnet10(num_classes: int, width: float, image_size: int) -> Network:
    """A 5x5 stem of stride 2 and a max pool, made for 64 pixels."""
    stem = nn.Conv2d(3, _base(width), 5, stride=2, padding=1, bias=False)
    return _initialized(_resnet(stem, num_classes), width)


def resnet10_cifar(num_classes: int, width: float, image_size: int) -> Network:
    """A 3x3 stem that keeps all 32 pixels, and PyTorch's initialisation."""
    return _resnet(nn.Conv2d(3, _base(width), 3, padding=1, bias=False), num_classes, pool=False)


def resnet50(num_classes: int, width: float, image_size: int) -> Network:
    """torchvision's."""
    stem = nn.Conv2d(3, _base(width), 7, stride=2, padding=3, bias=False)
    return _initialized(_resnet(stem, num_classes, depths=(3, 4, 6, 3), bottleneck=True), width)


def _resnet(
    stem: nn.Conv2d,
    num_classes: int,
    depths: tuple[int, ...] = (1, 1, 1, 1),
    bottleneck: bool = False,
    pool: bool = True,
) -> Network:
    from torchvision.models.resnet import BasicBlock, Bottleneck

    block, channels = Bottleneck if bottleneck else BasicBlock, stem.out_channels
    layers: list[nn.Module] = [stem, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
    if pool:
        layers.append(nn.MaxPool2d(3, stride=2, padding=1))
    for stage, depth in enumerate(depths):
        planes = stem.out_channels * 2**stage
        outputs = planes * block.expansion
        for position in range(depth):
            stride = 2 if stage > 0 and position == 0 else 1
            shortcut = _projection(channels, outputs, stride) if channels != outputs else None
            layers.append(block(channels, planes, stride, shortcut))
            channels = outputs
    if channels < FEATURE_DIM:
        # A narrow network keeps the full one's feature size: priors and thresholds on feature
        # distances are absolute, and narrower features would switch such methods off.
        layers += [_projection(channels, FEATURE_DIM), nn.ReLU(inplace=True)]
        channels = FEATURE_DIM
    body = SmallMaps(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())
    return Network(body, channels, num_classes)


def _base(width: float) -> int:
    return max(1, round(64 * width))


def _projection(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))


def _initialized(network: Network, width: float) -> Network:
    """Kaiming's, as published. A narrow network keeps PyTorch's smaller weights: under BatchNorm
    they turn further in a step, so a short run needs less of a rise in the learning rate."""
    if width < 1:
        return network
    for module in network.modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
    return network
