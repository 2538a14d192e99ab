"""Runs jobs on a Ray cluster, whose nodes have fedshift but none of this machine's files."""

import logging
import os
import pickle
import socket
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from benchmark.execution.local import ONE_THREAD, OnProgress, Results
from benchmark.execution.transport import Files, packed, read_files, unpacked
from benchmark.records.record import Record
from benchmark.records.store import RecordStore
from benchmark.training.job import Job
from benchmark.training.worker import execute, save
from data_modules.errors import InputError
from data_modules.support.files import write_bytes

log = logging.getLogger("fedshift")
RETRIES, CONNECT_SECONDS, POLL_SECONDS = 3, 5, 0.5


@dataclass(frozen=True)
class Cluster:
    store: RecordStore
    address: str
    """Of a running cluster: HOST:PORT, ray://HOST:PORT or auto. None is ever started here."""
    workers: int | None = None
    """The most runs at a time."""

    def side_by_side(self, jobs: list[Job]) -> int:
        if jobs[0].device.type == "mps":
            raise InputError("Ray cannot place runs on Apple's GPUs. Give --device cpu or cuda.")
        resources = self._ray().cluster_resources()
        places = int(resources.get("GPU" if jobs[0].device.type == "cuda" else "CPU", 0))
        if not places:
            log.warning(
                "The cluster has no node for %s runs yet, so they wait.", jobs[0].device.type
            )
        alone = any(job.config.timed for job in jobs)
        return 1 if alone else min(len(jobs), self.workers or max(1, places))

    def processes(self, jobs: list[Job], seconds: dict[str, float]) -> int:
        return 1

    def run(self, jobs: list[Job], processes: int, on_progress: OnProgress) -> Results:
        ray, waiting = self._ray(), list(reversed(jobs))
        task = ray.remote(
            max_retries=RETRIES,
            num_cpus=1,
            num_gpus=int(jobs[0].device.type == "cuda"),
            runtime_env={"env_vars": ONE_THREAD},
        )(make_on_node)
        # Without a limit all are queued, so that a cluster that grows is used.
        most = self.side_by_side(jobs) if self.workers or jobs[0].config.timed else len(jobs)
        sent: dict[str, Any] = {}
        running: dict[Any, Job] = {}
        try:
            while waiting or running:
                while waiting and len(running) < most:
                    content, file_sets = packed(job := waiting.pop())
                    for key in file_sets.keys() - sent.keys():
                        sent[key] = ray.put(read_files(file_sets[key]))
                    running[task.remote(content, {key: sent[key] for key in file_sets})] = job
                for done in ray.wait(list(running), timeout=POLL_SECONDS)[0]:
                    job = running.pop(done)
                    yield job, self._collected(job, done)
        finally:
            ray.shutdown()  # which ends the tasks that are left

    def _collected(self, job: Job, done: Any) -> Record:
        ray = self._ray()
        try:
            record, files = ray.get(done)
        except ray.exceptions.RayError as fault:
            cause = str(getattr(fault, "cause", fault)).strip().splitlines()[0]
            record, files = job.record("failed", reason=f"on the cluster: {cause}"), {}
        for name, content in files.items():
            write_bytes(self.store.folder / name, content)
        # The node's copy of a setting's file has another path.
        received: Record = record.model_copy(update={"config": job.config.model_dump(mode="json")})
        save(received, self.store)
        return received

    def _ray(self) -> Any:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
        except ImportError as fault:
            raise InputError("--ray needs Ray: install fedshift with its extra [ray].") from fault
        if not ray.is_initialized():
            self._check_address()
            try:
                ray.init(self.address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, RuntimeError, ValueError) as fault:
                raise InputError(
                    f"The Ray cluster '{self.address}' cannot be used: {fault}"
                ) from fault
        return ray

    def _check_address(self) -> None:
        """Ray would go on trying a wrong one for minutes."""
        if self.address == "auto":
            return
        try:
            place = urlsplit(self.address if "://" in self.address else f"//{self.address}")
            if not place.hostname or not place.port:
                raise ValueError("it is not HOST:PORT, ray://HOST:PORT or auto")
            socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()
        except (OSError, ValueError) as fault:
            raise InputError(
                f"No Ray cluster answers at '{self.address}': {fault}. Start one with `ray start`."
            ) from fault


def make_on_node(content: bytes, file_sets: dict[str, Any]) -> tuple[Record, Files]:
    """The record, and the files that it names."""
    import ray

    try:
        job = unpacked(content, lambda key: ray.get(file_sets[key]))
    except (pickle.UnpicklingError, AttributeError, ImportError) as fault:
        raise InputError(f"its fedshift or a plug-in differs from this one ({fault})") from fault
    with TemporaryDirectory() as folder:
        record = execute(job, RecordStore(Path(folder)))
        return record, {name: Path(folder, name).read_bytes() for name in record.artifacts.values()}
