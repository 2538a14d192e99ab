"""A digest of what source code does, which is the same in every version of Python."""

import ast
from functools import cache

from data_modules.support.files import short_hash


@cache
def syntax_digest(source: bytes) -> str:
    """Comments, docstrings and layout have no say in it."""
    try:
        return short_hash(_plain(ast.parse(source)))
    except SyntaxError:  # importing it will say where
        return ""


def _plain(node: object) -> object:
    """`ast.dump` and `ast.unparse` differ between versions, which add fields that are empty."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _does_nothing(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # some versions put empty text between its fields
        return ["f", [part for part in map(_plain, node.values) if part != "''"]]
    if isinstance(node, ast.AST):
        fields = ((name, _plain(value)) for name, value in ast.iter_fields(node))
        return [type(node).__name__, {name: value for name, value in fields if value}]
    return node


def _does_nothing(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
