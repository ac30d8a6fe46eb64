"""Lower bounds on the scores that we know, for any costs.

An edit distance can only fall when its costs do, or when gaps open for free. A mapping of trees
aligns their preorders at the same cost. A frozen script costs at least the cheapest one.

For the sum over alignments, take g from the cost of each gap. Then

    sum exp(-cost) <= max exp(-reduced cost) * sum exp(-g gaps),

and the last sum, Z, depends on the two lengths alone. Trees have fewer mappings than their
preorders have alignments.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..core._scorer import FrozenMappings, PricedScorer, Scorer, SumScorer
from ..core._table import EMPTY, lookup_all
from ..core._wrappers import Affine, BothWays
from ..runtime._arrays import Array
from ..strings._scorers import Distances, FixedScripts
from ..strings._sums import Sums
from ..trees.general._scorers import GeneralDistances, GeneralSums
from ..trees.selkow._scorers import SelkowDistances
from ._screen import MOST_SAVED, Rounded
from ._shuffle import ENTRIES

# Exact types: a subclass may score otherwise.
_DISTANCES = Distances, GeneralDistances, SelkowDistances
_OTHERS = FixedScripts, Sums, GeneralSums

_GAP_SHARE = 1.2  # g: a larger one lowers Z, but also the reduced costs
_LOOKUPS = 2**20  # at a time
_MOST_LOOKUPS = 2**26


class Bound(NamedTuple):
    """A lower bound on the scores of a job."""

    costs: Rounded
    bases: Array  # of each source
    is_tight: bool  # whether rounding is all that it loses


def is_symmetric(scorer: Scorer) -> bool:
    """Tell whether a scorer is known to give a symmetric matrix."""
    if scorer.sources is not scorer.targets:
        return False
    if type(scorer) is Affine:
        return is_symmetric(scorer.inner)
    return type(scorer) in _DISTANCES and _has_symmetric_costs(scorer)


def has_bound(scorer: Scorer) -> bool:
    """Tell whether a scorer is of a kind that we can bound."""
    return _priced(_unscaled(scorer)[0]) is not None


def bound_of(scorer: Scorer, groups: Array) -> Bound | None:
    """Return a bound for a scorer whose target codes fall in these groups, if we have one."""
    scorer, factor, shift = _unscaled(scorer)
    priced = _priced(scorer)
    if priced is None or len(priced.source_codes) * len(groups) > _MOST_LOOKUPS:
        return None
    matrix = _by_group(priced, groups)
    shares = 0.0, 0.0
    if isinstance(priced, SumScorer):
        gaps = matrix[1:, EMPTY], matrix[EMPTY, 1:]
        shares = gaps[0].min(initial=_GAP_SHARE), gaps[1].min(initial=_GAP_SHARE)
        matrix[1:, EMPTY] -= shares[0]
        matrix[EMPTY, 1:] -= shares[1]
        shift += factor * priced.stop
    # Every source symbol is edited once, so its cheapest edit is paid in full, without rounding.
    floors = np.nan_to_num(matrix.min(axis=1), posinf=0.0)
    savings, delete, scale = _round_down(matrix - floors[:, None])
    costs = Rounded(
        savings,
        delete,
        int(savings[EMPTY, 1 : groups.max() + 1].min(initial=MOST_SAVED)),
        factor / scale,
        factor if isinstance(priced, SumScorer) else 0.0,
        (math.exp(-shares[0]), math.exp(-shares[1])),
    )
    is_tight = type(scorer) is Distances and not priced.costs.gap_open
    bases = factor * scorer.sources.totals(floors) + shift
    return Bound(costs, bases, is_tight) if np.isfinite(bases).all() else None


def _unscaled(scorer: Scorer) -> tuple[Scorer, float, float]:
    """Write a score as ``factor * inner + shift`` with a positive factor, and return those."""
    factor, shift = 1.0, 0.0
    while type(scorer) is Affine and scorer.factor > 0:
        factor, shift, scorer = factor * scorer.factor, shift + factor * scorer.shift, scorer.inner
    return scorer, factor, shift


def _priced(scorer: Any) -> PricedScorer | None:
    """Return the scorer whose costs bound this one's scores."""
    if type(scorer) is BothWays:
        there, back = _priced(scorer.inner), _priced(scorer.reverse)
        if there is None or back is None or any(isinstance(s, SumScorer) for s in (there, back)):
            return None
        return there if there.costs == back.costs and _has_symmetric_costs(there) else None
    if type(scorer) is FrozenMappings:
        return scorer if type(scorer._unit) in _DISTANCES else None
    is_single = getattr(scorer, "dtype", np.float64) != np.float64  # its sums may round down
    return scorer if type(scorer) in _DISTANCES + _OTHERS and not is_single else None


def _has_symmetric_costs(scorer: Any) -> bool:
    table = scorer.table
    sources = np.repeat(np.arange(len(table.starts) - 1), np.diff(table.starts))
    return np.array_equal(table.core, table.core.T) and (
        not len(sources) or np.array_equal(lookup_all(table, table.targets, sources), table.values)
    )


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
    matrix[EMPTY, EMPTY] = 0.0
    return matrix


def _round_down(matrix: Array) -> tuple[Array, Array, float]:
    """Return the savings and deletions of `Rounded`, and how many of their units make a cost."""
    gaps = np.r_[matrix[1:, EMPTY], matrix[EMPTY, 1:]]
    # A few dear or forbidden gaps are capped, or they would leave no bits for the other edits.
    dearest = gaps[gaps < math.inf].max(initial=0) or math.inf
    cap = min(dearest, 4 * _typical(gaps), 8 * _typical(matrix[1:, 1:]))
    fraction, exponent = math.frexp(MOST_SAVED // 2 / (cap if 1e-250 < cap < 1e250 else 1.0))
    scale = math.ldexp(math.floor(16 * fraction), exponent - 4)  # whole costs then stay exact
    units = np.floor(np.minimum(matrix, MOST_SAVED / scale) * scale).astype(np.int64)
    delete = np.minimum(units[:, EMPTY], MOST_SAVED // 2)
    insert = np.minimum(units[EMPTY], MOST_SAVED // 2)
    savings = np.maximum(delete[:, None] + insert - units, 0)
    savings[:, EMPTY], savings[EMPTY] = 0, insert
    return savings.astype(np.uint8), delete, scale


def _typical(costs: Array) -> float:
    usable = costs[(costs > 0) & (costs < math.inf)]
    return float(np.median(usable)) if len(usable) else math.inf
