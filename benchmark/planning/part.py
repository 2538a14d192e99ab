"""The runs on one partition of the data: a column's, or those that hold one domain out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import torch

from benchmark.planning.reuse import as_finished
from benchmark.planning.row_plan import RowPlan
from benchmark.protocols import PROTOCOLS, Protocol
from benchmark.records.store import RecordStore
from benchmark.tables.spec import Column
from benchmark.training.job import Job
from benchmark.training.trial import network_title, why_not
from data_modules.base import DomainDataModule
from data_modules.errors import InputError

PARTITION_KEYS = {"train_samples", "test_samples", "shots"}.union(
    *(protocol.options for protocol in PROTOCOLS.values())
)


@dataclass(frozen=True)
class Part:
    column: Column | None
    data: DomainDataModule
    protocol: Protocol
    target: str | None
    device: torch.device
    seeds: list[int]
    """None of them if the data cannot be had."""
    rows: list[RowPlan]
    reuses: RecordStore | None
    """The output folder, unless its runs and the published ones are to be made again."""
    keeps_precision: bool
    """Whether the table compares precisions, so that one cannot stand for another."""

    @property
    def label(self) -> str | None:
        column = self.column.title if self.column else None
        return " ".join(filter(None, [column, self.target])) or None

    @property
    def name(self) -> str:
        """As a tuned file shows it."""
        return " ".join(filter(None, [self.data.name, self.label]))

    @cached_property
    def jobs(self) -> list[list[Job]]:
        """For each row, a job for each seed."""
        jobs = [[self.job(row, seed) for seed in self.seeds if self.runs(row)] for row in self.rows]
        if not (folder := self.reuses):
            return jobs
        return [[as_finished(job, folder, self.keeps_precision) for job in row] for row in jobs]

    @property
    def running(self) -> list[RowPlan]:
        return list(filter(self.runs, self.rows))

    def runs(self, row: RowPlan) -> bool:
        """A row may hold out another domain than this part's."""
        return bool(self.seeds) and row.config.target == self.target

    def job(self, row: RowPlan, seed: int) -> Job:
        return Job(
            label=row.label,
            caveat=row.caveat,
            column=self.label,
            config=row.config.model_copy(update={"seed": seed}),
            method_reference=row.entry.reference,
            method_version=row.entry.version,
            method_object=row.method if row.entry.is_object else None,
            backbone=row.backbone,
            other_fingerprints=row.fingerprints,
            unavailable=row.unavailable,
            data=self.data,
            device=self.device,
        )

    @property
    def has_data(self) -> bool:
        return bool(self.data.domains) and self.target not in self.data.missing

    def with_models_tried(self) -> "Part":
        def tried(row: RowPlan) -> RowPlan:
            if title := network_title(job := self.job(row, self.seeds[0])):
                row = replace(
                    row, backbone=replace(row.backbone, title=title), reported_model=title
                )
            return replace(row, unavailable=why_not(job))

        rows = [tried(row) if self.has_data and self.runs(row) else row for row in self.rows]
        pairs = list(zip(self.rows, rows, strict=True))
        if all(after.unavailable and not before.unavailable for before, after in pairs):
            raise InputError(f"{rows[0].unavailable}.")
        return replace(self, rows=rows)

    def for_tuned_values(self) -> "Part":
        """A search validates on one seed, and its values serve them all. Every row changes, so
        that they keep one test split."""
        if not self.protocol.draws_tests:
            return self
        rows = [row.with_layer("search", {"fixed_validation": True}) for row in self.rows]
        return replace(self, rows=rows)

    def partition_notes(self) -> Iterator[str]:
        """It makes each partition of the first seed, and so refuses an impossible one."""
        if self.has_data:
            distinct = {r.config.model_dump_json(include=PARTITION_KEYS): r for r in self.running}
            for row in distinct.values():
                for note in self.job(row, self.seeds[0]).partition().notes:
                    yield f"{self.label}: {note}" if self.label else note


def cells(parts: list[Part]) -> list[tuple[RowPlan, Part]]:
    return [(row, part) for part in parts for row in part.running]


def on_data(
    row: RowPlan, data: DomainDataModule, target: str | None, device: torch.device
) -> RowPlan:
    """The row as a part runs it."""
    config = row.config
    values = {"dataset": data.name, "device": device.type}
    if target := data.domain_name(config.target) if config.target else target:
        values["target"] = target
    if data.corrupted:
        if "corruptions" not in PROTOCOLS[config.protocol].options:
            raise InputError(f"{data.name} corrupts clients, and needs --protocol {data.protocol}.")
        row = row if config.corruptions else row.with_layer("dataset", {"corruptions": "ten"})
    return replace(row, config=row.config.model_copy(update=values))


def check_class_names(row: RowPlan, data: DomainDataModule) -> None:
    if "text-tower" in row.method.needs and not row.unavailable and (codes := data.coded_classes):
        raise InputError(
            f"{row.method.name} puts the classes' names into a prompt, and {data.name} has codes "
            f"such as '{codes[0]}'. Write lines like '{codes[0]} tabby cat' into classnames.txt "
            "beside the data, or give --read classes=FILE. --read classes=none keeps the codes."
        )


def check_masks(row: RowPlan, data: DomainDataModule) -> None:
    if data.dense != ("dense-output" in row.backbone.offers):
        raise InputError(
            f"{data.name} is labelled by masks, and the backbone only classifies. Use the backbone "
            "unet."
            if data.dense
            else f"{row.backbone.title} predicts masks, and {data.name} has none."
        )
    of_classes = ("alpha", "classes_per_client", "new_clients", "shots")
    for key in (*of_classes, "augment", "self_training", "snapshots") if data.dense else ():
        if getattr(row.config, key) and (key, row.config.partition) != ("alpha", "quantity"):
            raise InputError(f"'{key}' is not for {data.name}, which is labelled by masks.")
