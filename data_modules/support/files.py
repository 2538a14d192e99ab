"""File helpers: atomic writes, digests, and listings without operating-system litter."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from data_modules.errors import InputError, WriteError
from data_modules.support.names import canonical

log = logging.getLogger("fedshift")
LITTER = {"__macosx", "thumbs.db", "desktop.ini"}


def cache_directory() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "fedshift"
    return Path(os.environ.get("FEDSHIFT_CACHE") or default).expanduser().absolute()


@contextmanager
def temporary_cache() -> Iterator[None]:
    """An empty one, for this process and those that it starts."""
    before = os.environ.get("FEDSHIFT_CACHE", "")
    with TemporaryDirectory() as folder:
        os.environ["FEDSHIFT_CACHE"] = folder
        try:
            yield
        finally:
            os.environ["FEDSHIFT_CACHE"] = before


def offline_by_default() -> bool:
    return is_set("FEDSHIFT_OFFLINE")


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield draft
        draft.replace(path)
    except OSError as fault:
        raise WriteError(f"{path} cannot be written: {fault.strerror or fault}") from fault
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes | memoryview) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def remove_drafts(path: Path) -> None:
    """What a killed process left of `path`. The caller must be its only writer."""
    for draft in path.parent.glob(f".{path.name}.*.tmp"):
        draft.unlink(missing_ok=True)


def read_text(path: Path) -> str:
    """As any editor or spreadsheet saves it."""
    from ftfy import guess_bytes

    try:
        return guess_bytes(path.read_bytes())[0].removeprefix("\ufeff")
    except UnicodeDecodeError as fault:
        raise InputError(f"{path} is not whole as text: {fault}.") from fault


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def content_digest(path: Path) -> str:
    """Of a file, or of the names and contents of a folder's files. They are read only once for
    each of their versions."""
    files = [f for f in (files_under(path) if path.is_dir() else [path]) if f.is_file()]

    def digest() -> str:
        if path.is_file():
            return file_digest(path)[:16]
        return short_hash(
            [(file.relative_to(path).as_posix(), file_digest(file)) for file in files]
        )

    return remembered(short_hash([str(path.absolute()), signature(files)]), digest)


def remembered(key: str, digest: Callable[[], str]) -> str:
    """The first digest that this cache was given under the key."""
    memo = cache_directory() / "fingerprints" / key
    if memo.exists() and not re.fullmatch(rb"[0-9a-f]{16}", memo.read_bytes()):
        log.warning("%s is damaged and will be rebuilt.", memo)
        memo.unlink(missing_ok=True)
    if not memo.exists():
        write_text(memo, digest())
    return memo.read_text()


def short_hash(value: object) -> str:
    """Sixteen hex digits that identify a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def signature(paths: Iterable[Path]) -> str:
    """Changes when any of the files does, without reading them. Archives and copies set the time
    of modification as they like, but nothing sets the inode or the time of its last change."""
    stats = (
        (str(path.absolute()), path.stat() if path.exists() else path.lstat()) for path in paths
    )
    return short_hash(
        [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for name, s in stats]
    )


def entries(folder: Path) -> list[Path]:
    listed = sorted(folder.iterdir())
    return [p for p in listed if not p.name.startswith(".") and p.name.lower() not in LITTER]


def subfolders(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_dir()]


def files_under(folder: Path, above: tuple[Path, ...] = ()) -> list[Path]:
    if folder.resolve() in above:  # a link to a folder that holds it
        return []
    deeper = (
        path
        for child in subfolders(folder)
        for path in files_under(child, (*above, folder.resolve()))
    )
    return [*(path for path in entries(folder) if not path.is_dir()), *deeper]


def subfolder(folder: Path, *spellings: str) -> Path | None:
    wanted = {canonical(spelling) for spelling in spellings}
    return next((path for path in subfolders(folder) if canonical(path.name) in wanted), None)
