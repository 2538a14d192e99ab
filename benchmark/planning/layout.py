"""A plan as its table shows it: which runs stand behind each row and column."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from benchmark.planning.part import Part
from benchmark.planning.plan import Plan
from benchmark.records.layout import Layout, LayoutColumn, LayoutPart, LayoutRow
from benchmark.tables.budgets import BUDGETS
from benchmark.tables.files import is_builtin
from benchmark.tables.spec import Column, Table
from data_modules.errors import InputError

AVERAGE = "Avg."


def layout_of(plan: Plan) -> Layout:
    table, request, parts = plan.table, plan.request, plan.parts
    numbers, reduced = range(len(parts[0].rows)), BUDGETS[plan.budget].reduced
    score = "dice" if all(part.data.dense for part in parts) else "accuracy"
    searches = (p.rows[k].search for k in numbers for p in parts if not p.rows[k].unavailable)
    layout = Layout(
        **table.model_dump(include={"id", "title", "source", "reported", "weighted_mean"}),
        table=table.id,
        measures=[score if name == "accuracy" else name for name in table.measures],
        figure="grid" if parts[0].rows[0].point else table.figure,
        budget=plan.budget,
        reduced=reduced,
        seeds=plan.seeds,
        changes=request.assignments(),
        variant=request.variant(),
        users_file=not is_builtin(table),
        origin=request.origin(),
        notes=plan.notes,
        overrides=plan.conflicts,
        remarks=table.notes,
        searches=list(dict.fromkeys(filter(None, searches))),
        papers_values=request.papers_values and reduced,
        parts=list(map(_part, parts)),
        columns=list(_columns(table, parts)),
        rows=[_row(number, parts) for number in numbers],
    )
    comparisons = [pair for pair in table.comparisons if _has_rows(layout, *pair)]
    for first, second in comparisons:
        if layout.row_named(first) is layout.row_named(second):
            raise InputError(f"The comparison of {first} with {second} names one row twice.")
    against = table.against if table.against and _has_rows(layout, table.against) else None
    return layout.model_copy(update={"comparisons": comparisons, "against": against})


def _has_rows(layout: Layout, *names: str) -> bool:
    """A flag may leave out or change a row that the table names. Otherwise, that is an error."""
    try:
        return all(map(layout.row_named, names))
    except InputError:
        if layout.variant:
            return False
        raise


def _part(part: Part) -> LayoutPart:
    return LayoutPart(
        label=part.column.title if part.column else None,
        dataset=part.data.name,
        data_kind=part.data.kind if part.data.domains else "missing",
        scores_clients=part.protocol.scores_clients,
        target=part.target,
    )


def _row(number: int, parts: list[Part]) -> LayoutRow:
    first = parts[0].rows[number]
    running = [part.rows[number] for part in parts if part.jobs[number]]
    tuned = [r.tuned_keys for r in running if r.tuned_keys is not None and not r.unavailable]
    varied = first.point and first.point[0].rpartition(".")[2]  # it is in the label
    given = first.row.hyperparameters | first.row.defaults_at(first.budget)
    return LayoutRow(
        label=first.label,
        method=first.method.name,
        latex=None if first.point else first.row.latex,
        caveat=first.caveat,
        family=first.heading,
        point=first.point,
        reported=first.row.reported or first.label,
        model=" or ".join(dict.fromkeys(row.backbone.title for row in running or [first])),
        reported_model=first.reported_model,
        substitutes=first.substitutes,
        tuned_keys=list(dict.fromkeys(key for keys in tuned for key in keys)),
        given_keys=[key for key in given if key != varied],
        uses_lr=first.method.uses_lr,
        untuned=not all(tuned),
        runs=[[job.id for job in part.jobs[number]] for part in parts],
    )


def _columns(table: Table, parts: list[Part]) -> Iterator[LayoutColumn]:
    for column, members in groupby(enumerate(parts), lambda entry: entry[1].column):
        numbered = dict(members)
        held_out = next(iter(numbered.values())).target
        yield from (_held_out if held_out else _in_domain)(table, column, numbered)
    if parts[0].target and not table.by_domain and len(table.columns) > 1:
        yield LayoutColumn(label=AVERAGE, reported="Average Avg", parts=range(len(parts)))


def _held_out(
    table: Table, column: Column | None, parts: dict[int, Part]
) -> Iterator[LayoutColumn]:
    name, heading = next(iter(parts.values())).data.name, column.title if column else None
    mean = partial(LayoutColumn, reported=f"{name} Avg", parts=list(parts))
    if not table.by_domain:
        yield mean(label=heading or name)
        return
    for number, part in parts.items():
        target = str(part.target)
        yield LayoutColumn(
            group=heading, label=target, reported=name + target, parts=[number], held_out=True
        )
    yield mean(group=heading, label=AVERAGE)


def _in_domain(
    table: Table, column: Column | None, parts: dict[int, Part]
) -> Iterator[LayoutColumn]:
    [(number, part)] = parts.items()
    showing = partial(LayoutColumn, parts=[number])
    if column and not column.by_domain:
        reported = column.reported or column.label
        yield showing(group=column.group, label=column.label, reported=reported)
        return
    heading = column.title if column else None
    of_clients = part.protocol.scores_clients or part.data.dealt
    if (column or table.by_domain) and not of_clients:
        for domain in part.data.domain_names:
            yield showing(group=heading, label=domain, reported=domain, domain=domain)
    yield showing(group=heading, label=AVERAGE, reported="Avg")
