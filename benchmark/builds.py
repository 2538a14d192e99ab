"""Which build of PyTorch suits this machine's GPUs. The installer reads this before anything is
installed, so it needs only the standard library."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

USUAL = "cu130"
"""What PyPI has for Linux."""
OLDER = "cu126"
FIRST_DRIVER = {USUAL: 580, OLDER: 525}
OLDEST, TURING, BLACKWELL = 5.0, 7.5, 10.0  # compute capabilities
PATIENCE = 30
MODULE = Path("/proc/driver/nvidia/version")


class Driver(NamedTuple):
    version: str
    capabilities: list[float]
    """Of its GPUs. An old driver does not tell them."""


class Build(NamedTuple):
    name: str
    """As in the address of PyTorch's index."""
    reason: str


def find_driver() -> Driver | None:
    for fields in ("driver_version,compute_cap", "driver_version"):
        command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
        try:
            answer = subprocess.check_output(
                command, text=True, stderr=subprocess.DEVNULL, timeout=PATIENCE
            )
        except (OSError, subprocess.SubprocessError):
            continue
        if rows := [line.split(", ") for line in answer.splitlines() if line[:1].isdigit()]:
            return Driver(rows[0][0], [float(c) for row in rows for c in row[1:] if c[0].isdigit()])
    with suppress(OSError):  # a container may have the driver without its tools
        if version := re.search(r"NVRM.*? (\d{3,}\.[\d.]+)", MODULE.read_text()):
            return Driver(version[1], [])
    return None


def build_for(driver: Driver | None) -> Build:
    if not driver:
        return Build("cpu", "no NVIDIA driver answers")
    release = int(driver.version.partition(".")[0])
    oldest, newest = (pick(driver.capabilities, default=TURING) for pick in (min, max))
    if newest < OLDEST:
        return Build("cpu", f"no build has kernels for compute capability {newest}")
    if newest >= BLACKWELL and release < FIRST_DRIVER[USUAL]:
        needed = FIRST_DRIVER[USUAL]
        return Build(USUAL, f"this GPU needs CUDA 13, so update driver {release} to {needed}")
    if release < FIRST_DRIVER[OLDER]:
        needed = FIRST_DRIVER[OLDER]
        return Build("cpu", f"driver {release} is too old, and a GPU needs {needed} or newer")
    if oldest < TURING and newest < BLACKWELL:
        return Build(OLDER, f"CUDA 13 has no kernels for compute capability {oldest}")
    if release < FIRST_DRIVER[USUAL]:
        return Build(OLDER, f"driver {release} is too old for CUDA 13")
    return Build(USUAL, f"driver {release} and its GPUs support CUDA 13")


def remedy() -> str:
    """For a GPU that the installed build cannot use."""
    if not (driver := find_driver()):
        return "No NVIDIA driver answers: make `nvidia-smi` work. A container needs the GPU passed."
    name, reason = build_for(driver)
    if name == "cpu":
        return f"No build can use it: {reason}."
    return (
        f"The build for this machine is {name}: {reason}. Run `make install TORCH_BUILD={name}`, "
        f"or install torch and torchvision from https://download.pytorch.org/whl/{name}."
    )
