"""Which records make up a rendered table. It is stored beside them, so that a report needs
neither the data nor the methods."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from benchmark.tables.spec import Figure
from data_modules.errors import InputError
from data_modules.files import write_text


class LayoutPart(BaseModel):
    """Runs on one dataset under one protocol. Each row has one for each seed."""

    label: str | None
    dataset: str
    data_kind: str
    scores_clients: bool


class LayoutColumn(BaseModel):
    label: str
    reported: str
    part: int
    domain: str | None = None
    """Whose score it shows, if not the run's mean."""


class LayoutRow(BaseModel):
    label: str
    reported: str
    model: str
    runs: list[list[str]]
    """For each part, a record id for each seed."""


class Layout(BaseModel):
    format: Literal[1] = 1
    id: str
    title: str
    source: str | None
    reported: str | None
    """The paper's table, in reported.csv."""
    figure: Figure | None
    budget: str
    reduced: bool
    seeds: list[int]
    changes: list[str]
    """The user's --set."""
    notes: list[str]
    parts: list[LayoutPart]
    columns: list[LayoutColumn]
    rows: list[LayoutRow]

    @property
    def runs(self) -> set[str]:
        return {run for row in self.rows for part in row.runs for run in part}

    def write(self, folder: Path) -> None:
        write_text(folder / "layouts" / f"{self.id}.json", self.model_dump_json(indent=1) + "\n")

    @classmethod
    def all_in(cls, folder: Path) -> dict[str, Self]:
        layouts = {}
        for path in sorted((folder / "layouts").glob("*.json")):
            try:
                layouts[path.stem] = cls.model_validate_json(path.read_bytes())
            except ValidationError as fault:
                raise InputError(f"{path} is damaged. Its table's command rewrites it.") from fault
        return layouts
