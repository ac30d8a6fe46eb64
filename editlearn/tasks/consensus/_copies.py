"""Noisy copies of one sequence, and the search for their template by single edits."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.stats import entropy

from ...core._codebook import Codebook
from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded
from ...core._options import FreeEnds
from ...core._prices import table_of, typical_edit
from ...core._scorer import MappingScorer
from ...core._table import EMPTY, lookup_all
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...strings._engine import StringEngine
from ...strings.sums._single_edits import Odds, add_gains

_SYMBOLS = 256  # that an edit may bring in: those that the template lacks most, then the commonest
_APART = 8  # symbols between edits that are made together, as nearer ones may mend the same thing
_DEAREST = 25.0  # nats; dearer edits could take the tables out of the range of a float
_LEAST_GAIN = 1e-7

Assess = Callable[[Array], tuple[float, Array]]


@dataclass(frozen=True)
class Copies:
    """Sequences and how often each was seen. A template is an array of their codes."""

    items: Encoded
    counts: Array
    free_ends: FreeEnds | None = None  # of the template, which a copy need not reach
    n_jobs: int | None = None

    def as_target(self, template: Array) -> Encoded:
        """Return a collection of just this template."""
        return replace(self.items, codes=template, offsets=np.array([0, len(template)]))

    def nearest(
        self, start: Array, costs: EditCosts = UNIT, total: Callable[[Array], float] | None = None
    ) -> Array:
        """Edit a template while its distances fall. With a `total`, the costs only propose."""
        search = _Search(self, start, costs, is_sum=False)
        if total is None:
            return search.climb(search.assess)
        return search.climb(lambda template: (-total(template), search.assess(template)[1]))

    def likeliest(self, start: Array, costs: EditCosts) -> Array:
        """Edit a template while it gets likelier, given costs that are ``-ln`` of a channel."""
        search = _Search(self, start, costs, is_sum=True)
        return search.climb(search.assess)


class _Search:
    """The template's symbols have columns of their own, since the copies may have many more."""

    def __init__(self, copies: Copies, start: Array, costs: EditCosts, *, is_sum: bool) -> None:
        self.copies, self.start, self.costs = copies, start, costs
        items = copies.items
        seen = items.occurrences(np.arange(len(items)), copies.counts)
        lacking = seen - copies.counts.sum() * np.bincount(start, minlength=len(seen))
        common = np.lexsort((-seen, -lacking.clip(0)))[: min(np.count_nonzero(seen), _SYMBOLS)]
        self.choices = np.r_[EMPTY, common]
        symbols = np.r_[self.choices, np.setdiff1d(start, common)]
        self.columns = np.zeros(len(seen), np.int32)
        self.columns[symbols] = np.arange(len(symbols))

        codes, unit = items.translate(Codebook(costs)), 1.0 if is_sum else typical_edit(costs)
        prices = lookup_all(table_of(costs), codes[:, None], codes[symbols]) / unit
        prices = np.minimum(prices, _DEAREST)
        prices[EMPTY, EMPTY] = 0.0
        opening = math.exp(-min(costs.gap_open / unit, _DEAREST))
        self.odds = Odds(np.exp(prices[:, :1] - prices), opening, is_sum)
        # A copy pays for spelling out what the template lacks. If the template did not, it would
        # take in whatever any copy has.
        self.per_symbol = float(entropy(seen)) if is_sum and seen.any() else 0.0

    def climb(self, assess: Assess) -> Array:
        """Make all the edits that gain, or if they fail together, the better half of them."""
        template = self.start
        score, gains = assess(template)
        rows = _best_apart(gains.max(axis=1))
        while rows:
            spelt = np.zeros(len(gains), np.int32)
            spelt[1::2], spelt[rows] = template, self.choices[gains[rows].argmax(axis=1)]
            found = assess(edited := spelt[spelt > 0])
            if found[0] > score + 1e-12 * abs(score):
                template, (score, gains) = edited, found
                rows = _best_apart(gains.max(axis=1))
            else:
                rows = rows[: len(rows) // 2]
        return template

    def assess(self, template: Array) -> tuple[float, Array]:
        """Return a template's score, and what each edit adds to it, as `add_gains` lays out."""
        copies, rows = self.copies, np.arange(len(self.copies.items))
        engine = StringEngine(copies.free_ends)
        scorer = engine.distances(copies.items, copies.as_target(template), self.costs)
        score, gains = -self.per_symbol * len(template), self._no_gains(template)
        gains[::2, 1:], gains[1::2, EMPTY] = -self.per_symbol, self.per_symbol
        work = partial(self._assess_some, scorer, self.columns[template])
        for own_score, own_gains in _tiling.map_pairs(work, scorer, rows, 0 * rows, copies.n_jobs):
            score, gains = score + own_score, gains + own_gains
        return score, gains

    def _assess_some(
        self, scorer: MappingScorer, y: Array, first: Array, second: Array
    ) -> tuple[float, Array]:
        items, free = self.copies.items.take(first), self.copies.free_ends
        score, gains, partners = 0.0, self._no_gains(y), scorer.partners(first, second)
        for k, count in enumerate(self.copies.counts[first].tolist()):
            x, own = items.codes[items.span(k)], partners[items.span(k)].astype(np.int64)
            start, end = 0, len(y)
            if free and len(matched := own[own >= 0]):
                start, end = matched[0] * free.start, matched[-1] + 1 if free.end else end
            job = x, y[start:end], own - start, self.odds, float(count)
            score += count * add_gains(*job, gains[2 * start : 2 * end + 1])
        return score, gains

    def _no_gains(self, template: Array) -> Array:
        return np.zeros((2 * len(template) + 1, len(self.choices)))


def _best_apart(gains: Array) -> list[int]:
    """List the places that gain, from the best, without those near a better one."""
    rows, is_free = [], np.ones(len(gains), bool)
    for row in np.argsort(-gains, kind="stable")[: np.sum(gains > _LEAST_GAIN)].tolist():
        if is_free[row]:
            rows.append(row)
            is_free[max(row - 2 * _APART, 0) : row + 2 * _APART] = False
    return rows
