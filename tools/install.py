"""Installs fedshift, and the extras that are named, into the environment that runs this.
TORCH_BUILD names PyTorch's build, and without it an installed build is kept."""

import os
import platform
import re
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

HOME = Path(__file__).parents[1]
sys.path.insert(0, str(HOME))

from benchmark.builds import USUAL, build_for, find_driver  # noqa: E402

KNOWN_GOOD = HOME / ".ci/known-good.txt"
STAMP = Path(sys.prefix) / "torch-build"  # by which make sees that another is asked for
WHEELS = "https://download.pytorch.org/whl"
PIP = [sys.executable, "-m", "pip"]


def pip(*words):
    return subprocess.run([*PIP, *map(str, words)]).returncode == 0


def installed():
    return {package.name.lower(): package.version for package in distributions() if package.name}


def has_own_index():
    settings = subprocess.run([*PIP, "config", "list"], capture_output=True, text=True).stdout
    return re.search(r"\.(index-url|extra-index-url|no-index|find-links)=", settings)


def automatic_build():
    """None for whatever pip finds."""
    driver = find_driver()
    # NVIDIA's tools without a driver mark a login node, whose jobs will have one.
    if not driver and (has_own_index() or shutil.which("nvidia-smi")):
        return None
    name, reason = build_for(driver)
    print(f"PyTorch's build is {name}: {reason}.", flush=True)
    if not driver:
        print(f"For a cluster's GPUs, run: make install TORCH_BUILD={USUAL}", flush=True)
    return name


def present_build():
    version = installed().get("torch")
    return version and (version.partition("+")[2] or USUAL)


def install_torch(build, versions):
    """Without its dependencies, which come from pip's usual index with fedshift's."""
    source = [] if build == USUAL else ["--index-url", f"{WHEELS}/{build}"]
    again = ["--force-reinstall"] if present_build() not in (None, build) else []
    if not pip("install", *versions, *again, "--no-deps", *source, "torch", "torchvision"):
        return False
    # Two releases of CUDA's libraries write some of the same files.
    stale = [name for name in installed() if re.match(r"nvidia.(?!ml.py)", name)]
    return not (again and stale) or pip("uninstall", "--yes", *stale)


def main(extras):
    asked = os.environ.get("TORCH_BUILD", "")
    if not re.fullmatch(r"|auto|cpu|cu\d{3}", asked):
        return f"TORCH_BUILD takes auto, cpu, or a CUDA build such as {USUAL}, not '{asked}'."
    if platform.system() != "Linux":  # only there does PyPI's torch bring CUDA along
        if asked.startswith("cu"):
            return f"TORCH_BUILD={asked} is for Linux."
        build = None
    else:
        build = asked or present_build() or "auto"
        build = automatic_build() if build == "auto" else build
    package = ["--editable", f"{HOME}[{','.join(extras)}]" if extras else HOME]
    for versions in (["--constraint", KNOWN_GOOD], []):
        fetched = not build or install_torch(build, versions)
        refused = not fetched and build == asked
        if not fetched and not refused:
            print(f"The {build} build cannot be had, so pip's usual one is taken.", flush=True)
        if not refused and pip("install", *versions, *package):
            STAMP.write_text(present_build() or "")
            return 0
        if versions:
            print("The tested versions cannot be had. Trying from the lower bounds.", flush=True)
    return f"PyTorch's {build} build cannot be had. pip's lines above say why." if refused else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
