"""The machine that runs are made on."""

import logging
import os
import platform
import re
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from benchmark.builds import remedy
from benchmark.gpus import prefer_the_freest
from data_modules.errors import InputError

log = logging.getLogger("fedshift")
DEVICES = Path("/dev")
VISIBLE = "CUDA_VISIBLE_DEVICES"
AMPERE = 8  # the first compute capability with bf16
PACKAGES = ("fedshift", "torch", "torchvision", "lightning", "numpy", "timm", "open_clip_torch")


def choose_device(name: str) -> torch.device:
    """It need not be here: its runs may be finished, or go to a cluster."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
        if name == "cpu" and (fault := unused_gpu()):
            if variable := _gpu_given_by():
                raise InputError(
                    f"{variable} gives this job a GPU that it cannot use. {fault} "
                    "--device cpu trains without it."
                )
            log.warning("This machine has an NVIDIA GPU, but runs will use the CPU. %s", fault)
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9][0-9]?))?", name):
        raise InputError(f"Unknown device '{name}'. Choose auto, cpu, cuda, cuda:N or mps.")
    return torch.device(name)


def is_here(device: torch.device) -> bool:
    if device.type == "cuda":  # the count alone includes GPUs whose driver is too old
        return torch.cuda.is_available() and (device.index or 0) < torch.cuda.device_count()
    return device.type == "cpu" or torch.backends.mps.is_available()


def require(device: torch.device) -> None:
    if device.type == "mps" and not is_here(device):
        raise InputError(
            "There is no device mps. It needs a Mac with Apple silicon, a recent macOS, and a "
            "Python built for arm64. Use --device cpu."
        )
    if not is_here(device):
        raise InputError(
            f"There is no device {device}: PyTorch sees {torch.cuda.device_count()} GPUs. "
            + (unused_gpu() or "Use --device cpu, or --ray for a cluster's GPUs.")
        )
    try:
        prefer_the_freest(device)
        (torch.ones(1, device=device) + 1).item()
    except RuntimeError as fault:
        cause = str(fault).partition("\n")[0]
        advice = remedy() if device.type == "cuda" else "Use --device cpu."
        if re.search("out of memory|busy", cause):
            advice = "Other programs hold it. Wait for them, or choose another --device."
        raise InputError(f"PyTorch cannot use {device} ({cause}). {advice}") from fault


def unused_gpu() -> str | None:
    """The reason and the remedy, if a GPU is there and has not been hidden on purpose."""
    if torch.cuda.is_available() or _gpus_are_hidden() or not (_has_a_gpu() or _gpu_given_by()):
        return None
    if not torch.version.cuda:
        return f"PyTorch {torch.__version__} was built without CUDA. {remedy()}"
    visible = os.environ.get(VISIBLE)
    among = f" among {VISIBLE}={visible}" if visible else ""
    return f"PyTorch's build for CUDA {torch.version.cuda} can start no GPU{among}. {remedy()}"


def _has_a_gpu() -> bool:
    return any(DEVICES.glob("nvidia[0-9]*"))


def _gpus_are_hidden() -> bool:
    return os.environ.get(VISIBLE) in ("", "-1", "NoDevFiles")


def _gpu_given_by() -> str | None:
    """A shell's profile may name a GPU on every machine, so that counts only where there is one."""
    given = [name for name in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS") if os.environ.get(name)]
    given += [VISIBLE] if os.environ.get(VISIBLE) and _has_a_gpu() else []
    return given[0] if given else None


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.get_device_properties(device).major >= AMPERE)
    with suppress(OSError):
        return bool(re.search(r"bf16\b", Path("/proc/cpuinfo").read_text()))
    return False


@cache
def environment(device: torch.device) -> dict[str, Any]:
    return {
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
        "device": _processor() if device.type == "cpu" else _gpu(device),
        "commit": _commit(),
    } | ({"tf32": True} if device.type == "cuda" else {})


def _gpu(device: torch.device) -> str:
    if device.type == "mps":
        return "Apple GPU"
    return torch.cuda.get_device_name(device) if is_here(device) else "another machine's GPU"


def _processor() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*:\s*(.+)", Path("/proc/cpuinfo").read_text()):
            return name[1]
    return platform.processor() or platform.machine()


def _commit() -> str | None:
    checkout = Path(__file__).parents[1]
    if (checkout / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
            return (
                subprocess.check_output(command, cwd=checkout, stderr=subprocess.DEVNULL)
                .decode()
                .strip()
            )
    return None
