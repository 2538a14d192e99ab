"""The pinned values, and how far another machine may be from each."""

from pathlib import Path
from typing import Literal, Self

import yaml
from pydantic import BaseModel, ValidationError

from benchmark.federation.simulation import ENGINE_REVISION
from benchmark.regression.cases import Case
from benchmark.regression.trace import ACCURACY, Values
from data_modules.errors import InputError
from data_modules.files import read_text, write_text

# A tolerance is a floor plus a multiple of the range that the imitated machines gave.
ACCURACY_FLOOR, ACCURACY_RANGES = 3.0, 3
TRACE_FLOOR, TRACE_RANGES = 0.01, 5
"""The trace's floor is a share of the value."""
NEGLIGIBLE = 1e-6
HEADER = "# Written by `fedshift regress --update`. Each value is [pinned, tolerance].\n"


class Basis(BaseModel):
    """What a run's values follow from."""

    revision: int
    engine_revision: int
    settings: str
    data: str | None

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(
            revision=case.job.method().revision,
            engine_revision=ENGINE_REVISION,
            settings=case.settings,
            data=case.job.data.fingerprint,
        )


class Pin(BaseModel):
    basis: Basis
    machine: str
    values: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, case: Case, machine: str, measurements: list[Values]) -> Self:
        """Pins the first measurement."""
        values = {}
        for name, value in measurements[0].items():
            if all(name in other for other in measurements):
                tolerance = _tolerance(name, [other[name] for other in measurements])
                values[name] = float(f"{value:.6g}"), float(f"{tolerance:.2g}")
        return cls(basis=Basis.of(case), machine=machine, values=values)


class PinFile(BaseModel):
    format: Literal[1] = 1
    pins: dict[str, Pin] = {}


def read_pins(path: Path) -> dict[str, Pin]:
    try:
        return PinFile.model_validate(yaml.safe_load(read_text(path))).pins
    except FileNotFoundError:
        return {}
    except (ValidationError, yaml.YAMLError) as fault:
        raise InputError(f"{path} is damaged, or holds no pins. Restore it.") from fault


def write_pins(path: Path, pins: dict[str, Pin]) -> None:
    content = PinFile(pins=dict(sorted(pins.items()))).model_dump(mode="json")
    layout = yaml.safe_dump(
        content, sort_keys=False, default_flow_style=None, width=200, allow_unicode=True
    )
    write_text(path, HEADER + layout)


def _tolerance(name: str, values: list[float]) -> float:
    spread = max(values) - min(values)
    if name == ACCURACY:
        return ACCURACY_FLOOR + ACCURACY_RANGES * spread
    return TRACE_FLOOR * abs(values[0]) + TRACE_RANGES * spread + NEGLIGIBLE
