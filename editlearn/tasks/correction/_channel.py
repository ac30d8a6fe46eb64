"""The steps of EM that do not depend on where in a query its reference lies."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core._counts import Counts
from ...core._scorer import Scorer, SumScorer
from ...core._state import Axes, stored
from ...core._table import EMPTY
from ...learners.em._estimator import StochasticEditDistance
from ...learners.em._transducer import Transducer, maximise
from ...runtime import _tiling
from ...runtime._arrays import Array

# Chosen on the sets that `benchmarks/corrector.py --tuning` names.
_PRIOR_EDITS = 10.0  # of each symbol, spread evenly, so that few queries leave the edits alike
_PRIOR_RATES = np.array([10.0, 3.0, 3.0]), 200.0  # substitutions, deletions, insertions; matches
_LEAST_WEIGHT = 0.02  # of a pair that is worth aligning


@stored(alphabet="alphabet", counts="counts")
class Edits(NamedTuple):
    """How often each symbol of a reference was written as each other, laid out as a transducer."""

    alphabet: Sequence[Hashable]
    counts: Array

    def _check_stored(self, axes: Axes) -> None:
        axes["s"] = len(self.alphabet) + 1
        axes.check("the counts of edits", self.counts, "ss")

    @classmethod
    def none(cls, alphabet: Sequence[Hashable]) -> Edits:
        """Return no counts, whose channel is near unit costs."""
        return cls(alphabet, np.zeros((len(alphabet) + 1,) * 2))

    def plus(self, scorer: SumScorer, found: Array, weights: Array, n_jobs: int | None) -> Edits:
        """Add the edits between source k and its targets ``found[k]``, so weighted: the E-step."""
        first, places = np.nonzero(weights > _LEAST_WEIGHT)
        second, total = found[first, places], Counts(self.counts.T, endings=self.counts[0, 0])
        size = len(self.counts)

        def count(rows: Array, targets: Array) -> Counts:
            shares = np.sum(weights[rows] * (found[rows] == targets[:, None]), axis=1)
            counts = scorer.expected_counts(rows, targets, shares)[1]
            return Counts(counts.edits[:size, :size], endings=counts.endings)

        total = sum(_tiling.map_pairs(count, scorer, first, second, n_jobs), total)
        counts = total.edits.T.copy()
        counts[EMPTY, EMPTY] = total.endings
        return Edits(self.alphabet, counts)

    def smoothed(self) -> Array:
        """Return the counts, with a prior in which all edits of a kind share its rate."""
        c, size = self.counts, len(self.alphabet)
        matches = np.trace(c[1:, 1:])
        kinds = np.array([c[1:, 1:].sum() - matches, c[1:, EMPTY].sum(), c[EMPTY, 1:].sum()])
        kinds, matches = kinds + _PRIOR_RATES[0], matches + _PRIOR_RATES[1]
        changed, lost, added = _PRIOR_EDITS * kinds / kinds.sum()
        prior = np.full(c.shape, changed / max(size - 1, 1))
        np.fill_diagonal(prior, _PRIOR_EDITS * matches / kinds.sum())
        prior[1:, EMPTY], prior[EMPTY] = lost, added
        prior[EMPTY, EMPTY] = 1.0
        return c + prior

    def channel(self, model: str = "conditional") -> Transducer:
        """Return the likeliest model of p(observed | reference), or the joint one: the M-step."""
        return Transducer(self.alphabet, maximise(self.smoothed(), model))

    def metric(self, **options: Any) -> StochasticEditDistance:
        """Return the channel as a fitted metric."""
        return StochasticEditDistance.from_probabilities(self.alphabet, self.channel().c, **options)

    def commonest(self, count: int) -> list[tuple[Hashable, Hashable, float]]:
        """List the likeliest errors as the observed symbol, the right one and how often."""
        errors, symbols = self.counts * (1 - np.eye(len(self.counts))), [None, *self.alphabet]
        order = np.argsort(-errors, axis=None, kind="stable")[:count]
        places = zip(*np.unravel_index(order, errors.shape), strict=True)
        return [(symbols[b], symbols[a], float(errors[a, b])) for a, b in places if errors[a, b]]


def scores_of(scorer: Scorer, found: Array, n_jobs: int | None) -> Array:
    """Score source k against its targets ``found[k]``; -1 is none, and infinitely far."""
    first, places = np.nonzero(found >= 0)
    tiles = _tiling.map_pairs(scorer.rescore, scorer, first, found[first, places], n_jobs)
    scores = np.full(found.shape, np.inf)
    scores[first, places] = np.concatenate([np.zeros(0), *tiles])
    return scores


def priors_of(found: Array, votes: Array, base: Array, are_sure: Array) -> Array:
    """Return how common each reference is, given the votes of each query for those it found.

    The prior is a Dirichlet about `base`, of the strength that best foretells each query from the
    others. A reference's largest vote is left out unless sure, or a guess would confirm itself.
    """
    counts, largest = np.zeros((2, len(base)))
    np.add.at(counts, found, votes)
    np.maximum.at(largest, found[~are_sure], votes[~are_sure])
    is_cast = votes > _LEAST_WEIGHT
    cast, chosen = votes[is_cast], found[is_cast]
    others, total = np.maximum(counts[chosen] - cast, 0.0), counts.sum()

    def likelihood(strength: float) -> float:
        return cast @ np.log((others + strength * base[chosen]) / (total + strength))

    priors = counts - largest + max(np.geomspace(1e7, 1, 29), key=likelihood) * base
    return priors / priors.sum()
