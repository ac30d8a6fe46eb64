"""Sums over the alignments near the cheapest one, for learning from long sequences.

A long pair is cut where its cheapest alignment is surest: once in each stretch of the source, amid
the most matches. The alignments that pass through all those cuts make a chain of blocks along it,
and their sum is the product of the sums of the pieces. Nearly all the weight is among them.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core._counts import Counts
from ...core._encoded import Encoded
from ...core._scorer import SumScorer
from ...runtime._arrays import Array
from .._scorers import Distances
from ..models import model_for
from ._scorer import Sums

_LONG = 2**18  # cells; on smaller pairs, finding the cheapest alignment would save little
_STRETCH = 64
_CONTEXT = 8  # symbols on each side of a cut, among which matches are counted


class BandedSums(SumScorer):
    """Sums that keep long pairs to a band, which ends where the cheapest alignment does."""

    def __init__(self, whole: Sums) -> None:
        super().__init__(whole.sources, whole.targets)
        self.whole, self.pair_speed = whole, whole.pair_speed

    def pairs(self, first: Array, second: Array) -> Array:
        if not self._are_long(first, second).any():
            return self.whole.pairs(first, second)
        return self.expected_counts(first, second)[0]

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        whole, long = self.whole, self._are_long(first, second)
        if not long.any():
            return whole.expected_counts(first, second, weights)
        weights = np.ones(len(first)) if weights is None else weights
        paths = Distances(
            self.sources, self.targets, model_for(whole.costs, whole.free_ends), float
        )
        partners = paths.partners(first[long], second[long])
        pieces, owners = self._cut(first[long], second[long], partners)
        numbers, owners = np.arange(len(owners)), np.flatnonzero(long)[owners]
        sums = model_for(whole.costs, None).sums(*pieces, 0.0)
        parts, counts = sums.expected_counts(numbers, numbers, weights[owners])

        scores = np.bincount(owners, parts, len(first)) + whole.end_cost
        counts = replace(counts, endings=weights[long & np.isfinite(scores)].sum())
        if not long.all():
            scores[~long], rest = whole.expected_counts(first[~long], second[~long], weights[~long])
            counts += rest
        return scores, counts

    def _are_long(self, first: Array, second: Array) -> Array:
        heights, widths = self.sources.sizes[first], self.targets.sizes[second]
        return (heights * widths >= _LONG) & (np.minimum(heights, widths) >= 2 * _STRETCH)

    def _cut(
        self, first: Array, second: Array, partners: Array
    ) -> tuple[tuple[Encoded, Encoded], Array]:
        """Return the pieces of the sources and of the targets, and the pair that each is from."""
        xs, ys, free = self.sources.take(first), self.targets.take(second), self.whole.free_ends
        x_starts, y_starts, kept, owners = [], [], [], []
        done = 0
        for k in range(len(first)):
            x, y = self.whole.source_codes[xs.codes[xs.span(k)]], ys.codes[ys.span(k)]
            own = partners[xs.span(k)]
            cuts, matched = _cuts(x, self.whole.target_codes[y], own), own[own >= 0]
            start = matched[0] if free and free.start and len(matched) else 0
            end = matched[-1] + 1 if free and free.end and len(matched) else len(y)
            x_starts.append(xs.offsets[k] + np.r_[0, cuts])
            y_starts.append(done + np.r_[0, own[cuts] - start])
            kept.append(y[start:end])
            owners.append(np.full(len(cuts) + 1, k))
            done += end - start
        xs = replace(xs, offsets=np.concatenate([*x_starts, [len(xs.codes)]]))
        ys = replace(ys, codes=np.concatenate(kept), offsets=np.concatenate([*y_starts, [done]]))
        return (xs, ys), np.concatenate(owners)


def _cuts(x: Array, y: Array, partners: Array) -> Array:
    """Return the positions of x to cut before. Each lies between two substitutions."""
    follows = np.r_[False, (partners[:-1] >= 0) & (np.diff(partners) == 1)]
    sureness = follows * (
        1 + np.convolve(follows & (x == y[partners]), np.ones(2 * _CONTEXT), "same")
    )
    stretches = sureness[: len(x) - len(x) % _STRETCH].reshape(-1, _STRETCH)
    cuts = _STRETCH * np.arange(len(stretches)) + stretches.argmax(axis=1)
    return cuts[follows[cuts]]
