"""fedshift's public names: what a method's file needs. Each is loaded when it is first used."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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
    )

__all__ = [
    "Aggregator",
    "Batch",
    "Channel",
    "Client",
    "Context",
    "Message",
    "Method",
    "Network",
    "RunningMean",
    "Settings",
    "Weights",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'fedshift' has no attribute '{name}'")
    return getattr(import_module("benchmark.federation"), name)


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
