"""The installed command in a process of its own, with MLflow."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmark.records.mlflow_store import MlflowStore
from benchmark.records.tracking import refill

HOME = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("fedshift")


@pytest.mark.mlflow
@pytest.mark.slow
def test_two_workers_give_the_weights_of_one_and_mlflow_mirrors_them(fedshift, tmp_path, shapes):
    for package in ("methods", "benchmark"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    words = ["table", "mine.yaml", "--budget", "smoke", "--device", "cpu", "--jobs", "2", "--json"]
    rows = [{"method": "fedprox", "hyperparameters": {"mu": 0.25}}, {"method": "fedavg"}]
    (tmp_path / "mine.yaml").write_text(json.dumps({"dataset": str(shapes), "rows": rows}))
    record, other = json.loads(subprocess.check_output([COMMAND, *words], cwd=tmp_path))["runs"]
    alone = fedshift("", *words, "--jobs=1", "--out=alone").json["runs"]
    assert [run["weights_sha256"] for run in alone] == [
        r["weights_sha256"] for r in (record, other)
    ]

    page = refill(store := MlflowStore(tmp_path / "runs"))
    client, experiment = store.client, store.experiment("mine")
    assert page == f"/#/experiments/{experiment}/runs"
    [run] = client.search_runs([experiment], "params.method = 'fedprox'")
    assert (run.data.params["fedprox.mu"], run.data.params["budget"]) == ("0.25", "smoke")
    curve = client.get_metric_history(run.info.run_id, "test/dim")
    assert [(point.step, point.value) for point in curve] == [
        (entry["round"], entry["scores"]["dim"]) for entry in record["history"]
    ]


def test_python_names_the_folder_that_hides_a_package(tmp_path):
    (tmp_path / "methods").mkdir()
    (tmp_path / "methods/__init__.py").touch()
    command = [sys.executable, "-c", "import fedshift"]
    outcome = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "hides fedshift's own package 'methods'" in outcome.stderr


NO_SOCKETS = """
import sys
def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("PHONES HOME", event, details, file=sys.stderr)
        raise OSError
    if event == "import" and details[0] == "mlflow.version":
        print("LOADS MLFLOW", "torch" in sys.modules, file=sys.stderr)
sys.addaudithook(refuse)
"""


@pytest.mark.slow
def test_a_run_opens_no_connection_and_loads_mlflow_in_another_process(tmp_path, shapes):
    (tmp_path / "sitecustomize.py").write_text(NO_SOCKETS)  # which every process reads
    # MLflow also keeps quiet where it sees pytest or CI, so the run gets none of their variables.
    variables = {name: os.environ[name] for name in ("PATH", "FEDSHIFT_CACHE", "HF_HOME")}
    words = ["run", "--method", "fedavg", "--budget", "smoke", "--device", "cpu", "--dataset"]
    outcome = subprocess.run(
        [COMMAND, *words, shapes],
        cwd=tmp_path,
        env=variables
        | {"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(map(str, [tmp_path, HOME]))},
        capture_output=True,
        text=True,
    )
    assert outcome.returncode == 0 and (tmp_path / "runs/mlflow.db").exists()
    assert "PHONES HOME" not in outcome.stderr
    assert "LOADS MLFLOW False" in outcome.stderr and "LOADS MLFLOW True" not in outcome.stderr
    assert [run.info.status for run in MlflowStore(tmp_path / "runs").runs()] == ["FINISHED"]
