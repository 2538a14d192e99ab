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

from benchmark.reports.summary import Cell, Line
from benchmark.runs.layout import Layout
from benchmark.runs.records import Evaluation
from data_modules.files import atomic

PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False}  # a label's '$' is not mathematics
ACCURACY = "Test accuracy (%)"
MARKERS = "osD^vPX"
PANEL_INCHES = 4.2, 3.4
MOST_TICKS = 30


@rc_context(PLAIN_TEXT)
def draw_figure(layout: Layout, lines: list[Line], path: Path) -> None:
    panels = 2 if layout.figure == "cost" else len(layout.columns)
    size = PANEL_INCHES[0] * panels + 1.5, PANEL_INCHES[1]
    figure = Figure(size, layout="constrained")
    axes = list(figure.subplots(1, panels, squeeze=False)[0])
    if layout.figure == "cost":
        _bars(axes[0], layout, lines, ACCURACY, lambda cell: fmean(cell.values))
        _bars(axes[1], layout, lines, "Seconds a run", _seconds)
    else:
        for column, panel in enumerate(axes):
            _curves(panel, layout, lines, column)
    for panel in axes:
        panel.grid(axis="y", alpha=0.3)
        panel.set_axisbelow(True)
    if (entries := axes[0].get_legend_handles_labels())[0]:
        figure.legend(*entries, loc="outside right center")
    kinds = ", ".join(dict.fromkeys(part.data_kind for part in layout.parts))
    figure.suptitle(fill(f"{layout.title} ({layout.budget} budget, {kinds} data)", 90), size=10)
    _save(figure, path)


def _curves(panel: Axes, layout: Layout, lines: list[Line], column: int) -> None:
    """The mean over seeds."""
    domain = layout.columns[column].domain

    def value(entry: Evaluation) -> float:
        if layout.figure == "loss":
            return np.nan if domain else entry.loss  # a domain's own loss is not recorded
        return entry.scores.get(domain, np.nan) if domain else entry.mean

    for number, line in enumerate(lines):
        cell = line.cells[column]
        steps = list(zip(*(r.history for r in cell.records), strict=True)) if cell.values else []
        rounds, means = [s[0].round for s in steps], [fmean(map(value, s)) for s in steps]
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
    counts: dict[str, list[int]], classes: list[str], title: str, path: Path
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
    panel.set(title=title, xlabel="Client", ylabel="Class")
    figure.colorbar(image, label="Training samples (white: none)", format="%g")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with atomic(path) as draft:
        figure.savefig(draft, format="png", dpi=130, metadata={"Software": None})
