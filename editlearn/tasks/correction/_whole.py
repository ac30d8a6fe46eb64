"""Queries that are each a noisy copy of a whole reference, or of none."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ..._measure import Measure, as_measure
from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...search._index import Index
from ...strings.sums._totals import totals_of
from . import _presence
from ._channel import Edits, priors_of, scores_of

# Chosen on the sets that `benchmarks/corrector.py --tuning` names.
CANDIDATES = 16
_ROUNDS, _SEARCH_AGAIN = 7, 3
_FIRST_NATS = 3.0  # of an edit, before any is learned
_SHARPNESS = 0.7  # real errors come together more often than a channel without memory expects
_WITH_SWAPS = EditCosts.from_dict({}, swap=1.0)


class Candidates(NamedTuple):
    """The likeliest reference of each query, and then the others by `rivalry`. -1 pads."""

    found: Array
    fits: Array  # ln p(query | reference)
    scores: Array  # ln p(query, reference)
    edits: Array  # to the first two
    lengths: Array  # of the queries
    by_chance: Array  # ln p(query), if it were random symbols
    listed: int  # references

    @classmethod
    def scored(
        cls, queries: Encoded, references: Encoded, found: Array, measure: Measure, priors: Array
    ) -> Candidates:
        """Put some references of each query in order."""
        fits = log_likelihoods(queries, references, found, measure)
        scores = fits + np.log(priors[found])
        is_best = np.arange(found.shape[1]) == scores.argmax(axis=1)[:, None]
        order = np.argsort(np.where(is_best, -np.inf, -fits - scores), axis=1, kind="stable")
        found, fits, scores = (np.take_along_axis(a, order, 1) for a in (found, fits, scores))
        by_chance = -(queries.sizes + 1) * np.log(len(references.symbols) + 1)
        counted = UNIT if measure.strand == "both" else _WITH_SWAPS
        unit = Measure(counted, measure.options).scorer(queries, references)
        edits = scores_of(unit, found[:, :2], measure.n_jobs)
        return cls(found, fits, scores, edits, queries.sizes, by_chance, len(references))

    @property
    def rivalry(self) -> Array:
        """The scores with half the priors, which an unlisted reference lends to its neighbour."""
        return (self.fits + self.scores + np.log(self.listed)) / 2

    def shares(self) -> Array:
        """Return the chance of each, if the query has a reference."""
        return softmax(np.maximum(self.scores, -1e9), axis=1)

    def present(self, weights: Array | None = None) -> Array:
        """Return the chance that each query has a reference."""
        if weights is None:
            weights = _presence.usual_weights(_presence.absent_share(self))
        return expit(_presence.features(self) @ weights)

    def probabilities(self, weights: Array | None = None, scores: Array | None = None) -> Array:
        """Return the chance of each candidate. Other `scores` may share out that of any."""
        shares = softmax(_SHARPNESS * (self.scores if scores is None else scores), axis=1)
        return self.present(weights)[:, None] * shares


class Presence:
    """The chance that a query has a reference under a given measure, set by the first batch."""

    def __init__(self, references: Any, counts: Any, measure: Measure) -> None:
        self._measure, self._references = measure, measure.encode(references)[0]
        self._priors = np.array(counts or np.ones(len(self._references)), float)
        self._weights: Array | None = None

    def __call__(self, queries: Any, found: Array) -> Array:
        """Return that chance for each query, given its nearest references."""
        found = np.pad(found, ((0, 0), (0, 2)), constant_values=-1)
        sides, priors = (self._measure.encode(queries)[0], self._references), self._priors
        last = Candidates.scored(*sides, found, self._measure, priors / priors.sum())
        if self._weights is None:
            self._weights = _presence.fitted_weights(last)
        return last.present(self._weights)


def log_likelihoods(queries: Encoded, references: Encoded, found: Array, measure: Measure) -> Array:
    """Return ``ln p(query | reference)`` for each query and its `found` references."""
    fits = -scores_of(measure.scorer(queries, references), found, measure.n_jobs) / measure.nat
    if measure.scoring == "sum" and measure.costs and measure.costs.gap_open:  # not normalised
        fits += measure.end_cost - totals_of(references, measure.costs).logs[found]
    return fits


def search(queries: Encoded, references: Encoded, measure: Measure, priors: Array, k: int) -> Array:
    """Return the references that are likeliest by the best alignment."""
    quick = Measure(measure.costs, measure.options, n_jobs=measure.n_jobs, in_nats=True)
    return Index(references, quick).nearest(queries, k, weights=priors)[1]


def learn(
    queries: Encoded, times: Array, references: Encoded, unit: Measure, known: Edits, base: Array
) -> tuple[Edits, Array, Candidates]:
    """Run EM from some known edits. Return all edits, the priors and the last candidates."""
    engine, n_jobs = unit.engine({"": references}), unit.n_jobs

    def measure_of(edits: Edits) -> Measure:
        return as_measure(edits.metric(), n_jobs=n_jobs).but(strand=unit.strand)

    edits, priors = known, base
    if known.counts.any():
        found = search(queries, references, measure_of(known), priors, CANDIDATES)
        last = Candidates.scored(queries, references, found, measure_of(known), priors)
        found, shares = last.found, last.shares()
    else:
        distances, found = Index(references, unit).nearest(queries, CANDIDATES)
        shares = softmax(np.log(base[found]) - _FIRST_NATS * distances, axis=1)
    votes = shares * times[:, None]
    with stage("EM", _ROUNDS) as advance:
        for done in range(_ROUNDS):
            channel = edits.channel()
            sums = engine.sums(queries, references, channel.costs(), channel.end_cost)
            edits = known.plus(sums, found, votes, n_jobs)
            if done:
                priors = priors_of(found, votes, base, last.edits[:, 0] == 0)
            if done == _SEARCH_AGAIN:
                found = search(queries, references, measure_of(edits), priors, CANDIDATES)
            last = Candidates.scored(queries, references, found, measure_of(edits), priors)
            found = last.found
            votes = (times * last.present())[:, None] * last.shares()
            advance(1)
    return edits, priors, last
