"""Checkpoints are written atomically and read without executing code."""

import logging
import pickle
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from data_modules.support.files import write_bytes

log = logging.getLogger("fedshift")
FORMAT = 1


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    content = BytesIO()  # torch.save would report a full disk as a fault of its own
    torch.save({"format": FORMAT, **state}, content)
    write_bytes(path, content.getbuffer())


def load_checkpoint(path: Path, device: torch.device) -> dict[str, Any] | None:
    if not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive:  # torch.load skips the archive's checksums
            if archive.testzip():
                raise zipfile.BadZipFile
        place = "cpu" if device.type == "mps" else device
        state: dict[str, Any] = torch.load(path, map_location=place, weights_only=True)
    except torch.OutOfMemoryError:
        raise
    except (OSError, RuntimeError, zipfile.BadZipFile, pickle.UnpicklingError):
        log.warning("The checkpoint %s is damaged, so its run starts again.", path)
        return None
    if device.type == "mps":  # which has no 64 bits
        state = tree_map_only(
            torch.Tensor, lambda t: t if t.dtype == torch.float64 else t.to(device), state
        )
    return state
