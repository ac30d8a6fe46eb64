"""Trees with the labels of XML, as documents again."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from ..._errors import InputError, brief
from ._xml import ATTRIBUTE, TEXT, keeps_space


@dataclass
class _Open:
    """An element whose end tag is still to come."""

    element: Any
    end: int  # the node after its last
    preserve: bool
    is_prose: bool  # whether it has text of its own
    last: Any = None  # its latest child element

    def write(self, text: str, after: Any) -> None:
        """Add text after a child element, or before the first."""
        if after is None:
            self.element.text = (self.element.text or "") + text
        else:
            after.tail = (after.tail or "") + text


def write_xml(labels: Sequence[Hashable], sizes: Sequence[int], parents: Sequence[int]) -> str:
    """Write a document, with only the spaces that keep the words of two texts apart."""
    from lxml import etree

    prose = {up for up, label in zip(parents, labels, strict=True) if str(label).startswith('"')}
    path: list[_Open] = []
    space: tuple[int, _Open, Any] | None = None  # the depth and place for a space that is owed
    for node, label in enumerate(labels):
        while path and path[-1].end == node:
            closed = path.pop()
            if closed.last is None and not closed.element.text:
                space = None  # an empty element ends a word
        top = path[-1] if path else None
        if space and top and len(path) < space[0] and not top.preserve:
            space = len(path), top, top.last
        try:
            if not isinstance(label, str):
                raise ValueError("it is not text")
            text, attribute = TEXT.fullmatch(label), ATTRIBUTE.fullmatch(label)
            if (text or attribute) and (sizes[node] > 1 or not top):
                raise ValueError("a text or an attribute must be a leaf under an element")
            if top and attribute:
                if attribute[1] in top.element.attrib:
                    raise ValueError("its element has this attribute already")
                top.element.set(attribute[1], attribute[2])
                top.preserve = keeps_space(top.element, top.preserve)
            elif top and text:
                if space:
                    space[1].write(" ", space[2])
                top.write(text[1], top.last)
                space = None if text[2] or top.preserve else (len(path), top, top.last)
            else:
                namespace = etree.QName(label).namespace or ""
                inherited = (etree.QName(top.element).namespace or "") if top else ""
                nsmap = None if namespace == inherited else {None: namespace}
                if top:
                    if top.last is not None and not top.is_prose:
                        space = None  # and so does the step from one field of a record to the next
                    element = top.last = etree.SubElement(top.element, label, nsmap=nsmap)
                else:
                    element = root = etree.Element(label, nsmap=nsmap)
                preserve = bool(top and top.preserve)
                path.append(_Open(element, node + sizes[node], preserve, node in prose))
        except ValueError as error:
            raise InputError(
                f"Node {node}, {brief(label)}, cannot be written as XML: {error}. Use "
                "to_brackets() for a tree that is not labelled as from_xml labels it."
            ) from None
    return etree.tostring(root, encoding="unicode")
