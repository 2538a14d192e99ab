"""A job's files travel through Ray's object store, to nodes that have none of them. Ray's
`working_dir` cannot carry them: it takes 512 MiB at most, which is less than CLIP's weights."""

import os
import pickle
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from io import BytesIO
from pathlib import Path, PurePosixPath

import cloudpickle
from filelock import FileLock

from benchmark.backbones.pretrained.catalog import RECEIVED, find_pretrained
from benchmark.federation.simulation import ENGINE_REVISION
from benchmark.registry.methods import find_method, parts_of
from benchmark.registry.partition_source import partition_source
from benchmark.training.job import Job
from data_modules.errors import InputError
from data_modules.support.files import cache_directory, signature, write_bytes

Files = dict[str, bytes]
FileSet = dict[str, Path]
"""Files that stay together, by their relative paths."""


def packed(job: Job) -> tuple[bytes, dict[str, FileSet]]:
    """The job, with the key of a set of files in the place of each path; and those sets."""
    if any(domain.side for domain in job.data.domains.values()):
        raise InputError(
            f"{job.data.name} is too large to send, and is read from its files. "
            "Use --shard on machines that have them."
        )
    file_sets: dict[str, FileSet] = {}
    parts = [Path(p) if p.endswith(".py") else p for p in parts_of(job.method_reference)]

    def key_of(path: object) -> tuple[str, str] | None:
        if not isinstance(path, Path) or not path.exists():
            return None
        files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
        files = list(find_method(str(path)).files.values()) if path in parts else files
        source = partition_source(path) if path == job.config.partition else {}
        files = list(source.values()) or files
        files = sorted(file for file in files if file.name != "lock")
        top = os.path.commonpath([path.parent, *files]) if source or path in parts else path.parent
        file_sets[key := signature(files)] = {f.relative_to(top).as_posix(): f for f in files}
        return key, path.relative_to(top).as_posix()

    data = copy(job.data)  # without its root, since the decoded domains are all that a run reads
    vars(data).update({name: None for name, v in vars(data).items() if isinstance(v, Path)})
    method = job.method()
    settings = method.settings(**job.config.hyperparameters)
    paths = {key: value for key, value in settings if isinstance(value, Path)}
    encoders = {name: find_pretrained(name) for name in method.encoders(settings)}
    pickler = cloudpickle.Pickler(content := BytesIO())
    pickler.persistent_id = key_of
    pickler.dump((ENGINE_REVISION, job.id, replace(job, data=data), paths, encoders, parts))
    return content.getvalue(), file_sets


def read_files(files: FileSet) -> Files:
    return {name: path.read_bytes() for name, path in files.items()}


def unpacked(content: bytes, fetch: Callable[[str], Files]) -> Job:
    """A set of files is fetched once, into this machine's cache."""

    def local_path(place: tuple[str, str]) -> Path:
        key, name = place
        folder = cache_directory() / "received" / key
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.with_suffix(".whole").exists():
                for inner, file in fetch(key).items():
                    write_bytes(folder / PurePosixPath(inner), file)
                folder.with_suffix(".whole").touch()
        return folder / name

    unpickler = pickle.Unpickler(BytesIO(content))
    unpickler.persistent_load = local_path  # type: ignore[method-assign]
    revision, run_id, job, paths, encoders, parts = unpickler.load()
    if revision != ENGINE_REVISION:
        raise InputError("its fedshift is of another version than this one")
    RECEIVED.update(encoders)
    hyperparameters = job.config.hyperparameters | {key: str(path) for key, path in paths.items()}
    moved: Job = replace(
        job,
        config=job.config.model_copy(update={"hyperparameters": hyperparameters}),
        method_reference="+".join(map(str, parts)),
    )
    vars(moved)["id"] = run_id  # which would otherwise follow the new paths
    return moved
