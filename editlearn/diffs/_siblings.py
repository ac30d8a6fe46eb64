"""Pairing the children of nodes that are paired, from the top down.

Most of two versions is settled here, and an unchanged subtree is never entered.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from ..runtime._threads import checkpoint
from ._keys import find_key
from ._kinds import ELEMENT, MEMBER, key_rank
from ._matching import FREE, Half, Matching

_WITNESSES = 32  # unchanged records, that help to tell which field is the key
_ONE_FIELD = 3  # nodes of a record at most, if its key would be all that it has
_ALIKE = 0.5
_SMALL = 100  # nodes, up to which the likeness of two subtrees covers all of them

Sign = Callable[[Half, int], Hashable]


def descend(m: Matching) -> None:
    """Apply the rules under each new pair of containers, and under those that they pair."""
    while m.fresh:
        checkpoint()
        if (u := m.fresh.pop()) not in m.containers:
            continue
        children = m.a.version.children(u), m.b.version.children(m.containers[u])
        xs = [x for x in children[0] if not m.a.version.is_attached(x)]
        ys = [y for y in children[1] if not m.b.version.is_attached(y)]
        for rule in _unique, _by_key, _neighbours, _repeated, _only:
            if not (any(map(m.a.is_open, xs)) and any(map(m.b.is_open, ys))):
                break
            rule(m, xs, ys)


def groups(
    m: Matching, xs: Iterable[int], ys: Iterable[int], sign: Sign
) -> Iterator[tuple[list[int], list[int]]]:
    """Yield the nodes of either tree that have the same sign, for each sign that both have."""
    found: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (half, nodes) in enumerate([(m.a, xs), (m.b, ys)]):
        for node in nodes:
            found[sign(half, node)][side].append(node)
    return (group for key, group in found.items() if key is not None and all(group))


def alone(
    m: Matching, xs: Iterable[int], ys: Iterable[int], sign: Sign
) -> Iterator[tuple[int, int]]:
    """Yield the pairs of nodes that are alone in having their sign."""
    return ((a[0], b[0]) for a, b in groups(m, xs, ys, sign) if len(a) == len(b) == 1)


def subtree(half: Half, node: int) -> int:
    """The sign that equal subtrees share."""
    return half.numbers[node]


def given_key(half: Half, node: int) -> Hashable:
    """The sign of a record under the user's key."""
    return half.keys.get(node)


def name(half: Half, node: int) -> Hashable:
    """The sign of elements of one name, and of other nodes of one kind."""
    kind = half.version.kind(node)
    return (kind, half.labels[node]) if kind in (ELEMENT, MEMBER) else kind


def _unique(m: Matching, xs: list[int], ys: list[int]) -> None:
    """Keep the subtrees that occur once on either side."""
    for x, y in alone(m, xs, ys, subtree):
        m.twin(x, y)


def _by_key(m: Matching, xs: list[int], ys: list[int]) -> None:
    """Pair records by the user's key, or else by the one that is found for those of each name."""
    for x, y in alone(m, xs, ys, given_key):
        m.pair(x, y)
    for ours, theirs in groups(m, xs, ys, name) if m.has_kinds else ():
        if len(ours) == len(theirs) == 1 or any(x in m.a.keys for x in ours):
            continue
        same = [x for x in ours if m.a.partners[x] >= 0][:_WITNESSES]
        ours, theirs = [*filter(m.a.is_open, ours)], [*filter(m.b.is_open, theirs)]
        if not (ours and theirs):
            continue
        old = [*map(m.a.version.fields, ours + same)]
        new = [*map(m.b.version.fields, theirs), *old[len(ours) :]]
        key = find_key(old, new)
        if key is None or (key_rank(key) is None and m.a.sizes[ours[0]] <= _ONE_FIELD):
            continue
        for half, nodes, records in (m.a, ours, old), (m.b, theirs, new):
            for node, fields in zip(nodes, records, strict=False):
                if key in fields:
                    half.found_keys[node] = key, fields[key]
        for x, y in alone(m, ours, theirs, lambda half, node: half.found_keys.get(node)):
            m.keep(x, y)


def _neighbours(m: Matching, xs: list[int], ys: list[int]) -> None:
    """Keep equal subtrees that stand next to kept ones, or at either end (Heckel 1978)."""
    for ours, theirs in (xs, ys), (xs[::-1], ys[::-1]):
        following = dict(zip([None, *theirs], theirs, strict=False))
        y = following.get(None)
        for x in ours:
            if y is not None and m.a.partners[x] == FREE and m.a.numbers[x] == m.b.numbers[y]:
                m.twin(x, y)
            y = following.get(m.a.partners[x])


def _repeated(m: Matching, xs: list[int], ys: list[int]) -> None:
    """Keep equal subtrees in their order, if they are as many or their order does not count."""
    is_set = xs[0] > 0 and m.a.version.unordered[m.a.parents[xs[0]]]
    for ours, theirs in groups(m, filter(m.a.is_open, xs), filter(m.b.is_open, ys), subtree):
        if is_set or (len(ours) == len(theirs) and m.a.sizes[ours[0]] > 1):
            for x, y in zip(ours, theirs, strict=False):
                m.twin(x, y)


def _only(m: Matching, xs: list[int], ys: list[int]) -> None:
    """Pair the children that are alone in having their name, unless one may be a new wrapper."""
    for x, y in alone(m, xs, ys, name):
        if not (m.a.is_open(x) and m.b.is_open(y)):
            continue
        ours, theirs = (
            {name(half, child) for child in half.version.children(node)}
            for half, node in ((m.a, x), (m.b, y))
        )
        largest = max(m.a.sizes[x], m.b.sizes[y])
        if x and m.a.version.kind(m.a.parents[x]) == MEMBER and not _is_wrapped(m, x, y):
            is_sure = True
        elif largest == 1:
            is_sure = len(xs) == len(ys) == 1
        elif 4 * len(ours & theirs) < len(ours) + len(theirs):
            is_sure = False
        elif name(m.a, x) in ours | theirs:
            is_sure = name(m.a, x) in ours & theirs and largest > _SMALL
        else:
            is_sure = not 2 < largest <= _SMALL or m.likeness(x, y) >= _ALIKE
        if is_sure:
            m.pair(x, y)


def _is_wrapped(m: Matching, x: int, y: int) -> bool:
    """Tell whether one of two subtrees stands whole within the other."""
    ours, theirs = m.a.numbers[x : x + m.a.sizes[x]], m.b.numbers[y : y + m.b.sizes[y]]
    return min(len(ours), len(theirs)) > 1 and (ours[0] in theirs or theirs[0] in ours)
