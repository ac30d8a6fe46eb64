"""The role of each column of a table, or of each key of a record."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

from ..._errors import InputError, brief
from ...runtime._advice import option
from ._grid import HeadRow
from ._numbers import is_number

Roles = dict[str, int]
Layouts = Sequence[tuple[str, ...]]

ITEMS = [("item", "label"), ("tree", "label"), ("source", "target"), ("item",), ("tree",)]
# The headers that we recognise for each role. The first of each wins over the others.
HEADERS = {
    "item": ("sequence", "seq", "string", "text", "word", "item"),
    "tree": ("tree",),
    "label": ("label", "class", "category", "match"),
    "source": ("source", "observed", "query", "variant"),
    "target": ("target", "reference"),
    "split": ("split",),
    "id": ("id", "name", "accession", "file", "filename"),
    "count": (),  # inferred only beside bare items, as it may also be a feature
    "number": (),  # a numeric field of a record
    "group": (),  # inferred only for a column that no other role wants; see `group_headers`
}
BESIDE_ITEMS = {"id", "label", "split", "group"}  # the roles that say nothing of what items are
COUNT_HEADERS = ("count", "counts", "freq", "frequency", "occurrences")
FIELD_ROLES = ("item", "number", "source", "target")  # a second such column is "item 2"
# Words that suggest a role, where no header names it.
_HINTS = {
    "source": "misspelling misspelled misspelt typo wrong incorrect error noisy ocr nickname alias",
    "target": "correction corrected correct right truth gold canonical clean",
    "label": "label class category species genus family phylum taxon taxonomy language group type",
    "item": "sequence seq string text word dna rna protein peptide cdr3 smiles phrase sentence",
}
# A word counts only where no earlier one does: beside a patient, a group is an arm of a trial.
_GROUPS = (
    "patient|subject|u?subj|participant|donor|volunteer|individual|person|animal|mouse",
    "writer|speaker",
    "author|user",
    "group",
)
_NUMBERED = r"[\W_]*(id|identifier|no|nr|num|number|code|name)?\.?"
SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
SIGNS = {  # the labels of pairs
    1: re.compile(r"true|yes|y|similar|\+?1([.,]0*)?(e[-+]?0+)?", re.I),
    -1: re.compile(r"false|no|n|dissimilar|(0|[-\u2212]1)([.,]0*)?(e[-+]?0+)?", re.I),
}


@dataclass
class Header:
    """A row that may name the columns of a table, the first rows below it, and what it names."""

    row: HeadRow
    where: str = ""
    below: Sequence[list[str]] = ()
    roles: Roles = field(default_factory=dict)
    features: Sequence[int] = ()  # the columns of a numeric table
    guessed: Collection[str] = ()  # the roles that no header names

    @cached_property
    def names(self) -> list[str]:
        """The cells, in their `plain` spelling."""
        return list(map(plain, self.row.cells))

    def values(self, column: int) -> list[str]:
        """Return the first cells of a column that are not empty."""
        return [row[column] for row in self.below if row[column:] and row[column]]


def plain(cell: str) -> str:
    """Spell a header in one way."""
    words = unicodedata.normalize("NFC", cell).strip().strip('"').lstrip("#").split()
    return " ".join(words).casefold()


def numbered(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Give each field of a record a role of its own, where a role has a list of headers."""
    found = {}
    for role, headers in columns.items():
        is_list = role in (*FIELD_ROLES, "label") and isinstance(headers, list | tuple) and headers
        for k, header in enumerate(headers if is_list else [headers], 1):
            found[role if k == 1 else f"{role} {k}"] = header
    return found


def base_of(role: str) -> str:
    """Return a role without its number."""
    return re.sub(r" \d+$", "", str(role))


def fields_of(roles: Collection[str], role: str) -> list[str]:
    """Return the roles that make up an item, a source or a target: text first, then numbers."""
    bases = (role, "number") if role == "item" else (role,)
    own = (each for each in roles if base_of(each) in bases)
    return sorted(own, key=lambda each: (base_of(each), len(each), each))


def is_identifier(cell: str) -> bool:
    """Tell a header such as "sample_id", "SampleID" or pandas's "Unnamed: 0"."""
    return bool(re.search(r"(?i:[\W_]id$|^id[\W_]|^unnamed: 0)|[a-z]I[dD]$", cell))


def group_headers(cells: Iterable[str]) -> list[str]:
    """Return those such as "patient" or "WriterID", a source of like rows, the likeliest first."""
    tried = product(_GROUPS, cells)
    return [cell for words, cell in tried if re.fullmatch(f"({words}){_NUMBERED}", plain(cell))]


def assign_roles(
    where: str, header: list[str], names: Mapping[str, str], layouts: Layouts
) -> Roles | None:
    """Return the column of each role, or None if these cells are not a header."""
    if (found := columns_of(header, names)) is None:
        return None
    if found["item"] and found["target"] and not (found["source"] or found["label"]):
        found["label"], found["target"] = found["target"], []  # "text,target" is a labelled table
    if found["source"] and len(header) == 1 + bool(found["id"]):
        found["item"] = found["source"]  # a list of queries
    if "name" in header and not names and {*header} <= {"id", "name"} and ("item",) in layouts:
        found["item"] = [header.index("name")]  # a list of names
        found["id"] = [k for k, cell in enumerate(header) if cell == "id"]

    fitting = [layout for layout in layouts if all(found[role] for role in layout)]
    if not fitting:
        return None
    layout = max(fitting, key=lambda layout: (len(names.keys() & layout), len(layout)))
    kinds = {layout[0]: header[found[layout[0]][0]] for layout in fitting}
    if len(kinds) > 1 and layout[0] not in names:
        raise InputError(
            f"{where}: the columns {' and '.join(map(repr, kinds.values()))} could each hold the "
            f"items. Choose with {' or '.join(option('columns', {r: kinds[r]}) for r in kinds)}."
        )
    return choose_columns(where, header, found, layout)


def columns_of(header: list[str], names: Mapping[str, str]) -> dict[str, list[int]] | None:
    """Return the columns that could have each role, or None if one of `names` is not there."""
    chosen = {role: plain(name) for role, name in names.items()}
    found = {role: [k for k, cell in enumerate(header) if cell == chosen[role]] for role in chosen}
    if not all(found.values()):
        return None
    for role in HEADERS.keys() - chosen.keys():
        free = [name for name in HEADERS[role] if name not in chosen.values()]
        free = free[:1] if free and free[0] == HEADERS[role][0] and free[0] in header else free
        found[role] = [k for k, cell in enumerate(header) if cell in free]
    return found


def choose_columns(
    where: str, header: list[str], found: dict[str, list[int]], layout: tuple[str, ...]
) -> Roles:
    """Return the one column of each role of a layout, and of the roles that go with any."""
    roles = [role for role in (*layout, "label", "split", "id", "count", "group") if found[role]]
    roles += [each for role in roles for each in fields_of(found, role)[1:] if found[each]]
    for role in roles:
        if len(found[role]) > 1 and (role != "id" or role in layout):
            rivals = [header[k] for k in found[role]]
            choice = f", or choose as in {option('columns', {role: rivals[0]})}"
            raise InputError(
                f"{where}: the columns {' and '.join(map(repr, rivals))} could each be the {role}. "
                f"Rename one{choice if rivals.count(rivals[0]) == 1 else ''}."
            )
    return {role: found[role][0] for role in roles}


def guess_roles(top: Header, names: Mapping[str, str]) -> Roles:
    """Return the roles that no header names, but for which only one column is sensible."""
    cells, header = top.row.cells, top.names
    if (found := columns_of(header, names)) is None:
        return {}
    taken = {k for columns in found.values() for k in columns}
    free = [k for k, cell in enumerate(header) if cell and k not in taken]
    values = {k: top.values(k) for k in range(len(cells))}
    if any(is_number(cell) or cell in values[k] for k, cell in enumerate(cells)):
        return {}  # this row is data
    texts = {k for k in values if not all(map(is_number, values[k]))}

    for role in ("id", *_HINTS):
        hinted = [k for k in free if (k in texts or role == "id") and _suggests(cells[k], role)]
        found[role] = found[role] or hinted
        free = [k for k in free if k not in hinted]
    free = [k for k in free if not group_headers([cells[k]])] or free
    # What is left is the item if the label is known, and the label if its values recur.
    rest = free + [k for k in found["id"] if header[k] == "name" and "id" not in names]
    if found["label"] and not any(found[role] for role in ("item", "source", "tree")):
        found["item"] = rest if {*rest} <= texts else []
    elif not found["label"] and len(rest := [k for k in free if k in texts]) == 1:
        found["label"] = rest if 1 < len({*values[rest[0]]}) <= len(values[rest[0]]) / 2 else []
    return {
        role: columns[0]
        for role, columns in found.items()
        if len(columns) == 1 and (columns[0] not in taken or (role == "item" and columns == rest))
    }


def could_matter(cell: str, values: list[str], roles: Roles) -> bool:
    """Tell whether a column without a role may have been meant for one, and is no mere remark."""
    if "label" in roles and roles.keys() & {"item", "tree", "target"}:
        return not cell or any(_suggests(cell, role) for role in ("item", "source", "target"))
    if "target" in roles:  # so the pairs are all similar, unless this column says otherwise
        signs = [cell for cell in values if SIGNS[1].fullmatch(cell) or SIGNS[-1].fullmatch(cell)]
        return not cell or len(signs) > len(values) / 2
    return True


def as_split(cell: str, where: str) -> str:
    """Return which part of the data a cell names."""
    if split := SPLITS.get(cell.casefold()):
        return split
    raise InputError(
        f"{where}: the split is {brief(cell)}, but must be train, validation or test. If the "
        "column means something else, rename it."
    )


def as_count(cell: str, where: str) -> float:
    """Return how common a cell says that an item is."""
    if re.fullmatch(r"\d+|\d*\.\d+(e[-+]?\d\d?)?|\d+e[-+]?\d\d?", cell, re.I) and float(cell) > 0:
        return float(cell)
    raise InputError(
        f"{where}: the count is {brief(cell)}, but must be a positive number without separators. "
        "If some are 0, add 1 to all."
    )


def as_sign(cell: str, where: str) -> int:
    """Return +1 for the label of a similar pair, and -1 for that of a dissimilar one."""
    for sign, spellings in SIGNS.items():
        if spellings.fullmatch(cell):
            return sign
    raise InputError(
        f"{where}: the label is {brief(cell)}, but must be 1 (similar) or 0 (dissimilar), "
        "for a pair."
    )


def _suggests(cell: str, role: str) -> bool:
    if role == "id":
        return is_identifier(cell)
    words = [word.removesuffix("s") for word in re.findall(r"[^\W_]+", plain(cell))]
    hints = {word.removesuffix("s") for word in _HINTS[role].split()}
    return len(words) <= 3 and not hints.isdisjoint(words)
