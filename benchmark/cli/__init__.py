"""The `fedshift` command. Commands import what they need, so that `--help` loads no torch."""

import logging
import sys
from importlib.metadata import version
from io import TextIOWrapper
from typing import Annotated

import typer

from benchmark.cli import browse, check_clip, data, new, results, train, tune
from data_modules.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command("list")(browse.list_names)
app.command()(train.run)
app.command()(train.table)
app.command()(new.new)
app.command()(tune.tune)
app.command()(results.report)
app.command()(results.audit)
app.command()(results.export)
app.command()(results.publish)
app.command()(results.ui)
app.command()(check_clip.check_clip)
app.add_typer(data.app, name="data")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"fedshift {version('fedshift')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Benchmarks for federated learning under domain shift and label skew."""


class _Stderr(logging.Handler):
    """Looks stderr up for each line, because a progress bar takes its place while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    log = logging.getLogger("fedshift")
    log.handlers, log.propagate = [_Stderr()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a table has ± and ×, and not every terminal does
    try:
        app(arguments, prog_name="fedshift")
    except (InputError, OSError) as fault:
        if "--debug" in arguments:
            raise
        log.error("Error: %s", fault)
        sys.exit(2 if isinstance(fault, InputError) else 1)
