"""fedshift's public names. Each is loaded when it is first used."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchmark.api.frames import audit, cells, history, records, scores, statistics
    from benchmark.api.models import export, load
    from benchmark.api.training import run, table, tune
    from benchmark.backbones.trained import FromScratch
    from benchmark.federation import (
        Aggregator,
        Batch,
        Channel,
        Client,
        Context,
        Message,
        Method,
        Network,
        RunningMean,
        Settings,
        Weights,
        tunable,
    )
    from benchmark.models.model import Model
    from data_modules.errors import InputError
    from data_modules.provided import Dataset

__all__ = [
    "Aggregator",
    "Batch",
    "Channel",
    "Client",
    "Context",
    "Dataset",
    "FromScratch",
    "InputError",
    "Message",
    "Method",
    "Model",
    "Network",
    "RunningMean",
    "Settings",
    "Weights",
    "audit",
    "cells",
    "export",
    "history",
    "load",
    "records",
    "run",
    "scores",
    "statistics",
    "table",
    "tunable",
    "tune",
]
_HOMES = {
    **dict.fromkeys(
        ("audit", "cells", "history", "records", "scores", "statistics"), "benchmark.api.frames"
    ),
    **dict.fromkeys(("export", "load"), "benchmark.api.models"),
    **dict.fromkeys(("run", "table", "tune"), "benchmark.api.training"),
    "Dataset": "data_modules.provided",
    "FromScratch": "benchmark.backbones.trained",
    "InputError": "data_modules.errors",
    "Model": "benchmark.models.model",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'fedshift' has no attribute '{name}'")
    return getattr(import_module(_HOMES.get(name, "benchmark.federation")), name)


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
