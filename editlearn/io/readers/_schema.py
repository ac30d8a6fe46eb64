"""What a file holds, which is decided once, and the data set that its rows then make."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..._errors import InputError, brief
from ...core._reading import Origin
from ...core._record import Record
from ...runtime._advice import option
from ...trees._tree import Tree
from ._formats import SEQUENCE_FORMATS
from ._hints import Hints
from ._numbers import is_number
from ._roles import (
    HEADERS,
    Header,
    base_of,
    could_matter,
    fields_of,
    group_headers,
    is_identifier,
    plain,
)
from ._spelling import are_plain_dna, kind_of_text, texts_in
from ._spelling import shaped as shaped

if TYPE_CHECKING:
    from ._file import Row

Kind = Literal[
    "dna",
    "protein",
    "text",
    "glyphs",
    "strokes",
    "documents",
    "trees",
    "phylogenies",
    "graphs",
    "records",
    "vectors",
]
# What rows are read for. Examples need labels, and so take lineages from their headers unasked.
# Items may be empty. Queries may be too, come in any number, and have no use for labels.
Purpose = Literal["data", "examples", "items", "queries"]

_ITEM_ROLES = {"item", "tree", "source", "target"}
_SHAPING = ("tokens", "attributes", "text", "ink")
_CODING = "drop_gaps", "u_as_t", "outlines", "shapes"  # in which items and a model must agree
_TREES = "documents", "trees", "phylogenies"
_SPELLING = (
    "drop_gaps",
    "u_as_t",
    "unicode_form",
    "plain_spaces",
)  # whose defaults follow the kind
_PHYLOGENY_FORMATS = ("newick", "nexus trees", "phyloxml", "nexml")
_SIZE = re.compile(r";size=(0*[1-9]\d{0,15})(?![^;\s])")


@dataclass
class Schema:
    """What a file holds. Its reader notes the layout, and its first items settle the rest."""

    name: str = ""
    hints: Hints = field(default_factory=Hints)
    purpose: Purpose = "data"
    format: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # the header of each role
    features: list[str] | None = None
    unused: list[str] = field(default_factory=list)
    advice: str = ""  # if a column was left out unasked, or its role was inferred
    side: Schema | None = None  # of the table of labels
    kind: Kind | None = None
    has_sizes: bool = False  # in its headers, which give the counts
    has_lineages: bool = False
    reading: dict[str, Any] = field(default_factory=dict)  # the hints that shape the items
    changes: dict[str, str] = field(default_factory=dict)  # what each of those has done so far

    @property
    def has_own_labels(self) -> bool:
        """Whether labels come from the items' own columns or folders."""
        return not (self.purpose == "queries" or self.hints.labels or self.hints.label_pattern)

    @property
    def takes_groups(self) -> bool:
        """Whether rows may be learned from, which is all that groups are for."""
        return self.purpose in ("data", "examples")

    def chosen_columns(self, header: Sequence[str]) -> dict[str, str]:
        """Return the headers that the hints give some roles, in a table that has these."""
        given, remembered = self.hints.columns, self.hints.known_columns
        free = {*header} - {*map(plain, given.values())}
        known = {role: name for role, name in remembered.items() if plain(name) in free}
        if _ITEM_ROLES & {*given}:
            known = {r: known[r] for r in known if base_of(r) not in (*_ITEM_ROLES, "number")}
        elif len(half := known.keys() & {"source", "target"}) == 1:  # one side of the pairs
            side = half.pop()
            known = {role.replace(side, "item"): name for role, name in known.items()}
        elif known.keys() & (fields := fields_of(remembered, "item")):  # a record needs them all
            known |= {role: remembered[role] for role in fields}
        elsewhere = {"label", "split"} if self.hints.labels else set()
        if self.purpose == "queries":
            elsewhere = {"label", "split", "count"}
        if not self.group_among(header):  # it may be in the table of labels
            elsewhere.add("group")
        return {role: name for role, name in {**known, **given}.items() if role not in elsewhere}

    def group_among(self, names: Iterable[str]) -> str | None:
        """Return the header or key that holds the group: the one asked for, or else a usual one."""
        asked = self.hints.columns.get("group")
        found = (
            group_headers(names)
            if asked is None
            else [n for n in names if plain(n) == plain(asked)]
        )
        return next(iter(found), None) or None

    def note(self, unused: Iterable[str], advice: str) -> None:
        """Record columns that were left out, and the first advice."""
        self.unused += [name for name in unused if name not in self.unused]
        self.advice = self.advice or advice

    def adopt(self, header: Header) -> None:
        """Take from a header the roles that are not needed, and note the rest and what is left."""
        cells, roles = list(map(str, header.row.cells)), header.roles
        taken = {*header.features, *roles.values()}
        strays = {
            k: cell or f"column {k + 1}"
            for k, cell in enumerate(cells)
            if k not in taken and (cell or (k and header.values(k)))
        }
        if self.takes_groups and (group := self.group_among(strays.values())):
            roles["group"] = next(k for k in strays if strays[k] == group)
            del strays[roles["group"]]
        doubts = {k: strays[k] for k in strays if could_matter(cells[k], header.values(k), roles)}
        needless = {"label": not self.has_own_labels, "split": self.purpose == "queries"}
        spare = [cells[roles.pop(role)] for role in needless if needless[role] and role in roles]
        self.columns, advice = {role: cells[k] for role, k in roles.items()}, ""
        is_chosen = self.hints.features or self.hints.columns or self.chosen_columns(header.names)
        if roles.keys() & header.guessed or (doubts and not is_chosen):
            advice = f"To confirm or change that, {self._ways(doubts, header)}."
        self.note([*strays.values(), *spare], advice)

    def settle(self, sample: Sequence[Any]) -> None:
        """Decide from some items what they are and how to shape them; warn of misleading signs."""
        hints, texts = self.hints, texts_in(sample)
        if hints.tokens and self.format in SEQUENCE_FORMATS:
            raise InputError(
                f"{self.name} is {self.format.upper()}, which has no words to split. Leave out "
                f"{option('tokens', True)}."
            )
        self.kind = self.kind or self._kind_of(sample, texts)
        self.reading = self._spelling(texts) | {
            name: value for name in _SHAPING if (value := getattr(hints, name))
        }
        if self.features:
            self.reading["features"] = self.features
        if self.kind == "glyphs":
            self.reading["outlines"] = hints.outlines or "all"
            self.reading["shapes"] = "record" if hints.gives_records else "directions"
        if self.kind == "strokes":
            self.reading["shapes"] = hints.shapes or "record"
        if self.kind == "dna" and hints.known_bases and not self.reading["u_as_t"]:
            self._warn_of_bases(texts)

    def dataset(self, rows: Sequence[Row], done: int = 0) -> Dataset:
        """Make a data set of the rows that follow the first `done` of the file."""
        ids = [row.id or str(number) for number, row in enumerate(rows, done + 1)]

        def column(part: str) -> Any:
            values = list(map(attrgetter(part), rows))
            if 0 < (absent := values.count(None)) < len(rows):
                odd = brief(ids[values.index(None)])
                raise InputError(f"{self.name}: {odd} has no {part}, though other rows have.")
            return None if absent else values

        features, reading, counts = self.features, self.reading, column("times")
        items, targets = shaped([row.item for row in rows], reading, self.changes), column("target")
        pairs = targets and list(zip(items, shaped(targets, reading, self.changes), strict=True))
        if not (counts or self.hints.ignore_sizes or self.purpose == "queries"):
            counts = _sizes(rows)
            self.has_sizes = bool(counts)
        return Dataset(
            items=np.array(items) if features else items,
            ids=ids,
            labels=column("label"),
            pairs=pairs,
            split=column("split"),
            groups=_groups(rows, done, self.name),
            features=features and list(features),
            counts=counts,
            reading=self._notable_reading(),
            schema=self,
            verbatim=column("verbatim"),
        )

    def summary(self, rows: int | None = None) -> str:
        """Say in one line what was read."""
        parts = [self.format]
        if rows is not None:
            parts.append("1 row" if rows == 1 else f"{rows:,} rows")
        parts += [f"{base_of(role)} {brief(header)}" for role, header in self.columns.items()]
        parts += self.changes.values()
        if self.has_sizes:
            parts.append("counted by ;size=")
        if self.has_lineages:
            parts.append("labelled by lineages")
        if self.features:
            parts.append(f"{len(self.features):,} features {brief(self.features, 1000)}")
        unused = f"; unused: {brief(self.unused, 200)}" if self.unused else ""
        return f"Read {self.name} as {', '.join(parts)}{unused}. {self.advice}".rstrip()

    def known(self) -> dict[str, Any]:
        """Return the hints by which a later file finds the same columns, and is spelt alike."""
        # A usual header needs no remembering, unless it was chosen over another.
        usual = {name for names in HEADERS.values() for name in names}
        has_rival = not usual.isdisjoint(map(plain, self.unused))
        own = {role: name for role, name in self.columns.items() if role != "group"}
        is_usual = all(plain(name) in HEADERS.get(role, ()) for role, name in own.items())
        columns = own if has_rival or not is_usual else None
        spelling = {name: self.reading[name] for name in _SPELLING if name in self.reading}
        return spelling | ({"known_columns": columns} if columns else {})

    def stored(self) -> dict[str, Any]:
        """Return the hints that a model keeps, to read other files as this one was read."""
        lineages = {"taxonomy": True} if self.has_lineages else {}
        return self._structure() | self.reading | self.known() | lineages

    def origin(self) -> Origin:
        """Return what a model needs to know of items from this file."""
        hints = self.hints
        asked = {name: getattr(hints, name) for name in _CODING}
        asked = {name: value for name, value in asked.items() if value is not None}
        applied = self._structure() | {
            name: value
            for name, value in self._notable_reading().items()
            if name in (*_CODING, "features")
        }
        if "ignore_case" in self.changes or "keep_case" in self.reading:
            applied["ignore_case"] = "ignore_case" in self.changes
        return Origin(self.stored(), asked, applied)

    def _structure(self) -> dict[str, bool]:
        """Return the switches that make items of this kind into others, whether on or off."""
        if self.kind in ("documents", "trees"):
            return {"attributes": self.hints.attributes, "text": self.hints.text}
        return {"tokens": self.hints.tokens} if self.kind in ("text", "records") else {}

    def _kind_of(self, sample: Sequence[Any], texts: list[str]) -> Kind:
        first = next((item for item in sample if len(item)), "")
        if isinstance(first, Record):
            return "records"
        if isinstance(first, Tree):
            return "phylogenies" if self.format in _PHYLOGENY_FORMATS else "trees"
        if self.hints.tokens:
            return "text"
        expects_dna = bool(self.hints.u_as_t or self.hints.known_bases)
        return kind_of_text(texts, self.format in SEQUENCE_FORMATS, expects_dna)

    def _spelling(self, texts: list[str]) -> dict[str, Any]:
        """Decide how text is respelt: as the hints say, and otherwise as its kind calls for."""
        hints, is_molecule = self.hints, self.kind in ("dna", "protein")
        spelling: dict[str, Any] = {}
        if is_molecule or self.kind in ("text", "records"):
            spelling = {
                "drop_gaps": is_molecule,
                "u_as_t": self.kind == "dna",
                "unicode_form": "none" if is_molecule else "NFC",
                "plain_spaces": not is_molecule and hints.unicode_form != "none",
            }
        elif self.kind in _TREES:
            spelling = {"unicode_form": "NFC"}
        spelling |= {name: v for name in _SPELLING if (v := getattr(hints, name)) is not None}
        if self.kind in _TREES and hints.plain_spaces is False:
            spelling["unicode_form"] = "none"  # before format 3, no form reached trees
        # In sequences, lower case only marks regions.
        is_sequence = self.format in SEQUENCE_FORMATS or (not hints.tokens and are_plain_dna(texts))
        is_sequence = is_sequence or (self.kind == "dna" and spelling["u_as_t"])
        if hints.ignore_case or (is_sequence and not hints.keep_case):
            spelling["ignore_case"] = True
        elif hints.keep_case or any(text != text.upper() for text in texts):
            spelling["keep_case"] = True  # so too in a later file that looks like DNA
        return spelling

    def _warn_of_bases(self, texts: list[str]) -> None:
        """Warn where a model that was stored with U and T apart meets the other of them."""
        bases = {*self.hints.known_bases, *"".join(text[:1000] for text in texts).upper()}
        if bases >= {*"TU"}:
            warnings.warn(
                f"U meets T in {self.name} and the model, which takes them for two letters. Fit it "
                "again, and it will read RNA as DNA.",
                stacklevel=6,
            )

    def _notable_reading(self) -> dict[str, Any]:
        """Return the reading, without the defaults that changed nothing."""
        idle = {name for name in _SPELLING if getattr(self.hints, name) is None} - {*self.changes}
        return {name: value for name, value in self.reading.items() if name not in idle}

    def _ways(self, doubts: dict[int, str], header: Header) -> str:
        """Say how to confirm some columns, or to give a role to the first that is in doubt."""
        evident = {"id", "split", "group"} - {*header.guessed}
        shown = {role: name for role, name in self.columns.items() if role not in evident}
        ways = [f"name the columns: {option('columns', shown)}"] if shown else []
        # Only text under a header can be a side of a pair.
        named = [k for k in doubts if header.row.cells[k] and not is_identifier(doubts[k])]
        texts = [k for k in named if not all(map(is_number, header.values(k)))]
        if header.features:
            ways.append(f"list the features with {option('features')}")
        elif texts and shown.keys() == {"item"}:
            pair = {"source": doubts[texts[0]], "target": shown["item"]}
            ways.append(f"for pairs {option('columns', pair)}")
        elif named and self.has_own_labels and "label" not in shown:
            ways.append(f"for labels {option('columns', {'label': doubts[named[0]]})}")
        return ", or ".join(ways)


@dataclass(frozen=True, repr=False, kw_only=True)
class Dataset:
    """The rows of a file, as `read_dataset` returns them.

    Attributes
    ----------
    items : list or ndarray
        One item a row; of a pair, the observed item. A numeric table gives a 2-D array.
    ids : list of str
        Identifiers of records, paths within a folder, the id column, or else row numbers from 1.
    labels : list or None
        Classes, as text. Pairs, if they are labelled, have +1 (similar) or -1.
    pairs : list of (observed, reference) or None
    split : list of {"train", "validation", "test"} or None
    groups : list of str or None
        The patient, writer or other source of each row, for the `groups` of an estimator's `fit`.
        A row that names none is a group of its own.
    features : list of str or None
        The headers of a numeric table's columns.
    counts : list of float or None
        How common each item is, if `columns` names a "count" or headers have ``;size=``.
    reading : dict
        The options that shaped the items: `save` can store them with a model, and
        ``read_dataset(other, like=data)`` shapes the items of another file in the same way.
    """

    items: Any
    ids: list[str]
    labels: list[Any] | None = None
    pairs: list[tuple[Any, Any]] | None = None
    split: list[str] | None = None
    groups: list[str] | None = None
    features: list[str] | None = None
    counts: list[float] | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    schema: Schema = field(default_factory=Schema)  # for the command; may change in any release
    verbatim: list[str] | None = None  # likewise

    def __len__(self) -> int:
        return len(self.items)

    def __eq__(self, other: object) -> bool:
        return self._content() == other._content() if isinstance(other, Dataset) else NotImplemented

    def __repr__(self) -> str:
        rows = "pairs" if self.pairs else "labelled items" if self.labels else "items"
        return f"<Dataset of {len(self):,} {rows}>"

    def _content(self) -> tuple[Any, ...]:
        items = self.items.tolist() if isinstance(self.items, np.ndarray) else self.items
        parts = self.labels, self.pairs, self.split, self.groups, self.features, self.counts
        return items, self.ids, *parts


def _groups(rows: Sequence[Row], done: int, name: str) -> list[str] | None:
    if not any(row.group for row in rows):
        return None
    names = (row.group or f"{name}, row {k}" for k, row in enumerate(rows, done + 1))
    return [group.removesuffix(".0") for group in names]  # as pandas writes 7 beside a gap


def _sizes(rows: Sequence[Row]) -> list[float] | None:
    """Return the abundances in USEARCH's headers, if any has one. Other records count once."""
    found = [_SIZE.search(row.title or "") for row in rows]
    return [float(size[1]) if size else 1.0 for size in found] if any(found) else None
