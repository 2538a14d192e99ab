"""Pretrained weights get the preprocessing and activation that they were trained with, or are
refused."""

import json
from pathlib import Path

import open_clip
import pytest
import torch
from safetensors.torch import save_file
from torch.testing import assert_close

from benchmark.backbones.pretrained.catalog import find_encoder, find_pretrained
from data_modules.errors import InputError
from data_modules.transforms import CLIP_STATISTICS
from image_toys import ARCHITECTURE

HALF = {"mean": [0.5] * 3, "std": [0.5] * 3}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_file({"visual.conv1.weight": torch.zeros(8, 3, 32, 32)}, "model.safetensors")
    return "model.safetensors"


def describe(model, preprocessing):
    settings = {"model_cfg": model, "preprocess_cfg": preprocessing}
    Path("open_clip_config.json").write_text(json.dumps(settings))


def test_the_settings_beside_a_clip_give_its_statistics_and_activation(file):
    plain = find_pretrained(f"ViT-B-32:{file}")
    assert plain.encoder.preprocess(None).mean == CLIP_STATISTICS[0]
    describe(open_clip.get_model_config("ViT-B-32"), HALF)
    half = find_pretrained(f"ViT-B-32:{file}")
    assert half.encoder.preprocess(None).mean == half.encoder.preprocess(None).std == (0.5,) * 3
    assert half.fingerprint != plain.fingerprint
    assert find_encoder(file).architecture == "ViT-B-32"
    with pytest.raises(InputError, match="plain GELU"):
        find_encoder(f"ViT-B-32-quickgelu:{file}")


def test_settings_that_say_the_usual_change_no_id(file):
    before = find_pretrained(file)
    usual = dict(zip(("mean", "std"), CLIP_STATISTICS, strict=True))
    describe(open_clip.get_model_config("ViT-B-32-quickgelu"), usual)
    assert find_pretrained(file) == before


def test_a_clip_of_any_size_is_built_from_its_settings(file):
    config = ARCHITECTURE | {"quick_gelu": False}
    config["vision_cfg"] = config["vision_cfg"] | {"mlp_ratio": 2}
    model, inputs = open_clip.CLIP(**config).eval(), torch.randn(2, 3, 16, 16)
    save_file(model.state_dict(), file)
    describe(config, HALF)
    for built in (find_pretrained(file).frozen(16), find_pretrained(file).image_model(16)):
        assert_close(built(inputs), model.encode_image(inputs), atol=1e-5, rtol=0)


@pytest.mark.parametrize("name", ["RN50", "convnext_base", "ViT-B-16-SigLIP", "coca_ViT-B-32"])
def test_another_kind_of_clip_is_refused_with_those_that_work(fedshift, shapes, file, name):
    outcome = fedshift(f"run --method zero-shot --encoder {name}:{file} --dataset", shapes)
    assert outcome.code == 2 and "such as ViT-B-32" in outcome.err


@pytest.mark.parametrize("text", ["{", '{"model_cfg": {"a": 1}}', '{"preprocess_cfg": {"std": 0}}'])
def test_damaged_settings_are_refused(file, text):
    Path("open_clip_config.json").write_text(text)
    with pytest.raises(InputError, match=r"open_clip_config\.json"):
        find_encoder(file)


@pytest.mark.parametrize("tag", ["openai", "metaclip_400m"])
def test_timms_model_with_the_wrong_activation_names_the_right_one(tag):
    right = f"vit_base_patch32_clip_quickgelu_224.{tag}"
    with pytest.raises(InputError, match=right):
        find_encoder(f"vit_base_patch32_clip_224.{tag}")
    assert find_encoder(right).architecture == right


def test_a_timm_file_needs_its_settings_or_a_tag_where_published_weights_differ(file):
    with pytest.raises(InputError, match=r"config\.json"):
        find_encoder(f"vit_small_patch16_224:{file}")
    assert find_encoder(f"vit_small_patch16_224.dino:{file}").preprocess(None).std[0] == 0.229
    Path("config.json").write_text(json.dumps({"pretrained_cfg": {"mean": [0, 0, 0]}}))
    assert find_encoder(f"vit_small_patch16_224:{file}").preprocess(None).mean == (0, 0, 0)
