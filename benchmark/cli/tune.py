"""`fedshift tune`."""

import logging
import shlex
from typing import Annotated

from typer import Argument, Context, Option

from benchmark.cli import options as o
from benchmark.cli.streams import printing_to_stderr

log = logging.getLogger("fedshift")


def tune(
    context: Context,
    name: Annotated[
        str, Argument(metavar="ID|FILE", help="The table whose rows are tuned.")
    ] = "fedpte-1",
    trials: Annotated[
        int | None, Option(min=1, help="Per row. Default: as many as the suite's rows had, or 10.")
    ] = None,
    seeds: Annotated[
        int | None,
        Option(min=1, help="Pass over values that diverge in the table on any of this many seeds."),
    ] = None,
    budget: o.Budget = None,
    methods: o.Methods = None,
    add: o.Add = None,
    settings: o.Assignments = None,
    backbone: o.Backbone = None,
    dataset: o.Dataset = None,
    read: o.Read = None,
    target: o.Target = None,
    metric: o.Metric = None,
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
    """Search each row's rate and hyperparameters on validation data, with equally many trials."""
    o.start_engine(context)
    from benchmark.api.actions import tune_table
    from benchmark.tables.files import find_table

    request = o.request(context, "name", "trials", "metric")
    with printing_to_stderr():
        tuned, path = tune_table(find_table(name), request, trials, metric or "accuracy")
    if as_json:
        o.print_json(tuned.model_dump() | {"file": str(path)})
    else:
        for c in tuned.choices:
            values = " ".join(f"{key}={value:.3g}" for key, value in c.values.items())
            print(
                f"{c.row}, {c.part}: validation {c.default_validation:.2f} to {c.validation:.2f} "
                f"with {values}"
            )
    log.info(
        "To use these values, add this to `fedshift table`, or to make's ARGS: --tuned %s",
        shlex.quote(str(path)),
    )
