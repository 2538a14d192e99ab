"""fedshift's public names. Each is loaded when it is first used."""
# ruff: noqa: F401
# mypy: implicit-reexport

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors
    from benchmark.api.choosing import choose
    from benchmark.api.composing import compose
    from benchmark.api.frames import audit, cells, history, records, scores, statistics
    from benchmark.api.models import export, load
    from benchmark.api.training import run, table, tune
    from benchmark.backbones.frozen import FrozenNetwork, TextHead
    from benchmark.backbones.lora import factors
    from benchmark.backbones.pretrained.catalog import find_pretrained
    from benchmark.backbones.pretrained.fixed import Fixed
    from benchmark.backbones.pretrained.pretraining import cached_weights_path, train_once
    from benchmark.backbones.pretrained.towers import cosines
    from benchmark.backbones.pretrained.vit import class_feature, dropout_head, input_tokens
    from benchmark.backbones.trained import FromScratch
    from benchmark.config import Count, Settings, tunable
    from benchmark.federation import (
        Aggregator,
        Batch,
        Channel,
        Client,
        Context,
        Message,
        Method,
        Network,
        Transform,
    )
    from benchmark.federation.context import S, require_finite
    from benchmark.federation.examples import Examples, ShuffledBatches, batch_rows, shuffles
    from benchmark.federation.messages import copied
    from benchmark.federation.optimizers import make_optimizer
    from benchmark.federation.second_order import twice_differentiable
    from benchmark.federation.segmentation import class_features
    from benchmark.federation.weights import (
        RunningMean,
        Weights,
        batch_norm_keys,
        first_names,
        load_weights,
        trainable,
        zeros_like,
    )
    from benchmark.models.model import Model
    from benchmark.precision import full_precision, in_64_bits
    from benchmark.randomness import keyed_rng
    from data_modules.errors import InputError
    from data_modules.generated.dead_leaves import dead_leaves
    from data_modules.provided import Dataset
    from data_modules.samples import Array

_NAMES = {
    # Running and reading
    "benchmark.api.choosing": "choose",
    "benchmark.api.composing": "compose",
    "benchmark.api.frames": "audit cells history records scores statistics",
    "benchmark.api.models": "export load",
    "benchmark.api.training": "run table tune",
    "benchmark.models.model": "Model",
    "data_modules.errors": "InputError",
    "data_modules.provided": "Dataset",
    # Writing a method
    "benchmark.backbones.frozen": "FrozenNetwork TextHead",
    "benchmark.backbones.lora": "factors",
    "benchmark.backbones.pretrained.catalog": "find_pretrained",
    "benchmark.backbones.pretrained.fixed": "Fixed",
    "benchmark.backbones.pretrained.pretraining": "cached_weights_path train_once",
    "benchmark.backbones.pretrained.towers": "cosines",
    "benchmark.backbones.pretrained.vit": "class_feature dropout_head input_tokens",
    "benchmark.backbones.trained": "FromScratch",
    "benchmark.config": "Count Settings tunable",
    "benchmark.federation": "Aggregator Channel Client Context Method Network RunningMean Weights",
    "benchmark.federation.context": "S require_finite",
    "benchmark.federation.examples": "Batch Examples ShuffledBatches batch_rows shuffles",
    "benchmark.federation.messages": "Message copied",
    "benchmark.federation.optimizers": "make_optimizer",
    "benchmark.federation.second_order": "twice_differentiable",
    "benchmark.federation.segmentation": "class_features",
    "benchmark.federation.transform": "Transform",
    "benchmark.federation.weights": "batch_norm_keys first_names load_weights trainable zeros_like",
    "benchmark.precision": "full_precision in_64_bits",
    "benchmark.randomness": "keyed_rng",
    "data_modules.generated.dead_leaves": "dead_leaves",
    "data_modules.samples": "Array",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fedshift' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__


def _load_pyfunc(path: str) -> Any:
    """MLflow calls it by this name."""
    return import_module("benchmark.models.mlflow_model").Predictor(path)


def _refuse_shadowing() -> None:
    home = Path(__file__).resolve().parent
    for package in ("methods", "baselines", "benchmark", "data_modules"):
        spec = find_spec(package)
        if spec and spec.origin and Path(spec.origin).resolve().parent != home / package:
            raise ImportError(
                f"{spec.origin} hides fedshift's own package '{package}'. Rename it, start Python "
                "in another folder or with -P, or use the `fedshift` command."
            )


_refuse_shadowing()

if __name__ == "__main__":
    import_module("benchmark.cli").main()
