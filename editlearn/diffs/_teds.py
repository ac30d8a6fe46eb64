"""The tree-edit-distance-based similarity of two tables (Zhong et al. 2020)."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from .._errors import InputError, InputTypeError, brief
from ..distances import distance
from ..trees._flat import grow
from ..trees._tree import tree_of
from ..trees.formats._html import parse_html
from ._texts import Parts, near_misses


class _Cell(NamedTuple):
    spans: tuple[str, str]
    content: tuple[str, ...]


def teds(predicted: str | bytes, true: str | bytes, *, structure_only: bool = False) -> float:
    """Return TEDS, the standard score of a table that was extracted as HTML.

    It is 1 less the tree edit distance over the larger count of elements within ``table``. A ``td``
    is a leaf. It becomes another of the same spans for the Levenshtein distance of their contents
    over the longer length, where an inline tag is one symbol. Any other edit costs 1. As in
    PubTabNet's scores, text outside ``td`` does not count, not even that of ``th``.

    Parameters
    ----------
    predicted, true : str or bytes
        Pages or fragments, of which the first tables are compared. A prediction with none scores 0.
    structure_only : bool, default=False
        Leave out the contents of cells, which gives TEDS-Struct.

    Returns
    -------
    float
        1 for equal tables.

    Examples
    --------
    >>> table = "<table><tr><td>1.25</td><td>{}</td></tr></table>"
    >>> round(teds(table.format("gray"), table.format("grey")), 3)
    0.917
    """
    tables = _table(predicted, "predicted"), _table(true, "true")
    if tables[1] is None:
        raise InputError(f"true has no <table>: it is {brief(true)}. Give the HTML itself.")
    if tables[0] is None:
        return 0.0
    cells: dict[Hashable, Parts] = {}

    def expand(element: Any) -> tuple[Hashable, int, Any]:
        if element.tag != "td":
            return element.tag, 0, element.iterchildren("*")
        across, down = (element.get(name, "").strip() or "1" for name in ("colspan", "rowspan"))
        cell = _Cell((across, down), () if structure_only else tuple(_symbols(element)))
        cells[cell] = cell
        return cell, 0, ()

    a, b = (tree_of(flat.labels, flat.sizes) for flat in (grow(table, expand) for table in tables))
    most = max(int(table.xpath("count(.//*)")) for table in tables)
    return 1 - distance(a, b, near_misses(cells)) / max(most, 1)


def _table(source: object, name: str) -> Any:
    if not isinstance(source, str | bytes):
        raise InputTypeError(f"{name} must be the text of an HTML table, not {brief(source)}.")
    return parse_html(source, False).find(".//table")


def _symbols(element: Any) -> Iterator[str]:
    yield from element.text or ""
    for child in element:
        if isinstance(child.tag, str):  # and not a comment
            yield f"<{child.tag}>"
            yield from _symbols(child)
            if child.tag != "unk":  # which stands for one character
                yield f"</{child.tag}>"
        yield from child.tail or ""
