"""A partition that a function in a user's file computes."""

import importlib
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from types import ModuleType

import numpy as np
from numpy.random import Generator
from pydantic import StrictInt, TypeAdapter, ValidationError

from benchmark.faults import SUITE_PACKAGES, describe, in_a_library, is_a_stop
from benchmark.randomness import keyed
from data_modules.errors import InputError
from data_modules.samples import Array

FUNCTION = "partition(labels, clients, rng)"
ROWS = TypeAdapter(list[list[StrictInt]])


def computed(path: Path, labels: Array, clients: int, rng: Generator) -> list[list[int]]:
    """Each run calls the function anew, so it is refused unless it repeats itself."""
    held, again = (_called(path, labels, clients, deepcopy(rng)) for _ in range(2))
    if held != again:
        raise InputError(
            f"{path} gives other clients each time, so a table's rows would not share them. "
            f"Draw from the `rng` of {FUNCTION}."
        )
    if strays := [row for rows in held for row in rows if not 0 <= row < len(labels)]:
        raise InputError(f"{path} names the row {strays[0]}, and there are {len(labels):,} labels.")
    return held


@contextmanager
def importing_beside(path: Path) -> Iterator[None]:
    """The modules beside the file can be imported, and are read anew."""
    folder = path.resolve().parent
    names = {entry.stem for entry in folder.iterdir()} - {*SUITE_PACKAGES, "__main__"}

    def forget() -> dict[str, ModuleType]:
        loaded = [name for name in sys.modules if name.partition(".")[0] in names]
        files = {name: getattr(sys.modules[name], "__file__", None) for name in loaded}
        return {
            n: sys.modules.pop(n) for n, file in files.items() if file and not in_a_library(file)
        }

    earlier, places, bytecode = forget(), list(sys.path), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # it would hide an edit of the same size within a second
    importlib.invalidate_caches()
    try:
        yield
    finally:
        forget()
        sys.modules.update(earlier)
        sys.path[:], sys.dont_write_bytecode = places, bytecode


def _called(path: Path, labels: Array, clients: int, rng: Generator) -> list[list[int]]:
    try:
        # Published code mostly draws from the global generators.
        with importing_beside(path), keyed("partition", int(deepcopy(rng).integers(2**32))):
            function = runpy.run_path(str(path)).get("partition")
            result = function and function(labels.copy(), clients, rng)
            held = result if result is None else [np.asarray(rows).tolist() for rows in result]
    except (Exception, SystemExit) as fault:
        if is_a_stop(fault):
            raise
        raise InputError(f"{path} gives no partition: {describe(fault)}") from fault
    try:
        return ROWS.validate_python(held)
    except ValidationError:
        raise InputError(
            f"{path} must define {FUNCTION}, which returns a list of row numbers for each client."
        ) from None
