"""What every picture has: panels, a title, a legend and a file."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from benchmark.records.layout import Layout
from benchmark.reports.grids import title
from benchmark.reports.summary import Cell, Line
from data_modules.support.files import write_bytes

PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False}  # a label's '$' is not mathematics
PAPER: dict[Any, Any] = {"font.size": 8, "lines.linewidth": 1.1, "pdf.fonttype": 42}  # not Type 3
PANEL_INCHES = 4.2, 3.4


def panels(
    count: int, most_across: int = 3, inches: tuple[float, float] = PANEL_INCHES
) -> tuple[Figure, list[Axes]]:
    """In lines of at most `most_across`."""
    rows = -(-max(1, count) // most_across)
    across = -(-max(1, count) // rows)
    figure = Figure((inches[0] * across + 2, inches[1] * rows + 0.3), layout="constrained")
    axes = [figure.add_subplot(rows, across, place + 1) for place in range(max(1, count))]
    for panel in axes:
        panel.grid(axis="y", alpha=0.3)
        panel.set_axisbelow(True)
    return figure, axes[:count]


def scored_groups(lines: list[Line]) -> list[list[int]]:
    """The cells that have a figure, by measure and heading."""
    groups: dict[tuple[str, str | None], list[int]] = {}
    for k, cell in enumerate(lines[0].cells):
        if any(line.cells[k].values for line in lines):
            groups.setdefault((cell.measure.heading, cell.column.group), []).append(k)
    return list(groups.values())


def axis_label(cell: Cell) -> str:
    name = cell.measure.heading
    return f"Test {name} (%)" if "(%)" in cell.measure.lead else name[0].upper() + name[1:]


def legend(
    owner: Axes | Figure, drawn: Sequence[Any], lines: list[Line], columns: list[int], **place: Any
) -> None:
    """Of the rows that have a figure in these columns. Labelled bars need none."""
    if not drawn:
        return
    labels = [line.label for line in lines]
    entries = [
        (handle, fill((line.name if labels.count(line.label) > 1 else line.label) + line.mark, 30))
        for handle, line in zip(drawn, lines, strict=True)
        if any(line.cells[k].values for k in columns)
    ]
    if entries:
        place = place or {"loc": "outside right center"}
        owner.legend(*zip(*entries, strict=True), **{"fontsize": 8} | place)


def titled(figure: Figure, layout: Layout) -> Figure:
    kinds = ", ".join(dict.fromkeys(p.data_kind for p in layout.parts if p.data_kind != "missing"))
    heading = f"{title(layout)} ({layout.budget} budget, {kinds or 'no'} data)"
    figure.suptitle(fill(heading, int(12 * figure.get_figwidth())), size=10)
    return figure


def save(figure: Figure, *paths: Path) -> None:
    """Without a date or a version, so that the same records give the same bytes."""
    for path in paths:
        content = BytesIO()
        if path.suffix == ".pdf":
            unset = dict.fromkeys(("Creator", "Producer", "CreationDate"))
            figure.savefig(content, format="pdf", metadata=unset)
        else:  # with a palette, at a third of the size
            figure.savefig(drawn := BytesIO(), format="tiff", dpi=130)
            pixels = Image.open(drawn).convert("RGB")
            pixels.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
                content, "png"
            )
        write_bytes(path, content.getbuffer())
