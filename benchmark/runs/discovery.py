"""Finds methods: in the packages under the entry point `fedshift.methods`, or in a user's file."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType

from benchmark.federation import Method
from benchmark.runs.faults import OWN_PACKAGES, describe, in_a_library
from data_modules.errors import InputError, unknown
from data_modules.files import file_digest, short_hash
from data_modules.names import canonical, look_up
from data_modules.plugins import plugins, source_version


@dataclass(frozen=True)
class Found:
    method: Method
    reference: str
    """What finds it again, in another process."""
    version: str
    """Changes when its results may: the declared revision, or a hash of a user's source."""


_LOADED: dict[Path, Found] = {}


def find_method(name: str) -> Found:
    if name.endswith(".py"):
        return _from_file(Path(name).expanduser().resolve())
    known = {canonical(known): found for known, found in _installed().items()}
    base, plus, addition = name.rpartition("+")
    if plus and canonical(name) not in known:
        return _combined(find_method(base), find_method(addition))
    return look_up("method", name, _installed())


def installed_methods() -> dict[str, Method]:
    return {name: found.method for name, found in _installed().items()}


def forget_changed_files() -> None:
    """For a process, such as a notebook's, that outlives an edit to a method's file."""
    for path, found in list(_LOADED.items()):
        if not path.is_file() or _source_hash(path) != found.version:
            del _LOADED[path]


def _combined(base: Found, addition: Found) -> Found:
    if not addition.method.over:
        additions = [name for name, method in installed_methods().items() if method.over]
        raise unknown("addition to a method", addition.method.name, additions)
    reference = f"{base.reference}+{addition.reference}"
    return Found(addition.method.over(base.method), reference, f"{base.version}+{addition.version}")


@cache
def _installed() -> dict[str, Found]:
    """Another package's methods are run again whenever its source changes."""
    found: dict[str, Found] = {}
    for entry, root in sorted(plugins("methods").items(), key=lambda p: p[0] not in OWN_PACKAGES):
        source = "" if entry in OWN_PACKAGES else f"-{source_version('methods', entry)}"
        methods = (
            [root]
            if isinstance(root, Method)
            else [m for module in _modules(root) for m in _methods_in(module)]
        )
        for method in methods:
            new = Found(method, method.name, f"{method.revision}{source}")
            if found.setdefault(canonical(method.name), new).method is not method:
                raise InputError(f"Two installed methods are named '{method.name}'.")
    return {own.method.name: own for _, own in sorted(found.items())}


def _modules(root: ModuleType) -> Iterator[ModuleType]:
    yield root
    for module in pkgutil.walk_packages(getattr(root, "__path__", []), f"{root.__name__}."):
        yield importlib.import_module(module.name)


def _methods_in(module: ModuleType) -> list[Method]:
    return [value for value in vars(module).values() if isinstance(value, Method)]


def _from_file(path: Path) -> Found:
    if path not in _LOADED:
        _LOADED[path] = _read(path)
    return _LOADED[path]


def _read(path: Path) -> Found:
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
    for name in local_modules(path).keys() - {"__main__"}:
        if (file := getattr(sys.modules.get(name), "__file__", None)) and not in_a_library(file):
            del sys.modules[name]  # an earlier version, or another method's helper of that name
    importlib.invalidate_caches()
    # Cached bytecode would hide an edit of the same size within the same second.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        spec.loader.exec_module(module)
    except Exception as fault:
        raise InputError(f"{path} cannot be loaded: {describe(fault)}") from fault
    finally:
        sys.dont_write_bytecode = before
    return module


def _source_hash(path: Path) -> str:
    return short_hash(sorted(map(file_digest, set(local_modules(path).values()))))


def local_modules(path: Path) -> dict[str, Path]:
    """The file, and the modules beside it that it imports, directly or not."""
    finder = ModuleFinder(path=[str(path.parent)], excludes=OWN_PACKAGES)
    try:
        finder.run_script(str(path))
    except (SyntaxError, ImportError):  # importing it will say where
        return {"__main__": path}
    except AttributeError:  # it cannot follow a folder without __init__.py
        files = (file.relative_to(path.parent) for file in path.parent.rglob("*.py"))
        return {
            ".".join(f.with_suffix("").parts): path.parent / f
            for f in files
            if not in_a_library(str(f))
        }
    return {
        name: Path(file)
        for name, m in finder.modules.items()
        if (file := getattr(m, "__file__", None))
    }
