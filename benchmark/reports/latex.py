"""Renders a table as LaTeX: a float, or a bare tabular. It needs booktabs and graphicx."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from benchmark.records.layout import Layout, LayoutRow
from benchmark.reports.caption import caption
from benchmark.reports.grids import Entry, Grid, GridRow, grids, lead_of, title
from benchmark.reports.leaderboard.names import conditions
from benchmark.reports.summary import Line, alike, families, has_results

# What changes how a figure must be read. The table's page has the rest.
IN_THE_CAPTION = ("Not as asked", "Same runs", "Outdated", "Substitutes")
FLOAT_NEEDS = r"% Needs \usepackage{booktabs} and \usepackage{graphicx}."
TABULAR_NEEDS = r"% Needs \usepackage{booktabs}."
UNDERLINED = ", second underlined"
NO_WIDER_THAN_THE_TEXT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
FITS_A_COLUMN = 70
"""Characters in a row. More would shrink to under 6 points in one of two columns."""
SPECIAL = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after the end of a row, these two would be its options
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "≈": r"$\approx$",
    "≠": r"$\ne$",
    "∞": r"$\infty$",
    "ℓ": r"$\ell$",
    "√": r"$\surd$",
    "‖": r"$\|$",
    "′": "$'$",
}
GREEK_IN_LATEX = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
SCRIPTS = {"<sub>": "textsubscript", "<super>": "textsuperscript"}  # by Unicode's own tags


def render_latex(layout: Layout, lines: list[Line], printed: bool = False) -> str:
    """A float for each grid. `printed` puts the paper's figures beside ours."""
    parts, shown = [FLOAT_NEEDS], _filled(layout, lines)
    for number, grid in enumerate(shown, 1):
        name = layout.id + f"-{number}" * (len(shown) > 1)
        heading = f"{title(layout)}{f': {grid.title}' if grid.title else ''}."
        text = " ".join([heading, *how_to_read(layout, lines, grid, printed)])
        parts += float_of(grid, name, text, printed)
    return "\n".join(parts) + "\n"


def float_of(grid: Grid, name: str, caption: str, printed: bool = False) -> list[str]:
    label = re.sub(r"[^\w.-]", "-", name, flags=re.ASCII)
    kind = "table*" if _characters_across(grid, printed) > FITS_A_COLUMN else "table"
    return [
        rf"\begin{{{kind}}}",
        r"\centering",
        r"\renewcommand{\arraystretch}{1.15}",  # so that an underline clears the next row
        rf"\caption{{{escape(caption)}}}",
        rf"\label{{tab:{label}}}",
        NO_WIDER_THAN_THE_TEXT,
        "\n".join(tabular_of(grid, printed)) + "}",
        rf"\end{{{kind}}}",
    ]


def render_tabular(layout: Layout, lines: list[Line], printed: bool = False) -> str:
    """For a float and a caption of one's own."""
    tabulars = ("\n".join(tabular_of(grid, printed)) + "\n" for grid in _filled(layout, lines))
    return "\n".join([TABULAR_NEEDS, *tabulars])


def _filled(layout: Layout, lines: list[Line]) -> list[Grid]:
    """Without the columns, and then the grids, that have no figure."""

    def trimmed(grid: Grid) -> Grid:
        columns = zip(*(row.entries for row in grid.rows), strict=True)
        kept = [k for k, entries in enumerate(columns) if any(e.has_figure for e in entries)]
        sections = {
            family: [replace(row, entries=[row.entries[k] for k in kept]) for row in rows]
            for family, rows in grid.sections.items()
        }
        return Grid(grid.title, [grid.headings[k] for k in kept], sections)

    return [grid for grid in map(trimmed, grids(layout, lines)) if grid.headings]


def _characters_across(grid: Grid, printed: bool) -> int:
    shows_models = not _shared_model(grid)
    rows = [
        [row.line.label, row.model * shows_models]
        + [entry.ours + entry.suffix + entry.printed * printed for entry in row.entries]
        for row in grid.rows
    ]
    return sum(
        max(map(len, column)) for column in zip(["", "", *grid.headings], *rows, strict=True)
    )


def _shared_model(grid: Grid) -> str | None:
    models = {row.model for row in grid.rows}
    return models.pop() if len(models) == 1 else None


def how_to_read(layout: Layout, lines: list[Line], grid: Grid, printed: bool) -> Iterator[str]:
    """The caption's sentences after the title."""
    entries = [entry for row in grid.rows for entry in row.entries]
    yield from (f"{lead_of(measure, layout)}." for measure in layout.measures)
    model = _shared_model(grid)
    yield f"{f'{model}; ' if model else 'The '}{conditions(layout, lines)}."
    if layout.reduced:
        yield "This is a reduced run."
    if len(layout.seeds) > 1:
        yield "Mean ± standard deviation over seeds."
    if any(entry.suffix for entry in entries):
        yield "In brackets: the standard deviation over clients."
    if any(entry.is_best for entry in entries):
        apart = len(families(lines)) > 1 or len(alike(lines)) > 1
        yield f"Best in bold{UNDERLINED}" + ", among comparable rows" * apart + "."
    if layout.searches:
        yield "Rows are tuned equally on validation data" + (
            ", but for those marked as untuned." if any(line.row.untuned for line in lines) else "."
        )
        rows = (line.row for line in lines if has_results([line]))
        if fixed := dict.fromkeys(row.label for row in rows if _has_a_fixed_rate(row)):
            yield f"The rate was fixed, and not searched, for {', '.join(fixed)}."
    wanted = (*IN_THE_CAPTION, *["Paper"] * printed)
    yield from (f"{head}: {text}" for head, text in caption(layout, lines) if head in wanted)


def _has_a_fixed_rate(row: LayoutRow) -> bool:
    return row.uses_lr and not row.untuned and "lr" not in row.tuned_keys


def escape(text: str) -> str:
    plain = re.sub(r'(?<!\S)"', "“", unicodedata.normalize("NFC", " ".join(text.split())))
    return re.sub("-(?=-)", "-{}", "".join(map(_character, plain)))  # a flag's -- is not a dash


def _character(character: str) -> str:
    if character in GREEK_IN_LATEX:
        name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA").lower()
        return f"$\\{name.capitalize() if character.isupper() else name}$"
    if command := SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        return f"\\{command}{{{escape(unicodedata.normalize('NFKC', character))}}}"
    return SPECIAL.get(character, character)


def tabular_of(grid: Grid, printed: bool = False) -> list[str]:
    def row(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    names = ["Method"] if _shared_model(grid) else ["Method", "Model"]
    lines = [rf"\begin{{tabular}}{{{'l' * len(names)}{'r' * len(grid.headings)}}}", r"\toprule"]
    lines += _spans(grid, len(names))
    lines.append(row(*names, *map(escape, grid.headings)))
    for family, rows in grid.sections.items():
        lines.append(r"\midrule")
        if family:
            width = len(names) + len(grid.headings)
            lines.append(row(rf"\multicolumn{{{width}}}{{l}}{{\textit{{{escape(family)}}}}}"))
        for r in rows:
            texts = [_label(r, printed), escape(r.model)][: len(names)]
            lines.append(row(*texts, *(_entry(entry, printed) for entry in r.entries)))
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _spans(grid: Grid, before: int) -> list[str]:
    cells, rules = [""] * before, []
    for span, members in groupby(enumerate(grid.spans, before + 1), lambda column: column[1]):
        places = [place for place, _ in members]
        cells.append(rf"\multicolumn{{{len(places)}}}{{c}}{{{escape(span)}}}")
        rules += [rf"\cmidrule(lr){{{places[0]}-{places[-1]}}}"] * bool(span)
    return [" & ".join(cells) + r" \\", " ".join(rules)] if rules else []


def _label(row: GridRow, printed: bool) -> str:
    """That the paper lacks a row matters only beside the paper's figures."""
    line = row.line
    marks = (row.label if printed else line.label + line.mark).removeprefix(line.row.label)
    return " ".join(filter(None, [line.row.latex or escape(line.row.label), escape(marks)]))


def _entry(entry: Entry, printed: bool) -> str:
    ours = escape(entry.ours)
    ours = (
        rf"\textbf{{{ours}}}"
        if entry.is_best
        else rf"\underline{{{ours}}}"
        if entry.is_second
        else ours
    )
    return " ".join(filter(None, [ours, escape(entry.suffix + entry.printed * printed)]))
