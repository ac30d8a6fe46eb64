"""XML documents as trees.

An element is labelled ``{namespace}name``, an attribute ``@name=value`` and text ``"text"``, so
that no two kinds can be confused. Attributes come first among the children, in sorted order.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .._flat import Flat, ParseError, TooLargeDocument, check_nodes, grow

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_BLANKS = " \t\r\n"


def read_xml(source: str | bytes, *, attributes: bool, text: bool, huge: bool) -> Flat:
    """Parse a document."""
    line = 1  # the furthest line known to have been reached; lxml gives lines for elements only

    def children(element: Any, preserve: bool) -> Iterator[Any]:
        nonlocal line
        line = element.sourceline or line
        if attributes:
            yield from (((f"@{k}={v}", line), False) for k, v in sorted(element.attrib.items()))
        run, piece, start = "", element.text or "", 0
        for child in (*element, None):
            if not start and (rest := piece.lstrip(_BLANKS)):
                start = line + piece.count("\n", 0, len(piece) - len(rest))
            run, line = run + piece, line + piece.count("\n")
            if child is None or isinstance(child.tag, str):
                words = run if preserve else re.sub(f"[{_BLANKS}]+", " ", run).strip(" ")
                if text and words:
                    yield (f'"{words}"', start or line), False
                run, start = "", 0
                if child is not None:
                    yield child, preserve
            else:  # a comment or an instruction, which does not end the text
                line += (child.text or "").count("\n")
            piece = "" if child is None else child.tail or ""

    def expand(item: tuple[Any, bool]) -> tuple[str, int, Any]:
        node, preserve = item
        if isinstance(node, tuple):
            return node[0], node[1], ()
        preserve = node.get(_SPACE, "preserve" if preserve else "") == "preserve"
        return node.tag, node.sourceline or line, children(node, preserve)

    return grow((parse_xml(source, huge), False), expand)


def parse_xml(source: str | bytes, huge: bool) -> Any:
    """Return the root element of a document, without reaching any file or the network."""
    from lxml import etree

    parser = etree.XMLParser(
        # Text is already decoded, whatever encoding it declares.
        encoding="utf-8" if isinstance(source, str) else None,
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        recover=False,
        huge_tree=huge,
    )
    data = source.encode("utf-8", "surrogatepass") if isinstance(source, str) else source
    # Counted beforehand, as lxml would hold them all before we saw one.
    check_nodes(data.count(b"<") - data.count(b"</") + data.count(b'="') + data.count(b"='"))
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise _explain(
            error.msg or "the document is empty", error.lineno, error.position[1], source
        ) from None
    for entry in parser.error_log.filter_from_errors():  # lxml looks only at the last entry
        raise _explain(entry.message, entry.line, entry.column, source)
    return root


def _explain(message: str, line: int, column: int, source: str | bytes) -> ParseError:
    cause = re.sub(
        r",? (use|try|see) (XML_PARSE_HUGE|xmlCtxt).*|, line \d+, column \d+$",
        "",
        message,
        flags=re.S,
    )
    if "HUGE" in message:
        advice = "XML may be 256 deep with texts of 10 MB, or 2,048 deep with huge=True (--huge)."
    elif "ntity" in cause:
        advice = "Only entities that the document itself defines are expanded, within limits."
    elif isinstance(source, str) and "<" not in source:
        advice = "To read a file, pass a pathlib.Path."
    else:
        advice = "Correct the XML."
    is_limit = "HUGE" in message or re.search("amplification|nesting|reference loop", message)
    kind = TooLargeDocument if is_limit else ParseError
    return kind(f"{cause.strip().rstrip('.')}. {advice}", line, column)
