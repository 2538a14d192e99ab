"""MLflow follows the runs as they train, and can be rebuilt from their records at any time."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from time import time
from typing import Any, Self

from benchmark.records.layout import Layout
from benchmark.records.mlflow_store import MlflowStore
from benchmark.records.mlflow_values import metrics_of, name_of, parameters_of, tags_of
from benchmark.records.record import Progress, Record
from benchmark.records.store import RecordStore
from data_modules.support.files import short_hash

SINGLE_RUNS = "fedshift"


@dataclass
class Tracker:
    """Writes one experiment: a table, a table's searches, or the single runs."""

    store: MlflowStore
    experiment: str = SINGLE_RUNS
    table: str | None = None
    parents: dict[str, str] = field(default_factory=dict)
    """By record id, the name of the row or search that it belongs to."""
    searching: bool = False
    """Then no test score is shown."""

    def __post_init__(self) -> None:
        self._running: dict[str, tuple[Any, set[tuple[str, int]]]] = {}
        """By record id: its MLflow run, and the keys and rounds that this has."""
        self._parent_runs: dict[str, Any] = {}
        self._ended: dict[str, dict[str, Record]] = defaultdict(dict)

    @classmethod
    def of_table(cls, store: MlflowStore, layout: Layout) -> Self:
        rows = ((f"{row.label} on {row.model}", row.runs) for row in layout.rows)
        parents = {run: name for name, parts in rows for runs in parts for run in runs}
        return cls(store, layout.id, layout.id, parents)

    def log(self, record: Record) -> None:
        """A run's progress so far, or its record."""
        self.store.attempt(partial(self._log, record), f"The record {record.id}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        if self._running or self._parent_runs or self._ended:
            self.store.attempt(self._kill if kind else self._summarise, self.experiment)

    @cached_property
    def experiment_id(self) -> str:
        return self.store.experiment(self.experiment)

    @cached_property
    def _digests(self) -> set[str]:
        return {run.data.tags.get("record_digest") for run in self.store.runs(self.experiment_id)}

    def _log(self, record: Record) -> None:
        from mlflow.entities import Metric

        client, ended = self.store.client, not isinstance(record, Progress)
        digest = short_hash(record.model_dump(mode="json")) if ended else ""
        if ended and record.id in self.parents:
            self._ended[self.parents[record.id]][record.id] = record
        if record.id not in self._running and (
            digest in self._digests or not self._start(record, digest)
        ):
            return
        (run, logged), (start, end) = self._running[record.id], self._times(record)
        rounds = record.round if isinstance(record, Progress) else record.config["rounds"]
        metrics = [
            Metric(key, value, start + (end - start) * step // max(1, rounds), step)
            for key, value, step in metrics_of(record)
            if (key, step) not in logged and not (self.searching and key.startswith("test/"))
        ]
        client.log_batch(run.info.run_id, metrics)
        logged.update((metric.key, metric.step) for metric in metrics)
        if ended:
            self._end(self._running.pop(record.id)[0], record, digest)

    def _start(self, record: Record, digest: str) -> bool:
        """It replaces any earlier run of that id, unless another command has logged this record."""
        from mlflow.entities import Dataset, DatasetInput, InputTag, Param

        client = self.store.client
        earlier = list(self.store.runs(self.experiment_id, f"tags.record = '{record.id}'"))
        if any(run.data.tags.get("record_digest") == digest for run in earlier):
            return False
        for run in earlier:
            client.delete_run(run.info.run_id)
        tags, parameters = tags_of(record) | self._table_tag, parameters_of(record)
        if name := self.parents.get(record.id):
            tags["mlflow.parentRunId"] = self._parent(name, record).info.run_id
        run = client.create_run(self.experiment_id, self._times(record)[0], tags, name_of(record))
        client.log_batch(run.info.run_id, params=[Param(*pair) for pair in parameters.items()])
        name, fingerprint = record.config["dataset"], record.data.get("fingerprint") or "none"
        dataset = Dataset(name, fingerprint, record.data["kind"], json.dumps({"name": name}))
        context = InputTag("mlflow.data.context", "training")
        client.log_inputs(run.info.run_id, [DatasetInput(dataset, [context])])
        self._running[record.id] = run, set()
        return True

    def _end(self, run: Any, record: Record, digest: str) -> None:
        client, run_id = self.store.client, run.info.run_id
        if self.store.takes_files(run) and not self.searching:
            client.log_text(run_id, record.model_dump_json(indent=1), "record.json")
        status = "FINISHED" if record.status == "done" else "FAILED"
        client.set_terminated(run_id, status, self._times(record)[1])
        # The digest comes last, so that a half-written run is made again.
        tags = {"status": record.status, "reason": record.reason, "record_digest": digest}
        for key in filter(tags.get, tags):
            client.set_tag(run_id, key, tags[key])

    def _parent(self, name: str, child: Record) -> Any:
        """One for each name and budget."""
        if name not in self._parent_runs:
            budget, start = child.config["budget"], self._times(child)[0]
            row = [name, budget, *[self.experiment] * self.store.has_one_experiment]
            tags = {"row": short_hash(row), "budget": budget} | self._table_tag
            found = self.store.runs(self.experiment_id, f"tags.row = '{tags['row']}'")
            create = partial(self.store.client.create_run, self.experiment_id, start, tags, name)
            self._parent_runs[name] = run = next(found, None) or create()
            self.store.client.update_run(run.info.run_id, "RUNNING")
        return self._parent_runs[name]

    def _summarise(self) -> None:
        """A row gets its mean test score and the table, and a search its best validation score."""
        client, page = self.store.client, self.store.folder / f"{self.experiment}.md"
        for name, by_id in self._ended.items():
            records = list(by_id.values())
            run, last = self._parent(name, records[0]), [r.history[-1] for r in records if r.scores]
            if self.searching and last:
                best = max(entry.validation_mean for entry in last)
                client.log_metric(run.info.run_id, "validation/best", best)
            elif len(last) == len(records):
                client.log_metric(run.info.run_id, "test/mean", fmean(entry.mean for entry in last))
            for file in filter(Path.exists, [page, page.with_suffix(".png")]):
                if self.store.takes_files(run):
                    client.log_artifact(run.info.run_id, file)
            status = "FINISHED" if self.searching or len(last) == len(records) else "FAILED"
            client.set_terminated(run.info.run_id, status, max(self._times(r)[1] for r in records))

    def _kill(self) -> None:
        for run in [*(run for run, _ in self._running.values()), *self._parent_runs.values()]:
            self.store.client.set_terminated(run.info.run_id, "KILLED")

    @property
    def _table_tag(self) -> dict[str, str]:
        return {"table": self.table} if self.table else {}

    def _times(self, record: Record) -> tuple[int, int]:
        """Its start and end, in milliseconds. An older record has only its file's time."""
        end = time()
        if ended := record.environment.get("ended"):
            end = datetime.fromisoformat(ended).timestamp()
        else:
            with suppress(OSError):
                end = RecordStore(self.store.folder).record_path(record.id).stat().st_mtime
        return round(1000 * (end - record.seconds)), round(1000 * end)


def refill(store: MlflowStore) -> str:
    """Adds what MLflow lacks of a folder's records. Returns its page for the latest run."""
    records = {record.id: record for record in RecordStore(store.folder).all()}
    for layout in Layout.all_in(store.folder).values():
        with Tracker.of_table(store, layout) as tracker:
            for run in tracker.parents.keys() & records.keys():
                tracker.log(records[run])
    runs: list[Any] = []
    store.attempt(lambda: runs.extend(store.runs()), "A record")
    known = {run.data.tags.get("record") for run in runs if "record_digest" in run.data.tags}
    single = Tracker(store)
    for run in records.keys() - known:
        single.log(records[run])
    if not store.working:
        return ""
    return f"/#/experiments/{runs[0].info.experiment_id if runs else single.experiment_id}/runs"
