"""Noisy copies of one sequence, and the search for their template by single edits."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import entr

from ...core._codebook import Codebook
from ...core._context import Context
from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded, offsets_of
from ...core._options import FreeEnds
from ...core._prices import context_in, table_of, typical_edit, with_context
from ...core._table import EMPTY, lookup_all
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...strings._engine import StringEngine
from ...strings.sums._single_edits import Odds, add_gains

_SYMBOLS = 256  # that an edit may bring in: those that the template lacks most, then the commonest
_APART = 8  # symbols between edits that are made together, as nearer ones may mend the same thing
_RAGGED = 8  # symbols; a copy that stops so near a free end has a say in where that end is
_DEAREST = 25.0  # typical edits; dearer ones could take the tables out of the range of a float
_RAREST = 9.0  # nats; a channel thinks too little of the errors that its few pairs did not show
_RAREST_GAP, _ADDING = 5.5, 2.0  # the same for gaps; a symbol is cheaper to keep than to add again
_NEARLY = 8.0  # nats, of loss that rules may make up for
_LEAST_GAIN = 1e-7
_WORK = 10  # for each gain and copy, which gives a thread about 50 ms at a time

Total = Callable[[Array], float]


@dataclass(frozen=True)
class Copies:
    """Sequences and how often each was seen. A template is an array of their codes."""

    items: Encoded
    counts: Array
    free_ends: FreeEnds | None = None  # of the template, which a copy need not reach
    n_jobs: int | None = None

    def collect(self, sequences: list[Array]) -> Encoded:
        """Return some arrays of our codes as a collection."""
        offsets = offsets_of(np.array([*map(len, sequences)]))
        return replace(self.items, codes=np.concatenate(sequences), offsets=offsets)

    def partners(self, template: Array, costs: EditCosts) -> Array:
        """Return the place in a template of each symbol of the copies, or -1."""
        scorer = StringEngine(self.free_ends).distances(self.items, self.collect([template]), costs)
        rows = np.arange(len(self.items))
        parts = _tiling.map_pairs(scorer.partners, scorer, rows, 0 * rows, self.n_jobs)
        return np.concatenate([*parts], dtype=np.int64)

    def nearest(self, start: Array, costs: EditCosts = UNIT, total: Total | None = None) -> Array:
        """Edit a template while its distances fall. With a `total`, the costs only propose."""
        return _Search(self, start, costs, is_sum=False).climb(total)

    def likeliest(self, start: Array, costs: EditCosts) -> Array:
        """Edit a template while it gets likelier, given costs that are ``-ln`` of a channel."""
        search = _Search(self, start, costs, is_sum=True)
        return search.by_rules(search.climb(), costs) if context_in(costs) else search.climb()


class _Search:
    """The template's symbols have columns of their own, since the copies may have many more."""

    def __init__(self, copies: Copies, start: Array, costs: EditCosts, *, is_sum: bool) -> None:
        self.copies, self.start, self.costs = copies, start, with_context(costs, Context())
        items = copies.items
        seen = items.occurrences(np.arange(len(items)), copies.counts)
        lacking = seen - copies.counts.sum() * np.bincount(start, minlength=len(seen))
        common = np.lexsort((-seen, -lacking.clip(0)))[: min(np.count_nonzero(seen), _SYMBOLS)]
        self.choices = np.r_[EMPTY, common]
        symbols = np.r_[self.choices, np.setdiff1d(start, common)]
        self.columns = np.zeros(len(seen), np.int32)
        self.columns[symbols] = np.arange(len(symbols))

        # A copy pays for spelling out what the template lacks. If the template did not, it would
        # take in whatever any copy has.
        self.per_symbol = float(entr(seen / (seen.sum() or 1)).sum()) if is_sum else 0.0
        codes, unit = items.translate(Codebook(costs)), 1.0 if is_sum else typical_edit(costs)
        prices = lookup_all(table_of(costs), codes[:, None], codes[symbols]) / unit
        if is_sum:  # what a channel has never read becomes anything alike, and would fit anywhere
            is_unread = (prices[1:] == prices[1:2]).all(axis=0) & (symbols != EMPTY)
            others = np.arange(len(codes))[:, None] != symbols[is_unread]
            prices[:, is_unread] = _RAREST * others
            for gaps in prices[EMPTY], prices[:, EMPTY]:
                gaps.clip(None, max(_RAREST_GAP, self.per_symbol + _ADDING), out=gaps)
        prices = np.minimum(prices, _RAREST if is_sum else _DEAREST)
        prices[EMPTY, EMPTY] = 0.0
        opening = math.exp(-min(costs.gap_open / unit, _DEAREST))
        self.odds = Odds(np.exp(prices[:, :1] - prices), opening, is_sum)

    def climb(self, total: Total | None = None) -> Array:
        """Make all the edits that gain, or if they fail together, the better half of them."""
        template, partners = self.start, self.copies.partners(self.start, self.costs)
        score, gains = self.assess(template, partners, total)
        rows = _best_apart(gains.max(axis=1))
        while rows:
            spelt = self.spelt(template, rows, gains[rows].argmax(axis=1))
            # The first alignments go on guiding the bands, as new ones would take most of the time.
            places = np.where(spelt > 0, np.cumsum(spelt > 0) - 1, -1)[1::2]
            edited = spelt[spelt > 0], np.append(places, -1)[partners]
            found = self.assess(*edited, total)
            if found[0] > score + 1e-12 * abs(score):
                (template, partners), (score, gains) = edited, found
                rows = _best_apart(gains.max(axis=1))
            else:
                rows = rows[: len(rows) // 2]
        return template

    def by_rules(self, template: Array, costs: EditCosts) -> Array:
        """Decide the edits that nearly gain, by the mean of their gains without and with rules."""
        partners = self.copies.partners(template, self.costs)
        plain, spelt = self.assess(template, partners)[1], self.spelt(template, [], [])
        is_new = self.choices != spelt[:, None]  # and in a run of one symbol, at its start
        is_new[2::2] &= self.choices != template[:, None]
        is_new[3::2, EMPTY] = template[1:] != template[:-1]
        places, columns = np.nonzero(is_new & (plain > -_NEARLY))
        symbols, gains = self.choices[columns], np.zeros(plain.shape)
        growth = np.sign(symbols) - places % 2
        saved = _savings(self.copies, spelt, partners, (places, symbols), costs)
        gains[places, columns] = (plain[places, columns] + saved - self.per_symbol * growth) / 2
        rows = _best_apart(gains.max(axis=1))
        spelt = self.spelt(template, rows, gains[rows].argmax(axis=1))
        return spelt[spelt > 0]

    def spelt(self, template: Array, rows: list[int], columns: Array | list[int]) -> Array:
        """Return the template after some edits, with a code or 0 for each row of the gains."""
        spelt = np.zeros(2 * len(template) + 1, np.int32)
        spelt[1::2], spelt[rows] = template, self.choices[columns]
        return spelt

    def assess(
        self, template: Array, partners: Array, total: Total | None = None
    ) -> tuple[float, Array]:
        """Return a template's score, and what each edit adds to it, as `add_gains` lays out."""
        copies, work = self.copies, partial(self._assess_some, self.columns[template], partners)
        score, gains = -self.per_symbol * len(template), self._no_gains(template)
        gains[::2, 1:], gains[1::2, EMPTY] = -self.per_symbol, self.per_symbol
        bands = _tiling.map_bands(work, len(copies.items), copies.n_jobs, _WORK * gains.size)
        for own_score, own_gains in bands:
            score, gains = score + own_score, gains + own_gains
        return -total(template) if total else score, gains

    def _assess_some(self, y: Array, partners: Array, rows: slice) -> tuple[float, Array]:
        items, free = self.copies.items, self.copies.free_ends
        score, gains = 0.0, self._no_gains(y)
        for k in range(len(items))[rows]:
            x, own, start, end = items.item(k), partners[items.span(k)], 0, len(y)
            if free and len(matched := own[own >= 0]):
                start = matched[0] if free.start and matched[0] > _RAGGED else 0
                end = matched[-1] + 1 if free.end and matched[-1] + 1 < end - _RAGGED else end
            count = float(self.copies.counts[k])
            job = x, y[start:end], own - start, self.odds, count
            score += count * add_gains(*job, gains[2 * start : 2 * end + 1])
        return score, gains

    def _no_gains(self, template: Array) -> Array:
        return np.zeros((2 * len(template) + 1, len(self.choices)))


def _savings(
    copies: Copies, spelt: Array, partners: Array, edits: tuple[Array, Array], costs: EditCosts
) -> Array:
    """Return by how much each edit lowers the distances. Rules are slow, so they see a stretch."""
    (places, symbols), items, width = edits, copies.items, 2 * _APART + 1
    starts, tried = places // 2 - _APART, np.arange(len(places))
    old = np.pad(spelt, 2 * width)[2 * (starts + width)[:, None] + np.arange(2 * width)]
    new = old.copy()
    new[tried, places - 2 * starts] = symbols
    both = np.vstack([old, new])
    targets = replace(items, codes=both[both > 0], offsets=offsets_of(np.sum(both > 0, axis=1)))

    bounds, saved = [np.where(starts > 0, starts, -1), starts + width], np.zeros(len(places))
    for k, count in enumerate(copies.counts):
        first, last = np.maximum.accumulate(partners[items.span(k)]).searchsorted(bounds)
        pieces = items.stretches(items.offsets[k] + first, last - first)
        scorer = StringEngine(None).distances(pieces, targets, costs)
        pairs = tried.repeat(2), np.c_[tried, tried + len(tried)].ravel()
        distances = _tiling.paired(scorer, copies.n_jobs, pairs)
        saved += count * (distances[::2] - distances[1::2])
    return saved


def _best_apart(gains: Array) -> list[int]:
    """List the places that gain, from the best, without those near a better one."""
    rows, is_free = [], np.ones(len(gains), bool)
    for row in np.argsort(-gains, kind="stable")[: np.sum(gains > _LEAST_GAIN)].tolist():
        if is_free[row]:
            rows.append(row)
            is_free[max(row - 2 * _APART, 0) : row + 2 * _APART] = False
    return rows
