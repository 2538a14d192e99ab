"""Any timm model, with weights from the hub or from a file."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from benchmark.backbones.pretrained.encoder import Access, Encoder
from benchmark.backbones.pretrained.hub import hub_file
from benchmark.backbones.pretrained.patch_embedding import with_exact_patches
from benchmark.backbones.pretrained.trained_with import TIMM_FILE, USUAL, timm_settings
from data_modules.errors import InputError, UnavailableError
from data_modules.transforms import Preprocess

LARGEST_DEFAULT_SIZE = 224  # no image is stored larger
IN_TRANSFORMERS_FORMAT = {
    "facebook/dinov2-small": "vit_small_patch14_dinov2.lvd142m",
    "google/vit-base-patch16-224": "vit_base_patch16_224.orig_in21k_ft_in1k",
}
"""Their makers' own repositories, and the timm models that take the same weights."""
RENAMED = {
    r"^vit\.": "",
    r"^embeddings\.cls_token": "cls_token",
    r"^embeddings\.position_embeddings": "pos_embed",
    r"^embeddings\.patch_embeddings\.projection": "patch_embed.proj",
    r"^encoder\.layer": "blocks",
    r"^layernorm": "norm",
    r"layernorm_before": "norm1",
    r"layernorm_after": "norm2",
    r"attention\.output\.dense": "attn.proj",
    r"attention\.attention": "attn",
    r"intermediate\.dense": "mlp.fc1",
    r"output\.dense": "mlp.fc2",
    r"layer_scale(\d)\.lambda1": r"ls\1.gamma",
}


@dataclass(frozen=True, kw_only=True)
class Timm(Encoder):
    architecture: str

    def published_weights(self, access: Access) -> Path:
        card, offline = _card(self.architecture), access != Access.DOWNLOAD
        if self.name in IN_TRANSFORMERS_FORMAT:
            return hub_file(self.name, "model.safetensors", offline)
        if not card.hf_hub_id:
            raise UnavailableError(f"timm publishes no weights for {self.name} on the hub")
        filename = card.hf_hub_filename or "model.safetensors"
        if filename == "open_clip_pytorch_model.bin":
            filename = "open_clip_model.safetensors"
        return hub_file(card.hf_hub_id, filename, offline)

    def preprocess(self, image_size: int | None) -> Preprocess:
        card = _card(self.architecture)
        size = image_size or min(card.input_size[-1], LARGEST_DEFAULT_SIZE)
        patch = int(found[1]) if (found := re.search(r"patch(\d+)", self.architecture)) else 1
        return self.trained_with.preprocess(max(patch, size - size % patch), card.mean, card.std)

    def image_model(self, weights: Path, image_size: int) -> nn.Module:
        size = {"img_size": image_size} if _card(self.architecture).fixed_input_size else {}
        create = partial(timm.create_model, self.architecture, num_classes=0, **size)
        with torch.random.fork_rng(devices=[]):
            untrained = dict(create().named_parameters()) if self.file else {}
        try:
            source: dict[str, Any] = {"file": str(weights), "custom_load": False}
            if self.name in IN_TRANSFORMERS_FORMAT:
                source = {"state_dict": _from_transformers(load_file(weights))}
            model: nn.Module = create(pretrained=True, pretrained_cfg_overlay=source)
            _require_loaded(model.state_dict(), untrained)
        except Exception as fault:  # each file format fails in its own way
            raise self.unreadable(
                weights, f"timm's weights for {self.architecture}", fault
            ) from fault
        return with_exact_patches(model)


def find_timm(name: str, file: Path | None = None) -> Timm | None:
    try:
        card = _card(IN_TRANSFORMERS_FORMAT.get(name, name.removeprefix("timm/")))
    except RuntimeError:  # a known architecture with an unknown tag
        return None
    if card is None:
        return None
    architecture = f"{card.architecture}.{card.tag}" if card.tag else card.architecture
    tag, trained_with = timm_settings(file, card.mean, card.std) if file else ("", None)
    if file and not trained_with and "." not in name and name not in IN_TRANSFORMERS_FORMAT:
        _require_one_reading(card.architecture, file)
    _require_its_activation(card.architecture, tag or card.tag)
    if file:
        name, title = f"{name}:{file.name}", f"{name} from {file.name}"
    else:
        name = title = name if name in IN_TRANSFORMERS_FORMAT else architecture
    with torch.device("meta"):
        model = timm.create_model(architecture)
    kinds = {
        "vit": type(model) is timm.models.VisionTransformer and model.cls_token is not None,
        "batch-norm": any(isinstance(module, nn.BatchNorm2d) for module in model.modules()),
    }
    offers = frozenset(kind for kind, offered in kinds.items() if offered)
    return Timm(
        name=name,
        title=title,
        offers=offers,
        file=file,
        architecture=architecture,
        trained_with=trained_with or USUAL,
    )


def _require_its_activation(architecture: str, tag: str | None) -> None:
    """timm only notes that weights need another model than the one which it lists them under."""
    name = f"{architecture}.{tag}"
    notes = _card(name).notes if timm.list_pretrained(name) else None
    if "quickgelu" in str(notes).lower() and "quickgelu" not in architecture:
        right = name.replace("_clip_", "_clip_quickgelu_")
        raise InputError(f"{name} has plain GELU, and its weights need QuickGELU. Give {right}.")


def _require_one_reading(architecture: str, file: Path) -> None:
    """Without a tag, timm would take its default weights' preprocessing for the file's."""
    cards = {name: _card(name) for name in timm.list_pretrained(f"{architecture}.*")}
    readings = {(c.mean, c.std): name for name, c in reversed(cards.items())}
    if len(readings) > 1:
        raise InputError(
            f"{architecture}'s published weights differ in their preprocessing, and nothing says "
            f"which {file.name} needs. Put timm's {TIMM_FILE} beside it, or give the tag of "
            f"weights like them, as in {' or '.join(f'{name}:FILE' for name in readings.values())}."
        )


def nearest_timm_name(name: str, others: list[str]) -> str | None:
    known = [*others, *IN_TRANSFORMERS_FORMAT, *timm.list_pretrained()]
    return next(iter(get_close_matches(name, known, n=1)), None)


def _card(architecture: str) -> Any:
    return timm.models.get_pretrained_cfg(architecture)


def _require_loaded(weights: dict[str, Tensor], untrained: dict[str, Tensor]) -> None:
    """timm only logs a tensor that the file lacks, and leaves it as it was drawn."""
    for name, drawn in untrained.items():
        is_random = drawn.requires_grad and drawn.max() > drawn.min()
        if is_random and drawn.equal(weights[name]):
            raise ValueError(f"it has no tensor for {name}")


def _from_transformers(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    weights = {}
    for name, tensor in tensors.items():
        if not name.startswith(("classifier.", "embeddings.mask_token")):
            for pattern, replacement in RENAMED.items():
                name = re.sub(pattern, replacement, name)
            weights[name] = tensor
    for name in [name for name in weights if ".query." in name]:
        parts = [weights.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        weights[name.replace("query", "qkv")] = torch.cat(parts)
    return weights
