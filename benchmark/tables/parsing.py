"""YAML as people write it."""

import re
from pathlib import Path
from typing import Any

import yaml

from benchmark.limits import MOST_TABLE_BYTES, MOST_TABLE_DEPTH, MOST_TABLE_VALUES
from data_modules.errors import InputError
from data_modules.support.files import read_text

NAMED_BY_THE_USER = {"families", "method_settings", "dataset_settings", "substitutes", "grid"}
"""Under these the keys are names, and are kept as they are."""
TITLES = {"title", "label", "group"}
TEXTS = TITLES | {
    *("source", "reported", "notes", "doubts", "against", "comparisons", "comparable_rows"),
    *("dataset", "family", "target", "dominant"),
}
"""These stay as they were typed: 0.10 keeps its zero, and 1:30 is not 90."""
NEVER_NULL = NAMED_BY_THE_USER | {
    *("title", "protocol", "measures", "notes", "doubts", "comparisons", "columns", "takes"),
    *("settings", "hyperparameters", "fixed", "budgets", "defaults", "search"),
    *("smoke", "cpu", "overnight"),
}
"""With nothing after it, such a key counts as left out."""
TAG = "tag:yaml.org,2002:"


class _Constructor(yaml.constructor.SafeConstructor):
    """`off`, `no` and dates stay words, and a key may not be given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for position, (key, value) in enumerate(node.value):
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"line {key.start_mark.line + 1}: a key is a single word.")
            if (name := key.value.lower()) in seen:
                raise InputError(f"line {key.start_mark.line + 1}: '{key.value}' is given twice.")
            seen.add(name)
            if name in TEXTS:
                node.value[position] = key, _as_typed(value, name in TITLES)
        return super().construct_mapping(node, deep)

    def construct_yaml_bool(self, node: yaml.ScalarNode) -> Any:
        return {"true": True, "false": False}.get(node.value.lower(), node.value)


class _Loader(_Constructor, yaml.SafeLoader):
    pass


class _QuickLoader(_Constructor, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Several times faster where PyYAML has libyaml, but its errors do not show the line."""


_loader: Any
for _loader in (_Loader, _QuickLoader):
    _loader.add_constructor(f"{TAG}bool", _Constructor.construct_yaml_bool)
    _loader.add_constructor(f"{TAG}timestamp", yaml.SafeLoader.yaml_constructors[f"{TAG}str"])


def read_shipped_yaml(path: Path) -> Any:
    """One of the suite's own files, all of which a single run reads before it starts."""
    return _with_plain_keys(yaml.load(read_text(path), _QuickLoader), keep=False)


def read_yaml(path: Path) -> Any:
    """Keys may be in any case, and a title may stand alone on the first line."""
    if path.stat().st_size > MOST_TABLE_BYTES:
        raise InputError(f"A table file may have {MOST_TABLE_BYTES >> 10} KiB at most.")
    title, _, rest = (text := read_text(path)).lstrip().partition("\n")
    if re.fullmatch(r"\w[^:]*", title):
        text = "\n" + rest
    _check_extent(text)
    return _with_plain_keys(yaml.load(text, _Loader), keep=False)


def _check_extent(text: str) -> None:
    """Counts what the aliases stand for, without building it."""
    anchors: dict[str | None, tuple[int, int]] = {}  # the values and the depth of each
    around: list[tuple[str | None, int, list[int]]] = []  # anchor, first value, children's depths
    values = 0
    for event in yaml.parse(text, _Loader):
        line, depth = f"line {event.start_mark.line + 1 if event.start_mark else 1}", 0
        if isinstance(event, yaml.CollectionStartEvent):
            around.append((event.anchor, values, [0]))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, first, depths = around.pop()
            anchors[anchor] = values - first, (depth := 1 + max(depths))
        elif isinstance(event, yaml.AliasEvent):
            if any(event.anchor == anchor for anchor, _, _ in around):
                raise InputError(f"{line}: the alias *{event.anchor} stands inside itself.")
            size, depth = anchors.get(event.anchor, (0, 0))
            values += size
        values += 1
        if around:
            around[-1][2].append(depth)
        if values > MOST_TABLE_VALUES or len(around) + depth > MOST_TABLE_DEPTH:
            raise InputError(
                f"{line}: with its aliases written out, a table file may have "
                f"{MOST_TABLE_VALUES:,} values, nested {MOST_TABLE_DEPTH} deep."
            )


def _as_typed(node: yaml.Node, even_null: bool) -> yaml.Node:
    if isinstance(node, yaml.SequenceNode):
        return yaml.SequenceNode(node.tag, [_as_typed(item, even_null) for item in node.value])
    if isinstance(node, yaml.ScalarNode) and (
        node.tag != f"{TAG}null" or (even_null and node.value)
    ):
        return yaml.ScalarNode(f"{TAG}str", node.value)
    return node


def _with_plain_keys(tree: Any, keep: bool) -> Any:
    if isinstance(tree, list):
        return [_with_plain_keys(branch, False) for branch in tree if branch is not None]
    if not isinstance(tree, dict):
        return tree
    pairs = (
        (key if keep else re.sub(r"[ -]", "_", str(key).lower()), value)
        for key, value in tree.items()
    )
    return {
        key: _with_plain_keys(value, key in NAMED_BY_THE_USER)
        for key, value in pairs
        if value is not None or not (keep or key in NEVER_NULL)
    }
