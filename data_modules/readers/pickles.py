"""Pickles that hold arrays and plain values. Any other is refused."""

import io
import pickle
from typing import Any

from data_modules.errors import InputError

ALLOWED = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.numeric", "_frombuffer"),
}


def read_pickle(content: bytes, source: object) -> Any:
    try:
        return _ArrayUnpickler(io.BytesIO(content), encoding="latin1").load()  # Python 2's too
    except (EOFError, ValueError, pickle.UnpicklingError) as fault:
        raise InputError(f"{source} cannot be read: {fault}") from fault


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")  # renamed in NumPy 2
        if (module, name) not in ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only arrays are read")
        return super().find_class(module, name)
