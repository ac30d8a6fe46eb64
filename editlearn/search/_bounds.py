"""Rounding the lower bound that a scorer declares down to what the screen can compute.

An edit distance can only fall when its costs do, or when gaps open for free.

For the sum over alignments, take g from the cost of each gap. Then

    sum exp(-cost) <= max exp(-reduced cost) * sum exp(-g gaps),

and the last sum, Z, depends on the two lengths alone.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..core._encoded import Encoded
from ..core._options import FreeEnds
from ..core._scorer import LowerBound, PricedScorer
from ..core._table import EMPTY, lookup_all
from ..runtime._arrays import Array
from ._layout import LANES, layout_of
from ._screen import MOST_SAVED, ScreenCosts, Terms
from ._shuffle import ENTRIES

_GAP_SHARE = 1.2  # g: a larger one lowers Z, but also the reduced costs
_LOOKUPS = 2**20  # at a time
_MOST_LOOKUPS = 2**26


class ScreenBound(NamedTuple):
    """A lower bound on the scores of a job."""

    sources: Encoded
    targets: Encoded
    costs: ScreenCosts
    terms: Terms
    bases: Array  # of each source
    is_tight: bool  # whether rounding is all that it loses
    free_ends: FreeEnds | None


def rounded(bound: LowerBound) -> ScreenBound | None:
    """Return a bound as the screen takes it, unless that is too much work."""
    priced, factor, layout = bound.priced, bound.factor, layout_of(bound.priced.targets)
    groups = layout.groups
    if len(priced.source_codes) * len(groups) > _MOST_LOOKUPS:
        return None
    sources, matrix = priced.sources, _by_group(priced, groups)
    empties, empty_of = np.full(len(sources), EMPTY), np.full(len(matrix), EMPTY)
    if bound.empties is not None:
        empties = empty_of[bound.empties] = bound.empties
        empty_of[sources.codes] = empties[sources.owners]
    matrix[empty_of, EMPTY] = 0.0  # for padding
    shares = 0.0, 0.0
    if bound.is_sum:
        gaps = matrix[1:, EMPTY], matrix[EMPTY, 1:]
        shares = gaps[0].min(initial=_GAP_SHARE), gaps[1].min(initial=_GAP_SHARE)
        matrix[1:, EMPTY] -= shares[0]
        matrix[EMPTY, 1:] -= shares[1]
    # Every source symbol is edited once, so its cheapest edit is paid in full, without rounding.
    floors = np.nan_to_num(matrix.min(axis=1), posinf=0.0)
    savings, delete, scale = _round_down(matrix - floors[:, None], empty_of)
    least_insert = savings[:, 1 : groups.max() + 1].min(axis=1, initial=MOST_SAVED)
    costs = ScreenCosts(
        savings,
        delete,
        empties,
        least_insert[empties].astype(np.int64),
        factor / scale,
        factor if bound.is_sum else 0.0,
        (math.exp(-shares[0]), math.exp(-shares[1])),
    )
    bases = factor * sources.totals(floors) + bound.shift
    if not np.isfinite(bases).all():
        return None
    bases -= 1e-8 * np.abs(bases) + 1e-3 * costs.step  # far more than scores and bounds round by
    sides, terms = (sources, priced.targets), _terms(bound, layout.order)
    return ScreenBound(*sides, costs, terms, bases, bound.is_tight, bound.free_ends)


def _terms(bound: LowerBound, order: Array) -> Terms:
    none = np.zeros(0)
    own, sizes = (np.array(side, float) for side in bound.sizes or (none, none))
    sizes = sizes[order] if bound.sizes else none
    priors = none if bound.priors is None else bound.priors[order]

    def by_batch(extreme: np.ufunc, values: Array) -> Array:
        return extreme.reduceat(values, np.arange(0, len(values), LANES))

    extremes = by_batch(np.minimum, sizes), by_batch(np.maximum, sizes)
    return Terms(own, sizes, priors, *extremes, by_batch(np.minimum, priors))


def _by_group(scorer: PricedScorer, groups: Array) -> Array:
    """Return the least cost of turning each source code into a symbol of each group."""
    order = np.argsort(groups, kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    matrix = np.full((len(scorer.source_codes), ENTRIES), math.inf)
    height = max(_LOOKUPS // len(groups), 1)
    for top in range(0, len(matrix), height):
        sources = scorer.source_codes[top : top + height, None]
        costs = lookup_all(scorer.table, sources, scorer.target_codes[order])
        matrix[top : top + height, present] = np.minimum.reduceat(costs, starts, axis=1)
    return matrix


def _round_down(matrix: Array, empty_of: Array) -> tuple[Array, Array, float]:
    """Return the savings and deletions of `ScreenCosts`, and the units that make a cost.

    `empty_of` has the row of insertions that goes with each row.
    """
    is_empty = empty_of == np.arange(len(matrix))
    gaps = np.r_[matrix[~is_empty, EMPTY], matrix[is_empty, 1:].ravel()]
    # A few dear or forbidden gaps are capped, or they would leave no bits for the other edits.
    dearest = gaps[gaps < math.inf].max(initial=0) or math.inf
    cap = min(dearest, 4 * _typical(gaps), 8 * _typical(matrix[~is_empty, 1:]))
    fraction, exponent = math.frexp(MOST_SAVED // 2 / (cap if 1e-250 < cap < 1e250 else 1.0))
    scale = math.ldexp(math.floor(16 * fraction), exponent - 4)  # whole costs then stay exact
    units = np.floor(np.minimum(matrix, MOST_SAVED / scale) * scale).astype(np.int64)
    delete = np.minimum(units[:, EMPTY], MOST_SAVED // 2)
    insert = np.minimum(units[empty_of], MOST_SAVED // 2)
    savings = np.maximum(delete[:, None] + insert - units, 0)
    savings[:, EMPTY], savings[is_empty] = 0, insert[is_empty]
    return savings.astype(np.uint8), delete, scale


def _typical(costs: Array) -> float:
    usable = costs[(costs > 0) & (costs < math.inf)]
    return float(np.median(usable)) if len(usable) else math.inf
