"""Applying a JSON Patch (RFC 6902).

The standard cannot say that an addition is new, or that a key is unique. So some operations of ours
have one more member, which other tools must pass over: ``"editlearn": {...}``. In it,

- ``key`` names the member that identifies an element of an array. No other may have its value;
- ``had`` counts the elements that were equal to a new one with no key, and ``at`` is its place;
- ``prints`` has the `fingerprint` of each path that holds a secret, and so is not tested whole.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Hashable

from ..._errors import InputError, brief
from .._kinds import is_secret
from ._json_text import Value

GUARD = "editlearn"


class JsonDocument:
    """A text that operations are applied to, one at a time."""

    def __init__(self, text: str) -> None:
        self._top = Value("[")  # so that the root has a parent too
        self._top.insert(0, "", Value.parse(text))
        self._margins = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
        self._index: tuple[Value, str | None, dict[Hashable, list[Value]]] | None = None
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def __str__(self) -> str:
        return str(self._top.members[0].value).join(self._margins)

    def operations(self, patch: str) -> list[Value]:
        """Read a patch."""
        top = Value.parse(re.sub(r"\r?\n", self._newline, patch))
        if top.text != "[":
            raise InputError("a JSON Patch is an array of operations, and this is none.")
        return [member.value for member in top.members]

    def apply(self, operation: Value) -> None:
        """Carry out one operation."""
        op, path = _text(operation, "op"), _text(operation, "path")
        guard = operation.entries.get(GUARD)
        if guard:
            self._check(op, path, operation, guard)
        if op == "test":
            found, wanted = self._get(path), _field(operation, "value")
            if found.sign != wanted.sign:
                # What is there may be a secret, whereas what is wanted stands in the patch.
                is_plain = found.is_scalar and not any(map(is_secret, path.split("/")))
                shown = f"{brief(str(found))}, " if is_plain else ""
                raise InputError(f"{path!r} is {shown}not {brief(str(wanted))}.")
            return
        if op == "add" and guard and path:
            self._add_once(path, _field(operation, "value"), guard)
            return
        self._keep_index(op, path, operation)
        if op in ("add", "replace"):
            self._put(path, _field(operation, "value"), is_new=op == "add")
        elif op == "remove":
            self._remove(path)
        elif op == "copy":
            self._put(path, Value.parse(str(self._get(_text(operation, "from")))), is_new=True)
        elif op != "move":
            raise InputError(f"there is no operation {brief(op)}.")
        elif path.startswith((origin := _text(operation, "from")) + "/"):
            raise InputError(f"{origin!r} cannot move into itself.")
        elif path == origin:
            self._get(path)
        elif guard and self._find(path, is_new=True)[0].text == "{":
            self._add_once(path, self._remove(origin), guard)
        else:
            self._put(path, self._remove(origin), is_new=True)

    def _check(self, op: str, path: str, operation: Value, guard: Value) -> None:
        """Refuse an element that has changed, or whose key another has."""
        for where, wanted in guard.entries.get("prints", Value("{")).entries.items():
            if wanted.text != f'"{fingerprint(self._get(where))}"':
                raise InputError(f"what is at {where!r} is not what the patch was made for.")
        if "key" in guard.names and op in ("test", "replace"):
            element, value = path.rpartition("/")[0], _field(operation, "value")
            holders = self._elements(self._get(element.rpartition("/")[0]), _text(guard, "key"))
            if len(holders[value.sign]) > (op == "test"):
                raise InputError(f"another element than {element!r} has the key {value}.")

    def _keep_index(self, op: str, path: str, operation: Value) -> None:
        """Drop the index of an array's elements, if an operation may outdate it."""
        if self._index is None:
            return
        array, key, _ = self._index
        paths = [path, _text(operation, "from")] if op == "move" else [path]
        places = [self._find(each, is_new=True) for each in paths]
        if op == "move" and all(parent is array for parent, _, _ in places):
            return
        if key is None or any(parent is array or name == key for parent, _, name in places):
            self._index = None

    def _add_once(self, path: str, value: Value, guard: Value) -> None:
        """Add a value unless it is there already, and refuse a clash."""
        parent, place, _ = self._find(path, is_new=True)
        if parent.text == "{":
            self._keep_index("add", path, guard)
            same = [member.value for member in parent.members[place : place + 1]]
        else:
            key = _text(guard, "key") if "key" in guard.names else None
            equals = self._elements(parent, key)[_sign(value, key)]
            same = [] if key is None and len(equals) <= _count(guard, "had") else [*equals]
            if same and key is None:
                place = _count(guard, "at")
                is_tag = value.text.startswith('"') and not _count(guard, "had")  # as in a set
                if not (is_tag or any(m.value in same for m in parent.members[place : place + 1])):
                    raise InputError(f"{brief(str(value))} is there already, but not at {path!r}.")
            elif not same:
                equals.append(value)
        if any(each.sign != value.sign for each in same):
            raise InputError(f"what it adds at {path!r} clashes with what is there already.")
        if not same:
            self._put(path, value, is_new=True)

    def _elements(self, array: Value, key: str | None) -> dict[Hashable, list[Value]]:
        """Return the elements of an array by their sign, or that of a member."""
        if self._index is None or self._index[:2] != (array, key):
            self._index = array, key, defaultdict(list)
            for member in array.members:
                self._index[2][_sign(member.value, key)].append(member.value)
        return self._index[2]

    def _get(self, path: str) -> Value:
        parent, place, _ = self._find(path)
        return parent.members[place].value

    def _remove(self, path: str) -> Value:
        if not path:
            raise InputError("the whole document cannot be removed.")
        parent, place, _ = self._find(path)
        return parent.pop(place)

    def _put(self, path: str, value: Value, *, is_new: bool) -> None:
        parent, place, name = self._find(path, is_new=is_new)
        if place == len(parent.members) or (is_new and path and parent.text == "["):
            parent.insert(place, name, value)
        else:
            parent.members[place] = parent.members[place]._replace(value=value)

    def _find(self, path: str, *, is_new: bool = False) -> tuple[Value, int, str]:
        """Return the container, place and name of a path, which if new may be after the last."""
        start, *steps = path.split("/")
        if start or re.search("~(?![01])", path):
            raise InputError(f"{brief(path)} is no JSON Pointer, as '/items/0' is.")
        parent, place, name = self._top, 0, ""
        for depth, step in enumerate(steps, 1):
            parent, name = parent.members[place].value, step.replace("~1", "/").replace("~0", "~")
            place = end = len(parent.members)
            if parent.text == "{":
                place = parent.names.index(name) if name in parent.names else end
            elif parent.text == "[" and re.fullmatch("0|[1-9][0-9]{0,17}", name):
                place = int(name)
            elif (parent.text, name) != ("[", "-"):
                place += 1
            if place >= end + (is_new and depth == len(steps)):
                raise InputError(f"there is nothing at {'/'.join(['', *steps[:depth]])!r}.")
        return parent, place, name


def _field(operation: Value, name: str) -> Value:
    if name not in operation.names:
        raise InputError(f"it has no {name!r}.")
    return operation.members[operation.names.index(name)].value


def fingerprint(value: Value) -> str:
    """Return 12 bits of a hash: enough to tell records apart, but too few to give a secret away."""
    return hashlib.sha256(ascii(value.sign).encode()).hexdigest()[:3]


def _sign(value: Value, key: str | None) -> Hashable:
    if key is None:
        return value.sign
    return value.entries[key].sign if key in value.names else None


def _count(guard: Value, name: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text := _field(guard, name).text):
        raise InputError(f"its {name!r} is not a count.")
    return int(text)


def _text(operation: Value, name: str) -> str:
    if not (text := _field(operation, name).text).startswith('"'):
        raise InputError(f"its {name!r} is not a string.")
    return json.loads(text)
