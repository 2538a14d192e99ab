"""bf16 reaches every pass through a network, and nothing that is made of its outputs."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves
from torch.utils.checkpoint import checkpoint

from baselines.personalized.gaussian import GaussianHead
from benchmark.backbones.catalog import find_backbone
from benchmark.backbones.frozen import TextHead
from benchmark.backbones.pretrained.towers import cosines
from benchmark.backbones.small_maps import SmallMaps
from benchmark.config import RunSettings
from benchmark.federation.examples import Examples
from image_toys import examples_of, small
from toys import logits, overheard, trained

BF16 = {"precision": "bf16-mixed"}
CPU = torch.device("cpu")
IMAGES = np.random.default_rng(0).integers(256, size=(70, 40, 40, 3), dtype=np.uint8)


@pytest.fixture
def outputs():
    """Each linear layer that ran, with the type of its result."""
    seen = []

    def note(module, _, output):
        if isinstance(module, nn.Linear):
            seen.append((module, output.dtype))

    with nn.modules.module.register_module_forward_hook(note):
        yield seen


@pytest.mark.parametrize("name", ["fedpte", "fpl", "fedpall", "fedpac", "pfedfda", "fda-meta"])
def test_every_pass_is_in_16_bits_and_every_message_and_score_in_32(name, outputs):
    heard = overheard(federation := small(name, settings=BF16))
    scores = logits(trained(federation, 2), 0, examples := examples_of(name)[0])
    assert {dtype for layer, dtype in outputs if layer.in_features == 6} == {torch.bfloat16}
    results = tree_leaves([heard, scores, *federation.features([(0, examples)])])
    assert torch.bfloat16 not in {leaf.dtype for leaf in results if torch.is_tensor(leaf)}


def test_fed_dips_towers_see_the_public_images_in_16_bits(outputs):
    federation = small("fed-dip", settings=BF16)
    towers = set(federation.aggregator.model.towers.module.modules())
    outputs.clear()
    trained(federation, 2)
    assert {dtype for layer, dtype in outputs if layer in towers} == {torch.bfloat16}


def test_cosines_and_gaussians_keep_their_digits():
    features, vectors, gaussian = torch.randn(5, 8), torch.randn(3, 8), GaussianHead(8, 3)
    gaussian.weight = vectors
    for head in (gaussian, TextHead(vectors), lambda z: cosines(z, vectors)):
        with torch.autocast("cpu", torch.bfloat16):
            found = head(features.bfloat16())
        assert torch.equal(found, head(features.bfloat16().float()))


def test_the_first_pass_and_the_class_texts_have_a_cache_for_each_precision(empty_cache):
    backbone = find_backbone("encoder", "untrained-clip")

    def made(settings):
        [(embeddings, _)] = backbone.inputs(settings, [IMAGES[:8]], CPU)
        return embeddings, backbone.build(settings, ["cat", "dog"]).head.class_vectors

    for exact, rounded in zip(made(RunSettings()), made(RunSettings(**BF16)), strict=True):
        assert rounded.dtype == torch.float32
        assert 1e-4 < torch.dist(exact, rounded) / exact.norm() < 0.05


@pytest.mark.parametrize(("side", "kept_as"), [(16, torch.float32), (32, torch.uint8)])
def test_images_are_shrunk_once_where_that_saves_memory_and_no_bit_changes(side, kept_as):
    backbone, settings = find_backbone("resnet10"), RunSettings(image_size=side)
    [(stored, prepare)] = backbone.inputs(settings, [IMAGES], CPU)
    rows = torch.tensor([69, 3, 64])
    batch = Examples(stored, torch.zeros(70), prepare).batch(rows).inputs
    expected = backbone.preprocess(settings)(torch.tensor(IMAGES)[rows])
    assert stored.dtype == kept_as and stored.nbytes <= IMAGES.nbytes
    assert_close(batch, expected, atol=0, rtol=0, check_stride=True)


@pytest.mark.parametrize(
    ("shape", "options", "products"),
    [
        ((64, 6, 2, 2), {"kernel_size": 3, "padding": 1}, 4),
        ((65, 6, 1, 1), {"kernel_size": 3, "padding": 1}, 1),
        ((64, 6, 4, 3), {"kernel_size": 3, "padding": 1, "stride": 2, "bias": False}, 4),
        ((64, 6, 4, 4), {"kernel_size": 1, "stride": 2}, 4),
        ((64, 6, 1, 5), {"kernel_size": (3, 2), "padding": (1, 0), "stride": (1, 2)}, 2),
        ((63, 6, 2, 2), {"kernel_size": 3, "padding": 1}, 0),
        ((64, 6, 2, 3), {"kernel_size": 3, "padding": 1}, 0),
        ((64, 6, 2, 2), {"kernel_size": 3, "padding": "same"}, 0),
        ((64, 6, 2, 2), {"kernel_size": 3, "padding": 2, "dilation": 2}, 0),
        ((64, 6, 3, 3), {"kernel_size": 3, "groups": 2}, 0),
    ],
)
def test_small_maps_have_a_convolutions_results_and_gradients(
    shape, options, products, monkeypatch
):
    calls, linear = [], nn.functional.linear
    monkeypatch.setattr(nn.functional, "linear", lambda *args: calls.append(1) or linear(*args))
    torch.manual_seed(0)
    layer, images = nn.Conv2d(6, 8, **options), torch.randn(shape, requires_grad=True)

    def with_gradients(maps):
        return maps, *torch.autograd.grad(maps.square().sum(), (images, *layer.parameters()))

    exact = SmallMaps(layer)(images)
    with torch.autocast("cpu", torch.bfloat16):
        rounded = checkpoint(SmallMaps(layer), images, use_reentrant=False)
    assert torch.equal(exact, layer(images))
    assert (rounded.dtype, len(calls)) == (torch.bfloat16, products)
    for ours, plain in zip(with_gradients(rounded.float()), with_gradients(exact), strict=True):
        assert_close(ours, plain, rtol=0, atol=0.02 * plain.abs().max().item())
