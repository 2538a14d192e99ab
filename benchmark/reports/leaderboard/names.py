"""What the leaderboard calls a table: its question, its data and its clients."""

from collections import Counter

from benchmark.records.layout import Layout
from benchmark.reports.grids import title
from benchmark.reports.places import paper_of
from benchmark.reports.summary import Line, Tables
from benchmark.tables.papers import papers

KINDS = {"full": "all of", "sample": "a sample of", "stand-in": "the stand-in", "custom": "your"}


def names(tables: Tables, benchmarks: set[str]) -> dict[str, str]:
    """By id. No two are the same."""
    choices = {}
    for layout, lines in tables:
        name = _of_benchmark(layout, lines) if layout.id in benchmarks else title(layout)
        models = " and ".join(dict.fromkeys(x.row.model for x in lines if x.records))
        details = [f"{layout.budget} budget", f"{layout.budget} budget, {models}", layout.id]
        choices[layout.id] = [name, *(f"{name} ({detail})" for detail in details)]
    counts = Counter(name for own in choices.values() for name in own)
    return {key: next((n for n in own if counts[n] == 1), own[-1]) for key, own in choices.items()}


def conditions(layout: Layout, lines: list[Line]) -> str:
    """With the seeds that `lines` have so far."""
    kinds = _datasets(layout)
    data = (
        f"{KINDS.get(kind, kind)} {' and '.join(name for name in kinds if kinds[name] == kind)}"
        for kind in dict.fromkeys(kinds.values())
    )
    counts = {len(cell.values) for line in lines for cell in line.cells} - {0}
    shots = {record.config.get("shots") or 0 for line in lines for record in line.records} - {0}
    facts = [
        f"{layout.budget} budget",
        _counted(counts or {len(layout.seeds)}, "seed"),
        _clients(lines),
        " and ".join(data) or "no data",
        f"{_counted(shots, 'training image')} per class and client" if shots else "",
    ]
    return ", ".join(filter(None, facts))


def question(layout: Layout, lines: list[Line]) -> str | None:
    """A table of no paper may use a protocol to ask anything, and says what in its title."""
    protocols = Counter(record.config["protocol"] for line in lines for record in line.records)
    if not protocols or not paper_of(layout):
        return None
    return papers().questions.get(protocols.most_common(1)[0][0])


def _of_benchmark(layout: Layout, lines: list[Line]) -> str:
    asked = question(layout, lines) or layout.title.partition(". ")[0]
    facts = [" and ".join(name for name in _datasets(layout) if name not in asked), _clients(lines)]
    facts += ["with the paper's rates and weights"] * layout.papers_values
    return f"{asked}: {', '.join(filter(None, facts))}"


def _datasets(layout: Layout) -> dict[str, str]:
    """The kind of each."""
    parts = (part for part in layout.parts if part.data_kind != "missing")
    return {papers().datasets.get(part.dataset, part.dataset): part.data_kind for part in parts}


def _clients(lines: list[Line]) -> str:
    counts = {len(r.data["train"]) for line in lines for r in line.records if r.finished}
    return _counted(counts, "client") if counts else ""


def _counted(counts: set[int], thing: str) -> str:
    span = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
    return f"one {thing}" if span == "1" else f"{span} {thing}s"
