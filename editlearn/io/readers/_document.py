"""One document to compare, and where each of its parts stands in the source."""

from __future__ import annotations

import json
import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from ...core._errors import InputError, TooLargeError
from ...core._script import EditOperation
from ...runtime._advice import option
from ...runtime._files import read_bytes
from ...trees._flat import ParseError
from ...trees._tree import Tree
from ...trees.formats._json import ARRAY, OBJECT, read_json
from ._formats import read_text
from ._row import Options
from ._signatures import (
    BINARY_FORMATS,
    SEQUENCE_FORMATS,
    format_of_bytes,
    format_of_name,
    format_of_text,
    is_html,
    is_markup,
)
from ._text import read_lines


@dataclass
class SequenceDocument:
    """Text, as the part of it that stands on each line of the source."""

    format: str
    pieces: list[str]

    @cached_property
    def item(self) -> str:
        """The whole text."""
        return "".join(self.pieces)

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, self.pieces)))

    def place(self, index: int, most_steps: float = math.inf) -> tuple[str, int]:
        """Return the position of a symbol, counted from 1, and its line."""
        return str(index + 1), bisect(self._ends, index) + 1


@dataclass
class TreeDocument:
    """A tree that remembers its source lines."""

    format: str
    item: Tree
    source: str | bytes = ""  # of XML and JSON, for patches

    def place(self, index: int, most_steps: float = math.inf) -> tuple[str, int]:
        """Return the path of a node, much like XPath or in JSON like jq's, and its line."""
        steps: list[str] = []
        node, lines = index, self.item._lines
        while node >= 0 and len(steps) < most_steps:
            steps += filter(None, [self._steps[node]])
            node = self._parents[node]
        path = "…" * (node >= 0 and bool(self._steps[node] or node)) + "".join(reversed(steps))
        return path or ".", 0 if lines is None else int(lines[index])

    @property
    def is_markup(self) -> bool:
        """Whether the labels are elements, attributes and text."""
        return self.format in ("xml", "html")

    def short(self, label: Hashable) -> str:
        """Return a label without its namespace."""
        text = re.sub(r"^(@?)\{[^}]*\}", r"\1", str(label)) if self.is_markup else str(label)
        return text or "''"

    def shown(self, step: EditOperation) -> tuple[str, str]:
        """Return the `short` labels of a step, or the whole ones if nothing else changes."""
        old, new = self.short(step.source), self.short(step.target)
        is_hidden = step.kind == "substitute" and old == new
        return (str(step.source), str(step.target)) if is_hidden else (old, new)

    @cached_property
    def _parents(self) -> tuple[int, ...]:
        return self.item.parents

    @cached_property
    def _steps(self) -> list[str]:
        labels = list(map(str, self.item.labels))
        if self.format == "json":
            return list(_json_steps(labels, self._parents))
        names = map(
            _xml_name if self.format in ("xml", "html") else lambda label: label or "*", labels
        )
        siblings = list(zip(self._parents, names, strict=True))
        totals, ranks = Counter(siblings), Counter[tuple[int, str]]()
        steps = []
        for key in siblings:
            ranks[key] += 1
            steps.append(f"/{key[1]}[{ranks[key]}]" if totals[key] > 1 else f"/{key[1]}")
        return steps


Document = SequenceDocument | TreeDocument


def _xml_name(label: str) -> str:
    if label.startswith('"'):
        return "text()"
    return re.sub(r"^(@?)(?:\{[^}]*\})?([^=]*).*", r"\1\2", label, flags=re.DOTALL)


def _json_steps(labels: list[str], parents: tuple[int, ...]) -> Iterator[str]:
    ranks = Counter[int]()
    for label, parent in zip(labels, parents, strict=True):
        container, key = labels[parent] if parent >= 0 else None, label[:-1]
        if container == OBJECT:
            yield "." + (key if key.isidentifier() else json.dumps(key, ensure_ascii=False))
        else:
            yield f"[{ranks[parent]}]" if container == ARRAY else ""
        ranks[parent] += 1


def read_document(path: str, format: str | None, options: Options) -> Document:
    """Read a file, whose format is by default that of its suffix or else of its content."""
    data, name = read_bytes(path), options.source.name
    if not format and (data.startswith(b"PK\x03\x04") or format_of_bytes(data) in BINARY_FORMATS):
        raise InputError(f"{name} is no text document. Compare its items with editlearn distance.")
    named = format or format_of_name(name)
    source: str | bytes = data  # XML declares its own encoding
    found = format or "xml"
    if (
        format != "html"
        and named != "xml"
        and (format or named in ("json", "fasta") or not is_markup(data))
    ):
        source = "\n".join(read_lines([data], name, options.encoding))
        found = format or _guess_format(source, named)
    elif not format and is_html(data, name, options.huge):
        found = "html"
    try:
        return parse_document(source, found, options)
    except InputError as error:
        if format or isinstance(error, TooLargeError):
            raise
        advice = f"It looked like {found}; for plain text, add {option('format', 'sequence')}."
        raise InputError(f"{error} {advice}") from None


def _guess_format(text: str, named: str | None) -> str:
    found = format_of_text(text.split("\n", 200)[:200], named)
    if named in ("json", "brackets") or found in SEQUENCE_FORMATS or named == "newick":
        return str(found if found in SEQUENCE_FORMATS else named)
    if found == "newick" and text.rstrip().endswith(";"):
        return "newick"
    if re.match(r'\s*(\[|\{\s*("(?:[^"\\]|\\.)*"\s*:|\}\s*$))', text):
        return "json"
    return "brackets" if text.lstrip().startswith("{") else "sequence"


def parse_document(source: str | bytes, format: str, options: Options) -> Document:
    """Parse text in a given format."""
    name, options.source.format = options.source.name, format
    try:
        if format == "html":
            if isinstance(source, bytes) and options.encoding:
                source = "\n".join(read_lines([source], name, options.encoding))
            return TreeDocument(format, Tree.from_html(source, **options.xml))
        if format == "xml" or isinstance(source, bytes):
            return TreeDocument(format, Tree.from_xml(source, **options.xml), source)
        if format == "json":
            return TreeDocument(format, Tree._from_flat(read_json(source)), source)
        if format == "sequence":
            return SequenceDocument(format, re.findall(".*\n|.+", source.removesuffix("\n")))
        lines = source.split("\n")
        items = [row.item for row in read_text(iter(lines), name, format, options)]
    except ParseError as error:
        raise error.within(name) from None
    if len(items) != 1:
        kind = f"{format.upper()} records" if format in SEQUENCE_FORMATS else "trees"
        raise InputError(f"{name} holds {len(items)} {kind}. Give one in each file.")
    if isinstance(items[0], Tree):
        return TreeDocument("brackets" if format == "brackets" else "newick", items[0])
    return SequenceDocument("sequence", _pieces(items[0].upper(), lines))


def _pieces(sequence: str, lines: list[str]) -> list[str]:
    """Find the part of a sequence on each line, from the last up; any rest counts as the first."""
    layout = re.compile(rf"[\s{''.join(sorted({*'0123456789*'} - {*sequence}))}]")
    pieces, end = [], len(sequence)
    for line in reversed(lines[1:]):
        piece = layout.sub("", line).upper()
        pieces.append(piece if sequence.endswith(piece, 0, end) else "")
        end -= len(pieces[-1])
    return [sequence[:end], *reversed(pieces)]
