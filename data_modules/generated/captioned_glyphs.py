"""Distorted digits and letters in many colours, each with a caption.

The letters are there so that a model learns shapes in general. On digits alone its features fall
into ten clusters, and nothing is left for a prompt or an adapter to use.
"""

import string
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample, interpolate

from data_modules.builtin.drawing import FONTS, load_font

SIDE = 32
GLYPHS = string.digits + string.ascii_letters
DIGIT_WEIGHT = 3
COLOURS = {
    "black": (0, 0, 0),
    "white": (1, 1, 1),
    "grey": (0.5, 0.5, 0.5),
    "red": (0.7, 0.1, 0.1),
    "blue": (0.1, 0.2, 0.7),
    "green": (0.2, 0.6, 0.2),
    "yellow": (0.9, 0.85, 0.3),
    "pink": (1, 0.7, 0.8),
}
TEMPLATES = (
    *("a photo of a {}.", "a photo of a {}", "a picture of a {}", "{}", "{}."),
    *('a photo of the number: "{}".', "the sign {}", "a drawing of a {}."),
)
FILLERS = ("a", "the", "of", "with", "small", "nice", "image", "style", "domain", "x")
MOST_FILLERS = 16


class CaptionedGlyphs(NamedTuple):
    images: Tensor
    """uint8, (count, 32, 32, 3)."""
    captions: list[str]
    true_of: Tensor
    """Whether the caption of a column is true of the image of a row."""


def captioned_glyphs(count: int) -> CaptionedGlyphs:
    """Draws from torch's global generator."""
    glyphs, paper = _drawn(count), torch.randint(len(COLOURS), (count,))
    palette = torch.tensor(list(COLOURS.values()))
    contrast = (palette.mean(1)[paper, None] - palette.mean(1)).abs()
    ink = torch.multinomial(contrast * (contrast > 0.25), 1)[:, 0]

    def coloured(colour: Tensor) -> Tensor:
        return palette[colour, :, None, None] + _uniform(count, 0, 0.2) * _clouds(count, 3, 4)

    pixels = coloured(paper).lerp(coloured(ink), _stencils(glyphs))
    pixels = pixels.lerp(pixels.mean((1, 2, 3), keepdim=True), _uniform(count, -0.6, 0.6).relu())
    pixels += _uniform(count, 0, 0.04) * torch.randn_like(pixels)

    named = torch.rand(count) < 0.3
    captions = [
        _caption(f"{list(COLOURS)[colour]} " * with_colour + _name(GLYPHS[glyph]))
        for glyph, colour, with_colour in zip(
            glyphs.tolist(), ink.tolist(), named.tolist(), strict=True
        )
    ]
    true_of = (glyphs[:, None] == glyphs) & ((ink[:, None] == ink) | ~named)
    images = (255 * pixels.clamp(0, 1)).to(torch.uint8).permute(0, 2, 3, 1)
    return CaptionedGlyphs(images, captions, true_of)


def _drawn(count: int) -> Tensor:
    weights = torch.tensor([DIGIT_WEIGHT if glyph.isdigit() else 1.0 for glyph in GLYPHS])
    return torch.multinomial(weights, count, replacement=True)


def _name(glyph: str) -> str:
    return f"capital {glyph}" if glyph.isupper() else glyph  # CLIP's tokens have no case


def _caption(subject: str) -> str:
    """Some start with idle words, so that the text tower also meets long sequences."""
    length = int(torch.randint(-MOST_FILLERS, MOST_FILLERS + 1, ()).relu())
    idle = [FILLERS[word] for word in torch.randint(len(FILLERS), (length,))]
    return " ".join([*idle, TEMPLATES[torch.randint(len(TEMPLATES), ())].format(subject)])


def _stencils(glyphs: Tensor) -> Tensor:
    """The share of ink in each pixel. Some glyphs stand between two others."""
    count = len(glyphs)
    fonts = torch.randint(len(FONTS), (count,))
    left, right = (_glyphs()[fonts, _drawn(count)] for _ in range(2))
    crowded = _uniform(count, 0, 1) < 0.25
    row = torch.cat([crowded * left, _glyphs()[fonts, glyphs], crowded * right], dim=3)

    zoom = torch.cat([_uniform(count, 0.4, 0.75), _uniform(count, 0.8, 1.3)], dim=1).view(-1, 2, 1)
    skew = torch.randn(count, 2, 3) * torch.tensor([[0, 0.2, 0.06], [0.08, 0, 0.05]])
    grid = affine_grid(zoom * (torch.eye(2, 3) + skew), [count, 1, SIDE, SIDE], False)
    wobble = _clouds(count, 2, 5).permute(0, 2, 3, 1) * zoom.view(-1, 1, 1, 2)
    soft = grid_sample(row, grid + _uniform(count, 0, 0.09) * wobble, align_corners=False)
    # The threshold sets a stroke's thickness, and the slope its blur.
    return ((soft - _uniform(count, 0.15, 0.45)) * _uniform(count, 1.5, 7) + 0.2).clamp(0, 1)


@cache
def _glyphs() -> Tensor:
    """Blurred, as (fonts, glyphs, 1, height, width)."""

    def draw(font: str, glyph: str) -> Tensor:
        canvas, face = Image.new("L", (24, 36)), load_font(font, 38)
        left, top, right, bottom = face.getbbox(glyph)
        corner = (12 - (left + right) / 2, 18 - (top + bottom) / 2)
        ImageDraw.Draw(canvas).text(corner, glyph, fill=255, font=face)
        return avg_pool2d(torch.tensor(np.asarray(canvas))[None] / 255, 3, 1, 1)

    return torch.stack([torch.stack([draw(font, g) for g in GLYPHS]) for font in FONTS])


def _clouds(count: int, channels: int, cells: int) -> Tensor:
    clouds: Tensor = interpolate(torch.randn(count, channels, cells, cells), SIDE, mode="bilinear")
    return clouds


def _uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count, 1, 1, 1).uniform_(low, high)
