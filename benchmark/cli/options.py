"""Options that several commands share."""

import json
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Context, Option

from data_modules.errors import InputError

if TYPE_CHECKING:
    from benchmark.planning.request import Request

log = logging.getLogger("fedshift")
DEFAULT_OUT = Path("runs")

Budget = Annotated[
    str | None,
    Option(help="smoke, cpu, overnight or paper. Default: paper with a CUDA GPU, else cpu."),
]
Protocol = Annotated[
    str | None,
    Option(help="in-domain, lodo, global, dirichlet or natural. Default: the dataset's."),
]
Backbone = Annotated[
    str | None,
    Option(metavar="NAME|FILE.py", help="See `fedshift list backbones`, or give your own model."),
]
Seed = Annotated[int, Option(min=0, help="Keys all randomness.")]
Clients = Annotated[int | None, Option(min=1, help="How many in all. Default: the budget's.")]
Alpha = Annotated[float | None, Option(help="The Dirichlet's concentration. Less is more skew.")]
Target = Annotated[str | None, Option(metavar="DOMAIN", help="The domain that lodo holds out.")]
Selection = Annotated[
    Literal["last", "validation", "oracle"] | None,
    Option(help="The round shown: last (the default), validation, or oracle (best on test)."),
]
Metric = Annotated[
    Literal["accuracy", "balanced-accuracy"] | None,
    Option(help="accuracy or balanced-accuracy, for tables, selection and tuning."),
]
Measures = Annotated[
    str | None, Option(metavar="A,B", help="The columns' measures, such as auc,rounds-to-50.")
]
Against = Annotated[str | None, Option(metavar="ROW", help="The statistics' reference row.")]
Name = Annotated[str | None, Option("--name", help="Of the files that are written.")]
Methods = Annotated[str | None, Option(metavar="A,B", help="Only these methods' rows.")]
Add = Annotated[list[str] | None, Option(metavar="NAME|FILE.py", help="One more row.")]
Dataset = Annotated[str | None, Option(metavar="NAME|DIR|CSV", help="In place of the table's.")]
Read = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE", help="How your own data is read, such as group=patient_id."),
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A run setting, or METHOD.KEY for a method's own."),
]
Tuned = Annotated[
    Path | None,
    Option(metavar="FILE|none", help="Values from `fedshift tune`, or none for the paper's."),
]
DataRoot = Annotated[
    Path | None, Option(envvar="FEDSHIFT_DATA", help="A folder of datasets. It is never written.")
]
Out = Annotated[Path, Option(help="The folder of tables, records and the MLflow store.")]
Offline = Annotated[bool, Option("--offline", envvar="FEDSHIFT_OFFLINE", help="Download nothing.")]
PartialData = Annotated[
    bool, Option("--partial-data", help="Let the paper budget go on without a missing domain.")
]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N, or mps for Apple's GPU.")]
Encoder = Annotated[
    str | None, Option(help="In CLIP's place: tiny-clip, a timm model, or [ARCHITECTURE:]FILE.")
]
Loop = Annotated[str | None, Option(help="fabric (the default), or a stock Lightning trainer.")]
Jobs = Annotated[
    int | None, Option(min=1, help="Processes. Default: one per core, or what fits on the GPUs.")
]
Force = Annotated[bool, Option("--force", help="Train again what is already finished.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask before more than an hour of training.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
Debug = Annotated[bool, Option("--debug", help="One process, no reuse, full tracebacks.")]


def start_engine(context: Context) -> None:
    """With a process for MLflow, which lasts as long as the command."""
    from benchmark.records import mlflow_process
    from benchmark.startup import preload

    context.with_resource(mlflow_process.started())
    preload()


def request(context: Context, *others: str) -> "Request":
    """From the command's parameters, but for the `others` and --json."""
    from benchmark.planning.request import Request

    flags = {k: v for k, v in context.params.items() if k not in (*others, "as_json")}
    parsed = {
        "methods": listed(flags.get("methods")),
        "settings": _settings(flags.get("settings") or []),
        "read": reading(flags.get("read")),
        "grid": _grid(flags.get("grid") or []),
    }
    return Request.of(flags | parsed)


def reading(assignments: list[str] | None) -> dict[str, str]:
    pairs = [[part.strip() for part in text.partition("=")[::2]] for text in assignments or []]
    if not all(map(all, pairs)):
        raise InputError("--read takes KEY=VALUE, such as group=patient_id.")
    if len(read := dict(pairs)) < len(pairs):
        raise InputError("--read is given one key twice. Join its values with commas.")
    return read


def _settings(assignments: list[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for assignment in assignments:
        # A method's name may hold '=' too, so its key ends at the first '=' after a '.KEY'.
        dotted = re.match(r"(?!\s*\w+\s*=)(.+?\.\w+)\s*=(.*)", assignment)
        key, value = map(str.strip, dotted.groups() if dotted else assignment.partition("=")[::2])
        if not key or not value:
            raise InputError(f"--set takes KEY=VALUE or METHOD.KEY=VALUE, not '{assignment}'.")
        if settings.get(key, value) != value:
            log.warning("%s is given twice, and the later value, %s, holds.", key, value)
        settings[key] = value
    return settings


def _grid(grids: list[str]) -> dict[str, list[str]]:
    parsed: dict[str, list[str]] = {}
    for grid in grids:
        key, _, values = map(str.strip, grid.partition("="))
        if not key or not (given := listed(values)):
            raise InputError(f"--grid takes [METHOD.]KEY=VALUE,VALUE,..., not '{grid}'.")
        parsed.setdefault(key, []).extend(given)
    return parsed


def listed(names: str | None) -> list[str] | None:
    return None if names is None else [name.strip() for name in names.split(",") if name.strip()]


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1))
