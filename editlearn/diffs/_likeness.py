"""How alike two subtrees are, by what stands in and just below their roots.

A subtree is a bag of weighted features: labels, and the pieces of values. Rare labels weigh more,
and deeper nodes less. The likeness is Dice's coefficient of two bags, from 0 to 1.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

import numpy as np

from ..runtime._arrays import Array
from ..trees.formats._faithful import BINDING
from ._kinds import CHARACTERS, ELEMENT, MEMBER, SCALAR, words_of
from ._version import Version

# Chosen on versions of real layouts whose ids were hidden, other than those of the benchmark.
_FADING = 0.5  # the weight of a child, as a share of its parent's
_RARITY = 0.5  # the power of a label's count by which its weight is divided
_PIECES = 0.5  # the share of a value's weight that goes to its words
_NEAREST = 96  # nodes of a subtree that are looked at
_MOST_PIECES = 64
_COMMON = 12  # subtrees; a feature of more than these brings up no candidates
_CANDIDATES = 4

Bag = dict[Hashable, float]  # the root of each feature's weight; the weights add up to 1 or more


class Likeness:
    """The likeness of any subtree of one tree to any of another."""

    def __init__(self, a: Version, b: Version) -> None:
        self._versions = a, b
        self._counts = Counter(a.labels), Counter(b.labels)
        self._bags: dict[tuple[int, int], tuple[Bag, float]] = {}
        self._features: dict[tuple[Hashable, Hashable], Bag] = {}

    def __call__(self, x: int, y: int) -> float:
        (ours, m), (theirs, n) = self._bag(0, x), self._bag(1, y)
        return 2 * sum(root * theirs[f] for f, root in ours.items() if f in theirs) / (m + n)

    def matrix(self, xs: Sequence[int], ys: Sequence[int]) -> Array:
        """Return the likeness of all pairs."""
        bags = [self._bag(0, x) for x in xs], [self._bag(1, y) for y in ys]
        theirs = {feature for bag, _ in bags[1] for feature in bag}
        shared = dict.fromkeys(
            feature for bag, _ in bags[0] for feature in bag if feature in theirs
        )
        columns = {feature: k for k, feature in enumerate(shared)}
        rows = [np.zeros((len(side), len(columns))) for side in bags]
        for side, table in zip(bags, rows, strict=True):
            for row, (bag, _) in zip(table, side, strict=True):
                used = [feature for feature in bag if feature in columns]
                row[[columns[feature] for feature in used]] = [bag[feature] for feature in used]
        totals = np.add.outer(*([total for _, total in side] for side in bags))
        return (2 * rows[0] @ rows[1].T / totals).round(9)  # so that ties are ties on any processor

    def candidates(self, xs: Sequence[int], ys: Sequence[int]) -> Iterator[tuple[int, int]]:
        """Yield for each of `xs` the few of `ys` with which it shares most of what is rare."""
        holders = defaultdict(list)
        for y in ys:
            for feature, root in self._bag(1, y)[0].items():
                holders[feature].append((y, root))
        for x in xs:
            (bag, total), shared = self._bag(0, x), defaultdict[int, float](float)
            for feature, root in bag.items():
                if len(found := holders.get(feature, ())) <= _COMMON:
                    for y, theirs in found:
                        shared[y] += root * theirs
            order = sorted(shared, key=lambda y: -shared[y] / (total + self._bag(1, y)[1]))
            yield from ((x, y) for y in order[:_CANDIDATES])

    def marks(self, x: int, y: int) -> int:
        """Count the leaves that two subtrees share, and that stand nowhere else."""
        ours, theirs = (
            {
                v.labels[k]
                for k in range(node, v.below(node).stop)[: 4 * _NEAREST]
                if v.sizes[k] == 1
            }
            for v, node in zip(self._versions, (x, y), strict=True)
        )
        return sum(self._count(label) == 1 for label in ours & theirs)

    def _count(self, label: Hashable) -> int:
        return max(self._counts[0][label], self._counts[1][label])

    def _bag(self, side: int, top: int) -> tuple[Bag, float]:
        if (side, top) not in self._bags:
            version, weights = self._versions[side], defaultdict[Hashable, float](float)
            pending, room = deque([(top, 1.0)]), _NEAREST
            while pending:
                node, share = pending.popleft()
                kind, parent = version.kind(node), version.parents[node]
                # A value belongs to its field, unless that is the root, which may be renamed.
                is_field = kind in (CHARACTERS, SCALAR) and parent > top
                field = version.labels[parent] if is_field else kind
                for feature, weight in self._own(version.labels[node], kind, field).items():
                    weights[feature] += share * weight
                for child in islice(version.children(node), room):
                    is_own = version.sizes[child] == 1 or kind == MEMBER
                    pending.append((child, share if is_own else share * _FADING))
                    room -= 1
            bag = {feature: math.sqrt(weight) for feature, weight in weights.items()}
            self._bags[side, top] = bag, sum(weights.values())
        return self._bags[side, top]

    def _own(self, label: Hashable, kind: str, field: Hashable) -> Bag:
        """Return the weights of one node's features."""
        if (label, field) not in self._features:
            weight = self._count(label) ** -_RARITY
            if kind in (ELEMENT, MEMBER):
                pieces = dict.fromkeys(words_of(str(label)).split()[-2:])
            else:
                pieces = _pieces(str(label).removeprefix(f"{kind}=").partition(BINDING)[0])
            features: Bag = {(field, piece, 0): _PIECES * weight / len(pieces) for piece in pieces}
            features[field, label] = weight - sum(features.values())
            self._features[label, field] = features
        return self._features[label, field]


def _pieces(value: str) -> dict[str, None]:
    """Cut a value into words or, if it has few, into threes of characters. Any has the piece ""."""
    pieces = re.findall(r"[^\W_]+", value[:2000])
    if len(pieces) < 3:
        pieces = [value[k : k + 3] for k in range(min(len(value) - 2, _MOST_PIECES))]
    return dict.fromkeys(["", *pieces[:_MOST_PIECES]])
