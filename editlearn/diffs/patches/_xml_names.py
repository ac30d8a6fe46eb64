"""Naming a node so that it is found again in another version, and no other node is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from ..._errors import InputError
from ...trees.formats._faithful import mentioned
from .._keys import LONGEST_KEY, find_key
from .._kinds import key_rank, local_name, words_of
from ._xml_index import (
    AFTER_KEY,
    DIGEST,
    HELD_ID,
    OWN_TEXT,
    PUBLIC_DIGEST,
    Column,
    Lookup,
    fields_of,
    global_id,
    key_before,
    secrets_of,
)
from ._xml_selectors import Pin, select
from ._xml_text import XML, Node, Scope

_MOST_FIELDS = 24  # that a step quotes
_FEW = 32  # siblings, among which a record may be found by one within it
_WITNESSES = 200  # siblings that are asked which field is their key

Conditions = dict[str, str]


class Identity(NamedTuple):
    """What tells an element from its siblings."""

    conditions: Conditions
    is_key: bool = False  # and so they hold, whatever else changes in it
    is_enough: bool = True
    is_alone: bool = False  # in having its name, so that a second one would be a clash


class Selector(NamedTuple):
    """A path, what its positions meant, and how many of its conditions a harmless edit breaks."""

    path: str
    pins: list[Pin]
    frailty: int = 0


class Namer:
    """Selectors for a document as it stands, with the prefixes that they need."""

    def __init__(
        self,
        old: Node,
        new: Node,
        lookup: Lookup,
        keys: Collection[str],
        partners: Mapping[Node, Node | None],
    ) -> None:
        self._given, self._partners = keys, partners
        self.scope, self._top, self._lookup = dict(XML), old, lookup
        self._keys: dict[tuple[Node, str], str | None] = {}
        self._repeated: set[tuple[str, str]] = set()  # the names of a parent and of its records
        self._words: set[str | None] = set()  # that would become prefixes if a patch declared them
        for node in (*old.walk(), *new.walk()):
            if node.kind == "element":
                names = Counter(child.name for child in node.of_kind("element"))
                self._repeated |= {(node.name, name) for name, n in names.items() if n > 1}
                for name, value in node.values():
                    self._words |= {*mentioned(value, node.name, name)} - node.scope.keys()

    def name(self, name: str, scope: Scope) -> str:
        """Spell the name of an element, or "@" and that of an attribute."""
        mark = "@" if name.startswith("@") else ""
        uri, _, local = name.removeprefix("@").removeprefix("{").rpartition("}")
        if not uri:
            return name
        if uri not in self.scope.values():
            own = [prefix for prefix in scope if scope[prefix] == uri and prefix]
            spare = (f"n{k or ''}" for k in count())
            taken = self._words | self.scope.keys()
            self.scope[next(p for ps in (own, spare) for p in ps if p not in taken)] = uri
        return next(f"{mark}{prefix}:{local}" for prefix in self.scope if self.scope[prefix] == uri)

    def selector(self, node: Node, check: Conditions | None = None) -> Selector:
        """Select a node, and `check` some of its old values."""
        found = self._path(node, check or {}, is_strict=False)
        with suppress(InputError):
            for pins in {(), tuple(found.pins)}:  # as other tools follow it, and as we do
                select(self._top, found.path, self.scope, self._lookup, pins)
            return found
        return self._path(node, check or {}, is_strict=True)

    def _path(self, node: Node, check: Conditions, *, is_strict: bool) -> Selector:
        """Unless `is_strict`, let a record that has no key be found by one within it."""
        steps, pins, frailty = [], [], 0
        is_found = has_id = False
        for each in node.lineage():
            conditions, is_key, is_enough, is_alone = self.identity(each)
            is_loose = is_found and not is_strict and len(self._namesakes(each)) <= _FEW
            is_loose &= not key_before(each)
            position = 0
            if is_loose and has_id and not is_key:
                conditions = {}
            elif not (is_enough or is_loose):
                conditions, (position, pin) = {}, self._pinned(each)
                pins.append(pin)
            is_found |= bool(position or (is_enough and conditions and not is_alone))
            has_id |= is_key and global_id(each) in conditions.values()
            frailty += 0 if is_key else len(conditions)
            steps.append(
                self.step(each, conditions | check if each is node else conditions, position)
            )
        return Selector("/" + "/".join(steps[::-1]), pins[::-1], frailty)

    def step(self, node: Node, conditions: Conditions, position: int = 0) -> str:
        """Write one step."""
        if node.kind == "element":
            pieces = [self.name(node.name, node.scope)]
        else:
            pieces = [f"processing-instruction('{node.name}')" if node.name else f"{node.kind}()"]
        if position:
            pieces.append(f"[{position}]")
        for field, value in conditions.items():
            quote = '"' if "'" in value else "'"
            pieces.append(f"[{self.name(field, node.scope)}={quote}{value}{quote}]")
        return "".join(pieces)

    def identity(self, node: Node, lookup: Lookup | None = None) -> Identity:
        """Return what tells a node from its siblings. `lookup` is that of another document."""
        if node.kind != "element" or key_before(node):
            return Identity({}, is_enough=False)
        lookup, is_root = lookup or self._lookup, node.owner.parent is None
        fields, stated = fields_of(node), quotable(node)
        for key in self._named_keys(stated, is_root=is_root):
            if _is_unique(node, key, lookup):
                return Identity(key, is_key=True)
        if is_root:
            return Identity({})
        if (node.owner.name, node.name) == ("dict", "key") and OWN_TEXT in stated:
            return Identity(stated, is_key=True, is_enough=_is_unique(node, stated, lookup))
        if not self._is_record(node):
            return Identity(self._witness(node, stated), is_alone=True)
        found = self._found_key(node, lookup)
        if found in stated and _is_unique(node, key := {str(found): stated[str(found)]}, lookup):
            return Identity(key, is_key=True)
        stated = dict([*stated.items()][:_MOST_FIELDS])
        is_whole = fields.keys() <= stated.keys() | secrets_of(node, fields)
        return Identity(
            stated, is_enough=bool(stated) and is_whole and _is_unique(node, stated, lookup)
        )

    def _named_keys(self, stated: Conditions, *, is_root: bool) -> Iterator[Conditions]:
        """Yield the fields that their names offer as keys, the surest first, and then together."""
        if given := {k: v for k, v in stated.items() if local_name(k) in self._given}:
            yield given
        ranks = {name: rank for name in stated if (rank := key_rank(name)) is not None}
        for rank in sorted({*ranks.values()}):
            if rank == 0 or not is_root:
                yield {name: stated[name] for name in ranks if ranks[name] == rank}
        if len({*ranks.values()}) > 1 and not is_root:
            yield {name: stated[name] for name in ranks}

    def _witness(self, element: Node, stated: Conditions) -> Conditions:
        """State one field of an element that has no namesake, in case it has one elsewhere.

        That is the first that lasts and is no number, as a title or a condition would be.
        """
        later = fields_of(partner) if (partner := self._partners.get(element)) else {}
        names = [name for name in stated if name != OWN_TEXT]
        names.sort(key=lambda k: (later.get(k) != stated[k], not any(map(str.isalpha, stated[k]))))
        return {name: stated[name] for name in names[:1]}

    def _is_record(self, element: Node) -> bool:
        """Tell one of a list from a field of its parent, which its name is enough to identify."""
        if (element.owner.name, element.name) in self._repeated or len(
            self._namesakes(element)
        ) > 1:
            return True
        is_list = words_of(local_name(element.owner.name)).endswith(("s", "list"))
        siblings = self._lookup.having(element.owner, Column("element", None))
        return is_list and len(siblings) == 1

    def _found_key(self, element: Node, lookup: Lookup) -> str | None:
        if (place := (element.owner, element.name)) not in self._keys:
            namesakes = lookup.ordered(element.owner, Column("element", element.name))
            records = [*map(quotable, namesakes[:_WITNESSES])]
            self._keys[place] = find_key(records, records, is_wary=True)
        return self._keys[place]

    def _namesakes(self, node: Node) -> Collection[Node]:
        return self._lookup.having(node.owner, _column(node))

    def _pinned(self, node: Node) -> tuple[int, Pin]:
        """Return a node's position, and what tells it from its siblings.

        That is its key in a property list, an id within it, or else a digest. Secrets go into that
        only if nothing else does.
        """
        lookup, pins = self._lookup, []
        position = lookup.ordered(node.owner, _column(node)).index(node) + 1
        if (key := key_before(node)) and _is_unique(key, {OWN_TEXT: key.content}, lookup):
            return position, Pin(AFTER_KEY, key.content, 0, 1)
        for which in HELD_ID, PUBLIC_DIGEST, DIGEST:
            for value in lookup.values(node, which)[:1]:
                same = lookup.ordered(node.owner, _column(node)._replace(field=which), value)
                pins.append(Pin(which, value, same.index(node), len(same)))
            if pins and pins[-1].total == 1:
                break
        pins = [pin for pin in pins if pin.total == 1 or pin.which != HELD_ID]
        return position, min(pins, key=lambda pin: pin.total)


def quotable(element: Node) -> Conditions:
    """Return the fields of an element that a selector may state."""
    fields = fields_of(element)
    secrets = secrets_of(element, fields)
    return {
        name: value
        for name, value in fields.items()
        if value is not None
        and name not in secrets
        and len(value) <= LONGEST_KEY
        and not {"'", '"'} <= {*value}
        and not {"\n", "\r", "\t"} & {*value}
        and (name != OWN_TEXT or not element.solids)
    }


def _column(node: Node) -> Column:
    return Column(node.kind, node.name or None)


def _is_unique(element: Node, conditions: Conditions, lookup: Lookup) -> bool:
    return all(fit is element for fit in lookup.fitting(element.owner, element.name, conditions))
