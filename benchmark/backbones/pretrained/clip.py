"""CLIP, through open_clip."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import open_clip
from open_clip.factory import load_state_dict
from torch import nn

from benchmark.backbones.pretrained import tiny_clip
from benchmark.backbones.pretrained.encoder import Access, Encoder
from benchmark.backbones.pretrained.hub import hub_file
from benchmark.backbones.pretrained.patch_embedding import with_exact_patches
from benchmark.backbones.pretrained.towers import Towers
from benchmark.backbones.pretrained.trained_with import OPEN_CLIP_FILE, open_clip_settings
from data_modules.errors import InputError, UnavailableError
from data_modules.transforms import CLIP_STATISTICS, Preprocess

# Without the suffix, OpenAI's weights would get plain GELU, and only a warning.
BY_PATCH_SIZE = {32: "ViT-B-32-quickgelu", 16: "ViT-B-16-quickgelu", 14: "ViT-L-14-quickgelu"}
SIZES = {"embed_dim", "image_size", "patch_size", "layers", "width", "heads", "head_width"}
FREE_KEYS = {*SIZES, "mlp_ratio", "patch_dropout", "quick_gelu"}
"""With any other, `Towers` would not compute what the model was trained to."""


@dataclass(frozen=True, kw_only=True)
class Clip(Encoder):
    architecture: str
    repository: str = ""
    offers: frozenset[str] = frozenset({"text-tower", "patches", "vit"})

    def published_weights(self, access: Access) -> Path:
        return hub_file(self.repository, "open_clip_model.safetensors", access != Access.DOWNLOAD)

    def preprocess(self, image_size: int | None) -> Preprocess:
        """The towers are aligned at their own resolution only."""
        return self.trained_with.preprocess(
            self._config()["vision_cfg"].get("image_size", 224), *CLIP_STATISTICS
        )

    def frozen(self, weights: Path, image_size: int) -> Towers:
        try:
            return Towers(self._load(weights))
        except Exception as fault:  # each file format fails in its own way
            expected = f"open_clip's weights for {self.architecture}"
            remedy = "If it is another CLIP, give it as ARCHITECTURE:FILE, by open_clip's name."
            raise InputError(f"{self.unreadable(weights, expected, fault)}\n{remedy}") from fault

    def image_model(self, weights: Path, image_size: int) -> nn.Module:
        from timm.models.vision_transformer import VisionTransformer, checkpoint_filter_fn

        clip, config = self.frozen(weights, image_size).module, self._config()
        vision = config["vision_cfg"]
        model: nn.Module = VisionTransformer(
            img_size=vision["image_size"],
            patch_size=vision["patch_size"],
            embed_dim=vision["width"],
            depth=vision["layers"],
            num_heads=vision["width"] // vision.get("head_width", 64),
            mlp_ratio=vision.get("mlp_ratio", 4.0),
            num_classes=config["embed_dim"],  # the head is the projection
            pre_norm=True,
            norm_layer=partial(nn.LayerNorm, eps=1e-5),
            act_layer="quick_gelu" if config.get("quick_gelu") else "gelu",
        )
        model.load_state_dict(checkpoint_filter_fn(clip.state_dict(), model))
        return with_exact_patches(model)

    def _config(self) -> dict[str, Any]:
        own = self.trained_with.model
        return dict(json.loads(own) if own else open_clip.get_model_config(self.architecture))

    def _load(self, weights: Path) -> nn.Module:
        clip: nn.Module = open_clip.CLIP(**self._config())
        open_clip.load_checkpoint(clip, str(weights))
        return clip


@dataclass(frozen=True, kw_only=True)
class TinyClip(Clip):
    def published_weights(self, access: Access) -> Path:
        if access == Access.LOOK and not tiny_clip.weights_path().exists():
            raise UnavailableError("a real run pre-trains it, in a few minutes")
        return tiny_clip.weights()

    def _config(self) -> dict[str, Any]:
        return tiny_clip.ARCHITECTURE


@dataclass(frozen=True, kw_only=True)
class UntrainedClip(TinyClip):
    def published_weights(self, access: Access) -> Path:
        return tiny_clip.untrained_weights()


def _openai(name: str, title: str, patch: int) -> Clip:
    repository = f"timm/vit_base_patch{patch}_clip_224.openai"
    return Clip(name=name, title=title, architecture=BY_PATCH_SIZE[patch], repository=repository)


CLIPS = {
    "clip": _openai("clip", "CLIP", 32),
    "clip-b16": _openai("clip-b16", "CLIP ViT-B/16", 16),
    "tiny-clip": TinyClip(name="tiny-clip", title="tiny-clip (stand-in)", architecture="tiny-clip"),
    "untrained-clip": UntrainedClip(
        name="untrained-clip", title="untrained CLIP (random weights)", architecture="tiny-clip"
    ),
}


def clip_from_file(file: Path, architecture: str | None) -> Clip:
    """Named after the file: nothing shows that these are OpenAI's weights."""
    if _is_torchscript(file):
        raise InputError(
            f"{file} is a TorchScript archive, as OpenAI publishes them. It holds code, and is not "
            "opened. Use --encoder clip or clip-b16, or give open_clip_model.safetensors from "
            f"{CLIPS['clip'].repository} or {CLIPS['clip-b16'].repository} on the hub."
        )
    model, trained_with = open_clip_settings(file, *CLIP_STATISTICS)
    named, architecture = architecture, architecture or _guessed(file, model)
    usual = open_clip.get_model_config(architecture)
    if named and model and bool(model.get("quick_gelu")) != bool(usual.get("quick_gelu")):
        raise InputError(
            f"{file.with_name(OPEN_CLIP_FILE)} gives these weights "
            f"{'QuickGELU' if model.get('quick_gelu') else 'plain GELU'}, which {named} lacks. "
            "Give the file without an architecture."
        )
    _require_plain(model or usual, file)
    if model and model != usual:
        trained_with = trained_with.model_copy(update={"model": json.dumps(model, sort_keys=True)})
        architecture = named or _name_of(model)
    name, title = f"{architecture}:{file.name}", f"{architecture} from {file.name}"
    return Clip(
        name=name, title=title, architecture=architecture, file=file, trained_with=trained_with
    )


def _guessed(file: Path, model: dict[str, Any]) -> str:
    """OpenAI's model of that patch size."""
    patch = model["vision_cfg"].get("patch_size") if model else _patch_size(file)
    if patch and not model and patch not in BY_PATCH_SIZE:
        raise _unsupported(file, "it is none of OpenAI's vision transformers")
    return BY_PATCH_SIZE.get(patch, BY_PATCH_SIZE[32])


def _name_of(model: dict[str, Any]) -> str:
    known = open_clip.list_models()
    return next((name for name in known if open_clip.get_model_config(name) == model), "CLIP")


def _require_plain(model: dict[str, Any], file: Path) -> None:
    vision, text = model["vision_cfg"], model["text_cfg"]
    if not isinstance(vision.get("layers", 0), int):
        raise _unsupported(file, "its image tower is a ResNet")
    top = {key: value for key, value in model.items() if key not in ("vision_cfg", "text_cfg")}
    for given, usual in (
        (vision, open_clip.CLIPVisionCfg),
        (text, open_clip.CLIPTextCfg),
        (top, 0),
    ):
        for key, value in given.items():
            if key not in FREE_KEYS and value != getattr(usual, key, False):
                raise _unsupported(file, f"it has {key} = {value}")


def _unsupported(file: Path, cause: str) -> InputError:
    return InputError(
        f"{file} is a CLIP that cannot be used: {cause}. Those that work have a plain vision "
        "transformer and CLIP's own text tower, such as ViT-B-32, ViT-B-16, ViT-L-14 and ViT-H-14, "
        "with or without -quickgelu. Give one as ARCHITECTURE:FILE."
    )


def _patch_size(file: Path) -> int:
    try:
        return int(load_state_dict(str(file))["visual.conv1.weight"].shape[-1])
    except Exception:  # not CLIP, in one of many ways: loading it will say so
        return 0


def _is_torchscript(file: Path) -> bool:
    if not is_zipfile(file):
        return False
    with ZipFile(file) as archive:
        return any(name.endswith("/constants.pkl") for name in archive.namelist())
