"""`fedshift choose`."""

import logging
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Exit, Option

from benchmark.cli import options as o
from benchmark.cli.compose import show
from benchmark.cli.streams import printing_to_stderr
from benchmark.limits import MOST_SEEDS

if TYPE_CHECKING:
    from benchmark.planning.request import Request

log = logging.getLogger("fedshift")


def choose(
    context: Context,
    dataset: Annotated[str, Option(metavar="NAME|DIR|CSV", help="See `fedshift list datasets`.")],
    backbone: o.Backbone = None,
    read: o.Read = None,
    protocol: o.Protocol = None,
    clients: o.Clients = None,
    alpha: o.Alpha = None,
    target: o.Target = None,
    methods: o.Methods = None,
    add: o.Add = None,
    budget: o.Budget = None,
    trials: Annotated[
        int | None, Option(min=1, help="Per method. Default: 8, or 2 at the smoke budget.")
    ] = None,
    seeds: Annotated[int | None, Option(min=1, max=MOST_SEEDS, help="Default: 3.")] = None,
    settings: o.Assignments = None,
    metric: o.Metric = None,
    against: o.Against = None,
    save_as: o.Name = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only state the cost.")] = False,
    encoder: o.Encoder = None,
    data_root: o.DataRoot = None,
    out: o.Out = o.DEFAULT_OUT,
    offline: o.Offline = False,
    partial_data: o.PartialData = False,
    device: o.Device = "auto",
    jobs: o.Jobs = None,
    force: o.Force = False,
    yes: o.Yes = False,
    as_json: o.Json = False,
    debug: o.Debug = False,
) -> None:
    """Find the method that suits your data and model: tune baselines equally, and rank them."""
    o.start_engine(context)
    from benchmark.api.choosing import make_choice

    request = o.request(context, "protocol", "trials", "metric", "against", "save_as")
    with printing_to_stderr():
        frame = make_choice(request, protocol, trials, metric, against, save_as)
    if dry_run:
        return o.print_json(frame.astype(object).iloc[0].to_dict()) if as_json else None
    show(frame, as_json)
    log.info(
        "The scores by domain, the tuned values and the curves: %s",
        out / f"{frame.attrs['table']}.md",
    )
    if run := frame.attrs["run"]:
        log.info("To export the first method's model, run:\n  %s", _export_command(run, request))
    raise Exit(int(bool(frame.attrs["failed"])))


def _export_command(run: str, request: "Request") -> str:
    """A record names none of the user's files by its place, so the command must."""
    from benchmark.backbones.catalog import is_own
    from benchmark.records.store import RecordStore

    record, backbone = RecordStore(request.out).find(run), request.settings.get("backbone") or ""
    own = (name for name in (*request.add, *(request.methods or [])) if ".py" in name)
    file, personal = record.environment["method_file"], "state" in record.artifacts
    flags = {
        "method": next((name for name in own if file and file.endswith(Path(name).name)), None),
        "backbone": is_own(backbone) and backbone,
        "encoder": record.config["encoder"] and request.encoder,
        "dataset": personal and request.dataset,
        "data-root": personal and request.data_root,
        "out": request.out != o.DEFAULT_OUT and request.out,
    }
    words = [word for flag, value in flags.items() if value for word in (f"--{flag}", str(value))]
    return shlex.join(["fedshift", "export", run, *words])
