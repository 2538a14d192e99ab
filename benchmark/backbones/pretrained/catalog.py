"""Pretrained models by name. timm and open_clip are slow to import, so that is left until here."""

from functools import cache
from pathlib import Path

from benchmark.backbones.pretrained.encoder import Access, Encoder, Pretrained
from benchmark.backbones.pretrained.trained_with import OPEN_CLIP_FILE, TIMM_FILE
from data_modules.errors import InputError
from data_modules.support.files import signature
from data_modules.support.names import canonical

WEIGHT_SUFFIXES = (".safetensors", ".pt", ".pth", ".bin")
RECEIVED: dict[str, Pretrained] = {}
"""By name, the models that came with a job from another machine."""


def find_pretrained(
    name: str, access: Access = Access.LOOK, kind: str = "encoder", others: tuple[str, ...] = ()
) -> Pretrained:
    return RECEIVED.get(name) or _fetched(name, access, kind, others, _state(name))


@cache
def _fetched(name: str, access: Access, kind: str, others: tuple[str, ...], _: str) -> Pretrained:
    return Pretrained.fetch(find_encoder(name, kind, others), access)


def _state(name: str) -> str:
    """Of the user's files, which may change while a process, such as a notebook's, lives."""
    places = (name, name.partition(":")[2]) if name.lower().endswith(WEIGHT_SUFFIXES) else ()
    weights = [Path(place).expanduser() for place in places if place]
    beside = [file.with_name(other) for file in weights for other in (OPEN_CLIP_FILE, TIMM_FILE)]
    return signature(file for file in [*weights, *beside] if file.is_file())


def find_encoder(name: str, kind: str = "encoder", others: tuple[str, ...] = ()) -> Encoder:
    """A CLIP by name, a timm model, or `[ARCHITECTURE:]FILE` for the weights of either."""
    from benchmark.backbones.pretrained.clip import CLIPS
    from benchmark.backbones.pretrained.timm_models import find_timm, nearest_timm_name

    if name.lower().endswith(WEIGHT_SUFFIXES):
        return _from_file(name)
    clips = {canonical(known): clip for known, clip in CLIPS.items()}
    if encoder := clips.get(canonical(name)) or find_timm(name):
        return encoder
    nearest = nearest_timm_name(name, [*others, *CLIPS])
    hint = f" Did you mean '{nearest}'?" if nearest else ""
    raise InputError(
        f"Unknown {kind} '{name}'.{hint}\nGive one of {', '.join([*others, *CLIPS])}, a timm "
        "model's name, or [ARCHITECTURE:]FILE.safetensors."
    )


def _from_file(name: str) -> Encoder:
    from open_clip import list_models
    from timm import is_model

    from benchmark.backbones.pretrained.clip import clip_from_file
    from benchmark.backbones.pretrained.timm_models import IN_TRANSFORMERS_FORMAT, find_timm

    architecture, _, rest = name.partition(":")
    is_clip = architecture in list_models()
    is_timm = is_model(IN_TRANSFORMERS_FORMAT.get(architecture, architecture.removeprefix("timm/")))
    file = Path(rest if is_clip or is_timm else name).expanduser().absolute()
    if not file.is_file():
        raise InputError(f"The encoder's weights, {file}, are not a file.")
    if is_clip or not is_timm:
        return clip_from_file(file, architecture if is_clip else None)
    if not (encoder := find_timm(architecture, file)):
        raise InputError(f"timm knows no weights named {architecture}.")
    return encoder
