"""`fedshift data fetch`, `check` and `partition`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Exit, Option, Typer

from benchmark.cli import options as o
from data_modules.errors import InputError

if TYPE_CHECKING:
    from data_modules.base import DomainDataModule

log = logging.getLogger("fedshift")
app = Typer(no_args_is_help=True, help="Download a dataset, see what it holds, or draw it.")
Name = Annotated[str, Argument(metavar="NAME|DIR|CSV", help="See `fedshift list datasets`.")]


@app.command()
def fetch(
    name: Name, data_root: o.DataRoot = None, offline: o.Offline = False, as_json: o.Json = False
) -> None:
    """Download and decode what is missing. Exits with 1 if a domain cannot be had."""
    _show(name, data_root, offline, as_json, {})


@app.command()
def check(
    name: Name,
    read: o.Read = None,
    data_root: o.DataRoot = None,
    offline: o.Offline = False,
    as_json: o.Json = False,
) -> None:
    """Count images by domain and class, and name every problem. It downloads nothing."""
    _show(name, data_root, True, as_json, o.reading(read))


@app.command()
def partition(
    context: Context,
    name: Name,
    read: o.Read = None,
    protocol: o.Protocol = None,
    budget: o.Budget = None,
    seed: o.Seed = 0,
    clients: o.Clients = None,
    alpha: o.Alpha = None,
    settings: o.Assignments = None,
    save: Annotated[
        Path | None,
        Option(metavar="FILE.json", help="Also write it, for --set partition=FILE.json."),
    ] = None,
    data_root: o.DataRoot = None,
    out: o.Out = o.DEFAULT_OUT,
    offline: o.Offline = False,
    as_json: o.Json = False,
) -> None:
    """Draw the training samples of each client and class, as `fedshift run` would deal them."""
    import numpy as np

    from benchmark.planning.single_run import plan_run
    from benchmark.protocols import partition_files
    from benchmark.reports.figures import draw_partition

    plan = plan_run(None, name, protocol, o.request(context, "name", "protocol", "save"))
    for note in [*plan.notes, *plan.partition_notes]:
        log.warning("%s", note)
    [job] = plan.jobs
    if job.data.dense:
        raise InputError(f"{job.data.name} is labelled by masks, so its samples have no class.")
    partition = job.partition()
    if save and not (partition.dealt and save.suffix.lower() == ".json"):
        raise InputError(
            "--save takes a name that ends with .json, and a protocol that deals data."
        )
    if save:
        partition_files.save(save, partition.dealt, job.data, job.config)
        log.info("Saved. Use it with --clients %d --set partition=%s", len(partition.dealt), save)
    classes, held = job.data.classes, partition.clients
    counts = {c: np.bincount(s.labels, minlength=len(classes)).tolist() for c, s in held.items()}
    setting = job.record("not-run").setting
    title = f"{setting} ({job.data.kind}), {job.config.protocol}, {plan.budget} budget, seed {seed}"
    path = out / f"partition-{job.data.name}-{job.id[:8]}.png"
    draw_partition(counts, classes, title, path)
    if as_json:
        notes = plan.partition_notes
        o.print_json({"picture": str(path), "classes": classes, "counts": counts, "notes": notes})
    else:
        print(path)


def _show(name: str, root: Path | None, offline: bool, as_json: bool, read: dict[str, str]) -> None:
    from data_modules.catalog import open_dataset
    from data_modules.problems import check_sense

    data = open_dataset(name, root, offline, read)
    data.download_asked_for = True
    try:
        data.setup()
        notes = check_sense(data)
    except InputError as fault:
        faults = dict.fromkeys([*str(fault).splitlines(), *data.problems()])
        raise InputError("\n".join(f for f in faults if not f.startswith("... and"))) from fault
    problems = data.problems()
    domains = {domain: _contents(data, domain) for domain in data.domains}
    if as_json:
        head = {"name": data.name, "kind": data.kind, "fingerprint": data.fingerprint}
        contents = {"classes": data.classes, "domains": domains, "missing": data.missing}
        o.print_json(head | contents | {"notes": notes, "problems": problems})
    else:
        if domains:
            print(f"{data.name}: {data.kind}, fingerprint {data.fingerprint}")
            print(f"classes: {', '.join(data.classes)}")
        for domain, splits in domains.items():
            print(domain)
            for split, facts in splits.items():
                shape, counts = "×".join(map(str, facts["shape"])), facts["by_class"]
                print(f"  {split:<5} {facts['images']:>7,} of {shape}, by class:", *counts)
        for domain, reason in data.missing.items():
            print(f"{domain} is missing: {reason}.")
        for note in notes:
            print(f"Warning: {note}")
        for problem in problems:
            print(f"Problem: {problem}")
    raise Exit(int(bool(data.missing)))


def _contents(data: "DomainDataModule", domain: str) -> dict[str, Any]:
    import numpy as np

    from data_modules.samples import SPLITS

    splits = {s: data.samples(domain, s) for s in SPLITS if s in data.domains[domain].splits}
    return {
        split: {
            "images": len(samples),
            "shape": list(samples.images.shape[1:]),
            "by_class": np.bincount(samples.labels.ravel(), minlength=len(data.classes)).tolist(),
        }
        for split, samples in splits.items()
    }
