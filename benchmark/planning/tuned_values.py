"""The last layer of a row's settings: the user's tuned values, or else those that ship with the
suite. It sets only the keys that nothing fixes."""

from dataclasses import replace
from pathlib import Path

from benchmark.planning.part import Part
from benchmark.planning.row_plan import RowPlan
from benchmark.planning.search_space import LR, search_space
from benchmark.planning.tuned_file import read_tuned
from benchmark.protocols import find_protocol
from benchmark.tables.budgets import BUDGETS
from benchmark.tables.spec import Table
from benchmark.tables.tuned import TunedRow, TunedValues, shipped_search
from data_modules.errors import InputError

USUAL_TRIALS = 10


def suites_search(table: Table, budget: str, part: Part, row: RowPlan) -> TunedValues | None:
    name = (part.column and part.column.tuned) or table.tuned or (row.family and row.family.tuned)
    return shipped_search(name, budget) if BUDGETS[budget].reduced else None


def equal_trials(table: Table, budget: str, part: Part) -> int:
    """As many as the suite's rows had."""
    searches = _suites_searches(table, budget, part)
    return max((search.trials for search in searches), default=USUAL_TRIALS)


def with_tuned_values(
    parts: list[Part], table: Table, budget: str, file: Path | None
) -> list[Part]:
    users = [_users_search(file, parts, table, budget)] if file else []
    if not users and not BUDGETS[budget].reduced:
        return parts

    def searches(row: RowPlan, part: Part) -> list[TunedValues]:
        return [*users, *filter(None, [suites_search(table, budget, part, row)])]

    def tuned(part: Part) -> Part:
        entries = (_entry_for(row, part, search) for search in users for row in part.running)
        if any(entry and _fixed_its_validation(entry) for entry in entries):
            part = part.for_tuned_values()
        return replace(part, rows=[_tuned(row, part, searches(row, part)) for row in part.rows])

    return list(map(tuned, parts))


def _suites_searches(table: Table, budget: str, part: Part) -> list[TunedValues]:
    return [search for row in part.rows if (search := suites_search(table, budget, part, row))]


def _users_search(file: Path, parts: list[Part], table: Table, budget: str) -> TunedValues:
    saved = read_tuned(file, parts)
    suites = _suites_searches(table, budget, parts[0])
    if saved.budget not in (budget, *(search.budget for search in suites)):
        raise InputError(f"{file} was tuned at the {saved.budget} budget, not at {budget}.")
    if not any(_entry_for(row, part, saved) for part in parts for row in part.running):
        optimizers = " and ".join(sorted({c.optimizer for c in saved.choices if c.optimizer}))
        subject = saved.table + (optimizers and f" with {optimizers}")
        if any(_saw_test_images(c, part) for c in saved.choices for part in parts):
            subject += ", on another test split"
        raise InputError(f"{file} is for {subject}, and has values for none of these runs.")
    return saved


def _tuned(row: RowPlan, part: Part, searches: list[TunedValues]) -> RowPlan:
    if not part.runs(row) or not (space := search_space(row)):
        return row
    for search in searches:
        if entry := _entry_for(row, part, search):
            keys = space.keys() - ({LR} if entry.table_lr not in (None, row.table_lr) else set())
            if values := {key: value for key, value in entry.values.items() if key in keys}:
                tuned = row.with_layer("tuned value", values)
                return replace(
                    tuned, tuned_keys=list(values), search=_described(search, entry, part)
                )
    return replace(row, tuned_keys=[])


def _entry_for(row: RowPlan, part: Part, search: TunedValues) -> TunedRow | None:
    """Of the searches for its method and model: the row's own, the part's, or else the first."""
    fitting = [
        entry
        for entry in search.choices
        if (entry.method, entry.model) == (row.method.name, row.model)
        and _suits_the_optimizer(entry, row)
        and not _saw_test_images(entry, part)
    ]
    here = [entry for entry in fitting if entry.part == part.name]
    return next(iter([entry for entry in here if entry.row == row.title] or here or fitting), None)


def _suits_the_optimizer(entry: TunedRow, row: RowPlan) -> bool:
    """A table that gives another optimiser a rate of its own keeps the other values."""
    asked = row.origins.get("optimizer") in ("--set", "fixed")
    own_rate = LR in row.row.fixed or (entry.table_lr != row.table_lr and not asked)
    return entry.optimizer in (None, row.optimizer) or own_rate


def _saw_test_images(entry: TunedRow, part: Part) -> bool:
    """Whether the search could validate on what the part tests on. Where a domain is held out,
    the sources' splits are joined, so the test images are that domain's and no others."""
    if entry.dataset != part.data.name and entry.fingerprint != part.data.fingerprint:
        return False
    if part.protocol.draws_tests != _fixed_its_validation(entry):
        # A file that names no protocol validated on seed 0's draw, and is sound for that alone.
        return (entry.protocol, entry.part, part.seeds) != (None, part.name, [0])
    return entry.target != part.target or (not part.target and entry.split != part.data.split)


def _fixed_its_validation(entry: TunedRow) -> bool:
    return entry.protocol is not None and find_protocol(entry.protocol).draws_tests


def _described(search: TunedValues, entry: TunedRow, part: Part) -> str:
    data = entry.dataset or search.table
    if data == part.data.name and entry.fingerprint not in (None, part.data.fingerprint):
        data = f"other data that is also named {data},"
    passed_over = any(choice.gave_way for choice in search.choices)
    return (
        f"the best of {search.trials} trials per row on {data} at the "
        f"{search.budget} budget, by validation {search.metric.replace('-', ' ')}"
        + ", leaving out those that diverged on another seed"
        * passed_over
    )
