"""Rules from pairs, after Brill and Moore (2000): each window of an alignment is one.

A rule's probability is how often its reference side was written as its observed side, less a
discount, over how often that side occurs, plus a prior count. The plain costs are the back-off: an
alignment takes a rule only where that is cheaper, and a rule that never is gets dropped.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...core._codebook import Codebook
from ...core._context import ANCHORS, Context, Rule
from ...core._costs import EditCosts
from ...core._encoded import Encoded, offsets_of
from ...core._prices import with_context
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._threads import checkpoint, stop_flag
from ...strings.models._context import compile_rules
from ...strings.rules._rules import trace
from .._supervision import Matches

_WIDTH = 4  # steps in a window, and symbols on a side. An end of the word counts as one.
_DISCOUNT, _PRIOR = 0.9, 15.0
_FIRST_SWAP = 6.0  # nats, which lets the alignments show swaps


class Windows:
    """The windows of some pairs' cheapest alignments, numbered by the rule that they show."""

    def __init__(self, data: Matches, plain: EditCosts) -> None:
        self._data, self._plain, book = data, plain, Codebook(plain)
        x, y = data.sources, data.targets
        xs, ys = (side.translate(book)[side.codes] for side in (x, y))
        self._base = base = len(plain.alphabet) + 2  # the last code stands for all others
        rules, steps = compile_rules(with_context(plain, Context(swap=_FIRST_SWAP))), []
        for k in range(len(x)):
            steps.append(trace(rules, xs[x.span(k)], ys[y.span(k)], 0, stop_flag())[0][::-1, :2])
            checkpoint()
        offsets = offsets_of(np.array([*map(len, steps)], np.int64))
        cuts = np.cumsum(np.concatenate([[(0, 0)], *steps]), axis=0).astype(np.int64)
        self._swaps = np.diff(np.r_[0, np.cumsum(np.diff(cuts[:, 0]) == 2)][offsets])
        self._neighbors = np.maximum(y.sizes - 1, 0)

        pair, start, stop, anchor = _spans(offsets)
        lengths = cuts[stop] - cuts[start]
        fits = lengths.max(axis=1) + np.bitwise_count(anchor) <= _WIDTH
        fits &= stop - start + (anchor > 0) > 1
        self._pairs, start, lengths = pair[fits], cuts[start[fits]], lengths[fits]
        sources = _packed(xs, start[:, 0], lengths[:, 0], base)
        targets = 4 * _packed(ys, start[:, 1], lengths[:, 1], base) + anchor[fits]

        self._owners, start, stop, anchor = _spans(y.offsets)
        stretches = 4 * _packed(ys, start, stop - start, base) + anchor
        sides, self._sides = np.unique(stretches, return_inverse=True)
        observed, sources = np.unique(sources, return_inverse=True)
        keys = sources * len(sides) + np.searchsorted(sides, targets)
        keys, self._rules = np.unique(keys, return_inverse=True)
        self._side_of = keys % len(sides)
        self._keys = observed[keys // len(sides)], *np.divmod(sides[self._side_of], 4)

    def costs(self, used: Array) -> tuple[EditCosts, dict[Rule, int]]:
        """Return the costs that the marked pairs give, and how often they show each rule."""
        counts = np.bincount(self._rules, used[self._pairs], len(self._side_of))
        totals = np.bincount(self._sides, used[self._owners])[self._side_of]
        seen = np.flatnonzero(counts)
        prices = np.maximum(np.log((totals[seen] + _PRIOR) / (counts[seen] - _DISCOUNT)), 0.0)
        sides = [self._unpacked(packed[seen]) for packed in self._keys[:2]]
        scorer = self._data.engine.distances(sides[0], sides[1], self._plain)
        is_kept = prices < _tiling.paired(scorer, self._data.n_jobs)
        for side in sides:
            is_kept &= side.totals(np.arange(self._base) == self._base - 1) == 0
        kept = np.flatnonzero(is_kept)
        anchors = (ANCHORS[anchor] for anchor in self._keys[2][seen[kept]].tolist())
        rules = [*map(Rule, _symbols(sides[0].take(kept)), _symbols(sides[1].take(kept)), anchors)]
        swaps = self._swaps @ used
        swap = math.log(self._neighbors @ used / swaps) if swaps > 1 else math.inf
        context = Context(dict(zip(rules, prices[kept].tolist(), strict=True)), swap)
        shown = counts[seen[kept]].astype(int).tolist()
        return with_context(self._plain, context), dict(zip(rules, shown, strict=True))

    def _unpacked(self, packed: Array) -> Encoded:
        digits = packed[:, None] // self._base ** np.arange(_WIDTH) % self._base
        symbols, offsets = (*self._plain.alphabet, object()), offsets_of((digits > 0).sum(axis=1))
        return Encoded("a rule", symbols, digits[digits > 0].astype(np.int32), offsets)


def _spans(offsets: Array) -> Array:
    """Return the owner, start, stop and anchor of every window within some ranges."""
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets) + 1)
    starts, found = np.arange(len(owners)) - owners, []
    for anchor in range(4):
        for width in range(_WIDTH + 1 - anchor.bit_count()):
            after = offsets[owners + 1] - starts - width
            fits = (after == 0) if anchor & 2 else (after >= 0)
            if anchor & 1:
                fits &= starts == offsets[owners]
            found.append(
                np.broadcast_arrays(owners[fits], starts[fits], starts[fits] + width, anchor)
            )
    return np.concatenate(found, axis=1)


def _packed(codes: Array, starts: Array, lengths: Array, base: int) -> Array:
    """Return each stretch as the digits of one number."""
    padded = np.r_[np.minimum(codes, base - 1), np.zeros(_WIDTH, np.int64)]
    return sum(padded[starts + k] * (k < lengths) * base**k for k in range(_WIDTH))  # type: ignore[return-value]


def _symbols(items: Encoded) -> Iterator[tuple[object, ...]]:
    symbols, ends = (
        [items.symbols[code - 1] for code in items.codes.tolist()],
        items.offsets.tolist(),
    )
    return (tuple(symbols[start:stop]) for start, stop in pairwise(ends))
