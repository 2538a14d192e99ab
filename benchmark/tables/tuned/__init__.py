"""The file that `fedshift tune` writes, and the searches that ship with the suite."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from data_modules.errors import InputError
from data_modules.support.files import read_text

FOLDER = Path(__file__).parent
FALLBACK_BUDGET = "cpu"


class Trial(BaseModel):
    values: dict[str, Any]
    validation: float
    diverged: bool = False
    """In the trial, or on one of the seeds that were checked."""


class TunedRow(BaseModel):
    """One search's result."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    row: str
    part: str
    """The dataset, column and held-out domain."""
    values: dict[str, Any]
    """`lr`, and METHOD.KEY."""
    validation: float
    default_validation: float
    method: str | None = None
    model: str | None = None
    revision: int | None = None
    dataset: str | None = None
    fingerprint: str | None = None
    """Of the data. The suite's searches have none, since they serve every copy of their data."""
    protocol: str | None = None
    split: str | None = None
    """Whose test split the data had, where that depends on the copy."""
    optimizer: str | None = None
    target: str | None = None
    table_lr: float | None = Field(None, alias="own_lr")
    """A table that gives another rate keeps it."""
    validation_images: int | None = None
    at_edge: list[str] = []
    """The keys whose value is an end of their range."""
    tried: list[Trial] = []

    @property
    def gave_way(self) -> bool:
        """Whether a better trial was passed over, because its values diverged on another seed."""
        return any(trial.validation > self.validation for trial in self.tried)


class TunedValues(BaseModel):
    format: Literal[1, 2] = 2
    table: str
    budget: str
    metric: str
    trials: int
    seeds: int = 0
    """On how many the choices were checked not to diverge."""
    origin: str | None = None
    """A hash of the places of the user's files and folders."""
    devices: list[str] = []
    choices: list[TunedRow]

    @classmethod
    def read(cls, file: Path) -> "TunedValues":
        try:
            return cls.model_validate_json(read_text(file))
        except (OSError, ValidationError) as fault:
            raise InputError(f"{file} is not a file that `fedshift tune` wrote.") from fault


@cache
def shipped_search(table: str | None, budget: str) -> TunedValues | None:
    """The search that was made on that table at this budget, or else at `cpu`."""
    files = (FOLDER / f"{table}-{name}.json" for name in (budget, FALLBACK_BUDGET))
    return next((TunedValues.read(file) for file in files if file.exists()), None)


def searched_tables() -> list[str]:
    ending = f"-{FALLBACK_BUDGET}.json"
    return sorted(file.name.removesuffix(ending) for file in FOLDER.glob(f"*{ending}"))
