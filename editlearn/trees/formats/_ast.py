"""Python's syntax trees as trees.

A node is labelled with its class. Under it, a field that holds nodes is ``field:``, and any other
is a leaf ``field=value``. Empty fields are left out, and so is ``ctx``, which the rest implies.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from .._flat import Flat, grow


def flatten_ast(root: ast.AST) -> Flat:
    """Flatten what `ast.parse` returns, or a part of it."""
    return grow(_node(root, 1), lambda node: node)


def _node(value: Any, line: int) -> tuple[str, int, Any]:
    if not isinstance(value, ast.AST):  # such as the names of a `global`
        return repr(value), line, ()
    line = getattr(value, "lineno", None) or line
    return type(value).__name__, line, _fields(value, line)


def _fields(node: ast.AST, line: int) -> Iterator[tuple[str, int, Any]]:
    for name, value in ast.iter_fields(node):
        if name == "ctx" or value is None or value == []:
            continue
        if isinstance(value, ast.AST | list):
            children = [_node(v, line) for v in (value if isinstance(value, list) else [value])]
            yield f"{name}:", children[0][1], children
        else:
            yield f"{name}={value!r}", line, ()
