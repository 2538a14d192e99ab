"""The prompted towers against open_clip, on the real ViT-B/16 with weights that a test writes."""

import pickle

import open_clip
import pytest
import timm
import torch
from safetensors.torch import save_file
from torch.testing import assert_close

from benchmark.backbones.pretrained import towers as module
from benchmark.backbones.pretrained.catalog import find_pretrained
from data_modules.errors import InputError
from image_toys import saved, toy_clip

CLOSE = {"atol": 1e-5, "rtol": 0}
NAMES = ["dog.", "alarm clock.", "the great wall of china."]


@pytest.fixture(scope="module")
def b16(tmp_path_factory):
    clip, path = open_clip.create_model("ViT-B-16-quickgelu").eval(), tmp_path_factory.mktemp("b16")
    save_file(clip.state_dict(), path / "weights.safetensors")
    return clip.requires_grad_(False), find_pretrained(str(path / "weights.safetensors"))


@pytest.mark.slow
def test_on_vit_b16_the_towers_equal_open_clips(b16):
    clip, pretrained = b16
    towers, images = pretrained.frozen(224), torch.randn(1, 3, 224, 224)
    assert {type(m).__name__ for m in towers.module.modules() if "GELU" in type(m).__name__} == {
        "QuickGELU"
    }

    # Deep prompts that are the template's own hidden states must change nothing either.
    states = []
    for block in clip.transformer.resblocks[:-1]:
        block.register_forward_hook(lambda _, __, output: states.append(output[0, 1:5]))
    expected = clip.encode_text(open_clip.tokenize([f"a photo of a {name}" for name in NAMES]))
    deep = torch.stack([towers.words("a photo of a"), *states])
    for prompts in (deep[:1], deep):
        assert_close(towers.text(NAMES, prompts), expected, **CLOSE)

    clip.visual.output_tokens = True
    feature, patches = clip.visual(images)
    ours = towers.image(images)
    assert_close((ours[0], ours[1].flatten(1, 2)), (feature, patches @ clip.visual.proj), **CLOSE)
    assert_close(pretrained.image_model(224).eval()(images), feature, atol=1e-4, rtol=0)


def test_visual_prompts_are_tokens_that_open_clips_own_pass_carries():
    towers, images, prompts = (
        toy_clip().frozen(16),
        torch.randn(3, 3, 16, 16),
        torch.randn(2, 5, 32),
    )
    ours, visual = towers.image(images, prompts)[0], towers.module.visual
    assert_close(towers.image(images[:1], prompts)[0], ours[:1], **CLOSE)
    first, second = prompts[:, None].expand(-1, 3, -1, -1)
    visual.ln_pre.register_forward_pre_hook(lambda _, x: torch.cat([x[0], first], dim=1))
    visual.transformer.resblocks[1].register_forward_pre_hook(
        lambda _, x: torch.cat([x[0][:, :-5], second], dim=1)
    )
    assert_close(ours, visual(images), **CLOSE)


def test_an_unfused_block_is_open_clips():
    block, x = toy_clip().frozen(16).module.visual.transformer.resblocks[0], torch.randn(3, 7, 32)
    block.attn.in_proj_bias.normal_()
    assert_close(module._unfused(block, x), block(x), **CLOSE)


def test_in_bf16_the_patches_are_embedded_in_32_bits():
    towers, images, embedded = toy_clip().frozen(16), torch.randn(3, 3, 16, 16), []
    towers.module.visual.ln_pre.register_forward_hook(lambda _, __, x: embedded.append(x))
    exact = towers(images)
    with torch.autocast("cpu", torch.bfloat16):
        rounded = towers(images)
    assert torch.equal(*embedded)
    assert rounded.dtype == torch.bfloat16 and torch.dist(exact, rounded) < 0.02 * exact.norm()


@pytest.mark.parametrize("maker", ["open_clip", "timm"])
def test_in_bf16_a_trained_vit_embeds_them_in_32_bits_too(maker):
    file = saved("toy-vit", lambda: timm.create_model("test_vit"))
    pretrained = toy_clip() if maker == "open_clip" else find_pretrained(f"test_vit:{file}")
    original, images = pretrained.image_model(16), torch.randn(3, 3, 16, 16)
    embed = pickle.loads(pickle.dumps(original)).patch_embed  # as a worker gets it
    with torch.autocast("cpu", torch.bfloat16):
        tokens = embed(images)
    assert torch.equal(tokens, original.patch_embed(images))
    tokens.sum().backward()
    assert embed.proj.weight.grad.any() and original.patch_embed.proj.weight.grad is None


def test_recomputed_chunks_give_the_same_features_and_gradients(monkeypatch):
    towers, prompts = toy_clip().frozen(16), torch.randn(2, 4, 1, 3, 24, requires_grad=True)

    def outputs():
        features = towers.text(NAMES, prompts)
        return features, torch.autograd.grad(features.square().sum(), prompts)

    whole = outputs()
    monkeypatch.setattr(module, "CHUNK_TOKENS", 30)
    assert_close(outputs(), whole, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("most", [2, 3, 32])
@pytest.mark.parametrize("shape", [(1, 4, 24), (2, 4, 24), (2, 3, 1, 4, 24), (2, 7, 4, 24)])
def test_texts_that_share_a_prompt_have_the_features_of_each_alone(most, shape, monkeypatch):
    monkeypatch.setattr(module, "TEXTS_PER_PROMPT", most)
    towers, prompts = toy_clip().frozen(16), torch.randn(shape, requires_grad=True)
    names = [*NAMES, "cat.", "a b c d e f g.", "dog.", "7"]
    own = prompts.split(1, dim=1) if shape[1] == len(names) else [prompts] * len(names)

    def with_gradient(features):
        return features, torch.autograd.grad(features.sin().sum(), prompts)

    alone = torch.cat([towers.text([n], p) for n, p in zip(names, own, strict=True)], dim=-2)
    together = towers.text(names, prompts)
    assert_close(with_gradient(together), with_gradient(alone), atol=1e-4, rtol=1e-4)


def test_a_text_that_clip_would_cut_is_refused():
    with pytest.raises(InputError, match="more than the 77 tokens"):
        toy_clip().frozen(16).text(NAMES, torch.zeros(1, 72, 24))
