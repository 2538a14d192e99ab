"""YAML as people write it."""

import re
from pathlib import Path
from typing import Any

import yaml

from data_modules.errors import InputError
from data_modules.files import read_text

NAMED_BY_THE_USER = {"families", "method_settings", "substitutes", "grid"}
"""Under these the keys are names, and are kept as they are."""


class _Loader(yaml.SafeLoader):
    """`off` and `no` stay words, and a key may not be given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [str(key.value).lower() for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if keys[position] in keys[:position]:
                raise InputError(f"line {key.start_mark.line + 1}: '{key.value}' is given twice.")
        return super().construct_mapping(node, deep)

    def construct_yaml_bool(self, node: yaml.ScalarNode) -> Any:
        return {"true": True, "false": False}.get(node.value.lower(), node.value)


_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.construct_yaml_bool)


def read_yaml(path: Path) -> Any:
    """Keys may be in any case, and a title may stand alone on the first line."""
    title, _, rest = (text := read_text(path)).lstrip().partition("\n")
    if re.fullmatch(r"\w[^:]*", title):
        text = "\n" + rest
    return _with_plain_keys(yaml.load(text, _Loader), keep=False)


def _with_plain_keys(tree: Any, keep: bool) -> Any:
    if isinstance(tree, list):
        return [_with_plain_keys(branch, False) for branch in tree if branch is not None]
    if not isinstance(tree, dict):
        return tree
    pairs = (
        (key if keep else re.sub(r"[ -]", "_", str(key).lower()), value)
        for key, value in tree.items()
    )
    return {key: _with_plain_keys(value, key in NAMED_BY_THE_USER) for key, value in pairs}
