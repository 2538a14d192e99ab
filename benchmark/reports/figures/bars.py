"""Scores and costs as bars."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmark.records.layout import Layout
from benchmark.reports.figures.canvas import axis_label, legend, panels, scored_groups
from benchmark.reports.figures.styles import styles_of
from benchmark.reports.measures import MEASURES
from benchmark.reports.summary import Cell, Line

MOST_LABELLED = 12  # bars of a panel


def by_column(layout: Layout, lines: list[Line]) -> Figure:
    """A panel for each measure and heading."""
    groups = scored_groups(lines)
    figure, axes = panels(len(groups), 1, (8, 2.5))
    for columns, panel in zip(groups, axes, strict=True):
        _grouped(panel, lines, columns, lambda cell: fmean(cell.values))
        first = lines[0].cells[columns[0]]
        across = "Domain" if first.column.domain else "Setting"
        panel.set(title=first.column.group, xlabel=across, ylabel=axis_label(first))
    if axes:
        legend(figure, axes[0].containers, lines, list(chain(*groups)))
    return figure


def cost(layout: Layout, lines: list[Line]) -> Figure:
    figure, (scores, times) = panels(2)
    columns = list(range(len(layout.columns)))
    _grouped(scores, lines, columns, lambda cell: fmean(cell.values))
    _grouped(times, lines, columns, lambda cell: fmean(record.seconds for record in cell.records))
    scores.set_ylabel(axis_label(lines[0].cells[0]))
    times.set_ylabel("Seconds per run")
    legend(figure, scores.containers, lines, columns)
    return figure


def uploads(layout: Layout, lines: list[Line]) -> Figure:
    figure, [panel] = panels(1)
    sent = [(line, replace(line.cells[0], measure=MEASURES["upload"])) for line in lines]
    sending = [line for line, cell in sent if cell.mean]
    sizes = [fmean(cell.values) for _, cell in sent if cell.mean]
    colours = [style["color"] for style in styles_of(sending)] or None
    bars = panel.barh(range(len(sending)), sizes, log=bool(sizes), color=colours)
    panel.bar_label(bars, fmt="%.3g", size=8, padding=2)
    panel.set_yticks(range(len(sending)), [f"{s.label}, {s.row.model}" for s in sending], size=8)
    panel.invert_yaxis()
    panel.set_xlabel("MiB that a client uploads in a round (log scale)")
    # A log axis writes its ticks as mathematics.
    panel.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    panel.margins(x=0.15)
    panel.grid(False, axis="y")
    panel.grid(axis="x", alpha=0.3)
    return figure


def trade_off(layout: Layout, lines: list[Line]) -> Figure:
    figure, [panel] = panels(1)
    for line, style in zip(lines, styles_of(lines), strict=True):
        score, sent = line.cells[0], replace(line.cells[0], measure=MEASURES["upload"])
        point = (sent.mean, score.mean) if sent.mean and score.mean else (np.nan, np.nan)
        panel.errorbar(*point, score.deviation or 0, **style)
        panel.set_xscale("log" if sent.mean else panel.get_xscale())  # a log axis needs a point
    panel.set_ylabel(axis_label(lines[0].cells[0]))
    panel.set_xlabel("MiB that a client uploads in a round (log scale)")
    panel.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    legend(figure, panel.containers, lines, [0])
    return figure


def _grouped(
    panel: Axes, lines: list[Line], columns: list[int], value: Callable[[Cell], float]
) -> None:
    """A group for each column, and in it a bar for each row."""
    width, groups = 0.8 / len(lines), np.arange(len(columns))
    for number, (line, style) in enumerate(zip(lines, styles_of(lines), strict=True)):
        heights = [value(line.cells[k]) if line.cells[k].values else np.nan for k in columns]
        bars = panel.bar(
            groups + (number + 0.5) * width - 0.4, heights, width, color=style["color"]
        )
        if len(lines) * len(columns) <= MOST_LABELLED:
            panel.bar_label(bars, fmt="%.0f", size=8)
    panel.set_xticks(groups, [lines[0].cells[k].column.label for k in columns])
    panel.margins(y=0.1)
