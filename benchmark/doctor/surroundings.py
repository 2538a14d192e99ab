"""Python, the cores and the memory, the folders and MLflow. None of this needs PyTorch."""

import os
import platform
import re
import shutil
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile

import loky

from benchmark.doctor.finding import Finding, first_line, gigabytes
from benchmark.records.mlflow_store import MlflowStore
from data_modules.support.files import cache_directory

CGROUPS, OWN_CGROUP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
LEAST_MEMORY = 1.5e9  # the libraries, MLflow and one small run
LEAST_DISK = 1e9


def software() -> list[Finding]:
    system = f"{platform.system()} {platform.machine()}"
    python = f"Python {platform.python_version()} in {sys.prefix}"
    return [Finding("fedshift", f"{version('fedshift')} on {system}, {python}")]


def resources() -> list[Finding]:
    cores = Finding("cores", f"{loky.cpu_count()} of {os.cpu_count()} may be used")
    if not (memory := _memory()):
        return [cores, Finding("memory", "not known")]
    remedy = f"A run needs {gigabytes(LEAST_MEMORY)}. Ask for more, as with Slurm's --mem."
    return [cores, Finding("memory", gigabytes(memory), remedy if memory < LEAST_MEMORY else None)]


def folders(out: Path, data_root: Path | None) -> list[Finding]:
    from huggingface_hub.constants import HF_HUB_CACHE

    return [
        _writable("output", out.absolute(), "--out"),
        _writable("cache", cache_directory(), "FEDSHIFT_CACHE"),
        _writable("weights", Path(HF_HUB_CACHE), "HF_HOME"),
        _readable(data_root) if data_root else Finding("data", "no --data-root: it is downloaded"),
    ]


def mlflow(out: Path) -> Finding:
    store = MlflowStore(out)
    try:
        store.check()
    except Exception as fault:  # each of MLflow's stores has its own errors
        found = _without_password(f"{store.uri}: {first_line(fault)}")
        remedy = "Mend that, or check the MLFLOW_ variables. Runs train and are recorded meanwhile."
        return Finding("MLflow", found, remedy)
    return Finding("MLflow", _without_password(store.uri))


def _memory() -> int | None:
    """The machine's, or less if a container or a batch job is held to less."""
    sizes = []
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError):
        for kind, own in re.findall(r"^\d+:(memory|):/(.*)", OWN_CGROUP.read_text(), re.MULTILINE):
            for group in (Path(own), *Path(own).parents):
                limit = CGROUPS / kind / group / ("memory.limit_in_bytes" if kind else "memory.max")
                with suppress(OSError, ValueError):
                    sizes.append(int(limit.read_text()))
    return min(sizes, default=None)


def _writable(subject: str, folder: Path, setting: str) -> Finding:
    """It is not made: the nearest folder above it is tried."""
    try:
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        TemporaryFile(dir=nearest).close()
        free = shutil.disk_usage(nearest).free
    except OSError as fault:
        found = f"{folder} cannot be written: {fault.strerror}"
        return Finding(subject, found, f"Choose another folder with {setting}.")
    remedy = f"Free some space, or choose another folder with {setting}."
    found = f"{folder}, {gigabytes(free)} free"
    return Finding(subject, found, remedy if free < LEAST_DISK else None)


def _readable(root: Path) -> Finding:
    try:
        next(root.expanduser().iterdir(), None)
    except OSError as fault:
        remedy = "Name the folder of your datasets with --data-root or FEDSHIFT_DATA."
        return Finding("data", f"{root} cannot be read: {fault.strerror}", remedy)
    return Finding("data", str(root))


def _without_password(text: str) -> str:
    """People paste this report."""
    return re.sub(r"://[^/\s]*@", "://***@", text)
