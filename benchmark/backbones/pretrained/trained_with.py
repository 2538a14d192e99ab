"""The settings that open_clip and timm save beside a model's weights."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, PositiveFloat

from benchmark.config import Settings, validated
from data_modules.errors import InputError
from data_modules.support.files import read_text
from data_modules.transforms import Preprocess

OPEN_CLIP_FILE, TIMM_FILE = "open_clip_config.json", "config.json"
Statistic = tuple[float, ...]


def _per_channel(value: Any) -> Any:
    return [value] * 3 if isinstance(value, int | float) else value


class TrainedWith(Settings):
    """Where a user's weights differ from what their architecture's name implies."""

    mean: Statistic | None = None
    std: Statistic | None = None
    interpolation: str | None = None
    model: str | None = None
    """open_clip's description of the architecture, as JSON."""

    def preprocess(self, size: int, mean: Statistic, std: Statistic) -> Preprocess:
        return Preprocess(size, self.mean or mean, self.std or std, self.interpolation or "bicubic")


USUAL = TrainedWith()


class _Preprocessing(BaseModel):
    mean: Annotated[tuple[float, float, float] | None, BeforeValidator(_per_channel)] = None
    std: Annotated[
        tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None, BeforeValidator(_per_channel)
    ] = None
    interpolation: Literal["bicubic", "bilinear", "random"] = "bicubic"
    tag: str | None = None

    def unless(self, mean: Statistic, std: Statistic) -> TrainedWith:
        """Settings that only repeat the usual ones change no run's id."""
        return TrainedWith(
            mean=None if self.mean == tuple(mean) else self.mean,
            std=None if self.std == tuple(std) else self.std,
            interpolation="bilinear" if self.interpolation == "bilinear" else None,
        )


def _with_towers(model: dict[str, Any]) -> dict[str, Any]:
    towers = (isinstance(model.get(key), dict) for key in ("vision_cfg", "text_cfg"))
    if model and not (all(towers) and "embed_dim" in model):
        raise ValueError("give embed_dim, vision_cfg and text_cfg")
    return model


class _OpenClipFile(BaseModel):
    model_cfg: Annotated[dict[str, Any], AfterValidator(_with_towers)] = {}
    preprocess_cfg: _Preprocessing = _Preprocessing()


class _TimmFile(BaseModel):
    pretrained_cfg: _Preprocessing | None = None


def open_clip_settings(
    weights: Path, mean: Statistic, std: Statistic
) -> tuple[dict[str, Any], TrainedWith]:
    """The architecture, or nothing; and how the preprocessing differs from the given one."""
    file = weights.with_name(OPEN_CLIP_FILE)
    saved = validated(_OpenClipFile, _read(file), f"value in {file}:")
    return saved.model_cfg, saved.preprocess_cfg.unless(mean, std)


def timm_settings(
    weights: Path, mean: Statistic, std: Statistic
) -> tuple[str | None, TrainedWith | None]:
    """The tag of the weights, and how their preprocessing differs from the given one."""
    file = weights.with_name(TIMM_FILE)
    saved = validated(_TimmFile, _read(file), f"value in {file}:").pretrained_cfg
    return (saved.tag, saved.unless(mean, std)) if saved else (None, None)


def _read(file: Path) -> Any:
    try:
        return json.loads(read_text(file)) if file.is_file() else {}
    except ValueError as fault:
        raise InputError(f"{file} says how the weights were trained, and is not JSON.") from fault
