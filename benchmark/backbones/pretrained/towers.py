"""CLIP's two towers, with learned tokens at the input (shallow prompts) or in many blocks (deep).

Prompts are (depth, ..., tokens, width). The first layer's join the input, each later layer's
overwrite those positions before its block, and after the last they flow on like any token.
"""

from functools import lru_cache, partial
from math import ceil
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, normalize, pad
from torch.utils.checkpoint import checkpoint

from benchmark.backbones.pretrained.fixed import Fixed
from benchmark.precision import full_precision
from data_modules.errors import InputError

CONTEXT_LENGTH = 77
CHUNK_TOKENS = 4096  # their activations take about 2 GB in ViT-B's text tower
TEXTS_PER_PROMPT = 32  # attention's cost grows with the square of a sequence


class Towers(Fixed):
    """Around an `open_clip.CLIP`."""

    @property
    def text_width(self) -> int:
        return int(self.module.transformer.width)

    @property
    def image_width(self) -> int:
        return int(self.module.visual.transformer.width)

    @property
    def depth(self) -> int:
        """The number of blocks that both towers have."""
        towers = self.module.transformer, self.module.visual.transformer
        return min(len(tower.resblocks) for tower in towers)

    @property
    def logit_scale(self) -> Tensor:
        scale: Tensor = self.module.logit_scale.exp()
        return scale

    def logits(self, images: Tensor, texts: Tensor) -> Tensor:
        """Scaled cosines of features (batch, dim) with texts ([batch,] classes, dim)."""
        return self.logit_scale * cosines(images, texts)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.image(inputs)[0]

    def image(self, inputs: Tensor, prompts: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The feature (batch, dim) and the patch tokens (batch, rows, columns, dim), both after
        the final norm and projection. Prompts follow the patches."""
        visual = self.module.visual
        x = full_precision(visual._embeds)(inputs)  # in bf16, the feature ends up to 7% off
        length = x.shape[1]
        for layer, block in enumerate(visual.transformer.resblocks):
            if prompts is not None and layer < len(prompts):
                tokens = visual.ln_pre(prompts[0]) if layer == 0 else prompts[layer]
                x = torch.cat([x[:, :length], tokens.expand(len(x), -1, -1)], dim=1)
            x = _unfused(block, x) if torch.is_autocast_enabled("cpu") else block(x)
        x = visual.ln_post(x[:, :length]) @ visual.proj
        return x[:, 0], x[:, 1:].unflatten(1, visual.grid_size)

    def words(self, text: str) -> Tensor:
        """The embeddings of its tokens, to start a context from."""
        embeddings: Tensor = self.module.token_embedding(self._ids([text], 0)[0, 1:-1])
        return embeddings

    def text(self, texts: list[str], prompts: Tensor | None = None) -> Tensor:
        """Features (..., texts, dim). Prompts precede the text, and are (depth, tokens, width), or
        (depth, ..., texts or 1, tokens, width) to differ by image or by text."""
        if prompts is None:
            prompts = self.module.positional_embedding.new_zeros(1, 0, self.text_width)
        ids, tokens = self._ids(texts, prompts.shape[-2]), prompts.shape[-2]
        per_text = prompts.ndim > 3 and prompts.shape[-3] > 1
        ids = _grouped(ids, TEXTS_PER_PROMPT if tokens and not per_text else 1)
        shape = torch.broadcast_shapes(prompts.shape[1:-2], ids.shape[:1])
        ids = ids.expand(*shape, -1, -1).flatten(0, -3)
        prompts = prompts.movedim(0, -3).expand(*shape, -1, -1, -1).flatten(0, -4)
        size = max(1, CHUNK_TOKENS // (1 + tokens + ids[0, :, 1 + tokens :].numel()))
        # Chunks alone would keep every chunk's activations until the backward pass.
        recompute = prompts.requires_grad and len(ids) > size
        encode = partial(checkpoint, self._encode, use_reentrant=False)
        chunks = map(encode if recompute else self._encode, ids.split(size), prompts.split(size))
        features: Tensor = torch.cat(list(chunks)).unflatten(0, shape)
        return features.flatten(-3, -2)[..., : len(texts), :]

    def _encode(self, ids: Tensor, prompts: Tensor) -> Tensor:
        """`ids` is (groups, texts, length). No token sees a later one, so a group is one sequence:
        its prompt once, and then each text, which sees the prompt and itself alone."""
        clip, after = self.module, 1 + prompts.shape[-2]
        groups, texts, places = (torch.arange(size, device=ids.device) for size in ids.shape)
        own = len(places) - after
        place = torch.cat([places[:after], places[after:].repeat(len(texts))])
        others = torch.arange(own * len(texts), device=ids.device) // own
        hidden = pad(others[:, None] != others, (after, 0, after, 0))
        mask = clip.attn_mask[place[:, None], place].masked_fill(hidden, -torch.inf)
        x = clip.token_embedding(torch.cat([ids[:, 0, :after], ids[..., after:].flatten(1)], dim=1))
        for layer, block in enumerate(clip.transformer.resblocks):
            if layer < prompts.shape[1]:
                x = torch.cat([x[:, :1], prompts[:, layer], x[:, after:]], dim=1)
            if layer == 0:
                x = x + clip.positional_embedding[place]
            x = block(x, attn_mask=mask)
        ends = x[groups[:, None], ids.argmax(2) + own * texts]
        features: Tensor = clip.ln_final(ends) @ clip.text_projection
        return features

    def _ids(self, texts: list[str], prompt_tokens: int) -> Tensor:
        ids = _tokenized(tuple(texts), prompt_tokens)
        return ids.to(self.module.logit_scale.device, non_blocking=True)


class Patches(nn.Module):
    """From images to their patch tokens, (batch, patches, dim)."""

    def __init__(self, towers: Towers) -> None:
        super().__init__()
        self.towers = towers

    def forward(self, inputs: Tensor) -> Tensor:
        return self.towers.image(inputs)[1].flatten(1, 2)


@full_precision
def cosines(images: Tensor, texts: Tensor) -> Tensor:
    images, texts = normalize(images, dim=-1), normalize(texts, dim=-1)
    return images @ texts.T if texts.ndim == 2 else (texts @ images[..., None])[..., 0]


def _unfused(block: Any, x: Tensor) -> Tensor:
    """open_clip's block, with attention by plain products: in bf16 a CPU's fused one is slower."""
    attention = block.attn
    packed = linear(block.ln_1(x), attention.in_proj_weight, attention.in_proj_bias)
    q, k, v = packed.unflatten(2, (3, attention.num_heads, -1)).permute(2, 0, 3, 1, 4)
    mixed = (q * q.shape[-1] ** -0.5 @ k.mT).softmax(-1) @ v
    x = x + attention.out_proj(mixed.transpose(1, 2).flatten(2))
    outputs: Tensor = x + block.mlp(block.ln_2(x))
    return outputs


def _grouped(ids: Tensor, most: int) -> Tensor:
    """Equal groups of texts. The last is filled up with the first texts."""
    groups = ceil(len(ids) / most)
    return torch.cat([ids, ids[: -len(ids) % groups]]).view(groups, -1, ids.shape[1])


@lru_cache(maxsize=16)
def _tokenized(texts: tuple[str, ...], prompt_tokens: int) -> Tensor:
    """With a placeholder for each prompt token, and cut after the last end-of-text token. Under
    the causal mask no position sees a later one, so the cut is exact."""
    from open_clip import tokenize

    ids: Tensor = tokenize(["X " * prompt_tokens + text for text in texts], CONTEXT_LENGTH + 1)
    ends = ids.argmax(1)  # the end token has the highest id
    if ends.max() >= CONTEXT_LENGTH:
        raise InputError(
            f"'{texts[ends.argmax()]}' and {prompt_tokens} prompt tokens are more than the "
            f"{CONTEXT_LENGTH} tokens that CLIP reads. Shorten the class's name or the prompt."
        )
    return ids[:, : int(ends.max()) + 1]
