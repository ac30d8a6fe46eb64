"""One document to compare, and where each of its parts stands in the source."""

from __future__ import annotations

import json
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...core._errors import InputError, TooLargeError
from ...runtime._files import name_of, read_bytes
from ...trees._flat import ParseError
from ...trees._tree import Tree
from ...trees.formats._json import ARRAY, OBJECT, read_json
from ._sequences import fasta_records, is_fasta
from ._text import decode

_SUFFIXES = {
    ".xml": "xml",
    ".json": "json",
    ".brackets": "brackets",
    **dict.fromkeys([".nwk", ".newick", ".new", ".dnd", ".nhx"], "newick"),
    **dict.fromkeys([".fa", ".fasta", ".faa", ".fna"], "fasta"),
}


@dataclass
class SequenceDocument:
    """Text, and the position and line of each piece that it was joined from."""

    format: str
    item: str
    starts: list[int]
    lines: list[int]

    def place(self, index: int) -> tuple[str, int]:
        """Return the position of a symbol, counted from 1, and its line."""
        return str(index + 1), self.lines[bisect(self.starts, index) - 1]


@dataclass
class TreeDocument:
    """A tree that remembers its source lines."""

    format: str
    item: Tree

    def place(self, index: int) -> tuple[str, int]:
        """Return the path of a node, much like XPath or in JSON like jq's, and its line."""
        steps, node = [], index
        while node >= 0:
            steps.append(self._steps[node])
            node = self._parents[node]
        lines = self.item._lines
        return "".join(reversed(steps)) or ".", 0 if lines is None else int(lines[index])

    @cached_property
    def _parents(self) -> tuple[int, ...]:
        return self.item.parents

    @cached_property
    def _steps(self) -> list[str]:
        labels = list(map(str, self.item.labels))
        if self.format == "json":
            return list(_json_steps(labels, self._parents))
        names = map(_xml_name if self.format == "xml" else lambda label: label or "*", labels)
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


def read_document(path: Path, format: str | None, xml: dict[str, bool]) -> Document:
    """Read a file, whose format is by default that of its suffix or else of its content."""
    data, name = read_bytes(path), name_of(path)
    format = format or _SUFFIXES.get(Path(path.name.lower().removesuffix(".gz")).suffix)
    start = data[:200].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    if format == "xml" or (format is None and start.startswith(b"<")):
        return parse_document(data, "xml", name, xml)  # XML declares its own encoding
    text = decode(data, name)
    try:
        return parse_document(text, format or guess_format(text), name, xml)
    except ParseError as error:
        if format or isinstance(error, TooLargeError):
            raise
        advice = f"It looked like {guess_format(text)}; for plain text, add --format sequence."
        raise InputError(f"{error} {advice}") from None


def guess_format(text: str) -> str:
    """Tell the format of a document that is not XML from its text."""
    if is_fasta(text):
        return "fasta"
    if re.match(r"\s*(\[[^\]]*\]\s*)*\(", text) and text.rstrip().endswith(";"):
        return "newick"
    if re.match(r'\s*(\[|\{\s*("(?:[^"\\]|\\.)*"\s*:|\}\s*$))', text):
        return "json"
    return "brackets" if text.lstrip().startswith("{") else "sequence"


def parse_document(
    source: str | bytes, format: str, name: object, xml: dict[str, bool]
) -> Document:
    """Parse text in a given format; errors call it `name`."""
    try:
        if format == "xml" or isinstance(source, bytes):
            return TreeDocument(format, Tree.from_xml(source, **xml))
        if format == "json":
            return TreeDocument(format, Tree._from_flat(read_json(source)))
        if format in ("newick", "brackets"):
            parse = Tree.from_newick if format == "newick" else Tree.from_brackets
            return TreeDocument(format, parse(source))
    except ParseError as error:
        raise error.within(name) from None
    if format == "sequence":
        starts = [0, *(end.end() for end in re.finditer("\n", source))]
        return SequenceDocument(
            format, source.removesuffix("\n"), starts, [*range(1, len(starts) + 1)]
        )
    records = list(fasta_records(str(name), source.split("\n"))) if is_fasta(source) else []
    if len(records) != 1:
        raise InputError(f"{name} holds {len(records)} FASTA records. Give one in each file.")
    [record] = records
    return SequenceDocument("sequence", record.sequence.upper(), record.starts, record.lines)
