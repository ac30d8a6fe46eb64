"""JSON Patch (RFC 6902)."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from ...core._errors import InputError, brief
from ...diffs._sides import Book, Side
from ...trees._chain import heaviest_chain
from ...trees._tree import Tree
from ._json_text import Value, quoted

_Pair = tuple[int, int, Value, Value, str]  # a node of either tree, their texts, and their path


def make(old: str, new: str, trees: tuple[Tree, Tree], partners: list[int]) -> str:
    """Write a patch that follows a mapping. It tests each old value that it touches."""
    book: Book = {}
    a, b = (Side.of(tree, False) for tree in trees)
    numbers, lines = (a.numbers(book), b.numbers(book)), list[str]()
    pending: list[_Pair] = [(0, 0, Value.parse(old), Value.parse(new), "")]
    while pending:
        u, v, x, y, path = pair = pending.pop()
        if numbers[0][u] == numbers[1][v]:
            continue
        inner: list[_Pair] = []
        if x.text == y.text:
            lines += (_object if x.text == "{" else _array)(a, b, partners, pair, inner)
        else:
            lines += _line("test", path, x), _line("replace", path, y)
        pending += reversed(inner)
    return "[" + ",".join(f"\n  {line}" for line in lines) + "\n]\n"


def _object(
    a: Side, b: Side, partners: list[int], pair: _Pair, inner: list[_Pair]
) -> Iterator[str]:
    u, v, x, y, path = pair
    ours, theirs = (
        {str(side.tree.labels[key])[:-1]: key for key in side.children(node)}
        for side, node in ((a, u), (b, v))
    )
    values = dict(zip(y.names, (member.value for member in y.members), strict=True))
    added = {theirs[name]: name for name in y.names if name not in ours}
    for name, member in zip(x.names, x.members, strict=True):
        kept = name if name in theirs else added.pop(partners[ours[name]], None)
        if kept is None:
            yield from _removal(_step(path, name), member.value)
            continue
        if kept != name:
            yield _line("test", _step(path, name), member.value)
            yield _line("move", _step(path, kept), origin=_step(path, name))
        nodes = ours[name] + 1, theirs[kept] + 1
        inner.append((*nodes, member.value, values[kept], _step(path, kept)))
    yield from (_line("add", _step(path, name), values[name]) for name in added.values())


def _array(a: Side, b: Side, partners: list[int], pair: _Pair, inner: list[_Pair]) -> Iterator[str]:
    u, v, x, y, path = pair
    ours, theirs = [*a.children(u)], {node: j for j, node in enumerate(b.children(v))}
    places = {i: theirs[partners[node]] for i, node in enumerate(ours) if partners[node] in theirs}
    for i in reversed(range(len(ours))):
        if i not in places:
            yield from _removal(f"{path}/{i}", x.members[i].value)
    stay = {j for _, j in heaviest_chain((i, j, 1) for i, j in places.items())}
    now, origins = [*places.values()], {j: i for i, j in places.items()}
    for node, j in theirs.items():
        if j not in stay:  # it goes right after the one before it, which is in place
            origin = None
            if j in origins:
                origin = f"{path}/{now.index(j)}"
                now.remove(j)
            now.insert(place := now.index(j - 1) + 1 if j else 0, j)
            if origin:
                yield _line("test", origin, x.members[origins[j]].value)
                yield _line("move", f"{path}/{place}", origin=origin)
            else:
                yield _line("add", f"{path}/{place}", y.members[j].value)
        if (i := origins.get(j, -1)) >= 0:
            inner.append((ours[i], node, x.members[i].value, y.members[j].value, f"{path}/{j}"))


def _step(path: str, name: str) -> str:
    return f"{path}/{name.replace('~', '~0').replace('/', '~1')}"


def _removal(path: str, value: Value) -> tuple[str, str]:
    return _line("test", path, value), _line("remove", path)


def _line(op: str, path: str, value: Value | None = None, origin: str | None = None) -> str:
    start = f'"op": "{op}"' + (f', "from": {quoted(origin)}' if origin else "")
    return f'{{{start}, "path": {quoted(path)}' + (f', "value": {value}}}' if value else "}")


class Document:
    """A text that operations are applied to, one at a time."""

    def __init__(self, text: str) -> None:
        self._top = Value("[")  # so that the root has a parent too
        self._top.insert(0, "", Value.parse(text))
        self._margins = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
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
        if op == "test":
            found, wanted = self._get(path), _field(operation, "value")
            if found.tree() != wanted.tree():
                raise InputError(f"{path!r} is {brief(str(found))}, not {brief(str(wanted))}.")
        elif op in ("add", "replace"):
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
        else:
            self._put(path, self._remove(origin), is_new=True)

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


def _text(operation: Value, name: str) -> str:
    if not (text := _field(operation, name).text).startswith('"'):
        raise InputError(f"its {name!r} is not a string.")
    return json.loads(text)
