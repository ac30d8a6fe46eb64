"""Costs as a labelled table that a spreadsheet can open and edit."""

from __future__ import annotations

import ast
import csv
import io
import math
import os
import re
from collections.abc import Hashable, Iterator
from typing import IO, Any, Literal

import numpy as np

from ..._errors import InputError, InputTypeError, brief
from ...core._context import ANCHORS
from ...core._costs import EditCosts
from ...core._prices import replaced, table_of
from ...graphs._encoding import Edge
from ...runtime._arrays import owners_of
from ...runtime._files import File, limited, name_of, read_chunks, write_atomically
from ..readers._file import InputFile
from ..readers._grid import Grid
from ..readers._header import NoHeader, choose_sheet
from ..readers._hints import Hints
from ..readers._numbers import NumberReader
from ..readers._roles import Header
from ..readers._schema import Schema
from ..readers._workbook import read_grids

_GAP = "<gap>"
_LIST_HEADER = ["source", "target", "cost"]
_APPLIES = "applies"
_SETTINGS = ("unknown", "gap_open", "swap")
_NO_SCORES = "Convert scores such as BLOSUM62 with editlearn.io.from_substitution_matrix."

Lines = list[tuple[str, list[str]]]  # the place of each row, and its cells


def write_costs(costs: EditCosts, path: str | os.PathLike[str] | IO[str]) -> None:
    r"""Write costs as a CSV table, from which `read_costs` gets every digit back.

    Rows are the source symbol and columns the target. A symbol that a spreadsheet might take for
    a formula or a number is quoted. Costs too large for a matrix become a list of edits, as do
    those with rules, a swap or context.

    Parameters
    ----------
    costs : EditCosts
    path : path-like or text file
        A name that ends in ``.tsv`` gives tabs in place of commas.

    Examples
    --------
    >>> import sys
    >>> write_costs(EditCosts("a=", [[0, 1, 1], [1, 0, 0.5], [2, 0.5, 0]], unknown=3), sys.stdout)
    source\target unknown=3,<gap>,a,'='
    <gap>,0,1,1
    a,1,0,0.5
    '=',2,0.5,0
    """
    rows = list(_rows(check_exportable(costs)))
    if not isinstance(path, str | os.PathLike):
        csv.writer(path, lineterminator="\n").writerows(rows)
        return
    text, delimiter = io.StringIO(), "\t" if os.fspath(path).lower().endswith(".tsv") else ","
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    with write_atomically(path) as file:
        # Excel takes a file without a byte-order mark to be in its own code page.
        file.write(text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig"))


def read_costs(
    path: File,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
) -> EditCosts:
    r"""Read costs from a CSV, TSV or xlsx table.

    Parameters
    ----------
    path : path-like or binary file
        Either a matrix, with source symbols down the side, target symbols along the top and
        ``<gap>`` or ``-`` as the empty symbol; or a list of edits under the header
        ``source,target,cost``, in which any other edit costs 1. docs/formats.md has the details.
    encoding, sheet, decimal : str, optional
        As for `read_dataset`.

    Returns
    -------
    EditCosts

    Examples
    --------
    >>> import io
    >>> costs = read_costs(io.BytesIO(b"source;target;cost\n0;O;0,1\ne;<gap>;0,5"))
    >>> costs["0", "O"], costs["e", None], costs["x", "y"]
    (0.1, 0.5, 1.0)
    """
    name, hints = name_of(path), Hints(encoding=encoding, sheet=sheet, decimal=decimal)
    file = InputFile(name, limited(read_chunks(path), name), Schema(name, hints))
    grid, header = choose_sheet(read_grids(file), name, _find_header)
    rows = grid.rows(header.row)
    lines = [(grid.where(line), _trimmed(cells)) for line, cells in rows if any(cells)]
    numbers = NumberReader(decimal, header.row.delimiter)
    if _is_list(header):
        return _from_list(lines, header.names, numbers)
    return _from_matrix(header.where, _trimmed(header.row.cells), lines, numbers)


def check_exportable(costs: object) -> EditCosts:
    """Refuse anything but costs."""
    if not isinstance(costs, EditCosts):
        raise InputTypeError(
            f"costs must be an EditCosts, such as a fitted metric's costs_, not {brief(costs)}."
        )
    return costs


def _rows(costs: EditCosts) -> Iterator[list[str]]:
    names = [_GAP, *map(_spell, costs.alphabet)]
    settings = {} if costs.unknown == "error" else {"unknown": _digits(costs.unknown)}
    settings |= {"gap_open": _digits(costs.gap_open)} if costs.gap_open else {}
    settings |= {} if costs.swap is None else {"swap": _digits(costs.swap)}
    if costs.rules or costs.context or costs.swap is not None:
        yield [*_LIST_HEADER, _APPLIES]
        yield from ([*row, ""] for row in _edits(costs, names, {"unknown": "error"} | settings))
        yield from _in_context(costs, names)
    elif len(table_of(costs).core) == len(names):
        yield [" ".join(["source\\target", *map("=".join, settings.items())]), *names]
        for name, row in zip(names, costs.matrix.tolist(), strict=True):
            yield [name, *map(_digits, row)]
    else:
        yield _LIST_HEADER
        yield from _edits(costs, names, settings)


def _edits(costs: EditCosts, names: list[str], settings: dict[str, str]) -> Iterator[list[str]]:
    yield from ([f"<{setting}>", "", value] for setting, value in settings.items())
    table = table_of(costs)
    dense = ((*edit, cost) for edit, cost in np.ndenumerate(table.core) if any(edit))
    listed = zip(owners_of(table.starts), table.targets, table.values, strict=True)
    for source, target, cost in [*dense, *listed]:
        yield [names[source], names[target], _digits(cost)]


def _in_context(costs: EditCosts, names: list[str]) -> Iterator[list[str]]:
    for (source, target, *anchor), cost in costs.rules.items():
        sides = (_spell(side) if side else _GAP for side in (source, target))
        yield [*sides, _digits(cost), anchor[0] if anchor else "anywhere"]
    spelt = dict(zip([None, *costs.alphabet], names, strict=True))
    for (a, b, feature, value), change in costs.context.items():
        place = "{} of {}".format(*value) if feature == "at" else spelt[value]
        yield [spelt[a], spelt[b], _digits(change), f"{feature} {place}"]


def _digits(value: Any) -> str:
    return repr(float(value)).removesuffix(".0")


def _spell(symbol: Any) -> str:
    """Write a word or a digit as it is, and any other symbol as a Python literal."""
    symbol = symbol.item() if isinstance(symbol, np.generic) else symbol
    if isinstance(symbol, str) and re.fullmatch(r"[^\W\d][\w.:-]*|\d", symbol):
        return symbol
    if isinstance(symbol, Edge):
        text = f"Edge({symbol.label!r})"
    else:
        text = repr(symbol) if isinstance(symbol, str | tuple) else f"({symbol!r})"
    try:
        if _symbol(text, "", _GAP) == symbol:
            return text
    except InputError:
        pass
    raise InputError(f"The symbol {brief(symbol)} cannot be written in a table. Use save.")


def _symbol(cell: str, where: str, gap: str) -> Hashable:
    if cell.casefold() == gap:
        return None
    literal = re.fullmatch(r"""(Edge)?(\(.*\))|('.*'|".*")""", cell, re.S)
    if cell and not literal:
        return str(cell)
    try:
        symbol = ast.literal_eval(cell.removeprefix("Edge"))
        hash(symbol)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise InputError(
            f"{where}: {brief(cell)} is no symbol. Write {_GAP} for the empty one, and put quotes "
            "round a space or a symbol in parentheses, as in ' '."
        ) from None
    return Edge(symbol) if cell.startswith("Edge") else symbol


def _find_header(grid: Grid) -> Header:
    for row in grid.head_rows():
        header = Header(row, grid.where(row.line))
        if _is_list(header) or {_GAP, "-"} & {cell.casefold() for cell in row.cells[1:]}:
            return header
    raise NoHeader(
        f"{grid.name} is no table of costs. A matrix needs a row and a column {_GAP}, for "
        f"insertions and deletions, and a list needs the header source,target,cost. {_NO_SCORES}"
    )


def _is_list(header: Header) -> bool:
    return {*_LIST_HEADER} <= {*header.names}


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(k for k, cell in enumerate(cells) if cell) + 1]


def _cost(cell: str, what: str, numbers: NumberReader) -> float:
    if cell.casefold() in ("inf", "infinity"):
        return math.inf
    if (cost := numbers.read(cell, what, "Write inf to forbid an edit.")) < 0:
        raise InputError(f"{what} is {cell}, but a cost cannot be negative. {_NO_SCORES}")
    return cost


def _from_matrix(top: str, header: list[str], lines: Lines, numbers: NumberReader) -> EditCosts:
    gap = _GAP if _GAP in map(str.casefold, header) else "-"
    targets = [_symbol(cell, top, gap) for cell in header[1:]]
    if len({*targets}) < len(targets):
        twin = next(symbol for symbol in targets if targets.count(symbol) > 1)
        raise InputError(f"{top}: {brief(twin)} heads two columns. Keep one.")
    numbers.settle(cell for _, cells in lines for cell in cells[1:])
    rows: dict[Hashable, list[float]] = {}
    for where, (first, *cells) in lines:
        if (source := _symbol(first, where, gap)) in rows or source not in targets:
            fault = "has a row already" if source in rows else "has a row but no column"
            raise InputError(f"{where}: {brief(first)} {fault}. Give each symbol one of each.")
        if len(cells) > len(targets):
            raise InputError(
                f"{where}: {len(cells)} costs, but the header has {len(targets)} symbols."
            )
        cells += [""] * (len(targets) - len(cells))
        if source is None:
            cells[targets.index(None)] = cells[targets.index(None)].strip("-") or "0"  # never used
        whats = (f"{where}: the cost of {brief(first)} -> {brief(name)}" for name in header[1:])
        rows[source] = [_cost(cell, what, numbers) for cell, what in zip(cells, whats, strict=True)]
    if absent := [name for name, s in zip(header[1:], targets, strict=True) if s not in rows]:
        raise InputError(f"{top}: {brief(absent[0])} has a column but no row. Add one.")
    order = sorted(range(len(targets)), key=lambda k: targets[k] is not None)
    settings: dict[str, Any] = {
        name: _cost(value, f"{top}: {name}", NumberReader("," if "," in value else ".", ""))
        for name, value in re.findall(rf"({'|'.join(_SETTINGS)}) *= *(\S+)", header[0].casefold())
        if value != "error"
    }
    matrix = np.array([rows[targets[k]] for k in order])[:, order]
    return EditCosts([targets[k] for k in order[1:]], matrix, **settings)


def _from_list(lines: Lines, header: list[str], numbers: NumberReader) -> EditCosts:
    columns = [header.index(name) for name in _LIST_HEADER]
    for where, cells in lines:
        if len(cells) > len(header):
            raise InputError(f"{where}: {len(cells)} cells, but the header has {len(header)}.")
        cells += [""] * (len(header) - len(cells))
    numbers.settle(cells[columns[2]] for _, cells in lines)
    settings: dict[str, Any] = {}
    kinds: dict[str, dict[Any, float]] = {"costs": {}, "rules": {}, "context": {}}
    for where, cells in lines:
        source, target, cell = (cells[column] for column in columns)
        if (source, cell) == ("<unknown>", "error"):
            settings["is_strict"] = True
            continue
        kind, place = _applies(cells[header.index(_APPLIES)] if _APPLIES in header else "", where)
        what = f"{where}: the cost"
        cost = numbers.read(cell, what, "") if kind == "context" else _cost(cell, what, numbers)
        if source in (f"<{name}>" for name in _SETTINGS):
            settings[source[1:-1]] = cost
            continue
        edit = tuple(_symbol(side or _GAP, where, _GAP) for side in (source, target))
        if edit == (None, None) or kinds[kind].setdefault(edit + place, cost) != cost:
            raise InputError(f"{where}: this is no edit, or one that has another cost above.")
    is_strict, default = settings.pop("is_strict", False), settings.pop("unknown", 1.0)
    costs = EditCosts.from_dict(**kinds, default=default, **settings)  # type: ignore[arg-type]
    return replaced(costs, unknown="error") if is_strict else costs


def _applies(cell: str, where: str) -> tuple[str, tuple[Any, ...]]:
    """Return the argument of `from_dict` that a row belongs to, and the rest of its key."""
    if not cell or cell.casefold() in ANCHORS:
        return ("rules", (cell.casefold(),)) if cell else ("costs", ())
    if found := re.fullmatch(r"(?i)at (\d{1,9}) of (\d{1,9})", cell):
        return "context", ("at", (int(found[1]), int(found[2])))
    if found := re.fullmatch(r"(?is)(after|before) (.+)", cell):
        return "context", (found[1].casefold(), _symbol(found[2], where, _GAP))
    raise InputError(
        f"{where}: {_APPLIES} is {brief(cell)}. For a rule write {', '.join(ANCHORS)}; for a "
        "change by context, such as 'after a', 'before a' or 'at 1 of 4'; or else nothing."
    )
