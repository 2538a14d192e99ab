"""A planned run: all that a worker needs to make it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from benchmark.backbones.backbone import Backbone
from benchmark.config import RunConfig
from benchmark.federation import Method
from benchmark.federation.simulation import ENGINE_REVISION
from benchmark.machine import environment
from benchmark.protocols import PROTOCOLS
from benchmark.protocols.few_shot import with_few_shots
from benchmark.protocols.partition import Partition
from benchmark.protocols.revisions import revision_of
from benchmark.records.record import Record, Status
from benchmark.registry.methods import find_method, without_folders
from data_modules.base import DomainDataModule
from data_modules.errors import InputError
from data_modules.support.files import content_digest, short_hash


@dataclass(frozen=True, kw_only=True)
class Job:
    config: RunConfig
    method_reference: str
    method_version: str
    backbone: Backbone
    data: DomainDataModule
    device: torch.device
    method_object: Method | None = None
    """A method that has no file, and so must travel with the job."""
    other_fingerprints: list[str] = field(default_factory=list)
    unavailable: str | None = None
    """Why it cannot be run."""
    label: str = ""
    caveat: str | None = None
    column: str | None = None

    @cached_property
    def id(self) -> str:
        """A hash of everything that the result depends on."""
        fingerprints = [self.data.fingerprint, self.backbone.fingerprint, *self.other_fingerprints]
        revisions = [ENGINE_REVISION, self.method_version, *revision_of(self.data, self.config)]
        sides = (domain.side or 0 for domain in self.data.domains.values())
        if self.backbone.reads_images and (self.config.image_size or 0) < max(sides, default=0):
            revisions.append("large domains are shrunk to 8 bits")
        if self.is_users or ("+" in self.method_reference and self.method().client.scored_as):
            revisions.append("only what would travel is sent")
        # Without the settings that are unset, so that a new optional one changes no id.
        settings = self.config.model_dump(mode="json", exclude_none=True)
        return short_hash([settings, fingerprints, revisions])

    @property
    def is_users(self) -> bool:
        return bool(self.method_object) or ".py" in self.method_reference

    def method(self) -> Method:
        if self.method_object:
            # pydantic 2.11 gives a class that came from another process its parent's validator.
            self.method_object.settings.model_rebuild(force=True)
            return self.method_object
        found = find_method(self.method_reference)
        if found.version != self.method_version:
            raise InputError(
                f"{self.config.method}'s source changed after the runs were planned. Start again."
            )
        return found.method

    def partition(self) -> Partition:
        dealt = PROTOCOLS[self.config.protocol].partition(self.data, self.config)
        return with_few_shots(dealt, self.config)

    @cached_property
    def file_digests(self) -> dict[str, str]:
        """Of the files and folders that its settings name."""
        return {key: content_digest(v) for key, v in self.config if isinstance(v, Path)}

    def record(self, status: Status, sizes: dict[str, Any] | None = None, **results: Any) -> Record:
        data: dict[str, Any] = {
            "kind": self.data.kind,
            "fingerprint": self.data.fingerprint,
            "classes": self.data.classes,
            "missing": list(self.data.missing),
            "score": "dice" if self.data.dense else "accuracy",
        }
        if self.data.split:
            data["split"] = self.data.split
        if self.data.reading:
            data["read"] = self.data.reading
        if scale := self.data.value_range:
            data["value_range"] = list(scale)
        origin = {
            "ended": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "engine_revision": ENGINE_REVISION,
            "method_revision": self.method_version,
            "pretrained_fingerprint": self.backbone.fingerprint,
            **self.backbone.provenance(self.config),
            "method_file": without_folders(self.method_reference) if self.is_users else None,
        }
        files = {"files": self.file_digests} if self.file_digests else {}
        return Record(
            id=self.id,
            config=self.config.model_dump(mode="json"),
            status=status,
            caveat=self.caveat,
            data=data | (sizes or {}),
            environment=environment(self.device) | origin | files,
            **results,
        )
