"""The leaderboard as one HTML file. It loads nothing but the figures beside it."""

from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from jinja2 import Environment, FileSystemLoader

from benchmark.records.layout import Layout
from benchmark.records.record import Record
from benchmark.reports.caption import KINDS, caption, faults, tuned_values
from benchmark.reports.claims import RULE, judged_claims
from benchmark.reports.curves import curve
from benchmark.reports.grids import heading, lead_of, model_of, title
from benchmark.reports.leaderboard.rankings import by_paper, conditions, main_tables, rankings
from benchmark.reports.measures import MEBIBYTE
from benchmark.reports.repeat import command_for
from benchmark.reports.statistics import FEWEST_SEEDS, level_with_the_best
from benchmark.reports.summary import Cell, Line, has_figure, has_results, summary_columns
from benchmark.tables.papers import method_facts

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, keep_trailing_newline=True
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render_page(tables: list[tuple[Layout, list[Line]]]) -> str:
    lines, facts = [line for _, members in tables for line in members], method_facts()
    groups = by_paper([layout for layout, _ in tables])
    data = {
        "tables": [_table(*table) for table in tables],
        "main": [layout.id for layout, _ in main_tables(tables)],
        "papers": [[name, [layout.id for layout in group]] for name, group in groups.items()],
        "claims": [asdict(claim) for claim in judged_claims(tables) if claim.paper in groups],
        "rule": RULE,
        "methods": {
            line.row.method: facts.get(line.row.method, {"title": line.row.method})
            for line in lines
        },
        "runs": {record.id: _run(record) for line in lines for record in line.records},
    }
    return TEMPLATES.get_template("page.html").render(data=data)


def _table(layout: Layout, lines: list[Line]) -> dict[str, Any]:
    shown = [k for k in range(len(lines[0].cells)) if any(line.cells[k].records for line in lines)]
    summaries = summary_columns(lines)
    main = (summaries or shown or [0])[0]
    shown.sort(key=lambda column: column != main)  # first, where a narrow screen shows it
    groups = rankings(lines)
    in_a_group = {id(line) for ranking in groups for line in ranking.lines}
    sections = [(ranking.title, ranking.lines) for ranking in groups]
    if others := [line for line in lines if id(line) not in in_a_group]:
        sections.append(("Without a result", others))
    scored = (g.lines for g in groups if any(line.cells[main].values for line in g.lines))
    level = {id(line) for rivals in scored for line in level_with_the_best(rivals, main)}
    leads = ". ".join(lead_of(measure, layout) for measure in layout.measures)
    reduced = " A reduced budget does not reproduce the paper's figures." * layout.reduced
    reasons = [*layout.notes, *(text for _, text in faults(lines))]
    return {
        "id": layout.id,
        "title": title(layout),
        "lead": f"{leads}; {conditions(layout, lines)}.{reduced}",
        "conditions": conditions(layout, lines),
        "summaries": len(summaries),
        "intervals": not any(0 < len(line.cells[main].values) < FEWEST_SEEDS for line in lines),
        "figure": has_figure(layout, lines),
        "whyNot": None if has_results(lines) else " ".join(reasons) or "Its runs have not ended.",
        "caption": caption(layout, lines),
        "columns": [_column(lines[0].cells[k], layout) for k in shown],
        "sections": [
            {"title": name, "rows": [_row(line, shown, id(line) in level) for line in members]}
            for name, members in sections
        ],
    }


def _column(cell: Cell, layout: Layout) -> dict[str, Any]:
    return {
        "label": " ".join(filter(None, [cell.column.group, heading(cell, layout)])),
        "measure": cell.measure.heading + " (%)" * cell.measure.in_points,
        "lower": cell.measure.lower_is_better,
        "digits": cell.measure.digits,
    }


def _row(line: Line, columns: list[int], level: bool) -> dict[str, Any]:
    tuned = tuned_values(line, line.records[0]) if line.row.tuned_keys and line.records else None
    return {
        "label": line.label + line.mark,
        "method": line.row.method,
        "model": model_of(line),
        "level": level,
        "tuned": tuned or ("untuned" if line.row.untuned else "the table's own"),
        "cells": [_cell(line.cells[k]) for k in columns],
    }


def _cell(cell: Cell) -> dict[str, Any]:
    traffic = fmean(r.bytes_up + r.bytes_down for r in cell.records) if cell.values else 0
    digits, by_round = cell.measure.digits, curve(cell, cell.measure.by_round)
    return {
        "mean": cell.mean,
        "deviation": cell.deviation and round(cell.deviation, digits),
        "seeds": [[seed, round(value, digits)] for seed, value in cell.by_seed.items()],
        "status": cell.status.replace("-", " ") if cell.status != "done" else cell.measure.absent,
        "paper": cell.reported or cell.withheld,
        "runs": [record.id for record in cell.records],
        "curve": [[number, round(fmean(seeds), digits)] for number, seeds in by_round.items()],
        "mebibytes": round(traffic / MEBIBYTE, 3),
    }


def _run(record: Record) -> dict[str, Any]:
    facts = [
        record.setting,
        f"seed {record.config['seed']}",
        record.status.replace("-", " "),
        record.reason,
    ]
    facts += [f"{record.seconds:,.0f} s on {record.environment['device']}"] * record.finished
    return {
        "facts": ", ".join(filter(None, facts)),
        "command": command_for(record),
        "data": f"{record.config['dataset']}, {KINDS.get(record.data['kind'], 'missing')}",
    }
