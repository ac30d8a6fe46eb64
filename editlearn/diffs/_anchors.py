"""Pairing what belongs together wherever it stands, after Falleri et al. (2014)."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cache

from ..runtime._threads import checkpoint
from ._kinds import CHARACTERS, ELEMENT, MEMBER, key_rank
from ._matching import FREE, Half, Matching
from ._siblings import alone, descend, given_key, groups, subtree

# Likenesses, chosen on versions of real layouts whose ids were hidden.
_SURE, _MARGIN = 0.6, 0.1  # of a pair that is kept before the gaps are settled, and over its rivals
_LIKELY = 0.35  # of one that is kept afterwards, or that may move
_REKEYED = 0.7  # of a record whose key may have changed
_TINY = 2  # nodes
_LARGE = 100


def anchor(m: Matching) -> None:
    """Pair what surely belongs together."""
    descend(m)
    for sign in given_key, _named_key, subtree:
        for x, y in alone(m, m.a.open_nodes(), m.b.open_nodes(), sign):  # outer ones come first
            if sign is not subtree or m.a.sizes[x] > _TINY or not m.has_kinds:
                m.keep(x, y)
                descend(m)
    _by_likeness(m, _SURE, _MARGIN)
    _by_children(m, _LARGE if m.has_kinds else 0)


def pair_leftovers(m: Matching) -> None:
    """Keep each subtree that would be deleted here, while one like it is inserted there."""
    a, b = m.a, m.b
    _by_likeness(m, _LIKELY, 0)
    _by_children(m, 0)
    found = groups(m, a.open_nodes(), b.open_nodes(), subtree)
    for xs, ys in sorted(found, key=lambda group: -a.sizes[group[0][0]]):
        for x, y in zip(filter(a.is_untouched, xs), filter(b.is_untouched, ys), strict=False):
            m.twin(x, y)


def drop_coincidences(m: Matching) -> None:
    """Free what moves or changes its parent for a slight likeness, which misleads a reader."""
    a, b, moved = m.a, m.b, set(m.moves())
    homes = [
        {node: u for u in m.containers for node in half.region(m.containers[u] if half is b else u)}
        for half in (a, b)
    ]
    pending = sorted(homes[0], reverse=True)
    while pending:
        if (y := a.partners[x := pending.pop()]) < 0 or x in a.keys or a.version.is_attached(x):
            continue
        orphans = _is_orphan(a, x) + _is_orphan(b, y)
        if x not in moved and not (orphans and m.has_kinds):
            continue
        goes_far = x in moved and homes[0].get(x, -2) != homes[1].get(y)
        if _is_slight(m, x, y, orphans, goes_far) or (x in moved and _is_filler(a, x)):
            m.release(x)
            inner = [child for child in a.version.children(x) if a.partners[child] >= 0]
            pending += reversed(inner)
            if x in moved:
                moved.update(inner)


def _is_slight(m: Matching, x: int, y: int, orphans: int, goes_far: bool) -> bool:
    """Tell whether two subtrees share too little to be one that has left its place."""
    a, b = m.a, m.b
    is_tiny = min(a.sizes[x], b.sizes[y]) <= _TINY
    if is_tiny and orphans + goes_far > 1:
        return True
    if is_tiny and goes_far and m.has_kinds:
        return a.labels[x] != b.labels[y] or not m.likeness.marks(x, y)
    return not _belong_together(m, x, y)


def _belong_together(m: Matching, x: int, y: int) -> bool:
    a, b = m.a, m.b
    if a.numbers[x] == b.numbers[y] or a.found_keys.get(x, 0) == b.found_keys.get(y, 1):
        return True
    if (key := _named_key(a, x)) is not None and key == _named_key(b, y):
        return True
    inside = b.version.below(y)
    shared = sum(
        a.sizes[k] == 1 and a.partners[k] in inside and a.labels[k] == b.labels[a.partners[k]]
        for k in a.version.below(x)[: 100 * _LARGE]
    )
    leaves = a.sizes[x : x + min(a.sizes[x], 100 * _LARGE)].count(1)
    return 2 * shared >= leaves or (m.has_kinds and m.likeness(x, y) >= _LIKELY)


def _is_orphan(half: Half, node: int) -> bool:
    return node > 0 and half.partners[half.parents[node]] < 0


def _is_stray(half: Half, node: int) -> bool:
    """Tell whether a subtree is too slight to be followed to another place."""
    return half.sizes[node] <= _TINY and (_is_orphan(half, node) or _is_filler(half, node))


def _is_filler(half: Half, node: int) -> bool:
    """Tell whether a node is a text of spaces and signs."""
    return half.version.kind(node) == CHARACTERS and not any(map(str.isalnum, half.labels[node]))


def _named_key(half: Half, node: int) -> tuple[object, ...] | None:
    """The sign of a record that has a field such as ``id``."""
    fields = half.version.fields(node) if half.sizes[node] > 1 else {}
    ranks = {name: rank for name in fields if (rank := key_rank(name)) in (0, 1)}
    if not ranks:
        return None
    return half.labels[node], (name := min(ranks, key=ranks.__getitem__)), fields[name]


def _by_likeness(m: Matching, least: float, margin: float) -> None:
    """Pair the subtrees that are each other's likest by some margin; the likest pairs first."""
    if not m.has_kinds:
        return
    xs, ys = (
        [node for node in half.open_nodes() if not _is_stray(half, node)] for half in (m.a, m.b)
    )
    scores: dict[tuple[int, int], float] = {}
    for ours, theirs in groups(m, xs, ys, lambda half, node: half.version.kind(node)):
        for x, y in m.likeness.candidates(ours, theirs):
            checkpoint()
            if (score := m.likeness(x, y)) >= least - margin and _may_be_one(m, x, y, score):
                scores[x, y] = score
    rivals = defaultdict(list)
    order = sorted(scores, key=lambda pair: -scores[pair])
    for x, y in order:
        rivals[0, x].append((x, y))
        rivals[1, y].append((x, y))
    for x, y in order:
        free = (
            pair
            for pair in rivals[0, x][:3] + rivals[1, y][:3]
            if pair != (x, y) and m.a.partners[pair[0]] == m.b.partners[pair[1]] == FREE
        )
        best = max((scores[pair] for pair in free), default=0)
        if scores[x, y] >= max(least, best + margin) and m.keep(x, y):
            descend(m)


def _may_be_one(m: Matching, x: int, y: int, likeness: float) -> bool:
    """Tell whether two subtrees have enough of their own in common to outweigh a new name."""
    if m.keys_differ(x, y):
        if key_rank(m.a.found_keys[x][0]) is None:
            return likeness >= _SURE and m.likeness.marks(x, y) > 0
        return likeness >= _REKEYED and m.likeness.marks(x, y) >= 2
    is_renamed = m.a.version.kind(x) in (ELEMENT, MEMBER) and m.a.labels[x] != m.b.labels[y]
    return not is_renamed or m.likeness.marks(x, y) > 0


def _by_children(m: Matching, smallest: int) -> None:
    """Pair two nodes if most of the kept children of either are in the other, and are not few."""
    a, b = m.a, m.b

    @cache
    def children(half: Half, node: int) -> tuple[list[int], int]:
        """Return the partners of those that are kept, and how many there are in all."""
        loose = [c for c in half.version.children(node) if not half.version.is_attached(c)]
        return [half.partners[child] for child in loose if half.partners[child] >= 0], len(loose)

    for x in reversed([x for x in a.open_nodes() if a.sizes[x] > max(smallest, 1)]):
        ours, width = children(a, x)
        for y, votes in Counter(b.parents[partner] for partner in ours).most_common(1):
            if y < 0 or not b.is_open(y) or m.keys_differ(x, y):
                continue
            theirs, other = children(b, y)
            is_most = 2 * votes > max(len(ours), len(theirs)) and 3 * votes >= min(width, other)
            if is_most and (not smallest or a.labels[x] == b.labels[y]) and m.pair(x, y):
                descend(m)
