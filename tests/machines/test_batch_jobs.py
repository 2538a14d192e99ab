"""Runs under the variables that Slurm and other launchers set."""

import os
import subprocess
from pathlib import Path

import pytest
import torch

from benchmark import builds, machine
from benchmark.federation import local_training
from toys import blobs, digest

SCRIPT = Path(__file__).parents[2] / "examples/slurm_array.sh"
LAUNCHERS = {
    "sbatch": "SLURM_NTASKS=4 SLURM_JOB_NAME=a SLURM_PROCID=0",
    "srun": "SLURM_NTASKS=4 SLURM_NTASKS_PER_NODE=4 SLURM_JOB_NAME=a SLURM_PROCID=3",
    "torchrun": "TORCHELASTIC_RUN_ID=a WORLD_SIZE=4 RANK=3 LOCAL_RANK=3",
    "lsf": "LSB_JOBID=1 LSB_DJOB_RANKFILE=none JSM_NAMESPACE_LOCAL_RANK=1 JSM_NAMESPACE_SIZE=4",
    "fabric": "LT_CLI_USED=1 LT_DEVICES=4 LT_STRATEGY=ddp LT_PRECISION=bf16-mixed",
}
DRY_RUN = "table fedpte-1 --methods fedavg --budget smoke --dry-run"


@pytest.mark.parametrize("loop", ["fabric", "trainer"])
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_client_trains_alone_under_any_launcher(launcher, loop, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("another project's")
    expected = digest(blobs("fedavg", settings={"loop": loop}))
    for assignment in LAUNCHERS[launcher].split():
        monkeypatch.setenv(*assignment.split("="))
    monkeypatch.setattr(local_training, "_fabric", local_training._fabric.__wrapped__)
    assert digest(blobs("fedavg", settings={"loop": loop})) == expected


@pytest.fixture
def v100(fedshift, monkeypatch):
    """With a build that has no CUDA."""
    machine.DEVICES.mkdir()
    (machine.DEVICES / "nvidia0").touch()
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(builds, "find_driver", lambda: builds.Driver("550.54", [7.0]))


@pytest.mark.parametrize("variable", ["SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "CUDA_VISIBLE_DEVICES"])
def test_a_job_that_cannot_use_its_gpu_stops(fedshift, v100, monkeypatch, variable):
    monkeypatch.setenv(variable, "0")
    outcome = fedshift("table fedpte-1 --methods fedavg --budget smoke")
    assert outcome.code == 2 and not Path("runs").exists()
    assert f"{variable} gives" in outcome.err and "make install TORCH_BUILD=cu126" in outcome.err
    assert fedshift(DRY_RUN, "--device=cpu").code == 0


def test_a_gpu_that_was_not_asked_for_costs_a_warning(fedshift, v100, monkeypatch):
    outcome = fedshift(DRY_RUN)
    assert outcome.code == 0 and "built without CUDA. The build for" in outcome.err
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "NVIDIA" not in fedshift(DRY_RUN).err
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")  # as a shell's profile does on a login node
    (machine.DEVICES / "nvidia0").unlink()
    assert fedshift(DRY_RUN).code == 0


def test_the_tasks_of_the_slurm_script_share_out_a_table(fedshift):
    def planned(*words):
        return [run["id"] for run in fedshift("", *words, "--dry-run", "--json").json["runs"]]

    flags, runs = ["fedpte-1", "--budget=smoke", "--methods=fedavg", "--seeds=3"], []
    for task in "01":
        own = {"SLURM_ARRAY_TASK_ID": task, "SLURM_ARRAY_TASK_COUNT": "2", "FEDSHIFT": "echo"}
        words = subprocess.check_output([SCRIPT, *flags], env=os.environ | own, text=True)
        runs += planned(*words.split())
    assert sorted(runs) == sorted(planned("table", *flags, "--device=cuda")) and len(runs) == 3
