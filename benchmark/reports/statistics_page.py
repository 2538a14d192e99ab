"""A table's statistics, as markdown."""

from itertools import groupby

from benchmark.reports.grids import lead_of, title
from benchmark.reports.markdown import escape, padded
from benchmark.reports.statistics import FEWEST_SEEDS, Comparison, comparisons
from benchmark.reports.summary import Line
from benchmark.runs.layout import Layout

HEADER = [
    "Method",
    "Model",
    "Mean",
    "Difference",
    "95% interval",
    "Verdict",
    "Worst",
    "MiB",
    "Seconds",
]


def render_statistics(layout: Layout, lines: list[Line]) -> str:
    found = comparisons(layout, lines)
    count = found[0].comparisons if found else 0
    correction = f", with Bonferroni's correction for the {count} comparisons on this page"
    blocks = [
        f"# {escape(title(layout))}: statistics",
        f"{lead_of(layout.measures[0], layout)}, at the {layout.budget} budget. A difference "
        "is paired by seed, and is from the reference row. The intervals are Student's"
        f"{correction if count > 1 else ''}. Worst is the worst domain or client. "
        "MiB (up and down) and seconds are a run's.",
    ]
    if len(layout.seeds) < FEWEST_SEEDS:
        blocks.append(
            f"**There are too few seeds to tell any two rows apart.** `--seeds {FEWEST_SEEDS}` is "
            "the least that gives intervals."
        )
    for column, members in groupby(found, lambda comparison: comparison.cell.column.title):
        blocks.append(f"## {escape(column)}")
        for against, rows in groupby(members, lambda comparison: comparison.against.name):
            blocks += [f"Against {escape(against)}:", padded(HEADER, list(map(_cells, rows)))]
    return "\n\n".join(blocks) + "\n"


def _cells(c: Comparison) -> list[str]:
    def shown(value: float | None, sign: str = "") -> str:
        return "–" if value is None else f"{value:{sign}.{c.cell.measure.digits}f}"

    between = " to ".join(shown(end, "+") for end in c.interval) if c.interval else "–"
    figures = [
        shown(c.cell.mean),
        shown(c.difference, "+"),
        between,
        c.verdict,
        shown(c.cell.worst),
    ]
    return [
        escape(c.line.label),
        escape(c.line.row.model),
        *figures,
        f"{c.mebibytes:,.1f}",
        f"{c.seconds:,.0f}",
    ]
