"""`fedshift run` and `fedshift table`."""

import logging
from contextlib import nullcontext
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from benchmark.cli import options as o
from benchmark.cli.streams import printing_to_stderr
from benchmark.limits import MOST_SEEDS

if TYPE_CHECKING:
    from benchmark.records.record import Record

log = logging.getLogger("fedshift")


def run(
    context: Context,
    method: Annotated[str, Option(metavar="NAME|FILE.py", help="See `fedshift list methods`.")],
    dataset: Annotated[str, Option(metavar="NAME|DIR|CSV", help="See `fedshift list datasets`.")],
    read: o.Read = None,
    protocol: o.Protocol = None,
    budget: o.Budget = None,
    backbone: o.Backbone = None,
    rounds: Annotated[int | None, Option(min=1, help="Default: the budget's.")] = None,
    seed: o.Seed = 0,
    clients: o.Clients = None,
    alpha: o.Alpha = None,
    target: o.Target = None,
    metric: o.Metric = None,
    settings: o.Assignments = None,
    tuned: o.Tuned = None,
    encoder: o.Encoder = None,
    loop: o.Loop = None,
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
    """Train and score one method on one dataset."""
    o.start_engine(context)
    from benchmark.api.actions import make_run
    from benchmark.records.store import RecordStore

    request = o.request(context, "method", "dataset", "protocol", "metric")
    with printing_to_stderr() if as_json else nullcontext():
        record = make_run(method, dataset, protocol, request)
    if as_json:
        o.print_json(record.model_dump(mode="json"))
    else:
        print(_summary(record, metric or "accuracy"))
        log.info("Record: %s", RecordStore(out).record_path(record.id))
    _exit([record])


def table(
    context: Context,
    name: Annotated[str, Argument(metavar="ID|FILE", help="See `fedshift list tables`.")],
    budget: o.Budget = None,
    methods: o.Methods = None,
    add: o.Add = None,
    seeds: Annotated[
        int | None, Option(min=1, max=MOST_SEEDS, help="How many. Default: the budget's.")
    ] = None,
    settings: o.Assignments = None,
    grid: Annotated[
        list[str] | None, Option(metavar="KEY=A,B", help="A row for each value.")
    ] = None,
    tuned: o.Tuned = None,
    backbone: o.Backbone = None,
    dataset: o.Dataset = None,
    read: o.Read = None,
    target: o.Target = None,
    selection: o.Selection = None,
    metric: o.Metric = None,
    measures: o.Measures = None,
    against: o.Against = None,
    save_as: o.Name = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the planned runs only.")] = False,
    no_train: Annotated[
        bool, Option("--no-train", help="Render the finished and the published runs only.")
    ] = False,
    encoder: o.Encoder = None,
    loop: o.Loop = None,
    data_root: o.DataRoot = None,
    out: o.Out = o.DEFAULT_OUT,
    offline: o.Offline = False,
    partial_data: o.PartialData = False,
    device: o.Device = "auto",
    jobs: o.Jobs = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Train on this running Ray cluster.")
    ] = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Make only the I-th of every N runs.")
    ] = None,
    force: o.Force = False,
    yes: o.Yes = False,
    as_json: o.Json = False,
    debug: o.Debug = False,
) -> None:
    """Make the runs that a table still lacks, and render it."""
    from benchmark.tables.files import find_table

    spec = find_table(name)
    o.start_engine(context)
    from benchmark.api.actions import make_table
    from benchmark.cli.dry_run import show_plan
    from benchmark.cli.equal_tuning import tuning_advice
    from benchmark.records.store import RecordStore
    from benchmark.reports.markdown import render
    from benchmark.reports.places import page_path

    request = o.request(context, "name", "selection", "metric", "measures", "against", "save_as")
    with printing_to_stderr() if as_json else nullcontext():
        plan, layout, records = make_table(
            spec, request, selection, metric, against, save_as, o.listed(measures)
        )
    if dry_run:
        return show_plan(plan, records, as_json)
    path = page_path(layout, RecordStore(out))
    if as_json:
        runs = [record.model_dump(mode="json") for record in records]
        o.print_json({"table": layout.id, "markdown": str(path), "runs": runs})
    else:
        print(f"\n{render(layout, RecordStore(out))}", flush=True)
    log.info("Written to %s, and to %s", path, out / "leaderboard.html")
    if advice := tuning_advice(plan, name):
        log.warning("%s", advice)
    _exit(records)


def _summary(record: "Record", metric: str) -> str:
    from benchmark.reports.measures import MEASURES

    c, caveat = record.config, f" ({record.caveat})" if record.caveat else ""
    head = (
        f"{c['method']}{caveat} with {c['encoder'] or c['backbone']} on {record.setting} "
        f"({record.data['kind']}), {c['budget']} budget, seed {c['seed']}"
    )
    if record.mean is None:
        return f"{head}: {record.status.replace('-', ' ')}: {record.reason}"
    measure = MEASURES[record.data.get("score", metric) if metric == "accuracy" else metric]
    values = {name: measure.value(record, name, "last") or 0 for name in record.scores}
    scores = [*values.items(), ("mean", fmean(values.values()))]
    if record.scores_clients:
        scores = [
            (f"mean of {len(values):,} clients", fmean(values.values())),
            ("standard deviation", stdev(values.values()) if len(values) > 1 else 0),
            ("worst client", min(values.values())),
        ]
    width = max(len(name) for name, _ in scores)
    lines = [f"  {name:<{width}}  {value:6.2f}" for name, value in scores]
    return "\n".join([f"{head}. Test {measure.heading} (%) after round {c['rounds']}:", *lines])


def _exit(records: "list[Record]") -> None:
    if any(record.status == "failed" for record in records):
        log.error("A run failed. Add --debug for its traceback.")
    raise Exit(int(any(record.status in ("failed", "diverged") for record in records)))
