import pytest
import torch
import torchvision
from torchvision.transforms.functional import normalize, resize

from benchmark.backbones.catalog import FROM_SCRATCH
from data_modules.transforms import Preprocess


def parameters(network):
    return sum(p.numel() for p in network.parameters())


@pytest.mark.parametrize(
    ("name", "count"), [("resnet10", 4_906_314), ("resnet10-cifar", 4_903_242), ("cnn", 107_690)]
)
def test_published_parameter_counts(name, count):
    backbone = FROM_SCRATCH[name]
    network = backbone.make(10, 1.0, backbone.image_size)
    assert parameters(network) == count
    assert network(torch.zeros(2, 3, backbone.image_size, backbone.image_size)).shape == (2, 10)


def test_resnet50_is_torchvisions():
    ours, theirs = (
        FROM_SCRATCH["resnet50"].make(10, 1.0, 64),
        torchvision.models.resnet50(num_classes=10),
    )
    ours.load_state_dict(dict(zip(ours.state_dict(), theirs.state_dict().values(), strict=True)))
    images = torch.randn(2, 3, 64, 64)
    torch.testing.assert_close(ours(images), theirs(images))


@pytest.mark.parametrize("name", ["resnet10", "resnet50"])
def test_a_narrow_network_keeps_512_features(name):
    features = FROM_SCRATCH[name].make(10, 0.25, 32).features(torch.randn(2, 3, 32, 32))
    assert features.shape == (2, 512) and features.min() >= 0


@pytest.mark.parametrize(("side", "channels"), [(16, 1), (32, 3), (100, 3)])
def test_preprocessing_agrees_with_torchvision(side, channels):
    images = torch.randint(256, (2, side, side, channels), dtype=torch.uint8)
    pixels = images.permute(0, 3, 1, 2).expand(-1, 3, -1, -1) / 255
    expected = normalize(resize(pixels, [32, 32]), [0.1, 0.2, 0.3], [0.5, 0.6, 0.7])
    torch.testing.assert_close(Preprocess(32, (0.1, 0.2, 0.3), (0.5, 0.6, 0.7))(images), expected)
