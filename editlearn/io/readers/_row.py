"""What every reader takes and gives."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...core._errors import InputError, InputTypeError, brief, check_choice
from ...runtime._advice import option
from ._numbers import is_number
from ._roles import (
    HEADERS,
    SIGNS,
    Header,
    base_of,
    could_matter,
    fields_of,
    is_identifier,
    numbered,
    plain,
    values_of,
)
from ._signatures import FORMATS

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_CHOICES = {
    "format": FORMATS,
    "decimal": (".", ","),
    "ink": ("auto", "dark", "light"),
    "outlines": ("largest", "all"),
    "unicode_form": ("NFC", "NFKC", "NFD", "NFKD"),
}
_ITEM_ROLES = {"item", "tree", "source", "target"}


class Row(NamedTuple):
    """One item, and whatever its file says about it."""

    item: Any
    id: str | None = None
    label: Any = None
    split: str | None = None
    target: Any = None  # the reference, if this is a pair
    title: str | None = None  # the header or path, in which a pattern finds the label
    times: float | None = None  # how common it is


@dataclass
class Source:
    """What has been read of a file, which its readers note as they go."""

    name: str = ""
    format: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # the header of each role
    features: list[str] | None = None
    unused: list[str] = field(default_factory=list)
    advice: str = ""  # if a column was left out unasked, or its role was inferred
    bases: str = ""  # T for DNA, and U for RNA
    has_gaps: bool = False
    has_lineages: bool = False
    side: Source | None = None  # the table of labels

    def note(self, unused: Iterable[str], advice: str) -> None:
        """Record columns that were left out, and the first advice."""
        self.unused += [name for name in unused if name not in self.unused]
        self.advice = self.advice or advice

    def summary(self, rows: int | None = None) -> str:
        """Say in one line what was read."""
        parts = [self.format] + ([] if rows is None else [f"{rows:,} row{'s' * (rows != 1)}"])
        parts += [f"{base_of(role)} {brief(header)}" for role, header in self.columns.items()]
        parts += ["labelled by lineages"] * self.has_lineages
        if self.features:
            parts.append(f"{len(self.features):,} features {brief(self.features, 1000)}")
        unused = f"; unused: {brief(self.unused, 200)}" if self.unused else ""
        return f"Read {self.name} as {', '.join(parts)}{unused}. {self.advice}".rstrip()

    def known(self) -> dict[str, Any]:
        """Return the options by which a model, or a later file, remembers this one."""
        # A usual header needs no remembering, unless it was chosen over another.
        usual = {name for names in HEADERS.values() for name in names}
        has_rival = not usual.isdisjoint(map(plain, self.unused))
        is_usual = all(plain(name) in HEADERS.get(role, ()) for role, name in self.columns.items())
        columns = self.columns if has_rival or not is_usual else None
        return {k: v for k, v in (("known_columns", columns), ("known_bases", self.bases)) if v}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `read_dataset`, and the state of the read that is under way."""

    format: str | None = None
    labels: str | os.PathLike[str] | None = None
    label_pattern: str | re.Pattern[str] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    features: Sequence[str] | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    tokens: bool = False
    keep_case: bool = False
    ignore_case: bool = False
    unicode_form: Any = None
    drop_gaps: bool = False
    u_as_t: bool = False
    attributes: bool = False
    text: bool = False
    huge: bool = False
    ink: Any = None
    outlines: Any = None
    taxonomy: bool = False
    # From `Source.known`. These columns apply only where a file has them.
    known_columns: Mapping[str, str] = field(default_factory=dict)
    known_bases: str = ""
    shared: bool = False  # with another file, so that this one need have no columns
    queries: bool = False  # which come in any number, need no labels, and may be empty
    keep_empty: bool = False  # records of a sequence file, where they need no label or answer
    needs_labels: bool = False  # so that lineages in headers are taken unasked
    whole_rows: bool = False  # so that each row of a table is a record of all its cells
    in_folder: bool = False
    source: Source = field(default_factory=Source)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None:
                check_choice(option(name).removesuffix("="), value, choices)
        try:
            "a".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, TypeError, ValueError):
            message = f"{brief(self.encoding)} is no encoding. Give one such as cp1251."
            raise InputError(message) from None
        if isinstance(self.columns, Mapping):
            object.__setattr__(self, "columns", numbered(self.columns))
        for columns in (self.columns, self.known_columns):
            if not isinstance(columns, Mapping) or not _are_text(columns.values()):
                raise InputTypeError(
                    f"columns must map roles to headers, as {{'item': 'read'}} does, not be "
                    f"{brief(columns)}."
                )
            for role in columns:
                check_choice("A column's role", base_of(role), HEADERS)
        is_list = isinstance(self.features, list | tuple) and _are_text(self.features)
        if self.features is not None and not (is_list and self.features):
            raise InputTypeError(f"features must be a list of headers, not {brief(self.features)}.")
        for one, other in (("labels", "label_pattern"), ("keep_case", "ignore_case")):
            if getattr(self, one) and getattr(self, other):
                raise InputError(f"Give either {option(one)} or {option(other)}, not both.")

    @property
    def own_labels(self) -> bool:
        """Whether labels come from the items' own columns or folders."""
        return not (self.queries or self.labels or self.label_pattern)

    @property
    def xml(self) -> dict[str, bool]:
        """The keywords of `Tree.from_xml`."""
        return {"attributes": self.attributes, "text": self.text, "huge": self.huge}

    def names(self, header: Sequence[str]) -> dict[str, str]:
        """Return the headers that the user has chosen for some roles, in a table of items."""
        free = {*header} - {*map(plain, self.columns.values())}
        known = {role: name for role, name in self.known_columns.items() if plain(name) in free}
        if _ITEM_ROLES & {*self.columns}:
            known = {r: known[r] for r in known if base_of(r) not in (*_ITEM_ROLES, "number")}
        elif len(half := known.keys() & {"source", "target"}) == 1:  # one side of the pairs
            side = half.pop()
            known = {role.replace(side, "item"): name for role, name in known.items()}
        elif known.keys() & fields_of(self.known_columns, "item"):  # a record needs all its fields
            known |= {r: self.known_columns[r] for r in fields_of(self.known_columns, "item")}
        elsewhere = ["label", "split"] * bool(self.labels or self.queries) + [
            "count"
        ] * self.queries
        return {r: name for r, name in {**known, **self.columns}.items() if r not in elsewhere}

    def note(self, header: Header) -> None:
        """Take from a header the roles that are not needed, and note the rest and what is left."""
        cells, roles = list(map(str, header.row.cells)), header.roles
        taken = {*header.features, *roles.values()}
        samples = {k: values_of(header.below, k) for k in range(len(cells)) if k not in taken}
        strays = {
            k: cells[k] or f"column {k + 1}" for k in samples if cells[k] or (k and samples[k])
        }
        doubts = {k: strays[k] for k in strays if could_matter(cells[k], samples[k], roles)}
        needless = {"label": not self.own_labels, "split": self.queries}
        spare = [cells[roles.pop(role)] for role in needless if needless[role] and role in roles]
        columns, advice = {role: cells[k] for role, k in roles.items()}, ""
        is_chosen = self.features or self.columns or self.names(list(map(plain, cells)))
        if roles.keys() & header.guessed or (doubts and not is_chosen):
            advice = f"To confirm or change that, {self._ways(columns, doubts, header)}."
        self.source.columns = columns
        self.source.note([*strays.values(), *spare], advice)

    def _ways(self, columns: dict[str, str], doubts: dict[int, str], header: Header) -> str:
        """Say how to confirm some columns, or to give a role to the first that is in doubt."""
        evident = {"id", "split"} - {*header.guessed}
        shown = {role: columns[role] for role in columns if role not in evident}
        ways = [f"name the columns: {option('columns', shown)}"] if shown else []
        # Only text under a header can be a side of a pair.
        named = [k for k in doubts if header.row.cells[k] and not is_identifier(doubts[k])]
        texts = [k for k in named if not all(map(is_number, values_of(header.below, k)))]
        if header.features:
            ways.append(f"list the features with {option('features')}")
        elif texts and shown.keys() == {"item"}:
            pair = {"source": doubts[texts[0]], "target": shown["item"]}
            ways.append(f"for pairs {option('columns', pair)}")
        elif named and self.own_labels and "label" not in shown:
            ways.append(f"for labels {option('columns', {'label': doubts[named[0]]})}")
        return ", or ".join(ways)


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


def _are_text(values: Any) -> bool:
    return all(isinstance(value, str) for value in values)
