"""A table's jobs, by part, row and seed."""

from dataclasses import dataclass

from benchmark.protocols import Protocol
from benchmark.runs.job import Job
from benchmark.runs.layout import Layout, LayoutColumn, LayoutPart, LayoutRow
from benchmark.runs.request import Request
from benchmark.tables.budgets import BUDGETS
from benchmark.tables.spec import Column, Row, Table
from data_modules.base import DomainDataModule


@dataclass(frozen=True)
class Part:
    """The runs of one of the table's own columns, or of all of a table that has none."""

    column: Column | None
    data: DomainDataModule
    protocol: Protocol
    rows: list[list[Job]]
    """For each row, a job for each seed. There are none if the data cannot be had."""

    def columns(self, number: int) -> list[LayoutColumn]:
        if self.column:
            label = self.column.label
            return [LayoutColumn(label=label, reported=self.column.reported or label, part=number)]
        domains = () if self.protocol.scores_clients else self.data.domain_names
        columns = [LayoutColumn(label=d, reported=d, part=number, domain=d) for d in domains]
        return [*columns, LayoutColumn(label="Avg.", reported="Avg", part=number)]


@dataclass(frozen=True)
class Plan:
    table: Table
    request: Request
    budget: str
    rows: list[Row]
    parts: list[Part]
    notes: list[str]
    partition_notes: list[str]

    @property
    def jobs(self) -> list[Job]:
        jobs = (job for part in self.parts for row in part.rows for job in row)
        return list({job.id: job for job in jobs}.values())

    def layout(self) -> Layout:
        planned = next(part for part in self.parts if part.rows[0])
        rows = [
            LayoutRow(
                label=job.label,
                reported=row.reported or job.label,
                model=job.backbone.title,
                runs=[[job.id for job in part.rows[number]] for part in self.parts],
            )
            for number, (row, (job, *_)) in enumerate(zip(self.rows, planned.rows, strict=True))
        ]
        parts = [
            LayoutPart(
                label=part.column.label if part.column else None,
                dataset=part.data.name,
                data_kind=part.data.kind,
                scores_clients=part.protocol.scores_clients,
            )
            for part in self.parts
        ]
        return Layout(
            **self.table.model_dump(include={"id", "title", "source", "reported", "figure"}),
            budget=self.budget,
            reduced=BUDGETS[self.budget].reduced,
            seeds=[job.config.seed for job in planned.rows[0]],
            changes=self.request.assignments,
            notes=self.notes,
            parts=parts,
            columns=[c for number, part in enumerate(self.parts) for c in part.columns(number)],
            rows=rows,
        )
