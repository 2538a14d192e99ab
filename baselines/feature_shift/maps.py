"""Finds the feature maps of a convolutional body, so that a layer can be put after one."""

import torch
from torch import nn

from benchmark.federation import Context, Network
from data_modules.errors import InputError


@torch.no_grad()
def layers_and_maps(
    network: Network, context: Context
) -> tuple[list[nn.Module], dict[int, torch.Size]]:
    """The body's layers, and the shape of the map after the first n of them, up to the pooling."""
    body = network.body
    in_order = type(body).forward is nn.Sequential.forward
    layers = list(body) if in_order and isinstance(body, nn.Sequential) else []
    size, maps = context.images.size, {}
    x = torch.zeros(1, len(context.images.mean), size, size)
    for count, layer in enumerate(layers, start=1):
        x = layer.eval()(x)
        layer.train()
        if x.ndim != 4 or isinstance(layer, nn.AdaptiveAvgPool2d):
            break
        maps[count] = x.shape[1:]
    if not maps:
        raise InputError(
            f"{context.config.method} goes between the layers of a convolutional network, and so "
            "needs a body that is one nn.Sequential, as those of resnet10 and cnn are."
        )
    return layers, maps
