"""Finding children by their fields or their whole content, in a document that is being edited."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from .._kinds import is_secret, key_rank, secret_fields
from ._xml_text import Node

NAME, OWN_TEXT = "", "."
# A digest of all that counts in a node, and one that leaves out the values of secrets.
DIGEST, PUBLIC_DIGEST = "#", "#public"
HELD_ID = "#holds"  # each id that stands within an element, near its start
AFTER_KEY = "#key"  # the <key> before a value of a property list
_NEAR = 1000  # nodes
_MOST_CHILDREN = 128  # that are taken for fields


class Column(NamedTuple):
    """A field of some children: "@" and an attribute, a child's name, or one of the above."""

    kind: str
    name: str | None  # None for any
    field: str = NAME


class _Table(NamedTuple):
    nodes: dict[str, dict[Node, None]]
    values: dict[Node, list[str]]
    orders: dict[str, list[Node]]


class Lookup:
    """Tables that are made when first asked for, so that no operation scans its siblings."""

    def __init__(self) -> None:
        self._tables: dict[Node, dict[Column, _Table]] = defaultdict(dict)
        self._stale: dict[tuple[Node, Column], set[Node]] = defaultdict(set)
        self._digests: dict[str, dict[Node, str]] = {DIGEST: {}, PUBLIC_DIGEST: {}}

    def having(self, parent: Node, column: Column, value: str = "") -> Collection[Node]:
        """Return the children that have a value, in no order."""
        stale: Collection[Node] = self._stale.pop((parent, column), ())
        if column not in self._tables[parent]:
            self._tables[parent][column], stale = _Table(defaultdict(dict), {}, {}), parent.children
        table = self._tables[parent][column]
        for child in stale:
            is_meant = child.kind == column.kind and column.name in (None, child.name)
            is_meant &= child.parent is parent
            before = table.values.get(child, [])
            if (now := self.values(child, column.field) if is_meant else []) == before:
                continue
            table.values[child] = now
            for old in before:
                table.nodes[old].pop(child, None)
                table.orders.pop(old, None)
            for new in now:
                table.nodes[new][child] = None
                table.orders.pop(new, None)
        return table.nodes.get(value, ())

    def ordered(self, parent: Node, column: Column, value: str = "") -> list[Node]:
        """Return the children that have a value, in document order."""
        nodes = self.having(parent, column, value)
        if value not in (orders := self._tables[parent][column].orders):
            orders[value] = in_order(parent, nodes)
        return orders[value]

    def fitting(self, parent: Node, name: str, conditions: Mapping[str, str]) -> Iterator[Node]:
        """Yield the child elements of a name whose fields have some values."""
        fits = [
            self.having(parent, Column("element", name, field), value)
            for field, value in {NAME: "", **conditions}.items()
        ]
        return (node for node in min(fits, key=len) if all(node in fit for fit in fits))

    def values(self, node: Node, field: str) -> list[str]:
        """Return the values of a node's field."""
        if field in (NAME, OWN_TEXT):
            return [field and node.content]
        if field in (DIGEST, PUBLIC_DIGEST):
            return [self.digest(node, field)]
        if field == HELD_ID:
            return [*filter(None, map(global_id, islice(node.walk(), _NEAR)))]
        if field.startswith("@"):
            return [node.attributes[field[1:]]] if field[1:] in node.attributes else []
        return [c.content for c in node.children if c.name == field and c.kind == "element"]

    def changed(self, node: Node, *, within: bool = False) -> None:
        """Note that a node has changed or come, or is about to go; or all `within` it too."""
        for each in (*node.lineage(), *(node.walk() if within else ())):
            for digests in self._digests.values():
                digests.pop(each, None)
            for column in self._tables.get(each.owner, ()):
                self._stale[each.owner, column].add(each)

    def digest(self, top: Node, which: str = DIGEST) -> str:
        """Return a short hash of what the diff compares in a subtree."""
        known, pending = self._digests[which], [top]
        while top not in known:
            node = pending[-1]
            if missing := [child for child in node.solids if child not in known]:
                pending += missing
            else:
                known[pending.pop()] = digest_of(self._parts(node, which))
        return known[top]

    def _parts(self, node: Node, which: str) -> object:
        if node.kind == "pi":
            return node.name, node.source.replace("\r\n", "\n")[len(node.name) + 2 :].lstrip()
        if node.kind != "element":
            return node.kind, node.value or node.source.replace("\r\n", "\n")
        hidden = secrets_of(node, fields_of(node)) if which == PUBLIC_DIGEST else ()
        is_indented, known = node.is_indented, self._digests[which]
        inside = [
            [child.value] if child.kind == "text" else known[child]
            for child in node.children
            if child.kind != "other"
            and not (is_indented and "\n" in child.value)
            and (OWN_TEXT if child.kind == "text" else child.name) not in hidden
        ]
        attributes = sorted(item for item in node.attributes.items() if f"@{item[0]}" not in hidden)
        return node.name, attributes, sorted(node.uses().items(), key=str), inside


def in_order(parent: Node, nodes: Collection[Node]) -> list[Node]:
    """Put some children in document order."""
    return [*filter(nodes.__contains__, parent.children)] if len(nodes) > 1 else [*nodes]


def digest_of(value: object) -> str:
    """Return a short hash of strings, or of lists and tuples of them."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def fields_of(element: Node) -> dict[str, str | None]:
    """Return the attributes, children and text of an element, with None where one is no value."""
    fields: dict[str, str | None] = {f"@{k}": value for k, value in element.attributes.items()}
    for child in element.children[:_MOST_CHILDREN]:
        if child.kind == "element":
            is_plain = child.name not in fields and not child.attributes
            fields[child.name] = _value(child) if is_plain else None
        elif child.kind == "text" and not child.is_blank:
            fields[OWN_TEXT] = _value(element)
    if len(element.children) > _MOST_CHILDREN:
        fields[NAME] = None
    return fields


def _value(element: Node) -> str | None:
    return None if any(child.kind == "element" for child in element.children) else element.content


def key_before(node: Node) -> Node | None:
    """Return the ``<key>`` that names a value of a property list."""
    if node.kind != "element" or node.owner.name != "dict" or node.name == "key":
        return None
    key = next_element(node, -1)
    return key if key and key.name == "key" else None


def next_element(node: Node, step: int = 1) -> Node | None:
    """Return the sibling element after a node, or with a step of -1 before it."""
    siblings = node.owner.children
    places = range(siblings.index(node) + step, len(siblings) if step > 0 else -1, step)
    return next((siblings[k] for k in places if siblings[k].kind == "element"), None)


def global_id(element: Node) -> str | None:
    """Return an element's id, unless it is a number, which may count within a record."""
    ids = (value for name, value in element.attributes.items() if key_rank(name) == 0)
    return next((value for value in ids if not value.isdigit()), None)


def secrets_of(element: Node, fields: dict[str, str | None]) -> set[str]:
    """Return the fields of an element that are secret."""
    keys = (key.content for key in map(key_before, element.lineage()) if key)
    is_within = any(map(is_secret, chain((node.name for node in element.lineage()), keys)))
    return secret_fields(fields, is_within=is_within)
