"""The `link` command: two tables joined by the likeliest matches."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core._errors import InputError, brief
from ..core._record import Record
from ..io.readers._dataset import read_whole
from ..io.readers._roles import HEADERS, is_identifier, plain
from ..io.readers._row import as_sign
from ..tasks.matching._estimator import EditMatcher, Links
from ._methods import open_model
from ._rows import write_rows
from ._terminal import tell


@dataclass(frozen=True)
class Table:
    """The cells of a file as text, and the columns that are compared."""

    name: str
    header: list[str]
    rows: list[tuple[str, ...]]
    key: int | None = None  # the column of ids
    compared: tuple[int, ...] = ()

    @classmethod
    def read(cls, path: Path, reading: dict[str, Any], named: list[str]) -> Table:
        """Read a table, in which some columns may be named, or a list."""
        options = reading | {"columns": {"item": named[0]} if named else {}, "whole_rows": True}
        data = read_whole(path, **options)
        if isinstance(first := data.items[0], Record):
            layouts = dict.fromkeys(record.names for record in data.items)  # several, in JSON
            if len(layouts) == 1:
                return cls(
                    data._source.name, list(first.names or ()), [r.fields for r in data.items]
                )
            header = list(dict.fromkeys(name for names in layouts for name in names))
            rows = [tuple(r[n] if n in r.names else "" for n in header) for r in data.items]
            return cls(data._source.name, header, rows)
        if not isinstance(first, str):
            raise InputError(f"{data._source.name} holds no text. Look its items up with `match`.")
        return cls(data._source.name, ["id", "item"], [*zip(data.ids, data.items, strict=True)])

    def place(self, header: str) -> int:
        """Return the column that has some header."""
        found = [k for k, cell in enumerate(self.header) if plain(cell) == plain(header)]
        if len(found) != 1:
            raise InputError(
                f"{self.name} needs one column {brief(header)}, but has {brief(self.header, 200)}."
            )
        return found[0]

    @property
    def contents(self) -> dict[str, str]:
        """The headers that are no ids or row numbers, by their plain spelling."""
        return {
            plain(cell): cell
            for k, cell in enumerate(self.header)
            if cell and k != self.key and not _is_key(cell)
        }

    @cached_property
    def items(self) -> list[Record]:
        """What is compared of each row."""
        return [self.item([row[k] for k in self.compared]) for row in self.rows]

    def item(self, fields: list[str]) -> Record:
        """Make the item of some cells."""
        return Record._of(fields, tuple(self.header[k] for k in self.compared))


def read_tables(a: Path, b: Path, reading: dict[str, Any], fields: Any) -> tuple[Table, Table]:
    """Read both tables, and settle which columns are compared; a model may name its `fields`."""
    roles = {
        role: [h] if isinstance(h, str) else h for role, h in reading.get("columns", {}).items()
    }
    if stray := roles.keys() - {"item", "source", "target", "id"}:
        raise InputError(f"In `link`, a column is an item, source, target or id; not {min(stray)}.")
    ours, theirs = (roles.get("item", []) + roles.get(side, []) for side in ("source", "target"))
    if len(ours) != len(theirs):
        raise InputError("Give a --column target=HEADER of B for each source=HEADER of A.")
    left, right = (
        replace(table, key=table.place(roles["id"][0]) if "id" in roles else _key_of(table))
        for table in (Table.read(a, reading, ours), Table.read(b, reading, theirs))
    )
    if (
        not ours
        and fields
        and {*map(plain, fields)} <= left.contents.keys() & right.contents.keys()
    ):
        ours = theirs = list(fields)
    elif not ours and len(left.contents) == len(right.contents) == 1:
        ours, theirs = [*left.contents.values()], [*right.contents.values()]
    elif not ours:
        ours = theirs = [cell for name, cell in left.contents.items() if name in right.contents]
    if not ours:
        raise InputError(
            f"{left.name} has the columns {brief(left.header, 200)} and {right.name} has "
            f"{brief(right.header, 200)}. Say which to compare, with --column source=HEADER "
            "--column target=HEADER for each pair of them."
        )
    found = []
    for table, headers in (left, ours), (right, theirs):
        found.append(table := replace(table, compared=tuple(map(table.place, headers))))
        rest = [cell for k, cell in enumerate(table.header) if k not in table.compared]
        kept = f"; only kept: {brief(rest, 200)}" if rest else ""
        if len(table.header) == 1 and not roles:
            kept = "; if that is no header, add --format lines"
        tell(f"Read {table.name}, {len(table.rows):,} rows; compared: {brief(headers, 200)}{kept}.")
    return found[0], found[1]


def open_matcher(path: Path | None) -> EditMatcher:
    """Return a saved matcher, or else a new one."""
    if not isinstance(matcher := open_model(path)[0] if path else EditMatcher(), EditMatcher):
        raise InputError(f"{path} holds no matcher. Fit on pairs with --method matcher.")
    return matcher


def teach(matcher: EditMatcher, left: Table, right: Table, pairs: Path, encoding: Any) -> None:
    """Fit a matcher on a file of known pairs."""
    known = Table.read(pairs, {"encoding": encoding, "format": "table"}, [])
    if left.key is not None and known.header[0] in {row[left.key] for row in left.rows}:
        # The first row is a pair, so there is no header.
        header = ["source", "target", "label", *known.header[3:]][: len(known.header)]
        known = Table(known.name, header, [tuple(known.header), *known.rows])
    tell(f"Read {known.name}, {len(known.rows):,} pairs under the header {brief(known.header)}.")
    names = list(map(plain, known.header))
    labels = [k for k, name in enumerate(names) if name in HEADERS["label"]]
    sides = [k for k, name in enumerate(names) if name and k not in labels]
    if {"source", "target"} <= {*names}:
        sides = [known.place("source"), known.place("target")]
    if len(sides) != 2 or labels[1:]:
        raise InputError(
            f"{known.name} has the columns {brief(known.header, 200)}, but needs one for each "
            "table, such as source and target, and may have a label."
        )
    columns = (_items(table, known, k) for table, k in zip((left, right), sides, strict=True))
    places = (f"{known.name}, pair {number}" for number in range(1, len(known.rows) + 1))
    signs = [as_sign(row[k], next(places)) for k in labels for row in known.rows] or None
    matcher.fit_pairs(list(zip(*columns, strict=True)), signs, unlabeled=right.items)


def write(left: Table, right: Table, links: Links, explainer: Any, as_json: bool) -> None:
    """Print every row of the left table, beside its partner if it has one."""
    added = ["probability", *["why"] * bool(explainer)]
    header = [
        *(f"{cell}_a" if cell in (*right.header, *added) else cell for cell in left.header),
        *(f"{cell}_b" if cell in (*left.header, *added) else cell for cell in right.header),
    ]
    uses = Counter(header)
    header = [cell if uses[cell] == 1 else f"{cell}_{k}" for k, cell in enumerate(header, 1)]
    rows: list[Any] = [[*row, *[None] * (len(right.header) + len(added))] for row in left.rows]
    for i, j, chance in zip(*(part.tolist() for part in links), strict=True):
        why = [_reasons(explainer.explain(left.items[i], right.items[j]))] if explainer else []
        rows[i] = [*left.rows[i], *right.rows[j], round(chance, 4), *why]
    write_rows(header + added, [rows], as_json)


def _reasons(explanation: Any) -> str:
    return "; ".join(line for line in str(explanation).splitlines()[1:] if line[:1].strip())


def _is_key(cell: str) -> bool:
    return plain(cell) == "id" or is_identifier(cell)


def _key_of(table: Table) -> int | None:
    keys = [k for k, cell in enumerate(table.header) if _is_key(cell)]
    return min(keys, key=lambda k: plain(table.header[k]) != "id", default=None)


def _items(table: Table, known: Table, column: int) -> list[Record]:
    """Return the items that a column of known pairs names: by id, or as fields joined by "|"."""
    cells, width = [row[column] for row in known.rows], len(table.compared)
    ids = [] if table.key is None else [row[table.key] for row in table.rows]
    by_id, uses = dict(zip(ids, table.items, strict=False)), Counter(ids)
    are_ids = _is_key(known.header[column]) or 2 * sum(cell in by_id for cell in cells) > len(cells)
    found = []
    for number, cell in enumerate(cells, 1):
        fields = cell.split("|") if width > 1 else [cell]
        if uses[cell] != 1 if are_ids else len(fields) != width:
            problem = f"is the id of {uses[cell] or 'no'} rows of {table.name}"
            problem += "" if are_ids else f", and is not its {width} fields joined by '|'"
            raise InputError(
                f"{known.name}, pair {number}: {brief(cell)} {problem}. Correct it, or name the "
                "column of ids with --column id=HEADER."
            )
        found.append(by_id[cell] if are_ids else table.item(fields))
    return found
