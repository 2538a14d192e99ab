"""Renders a table as markdown."""

import re
from pathlib import Path
from urllib.parse import quote

from benchmark.reports.caption import caption
from benchmark.reports.summary import Cell, Line, best, summarise
from benchmark.runs.layout import Layout
from benchmark.runs.records import RecordStore
from data_modules.files import write_text

LEAD = "Test accuracy (%) after the last round{}. The best of ours in each column is bold."
BY_CLIENT = ": the mean over clients, with their standard deviation in square brackets"
TEXT_COLUMNS = 2


def write_table(layout: Layout, store: RecordStore) -> Path:
    path = store.folder / f"{layout.id}.md"
    write_text(path, render(layout, store))
    if layout.figure:
        from benchmark.reports.figures import draw_figure

        draw_figure(layout, summarise(layout, store), path.with_suffix(".png"))
    return path


def render(layout: Layout, store: RecordStore) -> str:
    lines = summarise(layout, store)
    highest = [best(lines, column) for column in range(len(layout.columns))]
    header = ["Method", "Model", *(escape(column.label) for column in layout.columns)]
    body = [[_label(line), _model(line), *map(_cell, line.cells, highest)] for line in lines]
    stand_in = any(part.data_kind == "stand-in" for part in layout.parts)
    blocks = [
        f"# {escape(layout.title)}" + (" (stand-in data)" if stand_in else ""),
        f"![{escape(layout.title)}]({quote(layout.id)}.png)" if layout.figure else "",
        LEAD.format(BY_CLIENT if any(part.scores_clients for part in layout.parts) else ""),
        _grid(header, body),
        "\n".join(f"- **{head}:** {escape(text)}" for head, text in caption(layout, lines)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def escape(text: str) -> str:
    """Keeps text from being read as markup. An underscore inside a word is never markup."""
    text = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _label(line: Line) -> str:
    return escape(line.label) + (" (added)" if line.added else "")


def _model(line: Line) -> str:
    width = line.records[0].config["width"] if line.records else 1
    return escape(line.model) + ("" if width == 1 else f" ×{width:g}")


def _cell(cell: Cell, highest: float | None) -> str:
    if cell.mean is None:
        ours = "–" if cell.status == "done" else cell.status.replace("-", " ")
    else:
        ours = f"{cell.mean:.2f}" + ("" if cell.deviation is None else f" ± {cell.deviation:.2f}")
        ours = f"**{ours}**" if cell.mean == highest else ours
        ours += "" if cell.spread is None else f" [{cell.spread:.1f}]"
    return f"{ours} ({cell.reported})" if cell.reported else ours


def _grid(header: list[str], body: list[list[str]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    widths = [max(3, *map(len, column)) for column in zip(header, *body, strict=True)]
    rule = ["-" * w if i < TEXT_COLUMNS else "-" * (w - 1) + ":" for i, w in enumerate(widths)]

    def row(cells: list[str]) -> str:
        pairs = enumerate(zip(cells, widths, strict=True))
        padded = (cell.ljust(w) if i < TEXT_COLUMNS else cell.rjust(w) for i, (cell, w) in pairs)
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(row, [header, rule, *body]))
