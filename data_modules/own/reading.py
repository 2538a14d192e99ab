"""What `--read KEY=VALUE` says about a user's own data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, Self

from data_modules.errors import InputError, unknown

NONE = "none"
CHOICES = {"masks": ("labels", "images"), "labels": ("classes",)}


@dataclass(frozen=True)
class Reading:
    """docs/own-data.md explains each key. What is not given is ''."""

    OF_TABLES: ClassVar[tuple[str, ...]] = ("path", "label", "domain", "train", "val", "test")

    table: str = ""
    path: str = ""
    label: str = ""
    domain: str = ""
    group: str = ""
    split: str = ""
    train: str = ""
    val: str = ""
    test: str = ""
    folders: str = ""
    classes: str = ""
    masks: str = ""
    labels: str = ""

    @classmethod
    def of(cls, given: Mapping[str, str]) -> Self:
        keys = [field.name for field in fields(cls)]
        for key, value in given.items():
            if key not in keys:
                raise unknown("key of --read", key, keys)
            if value not in CHOICES.get(key, [value]):
                raise unknown(f"value of --read {key}", value, CHOICES[key])
        return cls(**{k: NONE if v.lower() == NONE else v for k, v in given.items()})

    def refuse(self, keys: Iterable[str], reason: str) -> None:
        for key in keys:
            if getattr(self, key) not in ("", NONE):
                raise InputError(f"--read {key}={getattr(self, key)} has no use: {reason}.")

    def refuse_columns(self, reason: str) -> None:
        self.refuse((*self.OF_TABLES, "split"), reason)
