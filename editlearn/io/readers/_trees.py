"""Trees in brackets, Newick, XML or HTML: whole files of them, or one in a cell."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from ..._errors import InputError
from ...trees._flat import ParseError, TooLargeDocument
from ...trees._tree import Tree
from ...trees.formats._brackets import split_brackets
from ...trees.formats._newick import split_newick
from ._biopython import read_nexus
from ._file import InputFile, Row
from ._formats import is_html
from ._hints import Hints


def read_brackets(file: InputFile) -> Iterator[Row]:
    """Yield each tree such as {a{b}}."""
    return parse_trees(split_brackets(file.lines()), Tree.from_brackets)


def read_newick(file: InputFile) -> Iterable[Row]:
    """Return each tree up to a ";", or each tree of a NEXUS file."""
    if re.match(r"(?i)\s*#NEXUS", "\n".join(file.first_lines)):
        return read_nexus(file)
    return parse_trees(split_newick(file.text()), Tree.from_newick)


def read_markup(file: InputFile) -> list[Row]:
    """Return a document or a page as one tree."""
    data = file.data()
    if file.format == "html" or (not file.asked and is_html(data, file.name, file.hints.huge)):
        file.schema.format = "html"
        return [Row(Tree.from_html(data, **file.hints.xml))]
    return [Row(Tree.from_xml(data, **file.hints.xml))]


def parse_trees(pieces: Iterable[tuple[int, str]], read: Callable[[str], Tree]) -> Iterator[Row]:
    """Yield the tree of each piece of a file, which comes with the line that it starts on."""
    for line, text in pieces:
        try:
            yield Row(read(text))
        except ParseError as error:
            raise type(error)(error.cause, line + max(error.line - 1, 0), error.column) from None


def tree_in_cell(cell: str, where: str, hints: Hints) -> Tree:
    """Read a tree that stands in one cell, in brackets, Newick, XML or HTML."""
    try:
        if cell.startswith("<"):
            read = Tree.from_html if is_html(cell, "", hints.huge) else Tree.from_xml
            return read(cell, **hints.xml)
        is_newick = cell.startswith("(") or (cell.endswith(";") and not cell.startswith("{"))
        return Tree.from_newick(cell) if is_newick else Tree.from_brackets(cell)
    except TooLargeDocument as error:
        raise error.within(where) from None
    except ParseError as error:
        raise InputError(
            f"{where}: at character {error.column} of the tree, {error.cause}"
        ) from None
