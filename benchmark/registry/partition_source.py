"""The source that a user's partition function stands on."""

from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from benchmark.protocols.partition_code import importing_beside
from benchmark.registry.source_files import imported_files


def partition_source(partition: object) -> dict[str, Path]:
    """By module name. Nothing for a partition that is no function."""
    if not isinstance(partition, Path) or partition.suffix.lower() != ".py":
        return {}
    spec = spec_from_file_location("fedshift_partition", partition.resolve())
    with importing_beside(partition):
        return imported_files(module_from_spec(spec)) if spec else {}
