"""Pictures. A row has one colour and marker in all of a figure's panels."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from benchmark.reports.curves import curve
from benchmark.reports.grids import title
from benchmark.reports.summary import Cell, Line, families, summary_columns
from benchmark.runs.layout import Layout
from data_modules.files import atomic

PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False}  # a label's '$' is not mathematics
ACCURACY = "Test accuracy (%)"
MARKERS = "osD^vPX"
PANEL_INCHES = 4.2, 3.4
MOST_TICKS = 30


@rc_context(PLAIN_TEXT)
def draw_figure(layout: Layout, lines: list[Line], path: Path) -> None:
    keys = list(dict.fromkeys(line.row.point[0] for line in lines if line.row.point))
    counts = {"cost": 2, "communication": 1, "grid": len(keys)}
    every = range(len(layout.columns))
    columns = [k for k in every if any(line.cells[k].values for line in lines)] or list(every)
    figure, axes = _panels(counts.get(str(layout.figure), len(columns)))
    match layout.figure:
        case "cost":
            _bars(axes[0], layout, lines, ACCURACY, lambda cell: fmean(cell.values))
            _bars(axes[1], layout, lines, "Seconds a run", _seconds)
        case "communication":
            _uploads(axes[0], lines)
        case "grid":
            for key, panel in zip(keys, axes, strict=True):
                _sweep(panel, lines, key)
        case _:
            for column, panel in zip(columns, axes, strict=True):
                _curves(panel, layout, lines, column, layout.figure == "loss")
            _legend(figure, axes[0], lines, loc="outside right center")
    for panel in axes:
        panel.grid(axis="x" if layout.figure == "communication" else "y", alpha=0.3)
        panel.set_axisbelow(True)
    if (entries := axes[0].get_legend_handles_labels())[0]:
        figure.legend(*entries, loc="outside right center")
    _save(_titled(figure, layout), path)


def _panels(
    count: int, most_across: int = 3, inches: float = PANEL_INCHES[0]
) -> tuple[Figure, list[Axes]]:
    rows = -(-count // most_across)
    across = -(-count // rows)
    figure = Figure((inches * across + 2, PANEL_INCHES[1] * rows + 0.3), layout="constrained")
    return figure, [figure.add_subplot(rows, across, place + 1) for place in range(count)]


def _uploads(panel: Axes, lines: list[Line]) -> None:
    sending = [line for line in lines if line.cells[0].mean]
    sizes = [fmean(line.cells[0].values) for line in sending]
    bars = panel.barh(range(len(sending)), sizes, log=bool(sizes))
    panel.bar_label(bars, fmt="%.3g", size=8, padding=2)
    panel.set_yticks(
        range(len(sending)), [f"{line.label}, {line.row.model}" for line in sending], size=8
    )
    panel.invert_yaxis()
    panel.set_xlabel("MiB that a client uploads in a round (log scale)")
    # A log axis writes its ticks as mathematics.
    panel.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    panel.margins(x=0.15)


def _sweep(panel: Axes, lines: list[Line], key: str) -> None:
    """The last column, with the standard deviation over seeds. The values are evenly spaced."""
    curves: dict[str, dict[str, Cell]] = {}
    for line in lines:
        if line.row.point and line.row.point[0] == key:
            curves.setdefault(line.row.label.rpartition(", ")[0], {})[line.row.point[1]] = (
                line.cells[-1]
            )
    for number, (label, cells) in enumerate(curves.items()):
        means = [np.nan if cell.mean is None else cell.mean for cell in cells.values()]
        spreads = [cell.deviation or 0 for cell in cells.values()]
        panel.errorbar(
            range(len(cells)), means, spreads, marker=MARKERS[number % len(MARKERS)], label=label
        )
        panel.set_xticks(range(len(cells)), list(cells))
    panel.set(xlabel=key, ylabel=f"Test {lines[0].cells[-1].measure.heading} (%)")


@rc_context(PLAIN_TEXT)
def draw_curves(layout: Layout, lines: list[Line], *paths: Path) -> None:
    """A panel for each heading and each column that sums up a dataset."""
    places = [
        (family, members, column)
        for family, members in families(lines).items()
        for column in summary_columns(members)
    ]
    alone = len(families(lines)) > 1  # then each panel has a legend of its own
    figure, axes = _panels(max(1, len(places)), *((2, 6.0) if alone else ()))
    for panel, (family, members, column) in zip(axes, places, strict=False):
        _curves(panel, layout, members, column)
        panel.grid(axis="y", alpha=0.3)
        if alone:
            panel.set_title(fill(f"{family or ''}: {panel.get_title()}", 50), size=10)
            _legend(panel, panel, members, loc="center left", bbox_to_anchor=(1, 0.5))
    if places and not alone:
        _legend(figure, axes[0], lines, loc="outside right center")
    if all(len(record.history) < 2 for line in lines for record in line.records):
        figure.supxlabel("Only the last round was scored. --set eval_every=N scores more.", size=9)
    _save(_titled(figure, layout), *paths)


def _curves(
    panel: Axes, layout: Layout, lines: list[Line], column: int, loss: bool = False
) -> None:
    for number, line in enumerate(lines):
        scores = curve(line.cells[column], layout, loss)
        style: dict[str, Any] = {"marker": MARKERS[number % len(MARKERS)], "color": f"C{number}"}
        panel.plot(
            list(scores), list(scores.values()), ms=4, ls="--" if number // 10 % 2 else "-", **style
        )
    balanced = "balanced-accuracy" in layout.measures
    measure = (
        "Test loss (cross-entropy)" if loss else "Balanced accuracy (%)" if balanced else ACCURACY
    )
    panel.set(title=layout.columns[column].title, xlabel="Round", ylabel=measure)
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _legend(owner: Axes | Figure, panel: Axes, lines: list[Line], **place: Any) -> None:
    """Of the rows that have a figure."""
    labels = [line.label for line in lines]
    entries = [
        (drawn, fill(line.name if labels.count(line.label) > 1 else line.label, 30))
        for drawn, line in zip(panel.lines, lines, strict=True)
        if any(cell.values for cell in line.cells)
    ]
    if entries:
        owner.legend(*zip(*entries, strict=True), fontsize=8, **place)


def _titled(figure: Figure, layout: Layout) -> Figure:
    kinds = ", ".join(dict.fromkeys(p.data_kind for p in layout.parts if p.data_kind != "missing"))
    heading = f"{title(layout)} ({layout.budget} budget, {kinds or 'no'} data)"
    figure.suptitle(fill(heading, int(12 * figure.get_figwidth())), size=10)
    return figure


def _bars(
    panel: Axes, layout: Layout, lines: list[Line], measure: str, value: Callable[[Cell], float]
) -> None:
    """A group for each column, and in it a bar for each row."""
    width, groups = 0.8 / len(lines), np.arange(len(layout.columns))
    for number, line in enumerate(lines):
        heights = [value(cell) if cell.values else np.nan for cell in line.cells]
        places = groups + (number + 0.5) * width - 0.4
        bars = panel.bar(places, heights, width, color=f"C{number}", label=line.label)
        panel.bar_label(bars, fmt="%.0f", size=8)
    panel.set_xticks(groups, [column.label for column in layout.columns])
    panel.set_ylabel(measure)
    panel.margins(y=0.1)


def _seconds(cell: Cell) -> float:
    return fmean(record.seconds for record in cell.records)


@rc_context(PLAIN_TEXT)
def draw_partition(
    counts: dict[str, list[int]], classes: list[str], heading: str, path: Path
) -> None:
    """Clients by classes. White is a class that the client lacks."""
    grid = np.ma.masked_equal(np.array(list(counts.values())).T, 0)
    figure = Figure((10, 4.5), layout="constrained")
    panel = figure.subplots()
    scale = LogNorm(1, max(10, grid.max()))
    image = panel.imshow(grid, "viridis_r", scale, aspect="auto", interpolation="nearest")
    for axis, names in ((panel.xaxis, list(counts)), (panel.yaxis, classes)):
        step = -(-len(names) // MOST_TICKS)
        axis.set_ticks(range(0, len(names), step), names[::step], size=8)
    panel.tick_params("x", rotation=90 * (max(map(len, counts)) > 3))
    panel.set(title=heading, xlabel="Client", ylabel="Class")
    figure.colorbar(image, label="Training samples (white: none)", format="%g")
    _save(figure, path)


def _save(figure: Figure, *paths: Path) -> None:
    """Without a date or a version, so that the same records give the same bytes."""
    for path in paths:
        unset = ("Creator", "Producer", "CreationDate") if path.suffix == ".pdf" else ("Software",)
        with atomic(path) as draft:
            figure.savefig(draft, format=path.suffix[1:], dpi=130, metadata=dict.fromkeys(unset))
