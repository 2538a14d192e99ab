"""The rule for which tables, and which of their rows, are ranked."""

from dataclasses import dataclass, field

from benchmark.records.layout import Layout
from benchmark.records.record import EDITED
from benchmark.reports.leaderboard.rankings import Ranking, contests, plain_row, reference_row
from benchmark.reports.soundness import fault_of, progress
from benchmark.reports.statistics import FEWEST_SEEDS
from benchmark.reports.summary import Line, Tables, has_results, main_column
from benchmark.tables.budgets import BUDGETS
from benchmark.tables.papers import papers

LEAST_PROGRESS = 0.5
"""Of a plain row at a reduced budget. Under it, methods differ in how fast they start."""
RULE = (
    "A table is ranked if it has real data, real weights, the paper's values or equal tuning, "
    f"{FEWEST_SEEDS} seeds or more, and a plain baseline that has really learned. At a "
    f"reduced budget, that row must come {LEAST_PROGRESS:.0%} of the way from guessing to a "
    "perfect score. A row that falls short has no place. Any other table is a preview, or a "
    "control that looks for the cause of one finding."
)
BENCHMARK, PREVIEW, CONTROL = "benchmark", "preview", "control"


@dataclass(frozen=True)
class Standing:
    kind: str
    rankings: list[Ranking] = field(default_factory=list)
    """Of the rows that meet the rule."""
    reasons: list[str] = field(default_factory=list)
    """Why it is a preview."""


def standings(tables: Tables) -> dict[str, Standing]:
    """By id. A benchmark is ranked once, by its best table."""
    found = {layout.id: _standing(layout, lines) for layout, lines in tables}
    layouts = [layout for layout, _ in tables if found[layout.id].rankings]
    seen: list[tuple[Layout, str]] = []  # each with the id of the table that is ranked for it
    for layout in sorted(layouts, key=lambda t: (_size(t), len(t.runs)), reverse=True):
        if better := next((ranked for other, ranked in seen if _covers(other, layout)), None):
            found[layout.id] = Standing(PREVIEW, reasons=[f"{better} is ranked in its place"])
        seen.append((layout, better or layout.id))
    return found


def shortfalls(layout: Layout, line: Line, column: int) -> list[str]:
    """What keeps a row from being ranked."""
    records, seeds = line.cells[column].records, len(line.cells[column].values)
    faults = {
        "stand-in data": any(record.data["kind"] == "stand-in" for record in records),
        "stand-in weights": any(r.config["encoder"] in papers().stand_ins for r in records),
        "neither the paper's values nor equal tuning": line.row.untuned or not _is_fair(layout),
        f"fewer than {FEWEST_SEEDS} seeds": seeds < FEWEST_SEEDS,
        "changed code": line.row.outdated or any(EDITED in (r.caveat or "") for r in records),
    }
    return [text for text, holds in faults.items() if holds]


def _standing(layout: Layout, lines: list[Line]) -> Standing:
    if layout.table.endswith("-controls"):  # its rows were chosen after seeing scores
        return Standing(CONTROL)
    if not has_results(lines):
        return Standing(PREVIEW, reasons=["no results"])
    column, ranked, reasons = main_column(lines), [], []
    for contest in contests(lines):
        scored = [line for line in contest.lines if line.cells[column].values]
        fit = [line for line in scored if not shortfalls(layout, line, column)]
        plain = plain_row([reference_row(contest.lines, lines, column)], column)
        faults = _plain_faults(layout, plain, column) if plain else []
        if plain and not faults and len({line.row.method for line in fit}) > 1:
            ranked.append(Ranking(contest.title, fit))
        else:
            reasons += [text for line in scored for text in shortfalls(layout, line, column)]
            reasons += faults
    if ranked and lines[0].cells[column].measure.has_best:
        return Standing(BENCHMARK, ranked)
    if contests(lines) and not any(plain_row(c.lines, column) for c in contests(lines)):
        reasons.append("no plain row to compare with")
    return Standing(PREVIEW, reasons=list(dict.fromkeys(reasons)) or ["no two methods to compare"])


def _plain_faults(layout: Layout, plain: Line, column: int) -> list[str]:
    cell = plain.cells[column]
    weak = fault_of(cell) or (layout.reduced and progress(cell) < LEAST_PROGRESS)
    return shortfalls(layout, plain, column) + [f"{plain.label} learned too little"] * bool(weak)


def _is_fair(layout: Layout) -> bool:
    if layout.searches:  # a user's table, or tuned file, is fair unless a flag overrode it
        flags = [flag for flag in layout.variant if not flag.startswith("--tuned")]
        layout = layout.model_copy(update={"variant": flags, "users_file": False})
        return not layout.changes_settings
    return (layout.papers_values or not layout.reduced) and not layout.changes_settings


def _size(layout: Layout) -> int:
    return list(BUDGETS).index(layout.budget) if layout.budget in BUDGETS else 0


def _covers(better: Layout, other: Layout) -> bool:
    """Whether it has the other's runs, or its rows on the same data at a larger budget."""

    def question(layout: Layout) -> tuple[object, ...]:
        return layout.table, layout.papers_values, [part.dataset for part in layout.parts]

    has_rows = {row.label for row in other.rows} <= {row.label for row in better.rows}
    larger = question(better) == question(other) and _size(better) > _size(other) and has_rows
    return larger or other.runs <= better.runs
