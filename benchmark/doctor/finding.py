"""One line of the doctor's report."""

from typing import NamedTuple


class Finding(NamedTuple):
    subject: str
    found: str
    remedy: str | None = None
    """Only a fault has one."""


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"


def first_line(fault: Exception) -> str:
    return str(fault).strip().partition("\n")[0][:300] or type(fault).__name__
