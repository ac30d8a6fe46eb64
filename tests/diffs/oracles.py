"""What a document means, and what RFC 5261 does to one. Neither shares code with the package."""

import copy
import re
from xml.dom import minidom

from lxml import etree


def meaning(data):
    """Return a document as nested lists, less what a diff ignores."""
    return _meaning(minidom.parseString(data), {}, False)


def _meaning(node, scope, preserve):
    attributes = dict(node.attributes.itemsNS()) if node.attributes else {}
    declared = "http://www.w3.org/2000/xmlns/"
    scope = scope | {name: uri for (space, name), uri in attributes.items() if space == declared}
    space = attributes.get(("http://www.w3.org/XML/1998/namespace", "space"))
    preserve = space == "preserve" if space else preserve

    def resolved(text):
        return re.sub(r"\b(\w+):", lambda found: f"{{{scope.get(found[1])}}}{found[0]}", text)

    parts = [""]
    for child in node.childNodes:
        if child.nodeType in (child.TEXT_NODE, child.CDATA_SECTION_NODE):
            parts[-1] += child.data
        elif child.nodeType == child.ELEMENT_NODE:
            parts += _meaning(child, scope, preserve), ""
        elif child.nodeType != child.DOCUMENT_TYPE_NODE:
            parts += (child.nodeName, child.data), ""
    texts = parts[::2]
    if len(parts) > 1 and not preserve and not "".join(texts).strip(" \t\r\n"):
        texts = ["" if "\n" in text else text for text in texts]
    parts[::2] = map(resolved, texts)
    own = {name: resolved(value) for name, value in attributes.items() if name[0] != declared}
    return [node.namespaceURI, node.localName, own, parts]


_NAME = r"(?:[\w.-]+:)?[\w.-]+"
_CONDITION = rf"""\[(?:\d+|(?:@?{_NAME}|\.)=(?:'[^'\n]*'|"[^"\n]*"))\]"""
_STEP = rf"(?:{_NAME}|\*)(?:{_CONDITION})*"
_LEAF = r"(?:text\(\)|comment\(\)|processing-instruction\('[\w.-]+'\))(?:\[\d+\])?"
_SELECTOR = rf"/?(?:{_STEP}/)*(?:{_STEP}|{_LEAF}|@{_NAME}|namespace::[\w.-]+)"
_ALLOWED = {"add": {"sel", "pos", "type"}, "replace": {"sel"}, "remove": {"sel", "ws"}}


def assert_standard(patch):
    """Hold a patch to the schema of RFC 5261."""
    for operation in etree.fromstring(patch).iterchildren("*"):
        assert {*operation.attrib} <= _ALLOWED[operation.tag]
        assert re.fullmatch(_SELECTOR, operation.get("sel")), operation.get("sel")


def apply_by_xpath(data, patch):
    """Apply the operations on nodes and attributes within the root, by lxml's XPath."""
    root = etree.fromstring(data)
    for operation in etree.fromstring(patch).iterchildren("*"):
        [target] = root.xpath(operation.get("sel"), namespaces=operation.nsmap)
        content = [operation.text, *(x for child in operation for x in (child, child.tail))]
        if name := operation.get("type"):
            prefix, _, local = name[1:].rpartition(":")
            scope = {"xml": "http://www.w3.org/XML/1998/namespace"} | operation.nsmap
            name = f"{{{scope[prefix]}}}{local}" if prefix else local
            assert name not in target.attrib
            target.set(name, operation.text or "")
        elif getattr(target, "is_attribute", False):
            del target.getparent().attrib[target.attrname]
            if operation.tag == "replace":
                target.getparent().set(target.attrname, operation.text or "")
        elif isinstance(target, str):
            setattr(target.getparent(), "tail" if target.is_tail else "text", operation.text)
        else:
            _splice(operation, target, content)
    return etree.tostring(root.getroottree())


def _splice(operation, target, content):
    position, spaces = operation.get("pos"), operation.get("ws")
    is_within = operation.tag == "add" and position in (None, "prepend")
    parent = target if is_within else target.getparent()
    items = [parent.text, *(x for child in parent for x in (child, child.tail))]
    if is_within:
        start = stop = 0 if position else len(items)
    else:
        start = items.index(target) + (position == "after")
        stop = start + (operation.tag != "add")
    if spaces in ("before", "both"):
        start -= 1
        assert items[start].isspace()
    if spaces in ("after", "both"):
        assert items[stop].isspace()
        stop += 1
    items[start:stop] = [copy.deepcopy(item) for item in content]
    parent.text, parent[:] = None, []
    for item in items:
        if not isinstance(item, str | None):
            item.tail = None
            parent.append(item)
        elif item and len(parent):
            parent[-1].tail = (parent[-1].tail or "") + item
        elif item:
            parent.text = (parent.text or "") + item
