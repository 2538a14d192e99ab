"""Unpacks zip, tar and parquet files of images into the cache, once."""

import json
import logging
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from filelock import FileLock

from data_modules.errors import InputError
from data_modules.files import cache_directory, signature

log = logging.getLogger("fedshift")
MOST_BYTES = 200 * 2**30
MOST_FILE_BYTES = 2**30
Member = tuple[str, bytes]


def unpacked(archives: list[Path]) -> Path:
    """A folder with the files of all the archives. Links and devices are left out."""
    folder = cache_directory() / "unpacked" / signature(archives)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            draft = folder.with_suffix(".part")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                for archive in archives:
                    log.info("Unpacking %s", archive.name)
                    _unpack(archive, draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def _unpack(archive: Path, folder: Path) -> None:
    members = {".zip": _zip, ".parquet": _parquet}.get(archive.suffix.lower(), _tar)
    total = 0
    try:
        for name, content in members(archive):
            path, total = PurePosixPath(name.replace("\\", "/")), total + len(content)
            if path.is_absolute() or ".." in path.parts or ":" in path.parts[0]:
                raise InputError(f"{archive} holds a path outside its folder: {name}. Remove it.")
            if total > MOST_BYTES or len(content) > MOST_FILE_BYTES:
                raise InputError(f"{archive} unpacks to more than any dataset should. Remove it.")
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
    ) as fault:
        raise InputError(f"{archive} cannot be unpacked: {fault}. Replace or remove it.") from fault


def _zip(archive: Path) -> Iterator[Member]:
    with zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            if not member.is_dir():
                with opened.open(member) as file:
                    yield member.filename, file.read(MOST_FILE_BYTES + 1)


def _tar(archive: Path) -> Iterator[Member]:
    with tarfile.open(archive) as opened:
        for member in opened:
            if member.isfile() and (file := opened.extractfile(member)):
                yield member.name, file.read(MOST_FILE_BYTES + 1)


def _parquet(archive: Path) -> Iterator[Member]:
    """The hub's columns `image`, `domain` and `label`, as <domain>/<class>/<image>."""
    from pyarrow import parquet

    with parquet.ParquetFile(archive) as opened:
        card = json.loads((opened.schema_arrow.metadata or {})[b"huggingface"])
        classes = card["info"]["features"]["label"]["names"]
        rows = (row for batch in opened.iter_batches(256) for row in batch.to_pylist())
        for number, row in enumerate(rows):
            # The files' own names repeat. Pillow reads the format off the content.
            name = f"{archive.stem}-{number:06}.jpg"
            yield f"{row['domain']}/{classes[row['label']]}/{name}", row["image"]["bytes"]
