"""Whether a patch gave the document that it should. None of this is the diff's own code."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from typing import Any

from ...trees.formats._xml import parse_xml

_PRESERVED = (
    "ancestor-or-self::*[@xml:space or local-name()='pre' or local-name()='textarea'][1]"
    "[@xml:space='preserve' or (not(@xml:space) and (namespace-uri()=''"
    " or namespace-uri()='http://www.w3.org/1999/xhtml'))]"
)
_INDENTED = (
    "//*[(*|comment()|processing-instruction())"
    f" and not(text()[normalize-space()] or {_PRESERVED})]"
)


def canonical_xml(source: str | bytes, huge: bool) -> object:
    """Return lxml's canonical form less indentation, and what the prefixes in values stand for."""
    from lxml import etree

    root = parse_xml(source, huge)
    for element in root.xpath(_INDENTED):
        if "\n" in (element.text or ""):
            element.text = None
        for child in element:
            if "\n" in (child.tail or ""):
                child.tail = None
    used = []
    for element in root.iter("*"):
        scope = element.nsmap
        values = [*element.attrib.values(), element.text, *(child.tail for child in element)]
        words = {word for value in values if value for word in _prefixes(value)}
        for name, value in element.items():
            if re.search("(?i)(ignorable|requires|understand|prefix(es|list)?)$", name):
                words.update(value.split())
        used.append({word: scope.get(word) for word in words})
    form = etree.canonicalize(root.getroottree(), with_comments=True, rewrite_prefixes=True)
    return form, used


def _prefixes(value: str) -> list[str]:
    return re.findall(r"(?<![\w.-])([\w.-]++):(?!//)", value) if ":" in value else []


def canonical_json(text: str) -> Any:
    """Return the value, in which 1 is 1.0 but is not true."""

    def number(digits: str) -> tuple[Decimal]:
        return (Decimal(digits),)

    return json.loads(text, parse_int=number, parse_float=number, parse_constant=lambda c: (c,))
