"""Which records make up a rendered table. It is stored beside them, so that a report needs
neither the data nor the methods."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from data_modules.errors import InputError
from data_modules.files import write_text


class LayoutRow(BaseModel):
    label: str
    model: str
    runs: list[str]
    """Record ids, one a seed."""


class Layout(BaseModel):
    format: Literal[1] = 1
    id: str
    title: str
    source: str | None
    reported: str | None
    """The paper's table, in reported.csv."""
    budget: str
    reduced: bool
    dataset: str
    data_kind: str
    columns: list[str]
    seeds: list[int]
    changes: list[str]
    """The user's --set."""
    notes: list[str]
    rows: list[LayoutRow]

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
