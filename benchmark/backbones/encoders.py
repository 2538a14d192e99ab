"""Pretrained image encoders: CLIP through open_clip, and any timm model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from benchmark.backbones.hub import hub_file
from data_modules.errors import InputError, UnavailableError
from data_modules.transforms import Preprocess

CLIP_ARCHITECTURE = "ViT-B-32-quickgelu"  # without the suffix, OpenAI's weights get plain GELU
CLIP_REPOSITORY = "timm/vit_base_patch32_clip_224.openai"
CLIP_SIZE = 224
WEIGHT_SUFFIXES = (".safetensors", ".pt", ".pth", ".bin")


@dataclass(frozen=True)
class Towers:
    """A loaded encoder."""

    preprocess: Preprocess
    embed: Callable[[Tensor], Tensor]
    class_vectors: Callable[[list[str]], Tensor] | None = None
    """With a text tower: a row for each class, whose product with a unit embedding is a logit."""


@dataclass(frozen=True)
class Encoder(ABC):
    name: str
    title: str
    image_size: int
    has_text_tower: bool

    @abstractmethod
    def weights(self, offline: bool) -> Path:
        """The file of its weights. Raises UnavailableError if there is none to be had."""

    @abstractmethod
    def load(self, weights: Path, image_size: int, device: torch.device) -> Towers: ...


@dataclass(frozen=True)
class Clip(Encoder):
    architecture: str = CLIP_ARCHITECTURE
    file: Path | None = None

    def weights(self, offline: bool) -> Path:
        return self.file or hub_file(CLIP_REPOSITORY, "open_clip_model.safetensors", offline)

    def load(self, weights: Path, image_size: int, device: torch.device) -> Towers:
        import open_clip

        try:
            model = open_clip.create_model(self.architecture, str(weights), require_pretrained=True)
        except Exception as fault:  # each file format fails in its own way
            cause = str(fault).splitlines()[0][:200] if str(fault) else type(fault).__name__
            raise InputError(
                f"{weights} does not hold open_clip's weights for {self.architecture}: {cause}"
            ) from fault
        model.to(device).eval()
        tokenize = open_clip.get_tokenizer(self.architecture)

        def class_vectors(classes: list[str]) -> Tensor:
            texts = model.encode_text(tokenize(list(map(prompt, classes))).to(device))
            scaled: Tensor = model.logit_scale.exp() * normalize(texts, dim=1)
            return scaled

        mean, std = open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD
        preprocess = Preprocess(image_size, mean, std, "bicubic")
        return Towers(preprocess, model.encode_image, class_vectors)


@dataclass(frozen=True)
class Timm(Encoder):
    def weights(self, offline: bool) -> Path:
        card = _timm_card(self.name)
        if not card.hf_hub_id:
            raise UnavailableError(f"timm publishes no weights for {self.name} on the hub")
        filename = card.hf_hub_filename or "model.safetensors"
        if filename == "open_clip_pytorch_model.bin":
            filename = "open_clip_model.safetensors"
        return hub_file(card.hf_hub_id, filename, offline)

    def load(self, weights: Path, image_size: int, device: torch.device) -> Towers:
        import timm

        card = _timm_card(self.name)
        size: dict[str, Any] = {"img_size": image_size} if card.fixed_input_size else {}
        overlay = {"file": str(weights)}
        model = timm.create_model(
            self.name, pretrained=True, pretrained_cfg_overlay=overlay, num_classes=0, **size
        )
        return Towers(
            Preprocess(image_size, card.mean, card.std, "bicubic"), model.to(device).eval()
        )


def prompt(class_name: str) -> str:
    if class_name.isdecimal():
        return f'a photo of the number: "{class_name}".'
    return f"a photo of a {class_name.replace('_', ' ')}."


def find_encoder(name: str | None) -> Encoder:
    """OpenAI's CLIP ViT-B/32 by default; or `[ARCHITECTURE:]FILE` for open_clip; or a timm name."""
    if name is None or name.lower() == "clip":
        return Clip("clip", "CLIP", CLIP_SIZE, has_text_tower=True)
    if name.lower().endswith(WEIGHT_SUFFIXES):
        return _clip_from_file(name)
    card = _timm_card(name.removeprefix("timm/"))
    full_name = f"{card.architecture}.{card.tag}" if card.tag else card.architecture
    return Timm(full_name, f"frozen {full_name}", card.input_size[-1], has_text_tower=False)


def _clip_from_file(name: str) -> Clip:
    import open_clip

    architecture, _, rest = name.partition(":")
    if architecture not in open_clip.list_models():
        architecture, rest = CLIP_ARCHITECTURE, name
    file = Path(rest).expanduser().absolute()
    if not file.is_file():
        raise InputError(f"The encoder's weights, {rest}, are not a file.")
    size = open_clip.get_model_config(architecture)["vision_cfg"]["image_size"]
    # Named after the file: nothing shows that these are OpenAI's weights.
    title = f"{architecture} from {file.name}"
    return Clip(f"{architecture}:{file.name}", title, size, True, architecture, file)


def _timm_card(name: str) -> Any:
    import timm

    try:
        card = timm.models.get_pretrained_cfg(name)
    except RuntimeError:  # a known architecture with an unknown tag
        card = None
    if card is None:
        nearest = get_close_matches(name, timm.list_pretrained(), n=1)
        hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
        raise InputError(
            f"Unknown encoder '{name}'.{hint}\n"
            "Give a timm model's name, or a .safetensors file of CLIP's weights."
        )
    return card
