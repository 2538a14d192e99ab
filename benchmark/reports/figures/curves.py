"""Scores as lines: over the rounds, over a grid's values, or over a heading's columns."""

from collections.abc import Iterable, Sequence
from itertools import chain
from statistics import fmean, stdev
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from benchmark.records.layout import Layout
from benchmark.reports.curves import curve, loss
from benchmark.reports.figures.canvas import PANEL_INCHES, axis_label, legend, panels, scored_groups
from benchmark.reports.figures.styles import colour_blind_safe, styles, styles_of
from benchmark.reports.measures import find_measure
from benchmark.reports.summary import Cell, Line, families, has_results, summary_columns

PAPER_INCHES = 3.3, 2.1
LEGEND_LINE_INCHES = 0.14


def by_round(layout: Layout, lines: list[Line]) -> Figure:
    columns = [k for k in range(len(layout.columns)) if any(line.cells[k].values for line in lines)]
    if layout.figure == "loss":  # a domain's own is not recorded
        columns = [k for k in columns if not layout.columns[k].domain]
    figure, axes = panels(len(columns))
    for column, panel in zip(columns, axes, strict=True):
        _rounds(panel, layout, lines, column, styles_of(lines), layout.figure == "loss")
    legend(figure, _curves(axes), lines, columns)
    return figure


def overview(layout: Layout, lines: list[Line]) -> Figure:
    """By round, with a panel for each heading and each column that sums up a dataset."""
    places = [
        (family, members, column)
        for family, members in families(lines).items()
        for column in summary_columns(members)
    ]
    alone = len(families(lines)) > 1  # then each panel has a legend of its own
    figure, axes = panels(len(places), *((2, (6.0, PANEL_INCHES[1])) if alone else ()))
    for panel, (family, members, column) in zip(axes, places, strict=True):
        _rounds(panel, layout, members, column, styles_of(members))
        if alone:
            title = ": ".join(filter(None, [family, panel.get_title()]))
            panel.set_title(fill(title, 50), size=10)
            place = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
            legend(panel, panel.lines, members, [column], **place)
    if not alone:
        legend(figure, _curves(axes), lines, summary_columns(lines))
    return figure


def for_a_paper(layout: Layout, lines: list[Line]) -> Figure:
    """One column wide, with a panel for each column that sums up a dataset, and no title."""
    lines = [line for line in lines if has_results([line])]
    columns = summary_columns(lines) or scored_groups(lines)[0]
    height = PAPER_INCHES[1] * len(columns) + LEGEND_LINE_INCHES * ((len(lines) + 3) // 2)
    figure = Figure((PAPER_INCHES[0], height), layout="constrained")
    axes = figure.subplots(len(columns), squeeze=False)[:, 0]
    for panel, column in zip(axes, columns, strict=True):
        _rounds(panel, layout, lines, column, colour_blind_safe(len(lines)))
        panel.set_title(panel.get_title() if len(columns) > 1 else "")
        panel.spines[["top", "right"]].set_visible(False)
    place = {"loc": "outside lower center", "ncols": 2, "frameon": False, "fontsize": 6.5}
    legend(figure, _curves(axes), lines, columns, **place)
    return figure


def by_column(layout: Layout, lines: list[Line]) -> Figure:
    """A panel for each heading, whose columns are evenly spaced along its axis."""
    groups = scored_groups(lines)
    figure, axes = panels(len(groups))
    for columns, panel in zip(groups, axes, strict=True):
        for line, style in zip(lines, styles_of(lines), strict=True):
            _points(panel, {line.cells[k].column.label: line.cells[k] for k in columns}, style)
        panel.set(title=lines[0].cells[columns[0]].column.group, xlabel="Setting")
    if axes:
        legend(figure, axes[0].containers, lines, list(chain(*groups)))
    return figure


def by_value(layout: Layout, lines: list[Line]) -> Figure:
    """A panel for each of a grid's keys and each column that sums up a dataset."""
    keys = dict.fromkeys(line.row.point[0] for line in lines if line.row.point)
    columns = summary_columns(lines)
    places = [(key, column) for key in keys for column in columns]
    figure, axes = panels(len(places))
    methods = {_series(line): line.row.method for line in lines}
    style_of = dict(zip(methods, styles(list(methods.values())), strict=True))
    drawn: dict[str, Any] = {}
    for (key, column), panel in zip(places, axes, strict=True):
        series: dict[str, dict[str, Cell]] = {}
        for line in lines:
            if line.row.point and line.row.point[0] == key:
                series.setdefault(_series(line), {})[line.row.point[1]] = line.cells[column]
        drawn |= {name: _points(panel, cells, style_of[name]) for name, cells in series.items()}
        panel.set(xlabel=key, title=layout.columns[column].title if len(columns) > 1 else "")
    if drawn:
        figure.legend(list(drawn.values()), list(drawn), loc="outside right center")
    return figure


def _curves(axes: Iterable[Axes]) -> Sequence[Any]:
    """One for each row, from the first panel that is not one of bars."""
    return next((panel.lines for panel in axes if panel.lines), [])


def _series(line: Line) -> str:
    return line.row.label.rpartition(", ")[0]


def _points(panel: Axes, cells: dict[str, Cell], style: dict[str, Any]) -> Any:
    """With the standard deviation over seeds."""
    means = [np.nan if cell.mean is None else cell.mean for cell in cells.values()]
    spreads = [cell.deviation or 0 for cell in cells.values()]
    panel.set_xticks(range(len(cells)), list(cells), size=9)
    panel.set_ylabel(axis_label(next(iter(cells.values()))))
    return panel.errorbar(range(len(cells)), means, spreads, ms=5, **style)


def _rounds(
    panel: Axes,
    layout: Layout,
    lines: list[Line],
    column: int,
    line_styles: list[dict[str, Any]],
    of_loss: bool = False,
) -> None:
    """Each row's mean, in a band of one standard deviation over seeds."""
    measure = lines[0].cells[column].measure
    measure = measure if measure.by_round else find_measure("accuracy", layout.metric)
    curves = [curve(line.cells[column], loss if of_loss else measure.by_round) for line in lines]
    of_validation = measure is find_measure("validation", layout.metric)
    side = "Validation" if of_validation else f"Test {measure.heading}"
    label = "Test loss (cross-entropy)" if of_loss else f"{side} (%)"
    panel.set_title(layout.columns[column].title)
    if all(len(scores) < 2 for scores in curves):
        return _last_round(panel, lines, curves, line_styles, label)
    for scores, style in zip(curves, line_styles, strict=True):
        mean, spread = _mean_and_deviation(scores)
        if len(scores) == 1:  # a method of one round keeps its score
            panel.axhline(mean[0], color=style["color"], ls=":")
        else:
            panel.plot(list(scores), mean, ms=4, markevery=max(1, len(scores) // 10), **style)
            panel.fill_between(
                list(scores), mean - spread, mean + spread, color=style["color"], alpha=0.12, lw=0
            )
    panel.set(xlabel="Round", ylabel=label)
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _last_round(
    panel: Axes,
    lines: list[Line],
    curves: list[dict[int, list[float]]],
    line_styles: list[dict[str, Any]],
    label: str,
) -> None:
    """No row was scored twice, so each gets a bar."""
    means, spreads = zip(*(_mean_and_deviation(c or {0: [np.nan]}) for c in curves), strict=True)
    colours = [style["color"] for style in line_styles]
    panel.barh(range(len(lines)), np.ravel(means), xerr=np.ravel(spreads), color=colours)
    panel.set_yticks(
        range(len(lines)), [fill(line.label + line.mark, 30) for line in lines], size=7
    )
    panel.invert_yaxis()
    panel.grid(False)
    panel.set_xlabel(label)


def _mean_and_deviation(scores: dict[int, list[float]]) -> tuple[Any, Any]:
    spreads = [stdev(seeds) if len(seeds) > 1 else 0 for seeds in scores.values()]
    return np.array(list(map(fmean, scores.values()))), np.array(spreads)
