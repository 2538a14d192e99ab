"""Digits drawn with the fonts that matplotlib ships."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from data_modules.samples import Array

SIDE, CANVAS = 32, 64
FONTS = (
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSansMono-Bold"),
    *("DejaVuSerif", "DejaVuSerif-Bold", "DejaVuSerif-BoldItalic"),
    *("STIXGeneral", "STIXGeneralBol", "STIXGeneralBolIta", "cmb10", "cmss10", "cmtt10"),
)
LUMINANCE = np.array([0.299, 0.587, 0.114])


def draw_printed(digit: int, rng: np.random.Generator) -> Array:
    """One clean digit on a plain background."""
    return _draw({0: digit}, rng, contrast=90, blur=rng.uniform(0, 0.8), noise=2)


def draw_cluttered(digit: int, rng: np.random.Generator) -> Array:
    """Like a house number: faint, blurred and noisy, often between two other digits."""
    neighbours = {side: int(rng.integers(10)) for side in (-1, 1) if rng.random() < 0.6}
    return _draw({0: digit} | neighbours, rng, contrast=45, blur=rng.uniform(0.8, 2.2), noise=7)


def _draw(
    digits: dict[int, int], rng: np.random.Generator, contrast: float, blur: float, noise: float
) -> Array:
    """Draws each digit at its place in a row, of which place 0 is the centre."""
    paper, ink = rng.integers(256, size=(2, 3))
    while abs(LUMINANCE @ (ink - paper)) < contrast:
        paper, ink = rng.integers(256, size=(2, 3))
    font = load_font(FONTS[rng.integers(len(FONTS))], int(rng.integers(50, 68)))
    x, y = CANVAS / 2 + rng.uniform(-3, 3, size=2)
    stencil = Image.new("L", (CANVAS, CANVAS))
    for place, digit in digits.items():
        left, top, right, bottom = font.getbbox(str(digit))
        corner = (x + place * font.getlength("0") - (left + right) / 2, y - (top + bottom) / 2)
        ImageDraw.Draw(stencil).text(corner, str(digit), fill=255, font=font)
    stencil = stencil.rotate(rng.uniform(-12, 12), Image.Resampling.BILINEAR)
    stencil = stencil.filter(ImageFilter.GaussianBlur(blur)).reduce(CANVAS // SIDE)
    pixels = paper + np.asarray(stencil)[..., None] / 255 * (ink - paper)
    noisy: Array = pixels + rng.normal(0, noise, pixels.shape)
    return noisy.clip(0, 255).astype(np.uint8)


@cache
def load_font(name: str, size: int) -> ImageFont.FreeTypeFont:
    import matplotlib

    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
