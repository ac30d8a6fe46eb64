"""Applying an XML patch (RFC 5261).

The standard cannot say what a comment held, or that an addition is new. So an operation of ours may
follow an instruction, ``<?editlearn {...}?>``, which other tools pass over. It holds a `Guard`.
"""

from __future__ import annotations

import json
import re
from itertools import groupby
from typing import Any, NamedTuple

from ..._errors import InputError, brief
from .._kinds import local_name
from ._xml_index import DIGEST, Column, Lookup, digest_of, next_element
from ._xml_selectors import NAMESPACE, QNAME, Pin, Target, children, select
from ._xml_text import Node, Scope, expand

GUARD = "editlearn"


class Guard(NamedTuple):
    """What an operation of ours expects, beyond what its selector says."""

    pins: Any = ()  # what each position in the selector meant
    was: Any = None  # the digest of what is removed or replaced
    # For each node that is added, the step that selects it, or else how many like it there were.
    # The value of a key in a property list has None.
    new: Any = None
    beside: Any = None  # the selector and pins of the other neighbour of an addition
    text: Any = None  # the digests of the element's own text, before and after an addition to it
    uses: Any = None  # the namespaces that a new value needs, with "" for the default one
    absent: Any = None  # the selector and pins of what an element is about to become
    rename: Any = None  # whether the replacement differs from the element only in its name

    @classmethod
    def parse(cls, instruction: Node) -> Guard:
        """Read an instruction."""
        try:
            guard = cls(**json.loads(instruction.source[len(GUARD) + 2 : -2]))
            new = guard.new and [s if isinstance(s, str | None) else int(s) for s in guard.new]
            beside, absent = (
                s and (str(s[0]), Pin.all_of(s[1])) for s in (guard.beside, guard.absent)
            )
            text, uses = [*(guard.text or ())], {**(guard.uses or {})}
            return cls(
                Pin.all_of(guard.pins), guard.was, new, beside, text, uses, absent, guard.rename
            )
        except (TypeError, ValueError, LookupError, OverflowError):
            raise InputError(f"{brief(instruction.source)} is damaged, or too new.") from None

    def __str__(self) -> str:
        stated = {k: v for k, v in self._asdict().items() if v or (k == "new" and v is not None)}
        body = json.dumps(stated).replace("?>", "?\\u003e")
        return f"<?{GUARD} {body}?>" if stated else ""


class XmlDocument:
    """A text that operations are applied to, one at a time."""

    def __init__(self, source: str | bytes, huge: bool) -> None:
        self.top, self.encoding = Node.parse(source, huge)
        self.lookup = Lookup()
        self._newline, self._huge = "\r\n" if "\r\n" in str(self.top) else "\n", huge

    def __str__(self) -> str:
        return str(self.top)

    def operations(self, patch: bytes) -> list[tuple[Node, Guard]]:
        """Read a patch."""
        [root] = Node.parse(patch, self._huge)[0].of_kind("element")
        found, guard = [], Guard()
        for node in root.solids:
            if node.kind == "element":
                found.append((node, guard))
                guard = Guard()
            elif node.name == GUARD:
                guard = Guard.parse(node)
        return found

    def apply(self, step: tuple[Node, Guard]) -> None:
        """Carry out one operation."""
        operation, guard = step
        op, given = operation.name.rpartition("}")[2], operation.attributes
        if op not in ("add", "replace", "remove") or "sel" not in given:
            raise InputError(f"<{op}> is not <add>, <replace> or <remove> with a sel attribute.")
        try:
            target = select(self.top, given["sel"], operation.scope, self.lookup, guard.pins)
        except InputError:
            if not (guard.beside and self._add_beside(operation, guard)):
                raise
            return
        node, part = target
        if guard.was and guard.was != self.digest(target):
            raise InputError(f"{brief(given['sel'], 300)} has changed, and that would be lost.")
        if guard.absent and self._find(guard.absent[0], guard.absent[1], operation.scope):
            raise InputError(f"there is a {brief(guard.absent[0], 300)} already.")
        is_beside = given.get("pos") in ("before", "after") and "type" not in given
        holder = node.owner if is_beside or node.kind != "element" else node
        for prefix, uri in (guard.uses or {}).items():
            if holder.scope.get(prefix or None) != uri:
                raise InputError(f"its prefix {prefix!r} does not stand for {uri} there.")
        if op == "add":
            if part or (node.kind != "element" and not is_beside):
                raise InputError("only an element can be added to.")
            self._add(operation, node, holder, guard)
        elif part:
            self._set(target, _text(operation) if op == "replace" else None, operation.scope)
        elif op == "remove":
            self._remove(node, given.get("ws"), is_ours=bool(guard.was))
        else:
            self._replace(node, operation, is_renamed=bool(guard.rename))

    def digest(self, target: Target) -> str:
        """Return the digest of a node, an attribute or a namespace."""
        node, part = target
        if part.startswith(NAMESPACE):
            return digest_of(node.scope.get(part.removeprefix(NAMESPACE)))
        return digest_of(node.attributes.get(part[1:])) if part else self.lookup.digest(node)

    def _find(self, selector: str, pins: list[Pin], scope: Scope) -> Target | None:
        try:
            return select(self.top, selector, scope, self.lookup, pins)
        except InputError:
            return None

    def _set(self, target: Target, value: str | None, scope: Scope) -> None:
        node, part = target
        if part.startswith("@"):
            node.set(part[1:], value, scope)
        else:
            node.declare(part.removeprefix(NAMESPACE), value)
        self.lookup.changed(node, within=not part.startswith("@") or part.endswith("}space"))

    def _replace(self, node: Node, operation: Node, *, is_renamed: bool) -> None:
        if node.kind == "text":
            _text(operation)
            new = operation.of_kind("text")
        else:
            new = [child for child in operation.children if not child.is_blank]
            if [each.kind for each in new] != [node.kind]:
                raise InputError(f"one {node.kind} must be replaced by exactly one.")
        if is_renamed and node.kind == "element":  # which keeps any other changes to it
            node.rename(new[0].name.rpartition("}")[2])
            self.lookup.changed(node)
            return
        place = (parent := node.owner).children.index(node)
        self._splice(parent, place, place + 1, self._copies(new, parent))

    def _add(self, operation: Node, node: Node, holder: Node, guard: Guard) -> None:
        what, position = (operation.attributes.get(name) for name in ("type", "pos"))
        if what is None:
            own = node.owner.children.index(node) if holder is not node else 0
            places = {None: len(node.children), "prepend": 0, "before": own, "after": own + 1}
            if position not in places:
                raise InputError(f"pos is {brief(position)}, and not before, after or prepend.")
            nodes = self._copies(operation.children, holder)
            if guard.new is None:
                self._splice(holder, places[position], places[position], nodes)
            else:
                self._add_once(holder, places[position], nodes, guard, operation)
            return
        if re.fullmatch(f"@{QNAME}", what):
            part = f"@{expand(what[1:], operation.scope)}"
            old = node.attributes.get(part[1:])
        elif re.fullmatch(NAMESPACE + QNAME, what):
            part, prefix = what, what.removeprefix(NAMESPACE)
            old = node.scope[prefix] if prefix in node.declarations() else None
        else:
            raise InputError(f"type is {brief(what)}, and not @name or namespace::prefix.")
        if old is None:
            self._set(Target(node, part), _text(operation), operation.scope)
        elif guard.new is None or old != _text(operation):
            raise InputError(f"{brief(operation.attributes['sel'], 300)} has {what} already.")

    def _add_beside(self, operation: Node, guard: Guard) -> bool:
        """Add by the neighbour on the other side, if that is still there."""
        if not (other := self._find(guard.beside[0], guard.beside[1], operation.scope)):
            return False
        siblings = (parent := other.node.owner).children
        place = siblings.index(other.node)
        if operation.attributes.get("pos") == "after":  # so its indentation comes first
            place -= place > 0 and siblings[place - 1].is_blank
        else:
            place += 1 + any(node.is_blank for node in siblings[place + 1 : place + 2])
        self._add_once(parent, place, self._copies(operation.children, parent), guard, operation)
        return True

    def _add_once(
        self, parent: Node, place: int, nodes: list[Node], guard: Guard, operation: Node
    ) -> None:
        """Add what is not there already, and refuse what clashes."""
        where = brief(operation.attributes["sel"], 300)
        if guard.text and (now := own_text(parent)) != guard.text[0]:
            if now != guard.text[-1]:
                raise InputError(f"the text at {where} has changed.")
            nodes = [node for node in nodes if node.kind != "text"]
            if not all(self._equals(parent, node) for node in nodes):
                raise InputError(f"the text at {where} has changed.")
            return
        solids = [node for node in nodes if node.kind != "text"]
        if len(solids) != len(guard.new):
            raise InputError("its instruction does not go with its content.")
        near = {*parent.children[max(place - 2 * len(solids), 0) : place + 2 * len(solids)]}
        there: dict[Node, Node] = {}
        for k, (node, sign) in enumerate(zip(solids, guard.new, strict=True)):
            if isinstance(sign, int):
                same = self._equals(parent, node)
                same = sorted(same, key=lambda each: each not in near) if len(same) > sign else []
                if same and same[0] not in near:
                    if node.kind != "element":
                        continue
                    raise InputError(
                        f"such a <{local_name(node.name)}> is there already, but not by {where}."
                    )
            else:
                if sign is not None:
                    same = [*children(parent, sign, operation.scope, self.lookup)]
                else:
                    key = there.get(solids[k - 1])
                    same = [*filter(None, [key and next_element(key)])]
                if same and not {*same} <= {*self._equals(parent, node)}:
                    raise InputError(f"there is another {sign or 'value'} already, by {where}.")
            if same:
                there[node] = same[0]
        # An element with no key may be a part of what stands next to it.
        keyless = (n for n, sign in zip(solids, guard.new, strict=True) if isinstance(sign, int))
        if len(there) < len(solids) and any(n in there and n.kind == "element" for n in keyless):
            raise InputError(f"a part of what it adds by {where} is there already.")
        if solids and len(there) == len(solids) and not guard.text:
            return
        run: list[Node] = []
        for node in nodes:
            if node not in there:
                run.append(node)
                continue
            if run and run[-1].is_blank:
                run.pop()
            self._splice(parent, place, place, run)
            if there[node] in near or run:
                place = parent.children.index(there[node]) + 1
            run = []
        self._splice(parent, place, place, run)

    def _equals(self, parent: Node, node: Node) -> list[Node]:
        """Return the children that are the same as a node that is about to join them."""
        node.parent = parent
        column = Column(node.kind, node.name, DIGEST)
        return [*self.lookup.having(parent, column, self.lookup.digest(node))]

    def _remove(self, node: Node, spaces: str | None, *, is_ours: bool) -> None:
        sides = {None: (0, 0), "before": (1, 0), "after": (0, 1), "both": (1, 1)}
        if spaces not in sides:
            raise InputError(f"ws is {brief(spaces)}, and not before, after or both.")
        siblings = (parent := node.owner).children
        place = siblings.index(node)
        before, after = (
            int(bool(wanted) and 0 <= k < len(siblings) and siblings[k].is_blank)
            for wanted, k in zip(sides[spaces], (place - 1, place + 1), strict=True)
        )
        if (before, after) != sides[spaces] and not is_ours:  # ours only tidy the layout
            raise InputError(f"ws is {spaces!r}, but there is no such white space.")
        if (
            parent is self.top
            and siblings[place + 1 :][:1]
            and siblings[place + 1].source.isspace()
        ):
            after = 1  # which is no node, so that no patch can remove it
        self._splice(parent, place - before, place + after + 1, [])

    def _copies(self, nodes: list[Node], parent: Node) -> list[Node]:
        return [node.copy(parent.scope, self._newline, self.encoding) for node in nodes]

    def _splice(self, parent: Node, start: int, stop: int, nodes: list[Node]) -> None:
        """Put nodes in place of some children, and join the texts that then touch."""
        old, low, run = parent.children, max(start - 1, 0), []
        touching = [*old[low:start], *nodes, *old[stop : stop + 1]]
        for kind, group in groupby(touching, lambda node: node.kind):
            same = [*group]
            if kind == "text" and len(same) > 1:
                source, value = "".join(map(str, same)), "".join(node.value for node in same)
                same = [Node.text(value) if "]]>" in value else Node(kind, source, value=value)]
            run += same
        gone = {*old[low : stop + 1]} - {*run}
        came = {*run} - {*old[low : stop + 1]}
        old[low : stop + 1] = run
        for node in gone:
            self.lookup.changed(node)
            node.parent = None
        for node in came:
            node.parent = parent
            self.lookup.changed(node)


def own_text(element: Node, added: str = "", place: int = 0) -> str:
    """Return the digest of the words that stand right in an element, with some added at a place."""
    texts = [child.value for child in element.children]
    return digest_of("".join([*texts[:place], added, *texts[place:]]).split())


def _text(operation: Node) -> str:
    if operation.of_kind("element"):
        raise InputError("a text or an attribute cannot hold elements.")
    return operation.content
