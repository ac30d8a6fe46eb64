"""HTML documents as trees, with the labels of XML."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from ...runtime._advice import option
from .._flat import Flat, ParseError, TooLargeDocument, check_nodes
from ._xml import flatten_element

_VERBATIM = frozenset(["pre", "textarea"])
# The parser drops what follows these, which browsers read as more of the body.
_LAST_TAGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_CHARSET = re.compile(
    rb"""<(?:meta\s[^<>]*charset|\?xml\s[^<>]*encoding)\s*=["'\s]*([\w-]+)""", re.I
)
_OPAQUE = re.compile(
    r"""<!--.*?(?:-->|\Z)|<(script|style|textarea|title|xmp)\b.*?(?:</\1|\Z)"""
    r"""|<[a-z](?:=\s*"[^"]*+"|=\s*'[^']*+'|[^>])*+""",
    re.IGNORECASE | re.DOTALL,
)


def read_html(source: str | bytes, *, attributes: bool, text: bool, huge: bool) -> Flat:
    """Parse a document."""
    root = parse_html(source, huge)
    return flatten_element(root, attributes=attributes, text=text, verbatim=_VERBATIM)


def parse_html(source: str | bytes, huge: bool) -> Any:
    """Return the ``html`` element of a document or a fragment, with missing tags supplied."""
    from lxml import etree

    text = source if isinstance(source, str) else _decode(source)
    check_nodes(text.count("<") - text.count("</") + text.count('="') + text.count("='"))
    parser = etree.HTMLParser(
        encoding="utf-8", no_network=True, huge_tree=huge, default_doctype=False
    )
    root = etree.fromstring(_left_open(text).encode("utf-8", "replace") or b" ", parser)
    for entry in parser.error_log:  # at a limit the parser stops, and returns what it has
        if re.search("HUGE|huge|too long|too big|limit exceeded|Excessive depth", entry.message):
            raise TooLargeDocument(
                f"HTML may be 256 deep with texts of 10 MB, or 2,048 deep with "
                f"{option('huge', True)}.",
                entry.line,
            )
    return etree.Element("html") if root is None else root


def _left_open(text: str) -> str:
    """Take out the end tags of the body and the page, unless they are part of a text or value."""
    text = text.removeprefix("\ufeff")
    first = _LAST_TAGS.search(text)
    if not first or not _LAST_TAGS.sub("", text[first.start() :]).strip():
        return text
    either = re.compile(f"{_OPAQUE.pattern}|({_LAST_TAGS.pattern})", _OPAQUE.flags)
    return either.sub(lambda found: "" if found[2] else found[0], text)


def _decode(data: bytes) -> str:
    """Follow the byte order mark, or else the declaration, or else try UTF-8 and Windows-1252."""
    declared = _CHARSET.search(data[:4096])
    name = declared[1].decode().lower() if declared else ""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        names = ["utf-16"]
    elif data.startswith(b"\xef\xbb\xbf") or name.startswith("utf"):
        names = ["utf-8"]
    elif name in ("", "iso-8859-1", "latin1", "us-ascii", "windows-1252"):  # as browsers do
        names = ["cp1252", "latin-1"] if name else ["utf-8", "cp1252", "latin-1"]
    else:
        names = [name]
    for encoding in names:
        with suppress(LookupError, UnicodeError):
            return data.decode(encoding)
    raise ParseError(f"the page is not in {names[0]}, as it says it is. Save it as UTF-8.")
