"""A run's models are rebuilt from its code and files, which must be those that it was made with."""

from benchmark.records.record import Record
from benchmark.registry.edits import without_edits
from benchmark.registry.methods import find_method, parts_of
from benchmark.training.job import Job
from data_modules.errors import InputError
from data_modules.support.files import file_digest, short_hash

REMEDY = "Restore it, or make the run again."


def require_same_code(record: Record, reference: str) -> None:
    """A later revision of an installed method only matters if it has to make the models."""
    entry, made = find_method(reference), record.environment["method_revision"]
    is_users, is_edited = record.environment.get("method_file"), made != without_edits(made)
    matters = is_users or is_edited or entry.is_edited or "state" in record.artifacts
    if matters and made not in (entry.version, _by_bytes(reference)):
        raise InputError(
            f"The code of {record.config['method']} is not what the run {record.id} was made with, "
            f"so its models would be others. {REMEDY}"
        )


def require_same_clients(record: Record, job: Job) -> None:
    for key, digest in record.environment.get("files", {}).items():
        if job.file_digests.get(key) != digest:
            raise InputError(f"The run's {key} has changed or moved since it was made. {REMEDY}")
    if {name: len(held) for name, held in job.partition().clients.items()} != record.data["train"]:
        raise InputError(f"The run's partition no longer gives the clients that it had. {REMEDY}")


def _by_bytes(reference: str) -> str:
    """The version as the first release's records have it, where a file's comments count."""
    parts = map(find_method, parts_of(reference))
    return "+".join(
        short_hash(sorted(map(file_digest, set(part.files.values()))))
        if part.files and not part.is_edited
        else part.version
        for part in parts
    )
