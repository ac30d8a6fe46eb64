"""An item of small total distance to some others, or their likeliest template."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._combinations import check_use
from ..._errors import InputError
from ..._measure import Measure, as_measure
from ...core._codebook import Codebook
from ...core._costs import EditCosts, check_costs
from ...core._encoded import Encoded
from ...core._options import Options
from ...core._prices import context_in, table_of
from ...core._table import lookup_all
from ...learners._partners import evenly
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...strings._encoding import is_sequence, kind_of, rebuild
from ...strings.sums._totals import totals_of
from ._copies import Copies

_CANDIDATES = 2000  # for the medoid
_ROWS = 1024
_SLACK = 0.01  # nats a symbol, by which a channel's probabilities may miss a total of 1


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

    Under a model of errors, such as `StochasticEditDistance` or its `costs_`, it seeks the
    likeliest template of the sequences instead. That sums over all their alignments, and charges
    each symbol of the template the entropy of theirs.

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
    rows, counts = np.unique(encoded.originals, return_counts=True)
    copies = Copies(encoded.take(rows), counts, n_jobs=measure.n_jobs)
    if not is_sequence(items[0]):
        return items[rows[medoid(copies, measure)]]

    costs = check_costs(measure.costs)
    is_channel = measure.by_em or _is_channel(encoded, costs)
    # Gaps in runs make many local optima, most of which the median under unit costs avoids.
    first = medoid(copies, Measure(n_jobs=measure.n_jobs) if is_channel else measure)
    best = copies.items.item(first)
    if not is_channel:
        best = copies.nearest(
            best, costs, lambda t: _totals(copies, copies.collect([t]), measure)[0]
        )
    elif len(rows) > 1:
        best = copies.likeliest(copies.nearest(best), costs)
    return rebuild(encoded.spell(best), kind_of(items[rows[first]]))


def medoid(copies: Copies, measure: Measure) -> int:
    """Return which of the copies has the least total distance from them all."""
    rows = evenly(np.arange(len(copies.items)), _CANDIDATES)
    return int(rows[_totals(copies, copies.items.take(rows), measure).argmin()])


def _totals(copies: Copies, candidates: Encoded, measure: Measure) -> Array:
    items, total = copies.items, np.zeros(len(candidates))
    for part in _tiling.slices(len(items), _ROWS):
        total += copies.counts[part] @ measure.matrix(
            items.take(np.arange(len(items))[part]), candidates
        )
    return total


def _is_channel(items: Encoded, costs: EditCosts) -> bool:
    """Tell whether costs are ``-ln`` of the chances of what each of these symbols becomes."""
    codes = items.translate(Codebook(costs))[1:]
    is_certain = not lookup_all(table_of(costs), codes, codes).any()  # as no match of a channel is
    if is_certain or context_in(costs).changes is not None:
        return False
    totals = totals_of(items, costs)
    return abs(float(totals.logs.sum()) - len(items) * totals.ending) <= _SLACK * len(items.codes)
