"""XML and HTML as trees that keep all that can change a document's meaning.

Elements, attributes and texts are labelled as in `_xml`, but a text keeps its white space. A
comment, an instruction and the DOCTYPE are leaves in their own markup, and all hang from a node for
the document. A value that uses a prefix has what that stands for at the end of its label.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .._flat import Flat, grow
from ._html import parse_html
from ._xml import BLANKS, decode_xml, keeps_space, parse_xml, tag_of

DOCUMENT = "#document"
BINDING = "\0"  # which no XML holds, and so can part a value from its namespaces
QUOTED = r""""[^"]*+"|'[^']*+'"""
DOCTYPE = rf"<!DOCTYPE(?:{QUOTED}|[^\[>])*+(?:\[(?:<!--.*?-->|<\?.*?\?>|{QUOTED}|[^\]])*+\]\s*)?>"
VERBATIM = frozenset(
    space + name for space in ("", "{http://www.w3.org/1999/xhtml}") for name in ("pre", "textarea")
)

_PROLOG = re.compile(rf"(?:[^<]++|<!--.*?-->|<\?.*?\?>)*+({DOCTYPE})", re.DOTALL)
_PREFIX = re.compile(r"(?<![\w.-])[\d.-]*+(\w[\w.-]*+):(?!//)")
_PREFIX_LIST = re.compile(r"(?i)(ignorable|requires|mustunderstand|prefix(es|list)?)$")
# Where a name with no prefix is known to be in the default namespace: xsi:type, XSLT's new
# elements, and references in XML Schema and WSDL.
_XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
_XSL_NAME = "{http://www.w3.org/1999/XSL/Transform}element", "name"
_SCHEMAS = "{http://www.w3.org/2001/XMLSchema}", "{http://schemas.xmlsoap.org/wsdl/}"
_REFERENCES = {
    *("base", "binding", "element", "itemType", "memberTypes", "message", "ref", "refer"),
    *("substitutionGroup", "type"),
}


def read_whole_xml(source: str | bytes, *, huge: bool, **parts: bool) -> Flat:
    """Parse a document. `parts` say whether its attributes, text and comments count."""
    root = parse_xml(source, huge, needs_text=parts["text"])
    doctype, line = "", 0
    if root.getroottree().docinfo.doctype:
        text = decode_xml(source, root)[0]
        if found := _PROLOG.match(text):
            doctype = plain_doctype(found[1], parts["comments"])
            line = text.count("\n", 0, found.start(1))
    return _flatten(root, doctype, line, **parts)


def read_whole_html(source: str | bytes, *, huge: bool, **parts: bool) -> Flat:
    """Parse a page, as `read_whole_xml` does a document."""
    root = parse_html(source, huge)
    doctype = root.getroottree().docinfo.doctype
    return _flatten(root, re.sub("(?i)^<!DOCTYPE html", "<!DOCTYPE html", doctype), 0, **parts)


def plain_doctype(doctype: str, comments: bool = True) -> str:
    """Write a DOCTYPE with single spaces and double quotes."""
    pieces = []
    doctype = re.sub(
        rf"(?s)(<!--.*?-->|<\?.*?\?>|{QUOTED})|\s*+([|,)])\s*+|(\()\s*+", r"\1\2\3", doctype
    )
    for piece in re.findall(rf"(?s)<!--.*?-->|<\?.*?\?>|{QUOTED}|[\[\]>]|[^\s\[\]>'\"]+", doctype):
        if piece[0] == "'" and '"' not in piece:
            pieces.append(f'"{piece[1:-1]}"')
        elif comments or not piece.startswith("<!--"):
            pieces.append(piece)
    text = " ".join(piece if piece != ">" else BINDING for piece in pieces)
    return text.replace(f" {BINDING}", ">").replace("\r\n", "\n")


def is_indentation(text: str) -> bool:
    """Tell whether a text is white space with a line break, as among elements is only layout."""
    return "\n" in text and not text.strip(BLANKS)


def holds_names(element: str, attribute: str) -> bool:
    """Tell whether the value of an attribute is known to be a list of qualified names."""
    return attribute == _XSI_TYPE or (attribute in _REFERENCES and element.startswith(_SCHEMAS))


def mentioned(value: str, element: str = "", attribute: str = "") -> list[str | None]:
    """Return what would be prefixes in a text or the value of an attribute, were they declared.

    They stand before a colon, or in a list such as Office's ``Ignorable="w14 w15"``. None is the
    default namespace.
    """
    if holds_names(element, attribute) or (element, attribute) == _XSL_NAME:
        if "{" not in value:
            return [name.rpartition(":")[0] or None for name in value.split()]
    elif _PREFIX_LIST.search(attribute) and ":" not in value:
        return [None if word == "#default" else word for word in value.split()]
    return _PREFIX.findall(value) if ":" in value else []


def bindings(
    value: str, scope: Mapping[str | None, str], element: str = "", attribute: str = ""
) -> dict[str | None, str]:
    """Return the namespace of each prefix that a text or the value of an attribute uses."""
    prefixes = mentioned(value, element, attribute)
    return {prefix: scope[prefix] for prefix in prefixes if scope.get(prefix) and prefix != "xml"}


def _flatten(
    root: Any, doctype: str, doctype_line: int, *, attributes: bool, text: bool, comments: bool
) -> Flat:
    from lxml import etree

    declared = {prefix or None for _, (prefix, _) in etree.iterwalk(root, ["start-ns"])}
    line = 1  # the furthest that is known to have been reached; lxml gives none for texts

    def bound(label: str, value: str, element: Any, attribute: str = "") -> str:
        if not declared or declared.isdisjoint(
            prefixes := mentioned(value, element.tag, attribute)
        ):
            return label
        used = [*bindings(value, scope := element.nsmap, element.tag, attribute).items()]
        if holds_names(element.tag, attribute) and all(p in scope or not p for p in prefixes):
            names = (name.rpartition(":")[2] for name in value.split())  # however they are spelt
            label = f"@{attribute}={' '.join(names)}"
            used = [(None, scope.get(prefix, "")) for prefix in prefixes]
        return label + "".join(
            f"{BINDING}xmlns{f':{prefix}' if prefix else ''}={uri}" for prefix, uri in used if uri
        )

    def inside(element: Any, preserve: bool) -> Iterator[tuple[Any, Any]]:
        nonlocal line
        line = element.sourceline or line
        for name, value in sorted(element.items()) if attributes else ():
            yield bound(f"@{name}={value}", value, element, name), line
        children = [*element]
        pieces = [element.text or "", *(child.tail or "" for child in children)]
        is_layout = children and not preserve and not "".join(pieces).strip(BLANKS)
        run, start = "", line
        for piece, child in zip(pieces, (*children, None), strict=True):
            if not run.strip(BLANKS):
                start = line + piece.count("\n", 0, len(piece) - len(piece.lstrip(BLANKS)))
            run, line = run + piece, line + piece.count("\n")
            if child is not None and child.tag is etree.Comment and not comments:
                line += (child.text or "").count("\n")
                continue
            if text and run and not (is_layout and "\n" in run):
                yield bound(f'"{run}"', run, element), start
            run = ""
            if child is not None:
                yield child, preserve

    def expand(item: tuple[Any, Any]) -> tuple[str, int, Any]:
        nonlocal line
        node, state = item
        if node is None:
            tops = [*[*root.itersiblings(preceding=True)][::-1], root, *root.itersiblings()]
            kept = [(top, False) for top in tops if comments or top.tag is not etree.Comment]
            return DOCUMENT, 1, [(doctype, doctype_line + 1), *kept] if doctype else kept
        if isinstance(node, str):
            return node, state, ()
        if isinstance(node.tag, str):
            preserve = keeps_space(node, state or node.tag in VERBATIM)
            return tag_of(node, bool(doctype)), node.sourceline or line, inside(node, preserve)
        body, line = node.text or "", max(node.sourceline or 0, line)  # that of its end
        label = f"<!--{body}-->" if node.tag is etree.Comment else f"<?{node.target} {body}?>"
        return label, max(line - body.count("\n"), 1), ()

    return grow((None, None), expand)
