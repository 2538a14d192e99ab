"""Which records make up a rendered table. It is stored beside them, so that a report needs
neither the data nor the methods."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from benchmark.tables.spec import Figure, Measure
from data_modules.errors import InputError
from data_modules.files import short_hash, write_text

Selection = Literal["last", "validation", "oracle"]
LONGEST_SUFFIX = 48


class LayoutPart(BaseModel):
    """Runs on one dataset under one protocol. Each row has one for each seed."""

    label: str | None
    dataset: str
    data_kind: str
    scores_clients: bool
    target: str | None = None


class LayoutColumn(BaseModel):
    label: str
    reported: str
    parts: list[int]
    """It shows their mean."""
    group: str | None = None
    """The heading of the grid that it is in, if the table has several."""
    domain: str | None = None
    """Whose score it shows, if not the run's mean."""


class LayoutRow(BaseModel):
    label: str
    reported: str
    model: str
    caveat: str | None = None
    family: str | None = None
    point: tuple[str, str] | None = None
    """In a grid: the key that it varies, and its value."""
    reported_model: str | None = None
    substitutes: dict[str, str] = {}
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
    variant: list[str] = []
    """All the flags that make it differ from its file."""
    measures: list[Measure] = ["accuracy"]
    selection: Selection = "last"
    notes: list[str]
    """On the data."""
    remarks: list[str] = []
    parts: list[LayoutPart]
    columns: list[LayoutColumn]
    rows: list[LayoutRow]

    @property
    def runs(self) -> set[str]:
        return {run for row in self.rows for part in row.runs for run in part}

    def shown(self, selection: Selection | None) -> Self:
        if selection in (None, self.selection):
            return self
        variant = [flag for flag in self.variant if not flag.startswith("--selection")]
        variant += [f"--selection {selection}"] * (selection != "last")
        return self.model_copy(update={"selection": selection, "variant": variant})

    def named_for(self, folder: Path, name: str | None = None) -> Self:
        """A changed table takes a longer name where another version of it has the plain one."""
        if name is not None:
            if not re.fullmatch(r"\w[\w.-]{0,99}", name) or name.lower() == "readme":
                raise InputError(f"--name takes letters, digits, '.', '_' and '-', not '{name}'.")
            return self.model_copy(update={"id": name})
        if not self.variant:
            return self
        suffix = re.sub(r"[^\w.]+", "-", " ".join(self.variant), flags=re.ASCII).strip("-")
        if len(suffix) > LONGEST_SUFFIX:
            suffix = f"{suffix[:LONGEST_SUFFIX]}-{short_hash(self.variant)[:6]}"
        longer, there = f"{self.id}-{suffix}", self.all_in(folder)
        free = self.id not in there or there[self.id].variant == self.variant
        return self if free and longer not in there else self.model_copy(update={"id": longer})

    def write(self, folder: Path) -> None:
        write_text(folder / "layouts" / f"{self.id}.json", self.model_dump_json(indent=1) + "\n")

    @classmethod
    def all_in(cls, folder: Path) -> dict[str, Self]:
        layouts = {}
        for path in sorted((folder / "layouts").glob("*.json")):
            try:
                layouts[path.stem] = cls.model_validate_json(path.read_bytes())
            except ValidationError as fault:
                raise InputError(
                    f"{path} is damaged. Remove it, and make its table again."
                ) from fault
        return layouts
