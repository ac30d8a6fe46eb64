"""Writing a JSON Patch (RFC 6902).

Its paths can only count the elements of an array. So before it touches one, it tests the member
that identifies it, or with no such member all of it that is no secret.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...trees._chain import heaviest_chain
from .._keys import find_key
from .._kinds import key_rank, secret_fields
from .._version import Book, Version
from ._json_apply import GUARD, fingerprint
from ._json_text import Value, quoted


class _Values(NamedTuple):
    u: int  # a node of either tree
    v: int
    old: Value
    new: Value
    path: str
    is_secret: bool = False
    key: str | None = None  # of an element of an array, and of that member of it


class _Operation(NamedTuple):
    op: str
    path: str
    value: Value | None = None
    origin: str | None = None
    guard: dict[str, object] | None = None

    def __str__(self) -> str:
        members = {"op": quoted(self.op), "from": self.origin and quoted(self.origin)}
        members |= {"path": quoted(self.path), "value": str(self.value) if self.value else None}
        members[GUARD] = None if self.guard is None else json.dumps(self.guard)
        return "{" + ", ".join(f'"{name}": {text}' for name, text in members.items() if text) + "}"


# A dict has the fingerprints of some paths, which the next operation is to check.
_Step = _Values | _Operation | dict[str, str]


def make_json(
    old: str,
    new: str,
    versions: tuple[Version, Version],
    partners: list[int],
    keys: Collection[str],
) -> str:
    """Write a patch that follows a mapping. It tests each old value that it touches."""
    maker, lines, prints = _JsonMaker(*versions, partners, keys), list[str](), dict[str, str]()
    pending: list[_Step] = [_Values(0, 0, Value.parse(old), Value.parse(new), "")]
    while pending:
        if isinstance(step := pending.pop(), dict):
            prints |= step
        elif isinstance(step, _Operation):
            guard = (step.guard or {}) | {"prints": prints} if prints else step.guard
            lines.append(f"\n  {step._replace(guard=guard)}")
            prints = {}
        elif maker.differ(step.u, step.v):
            pending += reversed([*maker.edit(step)])
    return f"[{','.join(lines)}\n]\n"


class _JsonMaker:
    def __init__(self, a: Version, b: Version, partners: list[int], keys: Collection[str]) -> None:
        book: Book = {}
        self.a, self.b, self.partners, self.keys = a, b, partners, keys
        self.numbers = a.numbers(book), b.numbers(book)

    def differ(self, u: int, v: int) -> bool:
        return self.numbers[0][u] != self.numbers[1][v]

    def edit(self, pair: _Values) -> Iterator[_Step]:
        """Yield the operations on a value, and in their turn the pairs within it."""
        if pair.old.text != pair.new.text:
            yield _Operation("test", pair.path, pair.old)
            yield _Operation(
                "replace",
                pair.path,
                pair.new,
                guard={"key": pair.key} if pair.key and pair.old.is_scalar else None,
            )
        else:
            yield from (self.object if pair.old.text == "{" else self.array)(pair)

    def object(self, pair: _Values) -> Iterator[_Step]:
        ours, theirs = (
            {version.labels[member][:-1]: member for member in version.children(node)}
            for version, node in ((self.a, pair.u), (self.b, pair.v))
        )
        values, secrets = pair.new.entries, _secrets(pair.old, pair.is_secret)
        added = {theirs[name]: name for name in values if name not in ours}
        for name, value in pair.old.entries.items():
            path = _step(pair.path, name)
            kept = name if name in theirs else added.pop(self.partners[ours[name]], None)
            if kept is None:
                yield from _tests(value, path, is_hidden=False)
                yield _Operation("remove", path)
                continue
            if kept != name:
                yield _Operation("move", _step(pair.path, kept), origin=path, guard={})
            nodes, is_hidden = (ours[name] + 1, theirs[kept] + 1), pair.is_secret or name in secrets
            yield _Values(
                *nodes,
                value,
                values[kept],
                _step(pair.path, kept),
                is_hidden,
                name if name == kept == pair.key and value.is_scalar else None,
            )
        for name in added.values():
            yield _Operation("add", _step(pair.path, name), values[name], guard={})

    def array(self, pair: _Values) -> Iterator[_Step]:
        path, ours, theirs = pair.path, [*self.a.children(pair.u)], [*self.b.children(pair.v)]
        old, new = ([member.value for member in each.members] for each in (pair.old, pair.new))
        ranks = {node: j for j, node in enumerate(theirs)}
        places = {i: ranks[p] for i, node in enumerate(ours) if (p := self.partners[node]) in ranks}
        origins = {j: i for i, j in places.items()}
        records = [[_fields(value, pair.is_secret) for value in each] for each in (old, new)]
        key = find_key(*records, given=self.keys, is_wary=True)

        def tests(value: Value, place: int) -> Iterator[_Step]:
            if key is None or key not in value.names:
                yield from _tests(value, f"{path}/{place}", is_hidden=pair.is_secret)
                return
            # Names of one rank may be parts of one key, as groupId and artifactId are.
            fields, rank = _fields(value, pair.is_secret), key_rank(key)
            is_whole = rank is None or key in self.keys
            parts = [key] if is_whole else [name for name in fields if key_rank(name) == rank]
            for name in parts:
                where = _step(f"{path}/{place}", name)
                yield _Operation(
                    "test", where, value.entries[name], guard=None if parts[1:] else {"key": key}
                )

        for i in reversed(range(len(ours))):
            if i not in places:
                yield from _tests(old[i], f"{path}/{i}", is_hidden=pair.is_secret)
                yield _Operation("remove", f"{path}/{i}")
        stay = {j for _, j in heaviest_chain((i, j, 1) for i, j in places.items())}
        now = [*places.values()]
        had = Counter(self.numbers[0][ours[i]] for i in places)
        keys = {value.entries[key].sign for value in old if key in value.names and key is not None}
        for j in (j for j in range(len(new)) if j not in stay):
            # It goes right after the one before it, which is in place.
            is_last = not now or (j > 0 and now[-1] == j - 1)
            if j > 0 and not is_last and j - 1 in stay:
                yield from tests(old[origins[j - 1]], now.index(j - 1))
            if j in origins:
                yield from tests(old[origins[j]], origin := now.index(j))
                del now[origin]
            now.insert(place := now.index(j - 1) + 1 if j else 0, j)
            target = f"{path}/{'-' if is_last else place}"
            if j in origins:
                yield _Operation("move", f"{path}/{place}", origin=f"{path}/{origin}")
            elif key is not None and key in new[j].names and new[j].entries[key].sign not in keys:
                yield _Operation("add", target, new[j], guard={"key": key})
            else:
                number = self.numbers[1][theirs[j]]
                yield _Operation("add", target, new[j], guard={"had": had[number], "at": place})
                had[number] += 1
        for j, i in sorted(origins.items()):
            if self.differ(ours[i], theirs[j]):
                if old[i].text == new[j].text:  # or else it is tested whole, and replaced
                    yield from tests(old[i], j)
                yield _Values(
                    ours[i],
                    theirs[j],
                    old[i],
                    new[j],
                    f"{path}/{j}",
                    pair.is_secret,
                    key if old[i].text == "{" else None,
                )


def _scalars(value: Value) -> dict[str, str | None]:
    return {k: str(v.sign).strip('"') if v.is_scalar else None for k, v in value.entries.items()}


def _secrets(value: Value, is_hidden: bool) -> set[str]:
    return secret_fields(_scalars(value), is_within=is_hidden)


def _fields(value: Value, is_hidden: bool) -> dict[str, str]:
    """Return the members that could identify an element, and are no secret."""
    secrets = _secrets(value, is_hidden)
    return {k: v for k, v in _scalars(value).items() if v is not None and k not in secrets}


def _tests(top: Value, path: str, *, is_hidden: bool) -> Iterator[_Step]:
    """Test a value whole or, if it holds a secret, each part that is none and a fingerprint."""
    if is_hidden or _holds_secret(top):
        yield {path: fingerprint(top)}
    pending = [(top, path, is_hidden)]
    while pending:
        value, path, is_hidden = pending.pop()
        if not (is_hidden or _holds_secret(value)):
            yield _Operation("test", path, value)
        elif value.text == "{":
            secrets, entries = _secrets(value, is_hidden), reversed(value.entries.items())
            pending += ((inner, _step(path, name), name in secrets) for name, inner in entries)
        else:
            members = reversed([*enumerate(value.members)])
            pending += ((member.value, f"{path}/{k}", is_hidden) for k, member in members)


def _holds_secret(top: Value) -> bool:
    pending = [top]
    while pending:
        if _secrets(value := pending.pop(), False):
            return True
        pending += (member.value for member in value.members if not member.value.is_scalar)
    return False


def _step(path: str, name: str) -> str:
    return f"{path}/{name.replace('~', '~0').replace('/', '~1')}"
