"""An item of small total distance to some others."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .._combinations import check_use
from .._errors import InputError
from .._measure import as_measure
from ..core._codebook import Codebook
from ..core._context import Context
from ..core._costs import EditCosts, check_costs
from ..core._encoded import Encoded, offsets_of
from ..core._engine import Engine
from ..core._options import Options
from ..core._prices import table_of, with_context
from ..core._table import EMPTY, lookup_all
from ..learners._partners import evenly
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..strings._encoding import is_sequence, kind_of, rebuild

_CANDIDATES = 2000  # for the medoid
_TRIED = 31  # single edits in each round, which with all the sure ones fill a vector
_SYMBOLS = 256  # the commonest, which an edit may bring in
_ROWS = 1024


def median(
    items: Any,
    costs: Any = None,
    *,
    method: str | None = None,
    n_jobs: int | None = None,
) -> Any:
    """Return an item into which all the given ones can be turned at a small total cost.

    For trees, graphs and records it is the medoid: the best of the items themselves, or of 2,000
    of them. For sequences the medoid is then edited while that lowers the total, which gives a
    consensus. The very best string is NP-hard to find, and may be missed.

    Parameters
    ----------
    items : collection of items
    costs, n_jobs
        As for `pairwise_distances`.
    method : str, optional
        For trees and graphs, as for `distance`.

    Returns
    -------
    item

    Examples
    --------
    >>> median(["Xonsensus", "conXensus", "consensXs", "cosensus"])
    'consensus'
    """
    measure = as_measure(costs, Options(method), n_jobs=n_jobs)
    items = measure.items(items, "items")
    if not items:
        raise InputError("items is empty, and so has no median.")
    engine = measure.engine({"items[{}]": items})
    check_use("median", measure)
    encoded = engine.encode(items, "items[{}]")

    def totals(candidates: Encoded) -> Array:
        parts = (np.arange(len(items))[part] for part in _tiling.slices(len(items), _ROWS))
        matrices = (measure.matrix(encoded.take(rows), candidates) for rows in parts)
        return np.sum([matrix.sum(axis=0) for matrix in matrices], axis=0)

    rows = evenly(np.unique(encoded.originals), _CANDIDATES)
    found = totals(encoded.take(rows))
    medoid, least = rows[found.argmin()], found.min()
    if not (is_sequence(items[0]) and np.isfinite(least)):
        return items[medoid]
    best = encoded.take(np.array([medoid]))
    plain = with_context(check_costs(measure.costs), Context())
    while True:
        edited = _edited(engine, encoded, best, plain, measure.n_jobs)
        if (found := totals(edited)).min() >= least - 1e-9 * abs(least):
            return rebuild(
                [encoded.symbols[code - 1] for code in best.codes], kind_of(items[medoid])
            )
        best, least = edited.take(np.array([found.argmin()])), found.min()


def _edited(
    engine: Engine, items: Encoded, current: Encoded, costs: EditCosts, n_jobs: int | None
) -> Encoded:
    """Return the likeliest improvements of a string, by the votes of the items aligned with it.

    Odd columns hold its symbols, and even ones the gaps between. The first improvement makes every
    change that gains under these very alignments; each of the others makes one change.
    """
    scorer, rows = engine.distances(items, current, costs), np.arange(len(items))
    partners = np.concatenate(
        list(_tiling.map_pairs(scorer.partners, scorer, rows, 0 * rows, n_jobs))
    )
    width = 2 * len(current.codes) + 1
    # A deleted symbol votes in the gap after the last partner, unless another has voted there.
    starts = items.owners * width
    last = np.maximum.accumulate(starts + np.where(partners >= 0, 2 * partners + 1, 0)) - starts
    columns = np.where(partners >= 0, last, last + last % 2)
    voters = np.unique(starts + columns, return_index=True)[1]
    shape = width, len(items.symbols) + 1
    votes = sparse.csr_array((np.ones(len(voters)), (columns[voters], items.codes[voters])), shape)

    codes, spelt = items.translate(Codebook(costs)), np.zeros(width, np.int32)
    spelt[1::2] = current.codes
    common = np.argsort(-votes.sum(axis=0)[1:], kind="stable")[:_SYMBOLS] + 1
    choices = np.union1d([EMPTY, *common], spelt)
    prices = np.minimum(lookup_all(table_of(costs), codes[:, None], codes[choices]), 1e100)
    prices[EMPTY, 0] = 0.0
    totals = votes @ prices + np.outer(len(items) - votes.sum(axis=1), prices[EMPTY])
    places = np.arange(width), np.searchsorted(choices, spelt)
    gains = totals[places][:, None] - totals
    gains[places] = -np.inf
    tried = np.argsort(-gains.ravel(), kind="stable")[:_TRIED]
    found = np.tile(spelt, (len(tried) + 1, 1))
    found[0] = np.where(gains.max(axis=1) > 0, choices[gains.argmax(axis=1)], spelt)
    found[np.arange(len(tried)) + 1, tried // len(choices)] = choices[tried % len(choices)]
    return replace(current, codes=found[found > 0], offsets=offsets_of(np.sum(found > 0, axis=1)))
