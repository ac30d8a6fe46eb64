"""Following the part of XPath that a patch may use (RFC 5261, section 4.1)."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from ..._errors import InputError, brief
from ._xml_index import (
    AFTER_KEY,
    DIGEST,
    HELD_ID,
    OWN_TEXT,
    PUBLIC_DIGEST,
    Column,
    Lookup,
    in_order,
    next_element,
)
from ._xml_text import XML, Node, Scope, expand

QNAME = r"""[^\s/\[\]@='"()]+"""
NAMESPACE = "namespace::"

_CONDITION = re.compile(rf"""\[\s*(?:(\d{{1,18}})|(@?{QNAME})\s*=\s*("[^"]*"|'[^']*'))\s*\]""")
_STEP = re.compile(
    rf"""(?:(text|comment|processing-instruction)\((?:['"]({QNAME})['"])?\)|(?!\.)({QNAME}))"""
    rf"((?:{_CONDITION.pattern})*)(?:/|\Z)"
)
_ID = re.compile(rf"""/?id\(['"]({QNAME})['"]\)(?:/|\Z)""")
_KINDS = {None: "element", "processing-instruction": "pi"}


class Pin(NamedTuple):
    """What a position meant: the one of this `rank` among a `total` that have a digest."""

    which: str
    digest: str
    rank: int
    total: int

    @classmethod
    def all_of(cls, given: Any) -> list[Pin]:
        """Check the pins that a patch gives."""
        pins = [cls(which, str(digest), int(k), int(n)) for which, digest, k, n in given]
        if any(pin.which not in (DIGEST, PUBLIC_DIGEST, HELD_ID, AFTER_KEY) for pin in pins):
            raise ValueError
        return pins


class Target(NamedTuple):
    """A node, or a `part` of it: "@" and an attribute, or `NAMESPACE` and a prefix."""

    node: Node
    part: str = ""


def select(top: Node, selector: str, scope: Scope, lookup: Lookup, pins: Iterable[Pin]) -> Target:
    """Return the one thing that a selector names. Each pin takes the place of a position."""
    found, start, part, pins = [top], int(selector.startswith("/")), "", iter(pins)
    if first := _ID.match(selector):
        found, start = _by_id(top, first[1]), first.end()
    while found and (start < len(selector) or found == [top]):
        if re.fullmatch(f"@{QNAME}", rest := selector[start:]):
            part, start = f"@{expand(rest[1:], scope)}", len(selector)
            found = [node for node in found if part[1:] in node.attributes]
        elif re.fullmatch(NAMESPACE + QNAME, rest):
            part, start = rest, len(selector)
            found = [node for node in found if rest[len(NAMESPACE) :] in node.declarations()]
        elif (step := _STEP.match(selector, start)) and "::" not in (step[3] or ""):
            pin = next(pins, None) if re.match(r"\[\d", step[4]) else None
            found = [node for up in found for node in children(up, step, scope, lookup, pin)]
            start = step.end()
            if pin and not found:
                place = brief(selector[:start].rstrip("/"), 300)
                raise InputError(f"what stood at {place} has changed, or is no longer told apart.")
        else:
            raise InputError(f"{brief(rest)} in its selector is not supported.")
    if not found:
        raise InputError(f"there is nothing at {brief(selector[:start].rstrip('/'), 300)}.")
    if len(found) > 1:
        raise InputError(f"{brief(selector, 300)} selects {len(found)} nodes, and not one.")
    return Target(found[0], part)


def children(
    parent: Node, step: re.Match[str] | str, scope: Scope, lookup: Lookup, pin: Pin | None = None
) -> Collection[Node]:
    """Return the children that one step of a selector names."""
    if not (parsed := _STEP.fullmatch(step) if isinstance(step, str) else step):
        raise InputError(f"{brief(step)} is no step of a selector.")
    function, name, test = parsed.group(1, 2, 3)
    if test and not test.endswith("*"):
        name = expand(test, scope, scope.get(None))
    column = Column(_KINDS.get(function, function), name)
    found: Collection[Node]
    if pin and pin.which == AFTER_KEY:
        values = map(
            next_element, lookup.having(parent, Column("element", "key", OWN_TEXT), pin.digest)
        )
        found = [value for value in values if value and value.name == name]
    elif pin:
        same = lookup.ordered(parent, column._replace(field=pin.which), pin.digest)
        found = same[pin.rank : pin.rank + 1] if len(same) == pin.total else []
    else:
        found = lookup.having(parent, column)
    if test and test.endswith(":*"):
        space = expand(test, scope).removesuffix("*")
        found = {node for node in found if node.name.startswith(space)}
    for rank, field, value in _CONDITION.findall(parsed[4])[bool(pin) :]:
        if rank:
            is_all = found is lookup.having(parent, column)
            order = lookup.ordered(parent, column) if is_all else in_order(parent, found)
            found = order[int(rank) - 1 : int(rank)]
        else:
            fit = lookup.having(parent, column._replace(field=_field(field, scope)), value[1:-1])
            few, many = sorted([found, fit], key=len)
            found = dict.fromkeys(node for node in few if node in many)
    return found


def _field(name: str, scope: Scope) -> str:
    if name.startswith("@"):
        return f"@{expand(name[1:], scope)}"
    return name if name == OWN_TEXT else expand(name, scope, scope.get(None))


def _by_id(top: Node, value: str) -> list[Node]:
    """Look at xml:id and the DTD's IDs. A schema's are unknown, and are taken to be ``id``."""
    typed = {*_declared_ids(top)}
    found: list[list[Node]] = [[], []]
    for node in top.walk():
        for name in (name for name, own in node.attributes.items() if own == value):
            names = node.name.rpartition("}")[2], name.rpartition("}")[2]
            if name == expand("xml:id", XML) or names in typed:
                found[0].append(node)
            elif name == "id":
                found[1].append(node)
    return found[0] or found[1]


def _declared_ids(top: Node) -> Iterator[tuple[str, str]]:
    for doctype in top.of_kind("doctype"):
        for element, rest in re.findall(r"<!ATTLIST\s+(?:\S+:)?(\S+)([^>]*)", doctype.source):
            yield from ((element, name) for name in re.findall(r"([^\s:]+)\s+ID\s", rest))
