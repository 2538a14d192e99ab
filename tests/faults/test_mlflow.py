"""MLflow's store is a mirror, so no fault of it costs a run."""

import os
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from mlflow import MlflowClient

from benchmark.cli.results import _free_port
from benchmark.records import mlflow_store
from benchmark.records.mlflow_store import MlflowStore
from benchmark.records.store import RecordStore
from benchmark.records.tracking import Tracker
from data_modules.errors import InputError
from made_up import made_up_record

RECORD = made_up_record("a1", "fedavg", 0, 50, ("x", "y"), "custom")


@pytest.fixture
def database(empty_mlflow, tmp_path):
    shutil.copy(empty_mlflow, tmp_path / "mlflow.db")
    Tracker(MlflowStore(tmp_path)).log(RECORD.model_copy(update={"id": "earlier"}))
    return tmp_path / "mlflow.db"


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(
        mlflow_store.log, "warning", lambda text, *values: said.append(text % values)
    )
    return said


def mirrored(folder):
    tracker = Tracker(MlflowStore(folder))
    tracker.log(RECORD)
    client = MlflowClient(tracker.store.uri)
    runs = client.search_runs([client.get_experiment_by_name("fedshift").experiment_id])
    return sorted(run.data.tags["record"] for run in runs)


def test_a_locked_store_costs_one_warning_and_is_filled_later(database, tmp_path, warnings):
    with closing(sqlite3.connect(database)) as other:
        other.execute("BEGIN EXCLUSIVE")
        tracker = Tracker(MlflowStore(tmp_path))
        tracker.log(RECORD)
        tracker.log(RECORD)
    assert len(warnings) == 1 and "locked" in warnings[0]
    assert mirrored(tmp_path) == ["a1", "earlier"]


def test_a_truncated_store_is_set_aside_and_rebuilt(database, tmp_path, warnings):
    os.truncate(database, 5000)
    assert mirrored(tmp_path) == ["a1"] and "mlflow.db is damaged" in warnings[0]
    assert [path.stat().st_size for path in tmp_path.glob("mlflow.damaged-*")] == [5000]


def test_a_store_whose_creation_is_stopped_leaves_no_file(tmp_path, monkeypatch):
    def half_made(uri):
        Path(uri.removeprefix("sqlite:///")).touch()
        raise KeyboardInterrupt

    monkeypatch.setattr("mlflow.MlflowClient", half_made)
    monkeypatch.setattr(mlflow_store, "_empty_database", mlflow_store._empty_database.__wrapped__)
    with pytest.raises(KeyboardInterrupt):
        Tracker(MlflowStore(tmp_path)).log(RECORD)
    assert not list(tmp_path.rglob("*.db"))


def test_an_unreachable_server_costs_one_warning(tmp_path, monkeypatch, warnings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{closed.getsockname()[1]}")
        tracker = Tracker(MlflowStore(tmp_path))
        tracker.log(RECORD)
        tracker.log(RECORD)
    assert len(warnings) == 1 and "The records are safe" in warnings[0]


def test_the_ui_listens_on_loopback_with_telemetry_off(fedshift, monkeypatch, tmp_path):
    started = []
    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setattr("benchmark.records.tracking.refill", lambda store: "")
    monkeypatch.setattr(os, "execv", lambda _, words: started.append((words, dict(os.environ))))
    RecordStore(tmp_path / "runs").write(RECORD)
    fedshift("ui")
    [(words, variables)] = started
    assert words[words.index("--host") + 1] == "127.0.0.1"
    assert variables["MLFLOW_DISABLE_TELEMETRY"] == "true"


def test_every_domain_has_a_metric_and_a_bad_record_keeps_no_other_out(
    database, tmp_path, warnings
):
    names = ["age<50", "age>50", "mean", "a//b/", "north"]
    scores = {name: float(k) for k, name in enumerate(names)}
    last = RECORD.history[-1].model_copy(update={"scores": scores})
    own = {"scores": scores, "confusion": {name: [] for name in names}, "history": [last]}
    tracker = Tracker(MlflowStore(tmp_path))
    tracker.log(RECORD.model_copy(update={"id": "bad", "config": {}}))
    tracker.log(RECORD.model_copy(update=own))
    client = MlflowClient(tracker.store.uri)
    experiment = client.get_experiment_by_name("fedshift").experiment_id
    [run] = client.search_runs([experiment], "tags.record = 'a1'")
    metrics = {key: own for key, own in run.data.metrics.items() if key.startswith("test/")}
    assert (metrics.pop("test/mean"), metrics.pop("test/loss"), metrics["test/north"]) == (50, 1, 4)
    assert sorted(metrics.values()) == [0, 1, 2, 3, 4]
    assert len(warnings) == 1 and "The record bad is left out" in warnings[0]


def test_the_ui_takes_a_free_port_and_refuses_a_busy_one():
    with socket.create_server(("127.0.0.1", 0)) as ours:
        busy = ours.getsockname()[1]
        assert _free_port([busy, 0]) == 0  # which stands for any
        with pytest.raises(InputError, match=f"Port {busy} is in use"):
            _free_port([busy])
