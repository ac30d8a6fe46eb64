"""Reading the two files of a diff."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

from .._errors import InputError, TooLargeError
from ..io.readers._file import ZIP, InputFile
from ..io.readers._formats import (
    FORMATS,
    SEQUENCE_FORMATS,
    format_of_bytes,
    format_of_name,
    format_of_text,
    is_html,
    is_markup,
)
from ..io.readers._hints import Hints
from ..io.readers._schema import Schema, shaped
from ..io.readers._text import read_lines
from ..runtime._advice import option
from ..runtime._files import name_of, read_bytes
from ..trees._flat import Flat, ParseError
from ..trees._tree import Tree, tree_of
from ..trees.formats._faithful import DOCUMENT, read_whole_html, read_whole_xml
from ..trees.formats._json import read_json
from ..trees.formats._newick import read_newick, split_newick
from ._document import Document, SequenceDocument, TreeDocument

_MARKUP = "xml", "html"
_NEXUS_TREE = re.compile(r"(?is)^\s*u?tree\s[^=]*(?:\[[^\]]*\][^=]*)?=(.*)", re.MULTILINE)


@dataclass(frozen=True)
class DocumentReader:
    """What counts in a document. By default it is all that can change its meaning."""

    format: str | None = None
    keywords: dict[str, Any] = field(default_factory=lambda: {"attributes": True, "text": True})
    comments: bool = True
    faithful: bool = True  # or else trees are read as for learning, which a model needs
    is_literal: bool = False  # whether the documents are typed arguments, and no files

    @property
    def whole(self) -> DocumentReader:
        """The same reader, with nothing left out."""
        keywords = self.keywords | {"attributes": True, "text": True}
        return replace(self, keywords=keywords, comments=True, faithful=True)

    def read(self, a: str, b: str) -> tuple[Document, Document]:
        """Read two files, whose format is by default that of their suffix or their content."""
        if self.is_literal:
            texts = [text.encode(errors="surrogatepass") for text in (a, b)]
            return self.pair(("A", texts[0]), ("B", texts[1]))
        return self.pair((name_of(a), read_bytes(a)), (name_of(b), read_bytes(b)))

    def pair(self, a: tuple[str, bytes], b: tuple[str, bytes]) -> tuple[Document, Document]:
        """Read the content of two files, given with their names."""
        formats = [self.format or self._format_of(*file) for file in (a, b)]
        if {*formats} == {*_MARKUP} and all(self._is_page(*file) for file in (a, b)):
            formats = ["html", "html"]  # though one of them happens to be well-formed
        old = self._read(*a, formats[0])
        new = self._read(*b, formats[1])
        if old.format != new.format:
            raise InputError(
                f"{a[0]} reads as {old.format} but {b[0]} as {new.format}. Name one format with "
                f"{option('format')}."
            )
        if isinstance(old, TreeDocument) and isinstance(new, TreeDocument) and _are_bare(old, new):
            return _without_root(old), _without_root(new)
        return old, new

    def _is_page(self, name: str, data: bytes) -> bool:
        return format_of_name(name) == "html" or b"<html" in data[:4000].lower()

    def _text(self, name: str, data: bytes) -> str:
        return "\n".join(read_lines([data], name, self.keywords.get("encoding")))

    def _format_of(self, name: str, data: bytes) -> str:
        if self.is_literal:
            return "sequence"
        shown, named = format_of_bytes(data), format_of_name(name)
        if data.startswith(ZIP) or (shown and isinstance(FORMATS[shown].start, bytes)):
            raise InputError(
                f"{name} is no text document. Compare its items with editlearn distance."
            )
        if named in _MARKUP or (is_markup(data) and named not in ("json", "fasta")):
            return "html" if is_html(data, name, self.keywords.get("huge", False)) else "xml"
        text = self._text(name, data)
        found = format_of_text(text.split("\n", 200)[:200], named)
        if found in SEQUENCE_FORMATS:
            return str(found)
        if named in ("json", "brackets", "newick"):
            return named
        if found == "newick" and text.rstrip().endswith(";"):
            return "newick"
        if re.match(r'\s*(\[|\{\s*("(?:[^"\\]|\\.)*"\s*:|\}\s*$))', text):
            return "json"
        return "brackets" if text.lstrip().startswith("{") else "sequence"

    def _read(self, name: str, data: bytes, format: str) -> Document:
        schema = Schema(name, Hints(**self.keywords), format=format)
        try:
            document = self._parse(data, format, schema)
        except InputError as error:
            error = error.within(name) if isinstance(error, ParseError) else error
            if self.format or isinstance(error, TooLargeError):
                raise error from None
            advice = f"It looked like {format}; for plain text, add {option('format', 'sequence')}."
            raise InputError(f"{error} {advice}") from None
        if isinstance(document, SequenceDocument):
            document = replace(document, pieces=shaped(document.pieces, self.keywords))
        return document

    def _parse(self, data: bytes, format: str, schema: Schema) -> Document:
        hints = schema.hints
        is_declared = format == "xml" or (format == "html" and not hints.encoding)
        source: str | bytes = data
        if self.is_literal:
            source = data.decode(errors="surrogatepass")
        elif not is_declared:
            source = self._text(schema.name, data)
        if format in _MARKUP and self.faithful:
            read = read_whole_xml if format == "xml" else read_whole_html
            tree = _tree(read(source, comments=self.comments, **hints.xml))
        elif format in _MARKUP:
            tree = (Tree.from_xml if format == "xml" else Tree.from_html)(source, **hints.xml)
        elif format == "json":
            tree = _tree(read_json(str(source)))
        elif format == "sequence":
            pieces = re.findall(".*\n|.+", str(source).removesuffix("\n"))
            return SequenceDocument(format, pieces, data, schema)
        else:
            return self._only_item(str(source), data, format, schema)
        return TreeDocument(format, tree, data, schema, source)

    def _only_item(self, text: str, data: bytes, format: str, schema: Schema) -> Document:
        file = InputFile(schema.name, iter([text.encode()]), Schema(schema.name), format)
        items = [row.item for row in FORMATS[format].read(file)]
        if len(items) != 1:
            kind = f"{format.upper()} records" if format in SEQUENCE_FORMATS else "trees"
            raise InputError(f"{schema.name} holds {len(items)} {kind}. Give one in each file.")
        if not isinstance(item := items[0], Tree):
            return SequenceDocument(
                "sequence", _pieces(item.upper(), text.split("\n")), data, schema
            )
        if format != "brackets" and self.faithful:
            item = self._with_lengths(item, text, schema.hints.attributes)
        return TreeDocument("brackets" if format == "brackets" else "newick", item, data, schema)

    def _with_lengths(self, plain: Tree, text: str, lengths: bool) -> Tree:
        """Read a phylogeny again, whole. Its names stay, as NEXUS may have translated them."""
        if text.lstrip()[:6].upper() == "#NEXUS" and (found := _NEXUS_TREE.search(text)):
            text = "\n" * text.count("\n", 0, found.start(1)) + next(split_newick(found[1]))[1]
        flat = read_newick(text, lengths=lengths, comments=self.comments)
        names = iter(plain.labels)
        notes = "@length=", "@comment=["
        labels = [own if str(own).startswith(notes) else next(names) for own in flat.labels]
        return tree_of(labels, flat.sizes, flat.lines)


def _tree(flat: Flat) -> Tree:
    return tree_of(flat.labels, flat.sizes, flat.lines)


def _are_bare(*documents: TreeDocument) -> bool:
    """Tell whether documents hold their root elements and nothing beside them."""
    trees = (document.item for document in documents if document.format in _MARKUP)
    return {tree.label == DOCUMENT and tree.sizes[1] == len(tree) - 1 for tree in trees} == {True}


def _without_root(document: TreeDocument) -> TreeDocument:
    tree = document.item
    return replace(document, item=tree_of(tree.labels[1:], tree.sizes[1:], tree.lines[1:]))


def _pieces(sequence: str, lines: list[str]) -> list[str]:
    """Find the part of a sequence on each line, from the last up; any rest counts as the first."""
    layout = re.compile(rf"[\s{''.join(sorted({*'0123456789*'} - {*sequence}))}]")
    pieces, end = [], len(sequence)
    for line in reversed(lines[1:]):
        piece = layout.sub("", line).upper()
        pieces.append(piece if sequence.endswith(piece, 0, end) else "")
        end -= len(pieces[-1])
    return [sequence[:end], *reversed(pieces)]
