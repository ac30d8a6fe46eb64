"""Pairing what surely belongs together, wherever it stands, after Falleri et al. (2014).

Each rule looks at the free nodes under two containers that are paired. What it pairs narrows the
search: a subtree that is common in the document may be the only one of its kind in a record.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, islice

from ..runtime._threads import checkpoint
from ._matching import Half, Matching
from ._sides import FREE

_PASSES = 16  # over the trees, at most; only deep ones need more than a few
_TINY = 2  # nodes

Sign = Callable[[Half, int], Hashable]


def anchor(matching: Matching) -> None:
    """Apply the rules under each pair of containers, until they find no more."""
    pending, budget = deque([-1]), _PASSES * (len(matching.a.sizes) + len(matching.b.sizes))
    while pending and budget > 0:
        checkpoint()
        u, known = pending.popleft(), len(matching.containers)
        v, found = matching.containers[u], 0
        budget -= sum(1 for _ in chain(matching.a.region(u), matching.b.region(v)))
        for rule in _by_key, _unique, _by_content, _fields, _repeated:
            xs, ys = matching.a.free(u), matching.b.free(v)
            if not (xs and ys):
                break
            found += sum(rule(matching, u, v, xs, ys))
        else:
            pending += [u] * bool(found)
        pending += islice(reversed(matching.containers), len(matching.containers) - known)


def drop_coincidences(matching: Matching) -> None:
    """Free what would move for a slight likeness: it saves little, and misleads a reader."""
    a, b = matching.a, matching.b
    for u in matching.moves():
        if (v := a.partners[u]) < 0 or u in a.keys:
            continue
        leaves = [node for node in a.side.below(u) if a.sizes[node] == 1]
        shared = sum(a.partners[leaf] in b.side.below(v) for leaf in leaves)
        if 2 * shared < len(leaves) or _is_stray(a, u) or _is_stray(b, v):
            matching.release(u)


def move_leftovers(matching: Matching) -> None:
    """Keep each subtree that would be deleted here and inserted there."""
    a, b = matching.a, matching.b
    free = [[n for n, partner in enumerate(half.partners) if partner == FREE] for half in (a, b)]
    for xs, ys in sorted(
        _groups(matching, free[0], free[1], _subtree), key=lambda g: -a.sizes[g[0][0]]
    ):
        movable = (
            [node for node in nodes if half.is_untouched(node) and not _is_stray(half, node)]
            for half, nodes in ((a, xs), (b, ys))
        )
        for x, y in zip(*movable, strict=False):
            matching.twin(x, y)


def _is_stray(half: Half, node: int) -> bool:
    """Tell whether a subtree is tiny, and its parent has no partner."""
    return half.sizes[node] <= _TINY and node > 0 and half.partners[half.side.parents[node]] < 0


def _groups(
    matching: Matching, xs: Iterable[int], ys: Iterable[int], sign: Sign
) -> Iterator[tuple[list[int], list[int]]]:
    """Yield the nodes of either tree that have the same sign, for each sign that both have."""
    found: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (half, nodes) in enumerate([(matching.a, xs), (matching.b, ys)]):
        for node in nodes:
            found[sign(half, node)][side].append(node)
    return (group for key, group in found.items() if key is not None and all(group))


def _subtree(half: Half, node: int) -> int:
    """The sign that equal subtrees share."""
    return half.numbers[node]


def _by_key(m: Matching, u: int, v: int, xs: list[int], ys: list[int]) -> Iterator[bool]:
    """Pair the records that are alone in having their key."""
    for (x, *others), (y, *more) in _groups(m, xs, ys, lambda half, node: half.keys.get(node)):
        if not others and not more:
            yield (m.a.numbers[x] == m.b.numbers[y] and m.twin(x, y)) or m.pair(x, y)


def _unique(m: Matching, u: int, v: int, xs: list[int], ys: list[int]) -> Iterator[bool]:
    """Pair the subtrees that occur once on either side; outer ones come first."""
    for first, second in _groups(m, xs, ys, _subtree):
        if len(first) == len(second) == 1 and m.a.partners[first[0]] == FREE:
            yield m.twin(*first, *second)


def _by_content(m: Matching, u: int, v: int, xs: list[int], ys: list[int]) -> Iterator[bool]:
    """Pair two nodes of one label if, of the kept subtrees in either, most are in the other."""
    a, b = m.a, m.b
    ours, theirs = _kept_within(a, u), _kept_within(b, v)
    for x in reversed(xs):
        votes = Counter[int]()
        for child in a.side.children(x) if x in ours else ():
            # Grandchildren vote too, and for grandparents, as a level may have come or gone.
            for voter in (child,) if a.partners[child] >= 0 else a.side.children(child):
                y = a.partners[voter]
                for _ in range(2):
                    y = b.side.parents[y] if y > 0 else FREE
                    if y in theirs and b.partners[y] == FREE and b.labels[y] == a.labels[x]:
                        votes[y] += ours[voter]
                        break
        for y, count in votes.most_common(1):
            yield 2 * count > max(ours[x], theirs[y]) and m.pair(x, y)


def _kept_within(half: Half, top: int) -> dict[int, int]:
    """Count the kept subtrees at or under each node of a region that has any."""
    counts: dict[int, int] = {}
    for node in reversed([*half.region(top)]):
        if half.partners[node] >= 0:
            counts[node] = 1
        if node in counts and (parent := half.side.parents[node]) != top:
            counts[parent] = counts.get(parent, 0) + counts[node]
    return counts


def _fields(m: Matching, u: int, v: int, xs: list[int], ys: list[int]) -> Iterator[bool]:
    """Pair the children that are alone in having their label."""
    children = m.a.side.children(u), m.b.side.children(v)
    for first, second in _groups(m, *children, lambda half, node: half.labels[node]):
        if len(first) == len(second) == 1:
            yield m.pair(*first, *second)


def _repeated(m: Matching, u: int, v: int, xs: list[int], ys: list[int]) -> Iterator[bool]:
    """Pair equal children in their order, if they are as many or their order does not count."""
    xs, ys = (
        [node for node in nodes if half.side.parents[node] == top]
        for half, nodes, top in ((m.a, xs, u), (m.b, ys, v))
    )
    for first, second in _groups(m, xs, ys, _subtree):
        if len(first) == len(second) or m.a.side.unordered[u]:
            yield from map(m.twin, first, second)
