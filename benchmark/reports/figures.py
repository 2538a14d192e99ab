"""Pictures. A row has one colour and marker in all of a figure's panels."""

from collections import defaultdict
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

from benchmark.reports.grids import title
from benchmark.reports.summary import Cell, Line
from benchmark.runs.layout import Layout
from benchmark.runs.records import Evaluation
from data_modules.files import atomic

PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False}  # a label's '$' is not mathematics
ACCURACY = "Test accuracy (%)"
MARKERS = "osD^vPX"
PANEL_INCHES = 4.2, 3.4
PANELS_ACROSS = 3
MOST_TICKS = 30


@rc_context(PLAIN_TEXT)
def draw_figure(layout: Layout, lines: list[Line], path: Path) -> None:
    keys = list(dict.fromkeys(line.row.point[0] for line in lines if line.row.point))
    counts = {"cost": 2, "communication": 1, "grid": len(keys)}
    figure, axes = _panels(counts.get(str(layout.figure), len(layout.columns)))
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
            for column, panel in enumerate(axes):
                _curves(panel, layout, lines, column)
    for panel in axes:
        panel.grid(axis="x" if layout.figure == "communication" else "y", alpha=0.3)
        panel.set_axisbelow(True)
    if (entries := axes[0].get_legend_handles_labels())[0]:
        figure.legend(*entries, loc="outside right center")
    kinds = ", ".join(dict.fromkeys(part.data_kind for part in layout.parts))
    heading = f"{title(layout)} ({layout.budget} budget, {kinds} data)"
    figure.suptitle(fill(heading, int(12 * figure.get_figwidth())), size=10)
    _save(figure, path)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    rows = -(-count // PANELS_ACROSS)
    across = -(-count // rows)
    figure = Figure((PANEL_INCHES[0] * across + 2, PANEL_INCHES[1] * rows), layout="constrained")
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
    panel.set_xlabel("MiB that a client uploads in a round")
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


def _curves(panel: Axes, layout: Layout, lines: list[Line], column: int) -> None:
    """The mean over seeds."""
    domain = layout.columns[column].domain

    def value(entry: Evaluation) -> float:
        if layout.figure == "loss":
            return np.nan if domain else entry.loss  # a domain's own loss is not recorded
        return entry.scores.get(domain, np.nan) if domain else entry.mean

    for number, line in enumerate(lines):
        cell, scored = line.cells[column], defaultdict(list)
        for record in cell.records if cell.values else ():
            for entry in record.history:
                scored[entry.round].append(value(entry))
        rounds, means = list(scored), list(map(fmean, scored.values()))
        marker = MARKERS[number % len(MARKERS)]
        panel.plot(rounds, means, marker=marker, ms=4, color=f"C{number}", label=line.label)
    measure = "Test loss (cross-entropy)" if layout.figure == "loss" else ACCURACY
    panel.set(title=layout.columns[column].label, xlabel="Round", ylabel=measure)
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))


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


def _save(figure: Figure, path: Path) -> None:
    with atomic(path) as draft:
        figure.savefig(draft, format="png", dpi=130, metadata={"Software": None})
