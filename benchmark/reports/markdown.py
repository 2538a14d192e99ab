"""Renders a table as markdown."""

import re
from pathlib import Path

from benchmark.reports.caption import caption
from benchmark.reports.summary import AVERAGE, Line, best, summarise
from benchmark.runs.layout import Layout
from benchmark.runs.records import RecordStore
from data_modules.files import write_text

LEAD = "Test accuracy (%) after the last round. The best of ours in each column is bold."
TEXT_COLUMNS = 2


def write_table(layout: Layout, store: RecordStore) -> Path:
    path = store.folder / f"{layout.id}.md"
    write_text(path, render(layout, store))
    return path


def render(layout: Layout, store: RecordStore) -> str:
    lines, columns = summarise(layout, store), [*layout.columns, AVERAGE]
    header = ["Method", "Model", *map(escape, layout.columns), "Avg."]
    body = [
        [_label(line), _model(line), *(_cell(line, c, best(lines, c)) for c in columns)]
        for line in lines
    ]
    notes = "\n".join(f"- **{head}:** {escape(text)}" for head, text in caption(layout, lines))
    title = layout.title + (" (stand-in data)" if layout.data_kind == "stand-in" else "")
    return f"# {escape(title)}\n\n{LEAD}\n\n{_grid(header, body)}\n\n{notes}\n"


def escape(text: str) -> str:
    """Keeps text from being read as markup. An underscore inside a word is never markup."""
    text = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _label(line: Line) -> str:
    return escape(line.label) + (" (added)" if line.added else "")


def _model(line: Line) -> str:
    width = line.records[0].config["width"] if line.records else 1
    return escape(line.model) + ("" if width == 1 else f" ×{width:g}")


def _cell(line: Line, column: str, highest: float | None) -> str:
    cell = line.cells[column]
    if cell.mean is None:
        ours = "–" if line.status == "done" else line.status.replace("-", " ")
    else:
        ours = f"{cell.mean:.2f}" + ("" if cell.deviation is None else f" ± {cell.deviation:.2f}")
        ours = f"**{ours}**" if cell.mean == highest else ours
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
