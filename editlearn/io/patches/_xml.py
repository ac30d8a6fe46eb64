"""Applying an XML patch (RFC 5261)."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from ...core._errors import InputError, brief
from ._xml_text import Node, Scope, expand

_NAME = r"""[^\s/\[\]@='"()]+"""
_CONDITION = re.compile(rf"""\[\s*(?:(\d{{1,18}})|(@?{_NAME})\s*=\s*("[^"]*"|'[^']*'))\s*\]""")
_STEP = re.compile(
    rf"""(?:(text|comment|processing-instruction)\((?:['"]({_NAME})['"])?\)|(?!\.)({_NAME}))"""
    rf"((?:{_CONDITION.pattern})*)(?:/|\Z)"
)


class _Target(NamedTuple):
    parent: Node
    node: Node
    attribute: str | None


class Document:
    """A text that operations are applied to, one at a time."""

    def __init__(self, source: str | bytes, huge: bool) -> None:
        self._top, self.encoding = Node.parse(source, huge)
        self._newline, self._huge = "\r\n" if "\r\n" in str(self._top) else "\n", huge

    def __str__(self) -> str:
        return str(self._top)

    def operations(self, patch: bytes) -> list[Node]:
        """Read a patch."""
        [root] = Node.parse(patch, self._huge)[0].of_kind("element")
        return root.of_kind("element")

    def apply(self, operation: Node) -> None:
        """Carry out one operation."""
        op, given = operation.name.rpartition("}")[2], operation.attributes
        if op not in ("add", "replace", "remove") or "sel" not in given:
            raise InputError(f"<{op}> is not <add>, <replace> or <remove> with a sel attribute.")
        parent, node, attribute = self._select(given["sel"], operation.scope)
        if op == "add":
            if attribute or (
                node.kind != "element" and given.get("pos") not in ("before", "after")
            ):
                raise InputError("only an element can be added to.")
            self._add(operation, parent, node)
        elif attribute:
            node.set(attribute, _text(operation) if op == "replace" else None, operation.scope)
        elif op == "remove":
            self._remove(parent, node, given.get("ws"))
        else:
            new = [Node.text(_text(operation))] if node.kind == "text" else _solid(operation)
            if [each.kind for each in new] != [node.kind]:
                raise InputError(f"one {node.kind} must be replaced by exactly one.")
            place = parent.children.index(node)
            self._splice(parent, place, place + 1, new)

    def _add(self, operation: Node, parent: Node, node: Node) -> None:
        what, position = (operation.attributes.get(name) for name in ("type", "pos"))
        if what is None:
            place = parent.children.index(node)
            places = {None: len(node.children), "prepend": 0, "before": place, "after": place + 1}
            if position not in places:
                raise InputError(f"pos is {brief(position)}, and not before, after or prepend.")
            holder = parent if position in ("before", "after") else node
            self._splice(holder, places[position], places[position], operation.children)
        elif re.fullmatch(f"@{_NAME}", what):
            if (name := expand(what[1:], operation.scope)) in node.attributes:
                raise InputError(f"the element has {what} already.")
            node.set(name, _text(operation), operation.scope)
        elif re.fullmatch(f"namespace::{_NAME}", what):
            node.declare(what.removeprefix("namespace::"), _text(operation))
        else:
            raise InputError(f"type is {brief(what)}, and not @name or namespace::prefix.")

    def _remove(self, parent: Node, node: Node, spaces: str | None) -> None:
        sides = {None: (0, 0), "before": (1, 0), "after": (0, 1), "both": (1, 1)}
        if spaces not in sides:
            raise InputError(f"ws is {brief(spaces)}, and not before, after or both.")
        place, (before, after) = parent.children.index(node), sides[spaces]
        gone = parent.children[max(place - before, 0) : place + after + 1]
        if sum(each.value.isspace() for each in gone if each is not node) < before + after:
            raise InputError(f"ws is {spaces!r}, but there is no such white space.")
        self._splice(parent, place - before, place + after + 1, [])

    def _splice(self, parent: Node, start: int, stop: int, nodes: list[Node]) -> None:
        """Put nodes in place of some children, and join the texts that then touch."""
        old, low, run = parent.children, max(start - 1, 0), []
        new = [node.moved(parent.scope, self._newline) for node in nodes]
        for kind, group in groupby(
            [*old[low:start], *new, *old[stop : stop + 1]], lambda n: n.kind
        ):
            same = [*group]
            if kind == "text":
                source, value = "".join(map(str, same)), "".join(node.value for node in same)
                same = [replace(same[0], source=source, value=value)] * bool(value)
            run += same
        old[low : stop + 1] = run

    def _select(self, selector: str, scope: Scope) -> _Target:
        """Follow the part of XPath that a patch may use."""
        found, start, attribute = [(self._top, self._top)], int(selector.startswith("/")), None
        while start < len(selector) or found == [(self._top, self._top)]:
            if re.fullmatch(f"@{_NAME}", selector[start:]):
                attribute = expand(selector[start + 1 :], scope)
                found, start = (
                    [each for each in found if attribute in each[1].attributes],
                    len(selector),
                )
            elif (step := _STEP.match(selector, start)) and "::" not in (step[3] or ""):
                found = [(up, child) for _, up in found for child in _children(up, step, scope)]
                start = step.end()
            else:
                raise InputError(f"{brief(selector[start:])} in its selector is not supported.")
            if not found:
                raise InputError(f"there is nothing at {brief(selector[:start].rstrip('/'), 200)}.")
        if len(found) > 1:
            raise InputError(f"{brief(selector, 200)} selects {len(found)} nodes, and not one.")
        return _Target(*found[0], attribute)


def _children(parent: Node, step: re.Match[str], scope: Scope) -> list[Node]:
    function, target, name = step.group(1, 2, 3)
    found = parent.of_kind(
        {None: "element", "processing-instruction": "pi"}.get(function, function)
    )
    if target or name not in (None, "*"):
        wanted = target or expand(name, scope, scope.get(None))
        found = [node for node in found if node.name == wanted]
    for rank, field, value in _CONDITION.findall(step[4]):
        if rank:
            found = found[int(rank) - 1 : int(rank)]
        else:
            found = [node for node in found if value[1:-1] in _values(node, field, scope)]
    return found


def _values(node: Node, field: str, scope: Scope) -> list[str | None]:
    if field.startswith("@"):
        return [node.attributes.get(expand(field[1:], scope))]
    if field == ".":
        return [node.content]
    name = expand(field, scope, scope.get(None))
    return [child.content for child in node.of_kind("element") if child.name == name]


def _solid(operation: Node) -> list[Node]:
    return [child for child in operation.children if not child.value.isspace()]


def _text(operation: Node) -> str:
    if operation.of_kind("element"):
        raise InputError("a text or an attribute cannot hold elements.")
    return operation.content
