"""MLflow mirrors the records, and can be rebuilt from them at any time."""

import logging
import os
import re
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from benchmark.runs.records import Record
from data_modules.files import short_hash

log = logging.getLogger("fedshift")
EXPERIMENT = "fedshift"
DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
}


class Tracker:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{self.folder / 'mlflow.db'}"
        self._working = True
        for name, value in DEFAULTS.items():
            os.environ.setdefault(name, value)

    def mirror(self, record: Record) -> None:
        """A store that cannot be written costs a warning, never a run."""
        if not self._working:
            return
        try:
            with FileLock(self.folder / "work" / "mlflow.lock"):
                self._mirror(record)
        except Exception as fault:  # each of MLflow's stores has its own errors
            self._working = False
            log.warning(
                "MLflow cannot be written (%s). The records are safe, and `make ui` adds them.",
                str(fault).partition("\n")[0][:200],
            )

    @property
    def page(self) -> str:
        """Where MLflow's UI lists the runs."""
        return f"/#/experiments/{self._connection[1]}/runs" if self._working else ""

    def _mirror(self, record: Record) -> None:
        from mlflow.entities import Metric, Param

        client, experiment = self._connection
        digest = short_hash(record.model_dump(mode="json"))
        earlier = client.search_runs([experiment], f"tags.record = '{record.id}'")
        if any(run.data.tags.get("record_digest") == digest for run in earlier):
            return
        for run in earlier:
            client.delete_run(run.info.run_id)

        c = record.config
        model = c["encoder"] or c["backbone"]
        name = f"{c['method']} {model} {record.setting} {c['budget']} seed {c['seed']}"
        tags = {"record": record.id, "status": record.status, "data_kind": record.data["kind"]}
        tags |= {"reason": record.reason} if record.reason else {}
        run_id = client.create_run(experiment, tags=tags, run_name=name).info.run_id
        now = int(1000 * time.time())
        metrics = [Metric(_key(key), value, now, step) for key, value, step in _metrics(record)]
        parameters = [Param(_key(key), str(value)) for key, value in _parameters(record).items()]
        client.log_batch(run_id, metrics, parameters)
        client.set_terminated(run_id, "FINISHED" if record.status == "done" else "FAILED")
        client.set_tag(run_id, "record_digest", digest)  # last, so a half-written run is redone

    @cached_property
    def _connection(self) -> tuple[Any, str]:
        from mlflow import MlflowClient

        client = MlflowClient(self.uri)
        if experiment := client.get_experiment_by_name(EXPERIMENT):
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(experiment.experiment_id)
            return client, experiment.experiment_id
        artifacts = (
            (self.folder / "mlflow-artifacts").as_uri() if self.uri.startswith("sqlite") else None
        )
        kind = {"mlflow.experimentKind": "custom_model_development"}  # opens on runs, not traces
        return client, client.create_experiment(EXPERIMENT, artifacts, kind)


def _parameters(record: Record) -> dict[str, Any]:
    config = dict(record.config)
    own = config.pop("hyperparameters")
    return config | {f"{config['method']}.{key}": value for key, value in own.items()}


def _metrics(record: Record) -> Iterator[tuple[str, float, int]]:
    for entry in record.history:
        yield "test/mean", entry.mean, entry.round
        yield "validation/mean", entry.validation_mean, entry.round
        yield "test/loss", entry.loss, entry.round
        for name in () if record.scores_clients else entry.scores:
            yield f"test/{name}", entry.scores[name], entry.round
    for name, values in record.diagnostics.items():
        for step, value in enumerate(values, 1):
            if isinstance(value, int | float):
                yield f"train/{name}", value, step
    for total in ("bytes_up", "bytes_down", "seconds") if record.history else ():
        yield f"total/{total}", getattr(record, total), 0


def _key(name: str) -> str:
    """MLflow allows few characters in a name."""
    return re.sub(r"[^\w\-./ ]|\.\.", "_", name)
