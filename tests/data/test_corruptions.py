import colorsys

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_sample_image

from data_modules.corruptions import CORRUPTIONS, corrupt

NAMES = [corruption.__name__ for corruption, _ in CORRUPTIONS]
PHOTOS = load_sample_image("china.jpg")[:416:4, :640:4][:96].reshape(3, 32, 5, 32, 3)
PHOTOS = PHOTOS.swapaxes(1, 2).reshape(15, 32, 32, 3)
GREY = np.full((40, 32, 32, 3), 102, np.uint8)  # 0.4


def under(name, severity, images=PHOTOS):
    return corrupt(images, NAMES.index(name), severity, np.random.default_rng(0))


@pytest.mark.parametrize("name", NAMES)
def test_a_higher_severity_does_more_harm(name):
    mild, severe = (np.abs(under(name, s).astype(int) - PHOTOS).mean() for s in (1, 5))
    assert 0 < mild < severe


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(2, 28, 28, 1), (1, 20, 33, 3)])
def test_any_image_keeps_its_shape(name, shape):
    corrupted = under(name, 3, np.zeros(shape, np.uint8))
    assert (corrupted.shape, corrupted.dtype) == (shape, np.uint8)


@pytest.mark.parametrize("name", ["motion_blur", "defocus_blur", "contrast"])
def test_a_flat_image_stays_as_it_is(name):
    assert np.array_equal(under(name, 5, GREY), GREY)


def test_the_noises_have_their_stated_strength():
    assert (under("gaussian_noise", 3, GREY) / 255).std() == approx(0.08, rel=0.02)
    assert (under("shot_noise", 4, GREY) / 255).std() == approx((0.4 / 75) ** 0.5, rel=0.02)
    shares = np.bincount(under("impulse_noise", 5, GREY).ravel()) / GREY.size
    assert shares[[0, 102, 255]] == approx([0.035, 0.93, 0.035], abs=0.003)


def test_brightness_adds_to_hsvs_value():
    for before, after in zip(PHOTOS[:, 9, 9], under("brightness", 4)[:, 9, 9], strict=True):
        hue, saturation, value = colorsys.rgb_to_hsv(*before / 255)
        expected = colorsys.hsv_to_rgb(hue, saturation, min(1, value + 0.2))
        assert after / 255 == approx(expected, abs=1 / 255)


def test_contrast_scales_each_channel_about_its_own_mean():
    flattened = under("contrast", 2)
    assert flattened.std((1, 2)) == approx(0.5 * PHOTOS.std((1, 2)), abs=0.3)
    assert flattened.mean((1, 2)) == approx(PHOTOS.mean((1, 2)), abs=1)


def test_fog_spans_its_stated_range():
    fogged = under("fog", 2, GREY) / 255
    assert (fogged.min(), fogged.max()) == approx((0.4 * 0.4 / 0.9, 0.4), abs=1 / 255)
