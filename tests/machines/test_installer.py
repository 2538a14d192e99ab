"""The choice of PyTorch's build, with made-up drivers and a made-up pip."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import environment
import install
from benchmark import builds
from benchmark.builds import Driver

HOME = Path(__file__).parents[2]
V100 = Driver("580.65.06", [7.0])


@pytest.mark.parametrize(
    ("answer", "build", "reason"),
    [
        ("580.65.06, 9.0", "cu130", "support CUDA 13"),
        ("580.65.06, 7.0", "cu126", "no kernels for compute capability 7.0"),
        ("580.65.06, 8.0\n580.65.06, 6.1", "cu126", "capability 6.1"),
        ("535.104.05, 8.0", "cu126", "driver 535 is too old"),
        ("570.86, 12.0", "cu130", "update driver 570 to 580"),
        ("590.1, [N/A]", "cu130", "support CUDA 13"),
        ("470.82.01", "cpu", "525 or newer"),
        ("470.82.01, 3.7", "cpu", "no build has kernels"),
        ("No devices were found", "cpu", "no NVIDIA driver"),
    ],
)
def test_the_build_follows_the_driver_and_the_gpu(tmp_path, monkeypatch, answer, build, reason):
    (program := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{answer}'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(builds, "MODULE", tmp_path / "none")
    chosen = builds.build_for(builds.find_driver())
    assert chosen.name == build and reason in chosen.reason


def test_a_driver_without_its_tools_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(builds, "MODULE", tmp_path / "version")
    builds.MODULE.write_text("NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug")
    assert builds.find_driver() == ("535.104.05", [])


@pytest.fixture
def pip(monkeypatch, tmp_path):
    pip = SimpleNamespace(tried=[], packages={}, settings="", fails="nothing", driver=None)

    def run(words, **_):
        failed = any(pip.fails in word for word in words)
        if "--no-deps" in words:
            build = words[-3].rpartition("/")[2] if "--index-url" in words else "cu130"
            pip.tried.append(build + " again" * ("--force-reinstall" in words))
            pip.packages |= {} if failed else {"torch": f"2+{build}"}
        elif "install" in words:
            pip.tried.append("pinned" if "--constraint" in words else "lower bounds")
        elif "uninstall" in words:
            pip.tried.append(f"without {' '.join(words[5:])}")
        return subprocess.CompletedProcess(words, int(failed), pip.settings)

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(install.platform, "system", lambda: "Linux")
    monkeypatch.setattr(install, "find_driver", lambda: pip.driver)
    monkeypatch.setattr(install, "installed", lambda: pip.packages)
    monkeypatch.setattr(install, "STAMP", tmp_path / "torch-build")
    monkeypatch.setenv("PATH", str(tmp_path))
    return pip


@pytest.mark.parametrize(
    ("asked", "machine", "expected"),
    [
        ("", {}, ["cpu", "pinned"]),
        ("", {"driver": V100}, ["cu126", "pinned"]),
        ("", {"driver": V100, "fails": "cu126"}, ["cu126", "pinned"]),
        ("", {"settings": "global.index-url='file:///mirror'"}, ["pinned"]),
        ("", {"fails": "--constraint"}, ["cpu", "pinned", "cpu", "lower bounds"]),
        ("", {"packages": {"torch": "2+cu126"}}, ["cu126", "pinned"]),
        ("cu130", {"packages": {"torch": "2+cpu"}}, ["cu130 again", "pinned"]),
        (
            "auto",
            {"driver": V100, "packages": {"torch": "2", "nvidia-cublas": "", "nvidia-ml-py": ""}},
            ["cu126 again", "without nvidia-cublas", "pinned"],
        ),
    ],
)
def test_which_torch_is_installed(pip, monkeypatch, asked, machine, expected):
    vars(pip).update(machine)
    monkeypatch.setenv("TORCH_BUILD", asked)
    assert install.main([]) == 0 and pip.tried == expected


@pytest.mark.parametrize(("asked", "said"), [("cu999", "cannot be had"), ("12.6", "takes auto")])
def test_no_other_build_takes_the_place_of_one_that_is_asked_for(pip, monkeypatch, asked, said):
    pip.fails = asked
    monkeypatch.setenv("TORCH_BUILD", asked)
    assert said in install.main([]) and "pinned" not in pip.tried


def test_make_installs_again_for_another_build_or_a_lost_python(tmp_path, monkeypatch):
    def installs(*words):
        command = ["make", "-n", "-f", HOME / "Makefile", "install", *words]
        return "install.py" in subprocess.check_output(command, cwd=tmp_path, text=True)

    for name in ("TORCH_BUILD", "MAKEFLAGS"):
        monkeypatch.delenv(name, raising=False)
    for name in ("pyproject.toml", ".ci/known-good.txt", ".venv/torch-build", ".venv/installed"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("cpu")
    assert installs()
    (tmp_path / ".venv/bin").mkdir()
    (tmp_path / ".venv/bin/python").symlink_to(sys.executable)
    assert [installs(f"TORCH_BUILD={b}") for b in ("", "cpu", "cu126")] == [False, False, True]


def test_a_python_without_pip_is_told_the_cure_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "find_spec", lambda _: None)
    said = environment.main(tmp_path / "env")
    assert f"apt install python3.{sys.version_info.minor}-venv" in said and not any(
        tmp_path.iterdir()
    )


@pytest.mark.install
def test_make_mends_half_an_environment(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    for name in ("Makefile", "pyproject.toml", ".ci/known-good.txt", "tools/environment.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(HOME / name, tmp_path / name)
    (tmp_path / "tools/install.py").write_text(
        "import os, pip; print('for', os.environ['TORCH_BUILD'])"
    )
    command = ["make", "install", f"PYTHON={sys.executable}", "TORCH_BUILD=cu126"]
    said = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"MAKEFLAGS": ""})
    assert b"for cu126" in said and (tmp_path / ".venv/installed").exists()
