"""The connection to MLflow. A store that cannot be written costs a warning, and never a run."""

import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock

from data_modules.errors import InputError
from data_modules.support.files import write_bytes

log = logging.getLogger("fedshift")
DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",  # a notebook may outlive the database's file
}
LOCK_SECONDS, DATABASE_SECONDS = 120, 3
NAME, ID = "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"
NEEDS_A_PATH = f"on Databricks, set {NAME} to a path such as /Users/YOU/fedshift"


class MlflowStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        given = os.environ.get("MLFLOW_TRACKING_URI")
        self._database = None if given else self.folder / "mlflow.db"
        self.uri = given or f"sqlite:///{self._database}"
        self.working = True
        self._name, self._id = os.environ.get(NAME), os.environ.get(ID)
        self.has_one_experiment = bool(self._name or self._id)
        """Whether the user has named one for all runs."""
        for name, value in DEFAULTS.items():
            os.environ.setdefault(name, value)

    def attempt(self, write: Callable[[], object], what: str) -> None:
        """What MLflow refuses keeps nothing else out. After any other fault, nothing is tried."""
        if not self.working:
            return
        try:
            with FileLock(self.folder / "work" / "mlflow.lock", LOCK_SECONDS):
                require_mlflow()
                if self._database:
                    self._prepare(self._database)
                write()
        except Exception as fault:  # each of MLflow's stores has its own errors
            if _is_a_refusal(fault) or isinstance(fault, LookupError | TypeError):
                return log.warning("%s is left out of MLflow: %.200s", what, fault)
            self.give_up(str(fault))

    def give_up(self, cause: str) -> None:
        if self.working:
            self.working = False
            log.warning(
                "MLflow cannot be written (%s). The records are safe, and `make ui` adds them.",
                cause.partition("\n")[0][:200].removesuffix("."),
            )

    def check(self) -> None:
        """Raises an error if the store does not answer. It makes no experiment."""
        require_mlflow()
        if self._database and not self._database.exists():
            return
        if self._database and _is_damaged(self._database):
            raise InputError(f"{self._database} is damaged. `make ui` fills a new one")
        if self._id:
            self.client.get_experiment(self._id)
        else:
            self.client.get_experiment_by_name(self._named("fedshift"))

    @cached_property
    def client(self) -> Any:
        from mlflow import MlflowClient

        return MlflowClient(self.uri)

    def experiment(self, name: str) -> str:
        """Its id, or that of the one that the user has named."""
        try:
            return self._found_or_made(name)
        except Exception as fault:
            if _is_a_refusal(fault):  # it would refuse every record alike
                raise InputError(f"set {NAME} to an experiment that it takes: {fault}") from fault
            raise

    def _found_or_made(self, name: str) -> str:
        if self._id and not self._name:
            experiment = self.client.get_experiment(self._id)
        else:
            experiment = self.client.get_experiment_by_name(name := self._named(name))
        if self._id and not (experiment and experiment.experiment_id == self._id):
            raise InputError(f"{NAME} and {ID} name different experiments")
        if experiment:
            if experiment.lifecycle_stage == "deleted":
                self.client.restore_experiment(experiment.experiment_id)
            return str(experiment.experiment_id)
        artifacts = self._artifacts if self.uri.startswith("sqlite") else None
        kind = {"mlflow.experimentKind": "custom_model_development"}  # opens on runs, not traces
        return str(self.client.create_experiment(name, artifacts, kind))

    def _named(self, usual: str) -> str:
        name = self._name or usual
        if self.uri.startswith("databricks") and not name.startswith("/"):
            raise InputError(NEEDS_A_PATH)
        return name

    def runs(self, experiment: str | None = None, query: str = "") -> Iterator[Any]:
        """The latest first, of one experiment or of all."""
        if self.has_one_experiment:  # the others may be a whole company's
            experiment = experiment or self.experiment("")
        experiments = (
            [experiment]
            if experiment
            else [e.experiment_id for e in self.client.search_experiments()]
        )
        page = self.client.search_runs(experiments, query)
        yield from page
        while page.token:
            yield from (page := self.client.search_runs(experiments, query, page_token=page.token))

    def takes_files(self, run: Any) -> bool:
        """The experiments of a folder that was moved still name its old place."""
        return not self._database or run.info.artifact_uri.startswith(self._artifacts)

    @property
    def _artifacts(self) -> str:
        return (self.folder / "mlflow-artifacts").as_uri()

    def _prepare(self, database: Path) -> None:
        """MLflow would wait for minutes on a locked file, and never recover from a broken one."""
        if database.exists() and _is_damaged(database):
            kept = database.replace(database.with_suffix(f".damaged-{int(time.time())}"))
            log.warning(
                "%s is damaged, and is kept as %s. `make ui` refills a new one.",
                database,
                kept.name,
            )
        if not database.exists():
            write_bytes(database, _empty_database())


@cache
def _empty_database() -> bytes:
    from mlflow import MlflowClient

    with TemporaryDirectory() as draft:
        MlflowClient(f"sqlite:///{draft}/mlflow.db").search_experiments()
        return Path(draft, "mlflow.db").read_bytes()


def _is_a_refusal(fault: Exception) -> bool:
    return getattr(fault, "error_code", None) == "INVALID_PARAMETER_VALUE"


def require_mlflow() -> None:
    if not find_spec("mlflow"):
        raise InputError("MLflow is not installed: pip install mlflow.")


def _is_damaged(database: Path) -> bool:
    """Raises an error if another program holds it locked."""
    with closing(sqlite3.connect(database, DATABASE_SECONDS, isolation_level=None)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute("SELECT count(*) FROM sqlite_master")
        except sqlite3.DatabaseError as fault:
            if fault.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                return True
            raise
    return False
