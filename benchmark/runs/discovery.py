"""Finds methods: in the packages under the entry point `fedshift.methods`, or in a user's file."""

import importlib
import pkgutil
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType

from benchmark.federation import Method
from data_modules.errors import InputError, unknown
from data_modules.files import file_digest, short_hash
from data_modules.names import canonical, look_up

OWN_PACKAGES = ["fedshift", "benchmark", "baselines", "methods", "data_modules"]


@dataclass(frozen=True)
class Found:
    method: Method
    reference: str
    """What finds it again, in another process."""
    version: str
    """Changes when its results may: the declared revision, or a hash of a user's source."""


def find_method(name: str) -> Found:
    if name.endswith(".py"):
        return _from_file(Path(name).expanduser().resolve())
    base, plus, addition = name.rpartition("+")
    if plus:
        return _combined(find_method(base), find_method(addition))
    method = look_up("method", name, installed_methods())
    return Found(method, method.name, str(method.revision))


def _combined(base: Found, addition: Found) -> Found:
    if not addition.method.over:
        additions = [name for name, method in installed_methods().items() if method.over]
        raise unknown("addition to a method", addition.method.name, additions)
    reference = f"{base.reference}+{addition.reference}"
    return Found(addition.method.over(base.method), reference, f"{base.version}+{addition.version}")


@cache
def installed_methods() -> dict[str, Method]:
    found: dict[str, Method] = {}
    for entry_point in entry_points(group="fedshift.methods"):
        for module in _modules(importlib.import_module(entry_point.module)):
            for method in _methods_in(module):
                if found.setdefault(canonical(method.name), method) is not method:
                    raise InputError(f"Two installed methods are named '{method.name}'.")
    return {method.name: method for _, method in sorted(found.items())}


def _modules(root: ModuleType) -> Iterator[ModuleType]:
    yield root
    for module in pkgutil.walk_packages(getattr(root, "__path__", []), f"{root.__name__}."):
        yield importlib.import_module(module.name)


def _methods_in(module: ModuleType) -> list[Method]:
    return [value for value in vars(module).values() if isinstance(value, Method)]


@cache
def _from_file(path: Path) -> Found:
    if not path.is_file():
        raise InputError(f"The method file {path} does not exist.")
    installed = {canonical(name): method for name, method in installed_methods().items()}
    own = [m for m in _methods_in(_import(path)) if installed.get(canonical(m.name)) is not m]
    if len(own) != 1:
        raise InputError(
            f"{path} defines {len(own)} methods. It must define one, as in "
            "`MINE = Method(name='mine', client=MyClient)`."
        )
    if canonical(own[0].name) in installed:
        raise InputError(f"{path}: the name '{own[0].name}' is taken. Give your method another.")
    return Found(own[0], str(path), _source_hash(path))


def _import(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"fedshift_user_{short_hash(str(path))}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(str(path.parent))  # last, so that its helpers hide no installed package
    try:
        spec.loader.exec_module(module)
    except Exception as fault:
        frames = [f for f in traceback.extract_tb(fault.__traceback__) if f.filename == str(path)]
        line = f", line {frames[-1].lineno}" if frames else ""
        raise InputError(f"{path}{line}: {type(fault).__name__}: {fault}") from fault
    return module


def _source_hash(path: Path) -> str:
    """Of the file and the modules beside it that it imports, directly or not."""
    finder = ModuleFinder(path=[str(path.parent)], excludes=OWN_PACKAGES)
    try:
        finder.run_script(str(path))
        files = {file for m in finder.modules.values() if (file := getattr(m, "__file__", None))}
    except AttributeError:  # it cannot follow a folder without __init__.py
        files = {str(file) for file in path.parent.rglob("*.py")}
    return short_hash(sorted(file_digest(Path(file)) for file in files))
