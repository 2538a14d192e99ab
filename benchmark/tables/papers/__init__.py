"""What the reports say of the papers and the methods, kept as data."""

import json
from functools import cache
from pathlib import Path

import yaml

from benchmark.config import Settings
from benchmark.tables.spec import Measure

FOLDER = Path(__file__).parent
METHODS = FOLDER / "methods.json"
"""`make reference` writes it, since a report may not import the methods."""


class LeftOpen(Settings):
    """A choice that the paper does not make, and the row that makes it the other way."""

    what: str
    other: str
    table: str
    row: str


class Claim(Settings):
    text: str
    main: bool = False
    tables: list[str]
    """The ids of table files."""
    row: str
    against: list[str]
    column: str | None = None
    """Unset: the first that sums up a dataset."""
    measure: Measure = "accuracy"
    left_open: LeftOpen | None = None


class Paper(Settings):
    name: str
    prefix: str
    """Of its tables' ids."""
    claims: list[Claim]


class Papers(Settings):
    main: list[str]
    plain: list[str]
    stand_ins: list[str]
    labels: dict[str, dict[str, str]]
    printed_as: dict[str, dict[str, str]]
    papers: list[Paper]

    def of(self, table: str) -> str:
        return next((p.name for p in self.papers if table.startswith(p.prefix)), "Other tables")


@cache
def papers() -> Papers:
    return Papers.model_validate(yaml.safe_load((FOLDER / "papers.yaml").read_bytes()))


def method_facts() -> dict[str, dict[str, str]]:
    """By name: its title, its paper, and how it compares with its authors' code."""
    return dict(json.loads(METHODS.read_bytes()))
