"""The values that `fedshift tune` chose, and a plan that uses them."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from benchmark.config import RunConfig, validated
from benchmark.runs.job import Job
from benchmark.runs.plan import Plan
from data_modules.errors import InputError
from data_modules.files import read_text


class Choice(BaseModel):
    row: str
    part: str
    """The dataset, column and held-out domain. Each has its own search, since a domain that one
    run holds out is another's validation data."""
    values: dict[str, Any]
    """`lr`, and METHOD.KEY."""
    validation: float
    default_validation: float


class Choices(BaseModel):
    format: Literal[1] = 1
    table: str
    budget: str
    metric: str
    trials: int
    choices: list[Choice]


def place_of(job: Job) -> tuple[str, str]:
    return f"{job.label} on {job.backbone.title}", " ".join(
        filter(None, [job.data.name, job.column])
    )


def with_values(job: Job, values: dict[str, Any]) -> Job:
    own = {key.rpartition(".")[2]: value for key, value in values.items() if "." in key}
    settings = validated(job.method().settings, job.config.hyperparameters | own, "tuned value")
    shared = {key: value for key, value in values.items() if "." not in key}
    config = (
        job.config.model_dump() | shared | {"hyperparameters": settings.model_dump(mode="json")}
    )
    return replace(job, config=validated(RunConfig, config, "tuned value"))


def not_set(values: dict[str, Any], plan: Plan, job: Job) -> dict[str, Any]:
    """Without the keys that --set, a grid or the method itself fixes."""
    name = job.config.method
    fixed = {*plan.request.settings(), *job.method().requires}
    fixed |= {f"{name}.{key}" for key in plan.request.hyperparameters(name)}
    for planned in (planned for planned in plan.rows if planned.resolved.label == job.label):
        fixed |= {*planned.row.fixed, *(f"{name}.{key}" for key in planned.row.hyperparameters)}
    return {key: value for key, value in values.items() if key not in fixed}


def tuned(plan: Plan, file: Path) -> Plan:
    try:
        saved = Choices.model_validate_json(read_text(file))
    except (OSError, ValidationError) as fault:
        raise InputError(f"{file} is not a file that `fedshift tune` wrote.") from fault
    if saved.budget != plan.budget:
        raise InputError(f"{file} was tuned at the {saved.budget} budget, not at {plan.budget}.")
    values = {(choice.row, choice.part): choice.values for choice in saved.choices}
    if not any(place_of(job) in values for job in plan.jobs):
        raise InputError(f"{file} is for {saved.table}, and has values for none of these runs.")

    def chosen(job: Job) -> Job:
        return with_values(job, not_set(values.get(place_of(job), {}), plan, job))

    remark = (
        f"Rates and hyperparameters are the best of {saved.trials} trials a row, by validation "
        f"{saved.metric}."
    )
    if others := dict.fromkeys(job.label for job in plan.jobs if place_of(job) not in values):
        remark += f" Not tuned: {', '.join(others)}."
    parts = [
        replace(part, rows=[list(map(chosen, row)) for row in part.rows]) for part in plan.parts
    ]
    return replace(plan, parts=parts, remarks=(remark,))
