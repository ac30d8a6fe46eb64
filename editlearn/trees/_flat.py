"""Trees as lists in document order, which is how every reader builds them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from .._errors import InputError, TooLargeError

MAX_NODES = 5_000_000


class Flat:
    """Nodes in preorder, each with the size of its subtree and its line in the source, or 0."""

    def __init__(self) -> None:
        self.labels: list[Hashable] = []
        self.sizes: list[int] = []
        self.lines: list[int] = []
        self.path: list[int] = []  # the nodes that are open, from the root down

    def open(self, label: Hashable, line: int = 0) -> None:
        """Start a child of the innermost open node."""
        check_nodes(len(self.labels) + 1)
        self.path.append(len(self.labels))
        self.labels.append(label)
        self.sizes.append(1)
        self.lines.append(line)

    def close(self) -> int:
        """End the innermost open node, and return its index."""
        node = self.path.pop()
        self.sizes[node] = len(self.labels) - node
        return node


def grow(root: Any, expand: Callable[[Any], tuple[Hashable, int, Iterable[Any]]]) -> Flat:
    """Flatten any nested structure; ``expand(node)`` gives its label, line and children."""
    flat, end = Flat(), object()
    pending = [iter([root])]
    while pending:
        node = next(pending[-1], end)
        if node is not end:
            label, line, children = expand(node)
            flat.open(label, line)
            pending.append(iter(children))
        else:
            pending.pop()
            if pending:
                flat.close()
    return flat


class ParseError(InputError):
    """A document is malformed. Whoever knows the file's name adds it with `within`."""

    def __init__(self, cause: str, line: int = 0, column: int = 0, file: object = None) -> None:
        parts = file, line and f"line {line}", column and f"column {column}"
        place = ", ".join(str(part) for part in parts if part)
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause, self.line, self.column = cause, line, column

    def within(self, file: object) -> ParseError:
        """Return the same error, naming its file."""
        return type(self)(self.cause, self.line, self.column, file)


class TooLargeDocument(ParseError, TooLargeError):
    """A document is too large to be read as a tree."""


def check_nodes(count: int) -> None:
    """Refuse a tree that has grown too large."""
    if count > MAX_NODES:
        raise TooLargeDocument(f"the tree has over {MAX_NODES:,} nodes. Compare parts of it.")


class Cursor:
    """Lines and columns of a text that is read from left to right."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._position, self._line = 0, 1

    def line(self, position: int) -> int:
        """Return the line of a position, counted from 1."""
        low, high = sorted((self._position, position))
        self._line += self.text.count("\n", low, high) * (1 if position == high else -1)
        self._position = position
        return self._line

    def error(self, position: int, cause: str) -> ParseError:
        """Make an error that names a position."""
        return ParseError(cause, self.line(position), position - self.text.rfind("\n", 0, position))
