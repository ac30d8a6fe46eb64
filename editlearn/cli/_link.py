"""The `link` command: two tables joined by the likeliest matches."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

from .._errors import InputError, brief
from ..core._record import Record, record_of
from ..io.readers._cells import RawTable, read_cells
from ..io.readers._roles import HEADERS, as_sign, is_identifier, plain
from ..io.readers._schema import Dataset
from ..tasks.matching._estimator import EditMatcher, Links
from ._models import open_model
from ._rows import write_rows
from ._terminal import tell

_DOUBTFUL = 0.05


def read_tables(
    paths: list[Path], reading: dict[str, Any], fields: Any
) -> tuple[list[RawTable], list[Dataset]]:
    """Return both tables, and what is compared of each; a model may name its `fields`."""
    roles = {
        role: [h] if isinstance(h, str) else h for role, h in reading.get("columns", {}).items()
    }
    if stray := roles.keys() - {"item", "source", "target", "id"}:
        raise InputError(f"In `link`, a column is an item, source, target or id; not {min(stray)}.")
    named = [roles.get("item", []) + roles.get(side, []) for side in ("source", "target")]
    if len(named[0]) != len(named[1]):
        raise InputError("Give a --column target=HEADER of B for each source=HEADER of A.")
    tables = [
        read_cells(path, **reading | {"columns": {"item": headers[0]} if headers else {}})
        for path, headers in zip(paths, named, strict=True)
    ]
    keys = [table.place(roles["id"][0]) if "id" in roles else _key_of(table) for table in tables]
    compared, sides = named if named[0] else _shared_columns(tables, keys, fields), []
    for table, key, headers in zip(tables, keys, compared, strict=True):
        sides.append(table.dataset(columns := list(map(table.place, headers)), key))
        rest = [cell for k, cell in enumerate(table.header) if k not in columns]
        kept = f"; only kept: {brief(rest, 200)}" if rest else ""
        if len(table.header) == 1 and not roles:
            kept = "; if that is no header, add --format lines"
        size = "1 row" if len(table.rows) == 1 else f"{len(table.rows):,} rows"
        tell(f"Read {table.name}, {size}; compared: {brief(headers, 200)}{kept}.")
    return tables, sides


def _shared_columns(tables: list[RawTable], keys: list[int | None], fields: Any) -> list[list[str]]:
    """Return the headers to compare in each table, of those that are no ids or row numbers."""
    ours, theirs = (
        {plain(h): h for k, h in enumerate(table.header) if h and k != key and not _is_key(h)}
        for table, key in zip(tables, keys, strict=True)
    )
    if fields and {*map(plain, fields)} <= ours.keys() & theirs.keys():
        return [list(fields), list(fields)]
    if len(ours) == len(theirs) == 1:
        return [[*ours.values()], [*theirs.values()]]
    if shared := [header for name, header in ours.items() if name in theirs]:
        return [shared, shared]
    left, right = tables
    raise InputError(
        f"{left.name} has the columns {brief(left.header, 200)} and {right.name} has "
        f"{brief(right.header, 200)}. Say which to compare, with --column source=HEADER "
        "--column target=HEADER for each pair of them."
    )


def open_matcher(path: Path | None) -> EditMatcher:
    """Return a saved matcher, or else a new one."""
    if not isinstance(matcher := open_model(path)[0] if path else EditMatcher(), EditMatcher):
        raise InputError(f"{path} holds no matcher. Fit on pairs with --method matcher.")
    return matcher


def teach(matcher: EditMatcher, left: Dataset, right: Dataset, pairs: Path, encoding: Any) -> None:
    """Fit a matcher on a file of known pairs."""
    known = read_cells(pairs, encoding=encoding, format="table")
    if known.header[0] in left.ids:  # the first row is a pair, so there is no header
        header = ["source", "target", "label", *known.header[3:]][: len(known.header)]
        known = RawTable(known.name, header, [tuple(known.header), *known.rows])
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
    columns = (_items(data, known, k) for data, k in zip((left, right), sides, strict=True))
    places = (f"{known.name}, pair {number}" for number in range(1, len(known.rows) + 1))
    signs = [as_sign(row[k], next(places)) for k in labels for row in known.rows] or None
    matcher.fit_pairs(list(zip(*columns, strict=True)), signs, unlabeled=right.items)


def join(
    matcher: EditMatcher, left: Dataset, right: Dataset, one_to_one: bool, least: float
) -> Links:
    """Link two tables, and say so if some rows have only a doubtful partner."""
    found = matcher.link(
        left.items, right.items, one_to_one=one_to_one, min_probability=min(least, _DOUBTFUL)
    )
    links = Links(*(part[found.probability >= least] for part in found))
    if doubtful := len(found.i) - len(links.i):
        tell(
            f"Linked {len(links.i):,} of {len(left.items):,} rows; --min-probability {_DOUBTFUL} "
            f"adds {doubtful:,} whose partner is tied or doubtful."
        )
    return links


def write(
    left: RawTable, right: RawTable, links: Links, why: list[str] | None, as_json: bool
) -> None:
    """Print every row of the left table, beside its partner and any reasons if it has one."""
    added = ["probability"] if why is None else ["probability", "why"]
    header = [
        *(f"{cell}_a" if cell in (*right.header, *added) else cell for cell in left.header),
        *(f"{cell}_b" if cell in (*left.header, *added) else cell for cell in right.header),
    ]
    uses = Counter(header)
    header = [cell if uses[cell] == 1 else f"{cell}_{k}" for k, cell in enumerate(header, 1)]
    rows: list[Any] = [[*row, *[None] * (len(right.header) + len(added))] for row in left.rows]
    for number, (i, j, chance) in enumerate(zip(*(part.tolist() for part in links), strict=True)):
        rows[i] = [*left.rows[i], *right.rows[j], round(chance, 4)]
        if why is not None:
            rows[i].append(why[number])
    write_rows(header + added, [rows], as_json)


def reasons(matcher: EditMatcher, left: Dataset, right: Dataset, links: Links) -> list[str]:
    """Return, for each link, how its fields compare."""
    pairs = zip(links[0], links[1], strict=True)
    texts = (str(matcher.explain(left.items[i], right.items[j])) for i, j in pairs)
    return ["; ".join(s for s in text.splitlines()[1:] if s[:1].strip()) for text in texts]


def _is_key(cell: str) -> bool:
    return plain(cell) == "id" or is_identifier(cell)


def _key_of(table: RawTable) -> int | None:
    keys = [k for k, cell in enumerate(table.header) if _is_key(cell)]
    return min(keys, key=lambda k: plain(table.header[k]) != "id", default=None)


def _items(data: Dataset, known: RawTable, column: int) -> list[Record]:
    """Return the items that a column of known pairs names: by id, or as fields joined by "|"."""
    cells, names = [row[column] for row in known.rows], data.items[0].names
    by_id, uses, width = (
        dict(zip(data.ids, data.items, strict=False)),
        Counter(data.ids),
        len(names),
    )
    are_ids = _is_key(known.header[column]) or 2 * sum(cell in by_id for cell in cells) > len(cells)
    found = []
    for number, cell in enumerate(cells, 1):
        fields = cell.split("|") if width > 1 else [cell]
        if uses[cell] != 1 if are_ids else len(fields) != width:
            problem = f"is the id of {uses[cell] or 'no'} rows of {data.schema.name}"
            problem += "" if are_ids else f", and is not its {width} fields joined by '|'"
            raise InputError(
                f"{known.name}, pair {number}: {brief(cell)} {problem}. Correct it, or name the "
                "column of ids with --column id=HEADER."
            )
        found.append(by_id[cell] if are_ids else record_of(fields, names))
    return found
