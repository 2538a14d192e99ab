"""Python takes the commands' flags, and a method without a file."""

import ast
import inspect
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest

import fedshift as api
from baselines.drift.fedprox import FEDPROX
from benchmark.cli import train, tune
from benchmark.registry.objects import object_digest

HOME = Path(__file__).parents[2]
CELL = """
import torch
from fedshift import Client, Method, Settings, tunable

SCALE = 2.0

def penalty(features):
    return SCALE * features.square().mean()

class MySettings(Settings):
    weight: float = tunable(0.1, search=(0.01, 1))

class Mine(Client[MySettings]):
    def feature_loss(self, features, batch):
        return self.settings.weight * penalty(features)

    @torch.no_grad()
    def on_train_end(self):
        super().on_train_end()
        self.log("ended", 1)

MINE = Method(name="mine", client=Mine, settings=MySettings, network=lambda network, _: network)
"""


def defined(source=CELL):
    exec(source, cell := {"__name__": "__main__"})
    return cell["MINE"]


@pytest.mark.parametrize("command", [train.run, train.table, tune.tune])
def test_each_flag_is_a_keyword(command):
    parameters = inspect.signature(getattr(api, command.__name__)).parameters
    [options] = get_args(parameters["options"].annotation)
    flags = inspect.signature(command).parameters.keys() - {"context", "as_json", "yes"}
    assert flags <= {*parameters, *options.__annotations__}


def test_keywords_give_the_commands_run(fedshift, shapes):
    flags = {"backbone": "cnn", "rounds": 1, "clients": 4, "alpha": 5, "budget": "smoke"}
    words = [f"--{flag}={value}" for flag, value in flags.items()]
    record = fedshift("run --method fedavg --json --dataset", shapes, *words).json
    run = api.run("fedavg", shapes, metric="balanced-accuracy", **flags)
    assert run["id"] == record["id"] and run["mean"] == record["history"][-1]["balanced"]["mean"]
    with pytest.raises(api.InputError, match="Unknown keyword 'grid'"):
        api.run("fedavg", shapes, grid={"lr": [1]})


def test_a_dry_run_says_which_layer_set_each_value(fedshift, shapes):
    options = {"methods": "fedpall", "dataset": shapes, "budget": "cpu", "dry_run": True}
    [run] = api.table("fedpte-1", settings={"rounds": 3}, **options).to_dict("records")
    layers = {"rounds": "--set", "batch_size": "budget", "momentum": "table"}
    layers |= {"backbone": "method", "lr": "tuned value", "fedpall.adversarial": "tuned value"}
    assert layers.items() <= run["set_by"].items() and not Path("runs").exists()
    shown = fedshift("table fedpte-1 --dry-run --set rounds=3 --methods fedpall --dataset", shapes)
    assert re.search(r"rounds +3 +\(--set\)", shown.out) and "(tuned value)" in shown.out


@pytest.mark.slow
def test_an_object_trains_in_workers_as_its_file_does(fedshift, shapes):
    Path("mine.py").write_text(CELL)
    options = {"dataset": shapes, "budget": "smoke", "seeds": 2, "settings": {"mine.weight": 0.5}}
    api.table("fedpte-1", methods="mine.py", out="file", jobs=1, **options)
    api.table("fedpte-1", methods=[mine := defined()], jobs=2, **options)
    by_file, by_object = (
        api.history(out).sort_values(["seed", "round"]) for out in ("file", "runs")
    )
    assert by_object["loss"].tolist() == by_file["loss"].tolist() and len(by_file) >= 2

    run = by_object["id"].iloc[0]
    with pytest.raises(api.InputError, match="file or object"):
        api.export(run)
    assert api.load(api.export(run, method=mine)[0], method=mine).classes == ["0", "1", "2"]
    assert len(api.tune("fedpte-1", 1, methods=mine, dataset=shapes, budget="smoke")) == 1


@pytest.mark.parametrize(
    "edit",
    [
        ("SCALE = 2.0", "SCALE = 3.0"),
        ("square", "abs"),
        ("weight * penalty", "weight / penalty"),
        ('"ended", 1', '"ended", 2'),
        ("_: network", "_: network.eval()"),
    ],
)
def test_an_objects_version_follows_its_code_and_not_its_comments(edit):
    version = object_digest(defined())
    assert object_digest(defined(f"# A comment\n\nUNUSED = 1\n{CELL}")) == version
    assert object_digest(defined(CELL.replace(*edit))) != version


@pytest.mark.slow
def test_an_object_that_reads_a_lock_runs_in_one_process_and_is_refused_in_two(fedshift, shapes):
    locked = f"import threading\nLOCK = threading.Lock()\n{CELL}"
    mine = defined(locked.replace("return SCALE", "assert LOCK\n    return SCALE"))
    options = {"methods": mine, "dataset": shapes, "budget": "smoke", "seeds": 2}
    with pytest.raises(api.InputError, match="Give jobs=1"):
        api.table("fedpte-1", jobs=2, **options)
    assert api.table("fedpte-1", jobs=1, **options).notna().all(axis=None)


def test_an_installed_object_is_its_name_and_a_changed_copy_needs_another(fedshift, shapes):
    options = {"budget": "smoke", "rounds": 1}
    assert api.run(FEDPROX, shapes, **options).id == api.run("fedprox", shapes, **options).id
    with pytest.raises(api.InputError, match="'fedprox' is taken"):
        api.run(replace(FEDPROX, revision=9), shapes, **options)


def test_whatever_a_built_in_method_takes_from_the_engine_is_public():
    files = [path for home in ("baselines", "methods") for path in HOME.glob(f"{home}/**/*.py")]
    imports = {
        (node.module, alias.name)
        for path in [*files, HOME / "fedshift.py"]
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("benchmark", "data_mod"))
        for alias in node.names
    }
    assert {name for _, name in imports} == set(api.__all__)
    assert all(getattr(api, name) is getattr(import_module(m), name) for m, name in imports)
