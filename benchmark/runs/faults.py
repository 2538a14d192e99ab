"""An exception in one line, with the place that its reader can fix."""

import sysconfig
import traceback
from pathlib import Path

from data_modules.errors import InputError, WriteError

OWN_PACKAGES = ["fedshift", "benchmark", "baselines", "methods", "data_modules"]
HOME = Path(__file__).resolve().parents[2]


def describe(fault: Exception) -> str:
    """With the last line of the user's that it passed through, or else the last of the suite's."""
    if isinstance(fault, InputError | WriteError):
        return str(fault)
    if isinstance(fault, SyntaxError):
        return f"SyntaxError: {fault}"  # which names its file and line
    frames = traceback.extract_tb(fault.__traceback__)
    outside = [frame for frame in frames if not in_a_library(frame.filename)]
    users = [frame for frame in outside if not _in_the_suite(frame.filename)]
    frame = (users or outside or frames)[-1]
    return f"{type(fault).__name__}: {fault} ({Path(frame.filename).name}, line {frame.lineno})"


def in_a_library(file: str) -> bool:
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return bool(installed) or file.startswith(("<", sysconfig.get_path("stdlib")))


def _in_the_suite(file: str) -> bool:
    return any(Path(file).resolve().is_relative_to(HOME / package) for package in OWN_PACKAGES)
