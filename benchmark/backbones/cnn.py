"""The small networks of the label-skew tables. They have no normalisation layers."""

from torch import nn

from benchmark.backbones.network import Network
from data_modules.errors import InputError

FEATURE_DIM = 128
Convolution = tuple[int, int, int, int]  # inputs, outputs, kernel, padding


def cnn(num_classes: int, width: float, image_size: int) -> Network:
    return _network([(3, 16, 5, 0), (16, 32, 5, 1), (32, 64, 3, 1)], num_classes, image_size)


def cnn_emnist(num_classes: int, width: float, image_size: int) -> Network:
    return _network([(1, 16, 5, 0), (16, 32, 5, 1)], num_classes, image_size)


def _network(convolutions: list[Convolution], num_classes: int, image_size: int) -> Network:
    layers: list[nn.Module] = []
    side = image_size
    for inputs, outputs, kernel, padding in convolutions:
        convolution = nn.Conv2d(inputs, outputs, kernel, padding=padding)
        # Pooling first gives the same values, and the activation a quarter of the work.
        layers += [convolution, nn.MaxPool2d(2), nn.LeakyReLU()]
        side = (side + 2 * padding - kernel + 1) // 2
    if side < 1:
        raise InputError(f"Images of {image_size} pixels are too small for the backbone cnn.")
    layers += [nn.Flatten(), nn.Linear(outputs * side**2, FEATURE_DIM), nn.LeakyReLU()]
    return Network(nn.Sequential(*layers), FEATURE_DIM, num_classes)
