"""What `fedshift table --dry-run` prints."""

from typing import Any

from benchmark.cli.options import print_json
from benchmark.runs.job import Job
from benchmark.runs.orchestrator import Orchestrator
from benchmark.runs.planning import Plan


def show_plan(plan: Plan, orchestrator: Orchestrator, as_json: bool) -> None:
    orchestrator.announce(plan)

    def state(job: Job) -> str:
        return "finished" if orchestrator.finished(job) else "planned"

    if as_json:
        runs = [
            {"id": job.id, "status": state(job), "config": job.config.model_dump(mode="json")}
            for job in plan.jobs
        ]
        return print_json({"table": plan.table.id, "notes": plan.notes, "runs": runs})

    shared = plan.rows[0][0].config.model_dump(exclude={"method", "seed", "hyperparameters"})
    seeds = ", ".join(str(job.config.seed) for job in plan.rows[0])
    print(f"{plan.table.title}\n\nEvery row, unless it says otherwise (seeds {seeds}):")
    for key, value in shared.items():
        if value is not None:
            print(f"  {key:<20} {value}")
    print()
    for row in plan.rows:
        config = row[0].config.model_dump()
        own = {key: config[key] for key, value in shared.items() if config[key] != value}
        finished = sum(state(job) == "finished" for job in row)
        print(f"{row[0].label} on {row[0].backbone.title}: {finished} of {len(row)} finished")
        for settings in (own, config["hyperparameters"]):
            if settings:
                print(f"  {_listed(settings)}")


def _listed(settings: dict[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())
