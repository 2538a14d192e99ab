"""A table's settings in words: what its runs share, and what a column or a row has instead."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from benchmark.config import RunSettings
from benchmark.records.layout import Layout
from benchmark.records.record import Record
from benchmark.reports.summary import Line, families

Values = dict[str, Any]
ALWAYS = ("rounds", "local_epochs", "batch_size", "lr", "momentum", "weight_decay")
"""The others are named unless they are at their defaults."""
ELSEWHERE = ("backbone", "encoder", "target", "width", "image_size", "precision")
"""Beside the rows, over the columns, or under "Backbone" or "Hardware"."""
DEFAULTS = RunSettings().model_dump()


def settings_of(layout: Layout, lines: list[Line]) -> list[str]:
    """Sentences."""
    keys = ["protocol", *(key for key in DEFAULTS if key not in ELSEWHERE)]
    keys = [key for key in keys if key != "lr" or not layout.searches]  # it is under "Tuning"
    sentences, before = [], None
    for family, members in families(lines).items():
        usual = _commonest([record for line in members for record in line.records], keys)
        shown = {k: v for k, v in usual.items() if k in ALWAYS or v not in (None, DEFAULTS.get(k))}
        changed = shown if before is None else _unlike(usual, before)
        if changed:
            heading = (family or "Settings") + ", otherwise as above" * (before is not None)
            sentences.append(f"{heading}: {listed(changed)}.")
        before = usual
        sentences += _exceptions(layout, members, usual)
    return list(dict.fromkeys(sentences))


def name_of(line: Line, lines: list[Line]) -> str:
    return line.label if sum(other.label == line.label for other in lines) == 1 else line.name


def listed(settings: Values) -> str:
    return ", ".join(
        f"{key.replace('_', ' ')} {'unset' if value is None else value}"
        for key, value in settings.items()
    )


def _exceptions(layout: Layout, lines: list[Line], usual: Values) -> Iterator[str]:
    by_part = []
    for number, part in enumerate(layout.parts):
        records = [record for line in lines for record in line.parts[number]]
        by_part.append(_commonest(records, list(usual)) if records else usual)
        if different := _unlike(by_part[-1], usual):
            yield f"{part.label or part.target}: {listed(different)}."
    for line in lines:
        texts = {
            part.label or part.target: listed(
                _unlike(records[0].config, shared) | _of_row(line, records[0], lines)
            )
            for part, records, shared in zip(layout.parts, line.parts, by_part, strict=True)
            if records
        }
        name, same = name_of(line, lines), len(set(texts.values())) == 1
        for column, text in texts.items():
            if text:
                yield f"{name}: {text}." if same else f"{name}, {column}: {text}."


def _of_row(line: Line, record: Record, lines: list[Line]) -> Values:
    """The hyperparameters that the row gives, and a size that others on its model do not have."""
    config = record.config
    kin = [
        other
        for other in (part[0] for any_line in lines for part in any_line.parts if part)
        if all(other.config[key] == config[key] for key in ("backbone", "encoder", "dataset"))
    ]
    given = {key: config["hyperparameters"].get(key) for key in line.row.given_keys}
    return _unlike(config, _commonest(kin, ["image_size"])) | given


def _commonest(records: list[Record], keys: list[str]) -> Values:
    return {k: Counter(r.config.get(k) for r in records).most_common(1)[0][0] for k in keys}


def _unlike(values: Values, usual: Values) -> Values:
    return {key: values.get(key) for key in usual if values.get(key) != usual[key]}
