"""`fedshift report`, `publish` and `ui`: commands that read records and train nothing."""

import logging
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from benchmark.cli import options as o
from data_modules.errors import InputError
from data_modules.names import look_up

log = logging.getLogger("fedshift")


def report(out: o.Out = o.DEFAULT_OUT, as_json: o.Json = False) -> None:
    """Render every table again from its records."""
    from benchmark.reports.markdown import write_table
    from benchmark.runs.layout import Layout
    from benchmark.runs.records import RecordStore

    layouts = Layout.all_in(out)
    if not layouts and not (out / "records").is_dir():
        raise InputError(f"{out} holds no records. Make a table first, or give --out.")
    if not layouts:
        log.info("%s holds single runs, but no table to render.", out)
    paths = [str(write_table(layout, RecordStore(out))) for layout in layouts.values()]
    if as_json:
        o.print_json({"tables": paths})
    else:
        print(*paths, sep="\n")


def publish(
    tables: Annotated[list[str], Argument(metavar="ID...", help="Tables made before.")],
    out: o.Out = o.DEFAULT_OUT,
    to: Annotated[Path, Option(help="The folder of published results.")] = Path("results"),
) -> None:
    """Copy tables and their records into results/."""
    from benchmark.reports import publish as publishing
    from benchmark.runs.layout import Layout
    from benchmark.runs.records import RecordStore

    for layout in [look_up(f"table in {out}", name, Layout.all_in(out)) for name in tables]:
        print(publishing.publish(layout, RecordStore(out), RecordStore(to)))


def ui(
    out: o.Out = o.DEFAULT_OUT,
    port: Annotated[int, Option(min=1, max=65535, help="On 127.0.0.1.")] = 5000,
) -> None:
    """Bring MLflow's store up to date with the records, and serve its pages."""
    from benchmark.runs.records import RecordStore
    from benchmark.runs.tracking import Tracker

    records, tracker = RecordStore(out).all(), Tracker(out)
    if not records:
        raise InputError(f"{out} holds no records. Make a table first, or give --out.")
    for record in records:
        tracker.mirror(record)
    if tracker.uri.startswith("http"):
        return log.info("The runs are on the MLflow server that MLFLOW_TRACKING_URI names.")
    log.info("Starting MLflow at http://127.0.0.1:%d%s (Ctrl-C stops it)", port, tracker.page)
    server = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    command = [sys.executable, "-m", "mlflow", "ui", "--backend-store-uri", tracker.uri, *server]
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    os.chdir(out)  # where MLflow keeps any files of its own
    os.execv(sys.executable, command)
