"""The package works without its checkout."""

import json
import os
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

HOME = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]


def wheel(folder):
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, HOME], check=True)
    return next(folder.glob("*.whl"))


def repository(folder):
    if not (HOME / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{HOME.as_uri()}"


@pytest.mark.install
@pytest.mark.parametrize("source", [wheel, repository])
def test_an_install_runs_table_1_in_a_folder_with_its_own_packages(source, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [packages], python = tmp_path.glob("env/lib/*/site-packages"), tmp_path / "env/bin/python"
    subprocess.run([*PIP, "--python", python, "install", "--no-deps", source(tmp_path)], check=True)
    # Only the dependencies: a plain path does not follow the link to the checkout that is there.
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    for package in ("methods", "benchmark"):
        (tmp_path / "work" / package).mkdir(parents=True)
        (tmp_path / "work" / package / "__init__.py").write_text("raise SystemExit('not ours')")

    def fedshift(words):
        command = [python.with_name("fedshift"), *words.split()]
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.check_output(command, cwd=tmp_path / "work", env=variables)

    fedshift("new mine")
    words = "table fedpte-1 --add mine.py --budget smoke --device cpu --jobs 1 --json"
    runs = json.loads(fedshift(words))["runs"]
    assert [run["status"] for run in runs].count("done") == len(runs) - 2 == 14  # two need CLIP
    assert runs[0]["config"]["lr"] != runs[-1]["config"]["lr"]  # the tuned values came along
    assert {run["environment"]["commit"] for run in runs} == {None}
    # The published runs came along too.
    reused = fedshift("table fedpte-1 --methods fedavg --device cpu --no-train --json")
    [run] = json.loads(reused)["runs"]
    assert run["environment"]["commit"]
    assert json.loads(fedshift("audit --json"))["cells"]
    assert "<script" in (tmp_path / "work/runs/leaderboard.html").read_text("utf-8")


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_loads_no_heavy_library(flag):
    command = [sys.executable, "-X", "importtime", "-m", "fedshift", flag]
    outcome = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in outcome.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"torch", "numpy", "pandas", "pydantic", "rich"}


def test_a_table_installs_no_extra():
    planned = subprocess.check_output(["make", "-nB", "table1-digit"], cwd=HOME, text=True)
    assert [line.split()[1:] for line in planned.splitlines() if "install.py" in line] == [
        ["tools/install.py"]
    ]
