"""A lower bound for records: their fields laid end to end, and aligned as one sequence.

The alignments of the fields make one such alignment, so the cheapest of all costs no more. A
field is left out if it has no bound, as numbers have none, since it cannot cost less than 0.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from weakref import WeakKeyDictionary

import numpy as np

from ..core._encoded import Encoded, offsets_of
from ..core._scorer import LowerBound
from ..core._table import EMPTY, lookup_all
from ..runtime._arrays import Array
from ._encoding import Records

_MOST_ENTRIES = 2**22

# Kept, since search lays out each collection once.
_joins: WeakKeyDictionary[Records, tuple[list[int], Encoded, Array]] = WeakKeyDictionary()


def joined_bound(
    sources: Records, targets: Records, bounds: Mapping[int, LowerBound], halved: set[int]
) -> LowerBound | None:
    """Join the bounds of some fields. In those that are `halved`, a deletion may cost half."""
    fields, first = list(bounds), next(iter(bounds.values()))
    kept = _joins.get(targets)
    if kept is None or kept[0] != fields:
        # Fields share their symbols here, as the screen can tell only a few apart.
        book: dict[Hashable, int] = {}
        own = [EMPTY, *(book.setdefault(symbol[1], len(book) + 1) for symbol in targets.symbols)]  # type: ignore[index]
        codes = np.array(own, np.int32)
        kept = _joins[targets] = fields, _only(targets, fields, tuple(book), codes), codes
    _, joined, codes = kept
    shape = len(sources.symbols) + 1, len(joined.symbols) + 1
    if shape[0] * shape[1] > _MOST_ENTRIES:
        return None
    matrix = np.full(shape, np.inf)
    for k, bound in bounds.items():
        priced = bound.priced
        costs = lookup_all(priced.table, priced.source_codes[:, None], priced.target_codes)
        costs[:, EMPTY] /= 2 if k in halved else 1
        cells = np.ix_(_codes_of(sources, k), codes[_codes_of(targets, k)])
        matrix[cells] = np.minimum(matrix[cells], costs)
    chosen = _only(sources, fields, sources.symbols, np.arange(shape[0], dtype=np.int32))
    return LowerBound(
        first.priced.repriced(chosen, joined, matrix),
        first.is_sum,
        first.is_tight and len(sources.kinds) == 1 and not halved,
        shift=sum(min(b.shift, 0) if k in halved else b.shift for k, b in bounds.items()),
    )


def _codes_of(records: Records, k: int) -> Array:
    return np.r_[EMPTY, records.starts[k] + 1 : records.starts[k + 1] + 1]


def _only(
    records: Records, fields: list[int], symbols: tuple[Hashable, ...], codes: Array
) -> Encoded:
    """Return some fields of each record as one sequence, in other codes."""
    is_chosen = np.r_[False, np.isin([symbol[0] for symbol in records.symbols], fields)]  # type: ignore[index]
    offsets = offsets_of(records.totals(is_chosen).astype(np.int64))
    chosen = records.codes[is_chosen[records.codes]]
    return Encoded(records.name, symbols, codes[chosen], offsets)
