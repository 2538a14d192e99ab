"""What MLflow shows of a table, a search and an exported model."""

import json
import shutil
import sys
import time
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pytest

import fedshift as api
from benchmark.federation.simulation import Federation
from benchmark.records import mlflow_process
from benchmark.records.mlflow_process import started
from benchmark.records.mlflow_store import MlflowStore
from benchmark.records.tracking import refill
from benchmark.training import worker

pytestmark = pytest.mark.mlflow
TABLE = "table mine.yaml --budget paper --jobs 1 --json"


@pytest.fixture
def store(fedshift, shapes, empty_mlflow, tmp_path):
    settings = {"backbone": "cnn", "rounds": 3, "local_epochs": 1}
    rows = [{"method": "fedavg", "label": "Bob's"}, {"method": "fedprox"}]
    table = {"dataset": str(shapes), "seeds": 2, "settings": settings, "rows": rows}
    Path("mine.yaml").write_text(json.dumps(table))
    Path("runs").mkdir()
    shutil.copy(empty_mlflow, "runs/mlflow.db")
    return MlflowStore(tmp_path / "runs")


def families(store, experiment):
    runs = list(store.runs(store.experiment(experiment)))
    return {
        parent.info.run_name: (
            parent,
            [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id],
        )
        for parent in runs
        if "mlflow.parentRunId" not in parent.data.tags
    }


def curve(store, run, key="test/mean"):
    return store.client.get_metric_history(run.info.run_id, key)


def files(store, run):
    return [file.path for file in store.client.list_artifacts(run.info.run_id)]


def test_a_run_appears_when_it_starts_and_its_curve_grows(fedshift, store, monkeypatch):
    seen, run_round = [], Federation.run_round

    def watched(federation):
        [(_, [run])] = families(store, "mine").values()
        seen.append((run.info.status, len(curve(store, run, "test/dim"))))
        return run_round(federation)

    monkeypatch.setattr(worker, "REPORT_SECONDS", 0)
    monkeypatch.setattr(Federation, "run_round", watched)
    assert fedshift(TABLE, "--methods=fedprox", "--seeds=1").code == 0
    assert seen == [("RUNNING", 0), ("RUNNING", 1), ("RUNNING", 2)]


@pytest.mark.slow
def test_a_table_has_a_parent_for_each_row_and_is_rebuilt_alike(fedshift, store):
    before = 1000 * time.time()
    records = {record["id"]: record for record in fedshift(TABLE).json["runs"]}
    after = 1000 * time.time()
    fedshift(TABLE)
    for rebuilt in (False, True):
        if rebuilt:
            for run in store.runs():
                store.client.delete_run(run.info.run_id)
            refill(MlflowStore(store.folder))
        rows = families(store, "mine")
        assert rows.keys() == {"Bob's on CNN", "FedProx on CNN"}
        for parent, seeds in rows.values():
            means = [records[run.data.tags["record"]]["mean"] for run in seeds]
            assert len(means) == 2 and parent.data.metrics["test/mean"] == np.mean(means)
            assert parent.info.status == "FINISHED" and files(store, parent) == ["mine.md"]
        run = seeds[0]
        record, info, tags = records[run.data.tags["record"]], run.info, run.data.tags
        assert (tags["table"], tags["budget"], tags["status"]) == ("mine", "paper", "done")
        assert tags.get("commit") == record["environment"]["commit"]
        assert run.inputs.dataset_inputs[0].dataset.digest == record["data"]["fingerprint"]
        assert files(store, run) == ["record.json"]
        times = [point.timestamp for point in curve(store, run)]
        assert before < info.start_time <= times[0] < times[-1] <= info.end_time < after
        assert info.end_time - info.start_time == pytest.approx(1000 * record["seconds"], abs=500)
        assert [p.value for p in curve(store, run)] == [e["mean"] for e in record["history"]]


def test_a_stopped_run_is_marked_and_then_replaced(fedshift, store, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as stopped:
        stopped.setattr(Federation, "run_round", interrupt)
        assert fedshift(TABLE, "--methods=fedprox", "--seeds=1").code == 130
    assert [run.info.status for run in store.runs()] == ["KILLED"] * 2
    fedshift(TABLE, "--methods=fedprox", "--seeds=1")
    assert [run.info.status for run in store.runs()] == ["FINISHED"] * 2


def test_a_search_has_its_trials_beneath_it_and_no_test_score(fedshift, store):
    tuned = fedshift("tune mine.yaml --budget paper --methods fedprox --trials 2 --json").json
    refill(MlflowStore(store.folder))
    [(parent, trials)] = families(store, "mine search").values()
    assert parent.data.metrics == {"validation/best": tuned["choices"][0]["validation"]}
    assert len(trials) == 2 and all("validation/mean" in run.data.metrics for run in trials)
    assert not [key for run in store.runs() for key in run.data.metrics if "test" in key]


@pytest.mark.slow
def test_an_exported_model_loads_in_mlflow(fedshift, store, shapes, monkeypatch):
    run = fedshift(TABLE, "--methods=fedprox", "--seeds=1").json["runs"][0]["id"]
    exported = fedshift("export --mlflow", run)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    model = mlflow.pyfunc.load_model(exported.err.partition("In MLflow: ")[2].split()[0])
    images = np.load(shapes / "dim/test.npz")["images"]
    assert model.predict(images) == api.load(exported.out.strip()).predict(images)
    assert next(store.runs(None, f"tags.record = '{run}'")).outputs.model_outputs


def test_without_mlflow_a_table_is_made_and_says_so_once(fedshift, store, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    outcome = fedshift(TABLE, "--seeds=1")
    assert outcome.code == 0 and outcome.err.count("MLflow is not installed") == 1
    assert "MLflow is not installed" in fedshift("ui").err


@pytest.mark.parametrize("variable", ["NAME", "ID"])
def test_mlflows_variable_names_the_experiment_of_every_table(
    fedshift, store, monkeypatch, variable
):
    experiment = store.experiment(name := "/Users/ann/fedshift")
    monkeypatch.setenv(f"MLFLOW_EXPERIMENT_{variable}", name if variable == "NAME" else experiment)
    for table in ("first", "second"):
        fedshift(TABLE, "--methods=fedprox", "--seeds=1", f"--name={table}", "--set=rounds=1")
    assert {e.name for e in store.client.search_experiments()} == {"Default", name}
    rows = [run for run in store.runs(experiment) if "row" in run.data.tags]
    assert sorted(run.data.tags["table"] for run in rows) == ["first", "second"]
    assert refill(MlflowStore(store.folder)) == f"/#/experiments/{experiment}/runs"


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"TRACKING_URI": "databricks"}, "set MLFLOW_EXPERIMENT_NAME to a path"),
        ({"EXPERIMENT_ID": "77"}, "id=77"),
        ({"EXPERIMENT_ID": "0", "EXPERIMENT_NAME": "other"}, "name different experiments"),
    ],
)
def test_an_unusable_experiment_costs_one_warning(fedshift, store, monkeypatch, variables, said):
    monkeypatch.setattr(MlflowStore, "client", store.client)  # so that no server is asked
    for name, value in variables.items():
        monkeypatch.setenv(f"MLFLOW_{name}", value)
    outcome = fedshift(TABLE, "--seeds=1", "--set=rounds=1")
    assert outcome.code == 0 and outcome.err.count("MLflow") == outcome.err.count(said) == 1


@pytest.mark.slow
def test_mlflows_own_process_keeps_curves_live_marks_a_stop_and_passes_on_warnings(
    fedshift, store, monkeypatch
):
    seen, run_round = [], Federation.run_round

    def watched(federation):
        mlflow_process.executor.submit(int).result()  # what was sent before is written
        [(_, [run])] = families(store, "mine").values()
        seen.append((run.info.status, len(curve(store, run))))
        if federation.round == 2:
            raise KeyboardInterrupt
        return run_round(federation)

    monkeypatch.setattr(worker, "REPORT_SECONDS", 0)
    with started():
        with monkeypatch.context() as patch:
            patch.setattr(Federation, "run_round", watched)
            patch.setattr(MlflowStore, "attempt", lambda *_: 1 / 0)  # in this process
            assert fedshift(TABLE, "--methods=fedprox", "--seeds=1").code == 130
        assert seen == [("RUNNING", 0), ("RUNNING", 1), ("RUNNING", 2)]
        assert [run.info.status for run in store.runs()] == ["KILLED"] * 2
        Path("runs/mlflow.db").unlink()
        Path("runs/mlflow.db").mkdir()
        assert "MLflow cannot be written" in fedshift(TABLE, "--methods=fedprox", "--seeds=1").err


def test_mlflows_process_starts_only_with_a_run(fedshift, store):
    with started():
        assert fedshift(TABLE, "--dry-run").code == 0
        assert not mlflow_process.executor._processes


def test_the_death_of_mlflows_process_costs_one_warning(fedshift, store, monkeypatch):
    (broken := Future()).set_exception(BrokenExecutor())
    monkeypatch.setattr(mlflow_process, "executor", SimpleNamespace(submit=lambda *_: broken))
    outcome = fedshift(TABLE, "--seeds=1", "--set=rounds=1")
    assert outcome.code == 0 and outcome.err.count("its process was killed") == 1
