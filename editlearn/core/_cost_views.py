"""The parts of costs that are worth showing, in a terminal, a page or a plot."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

import numpy as np

from ..display._html import heat_table, note
from ..display._text import symbol_name
from ..runtime._arrays import Array, owners_of
from ._codebook import Codebook, Coded
from ._table import lookup_all

_SHOWN_SYMBOLS = 26


def cheapest_edits(costs: Coded, count: int) -> list[tuple[Hashable, Hashable, float]]:
    """Return the cheapest edits that change something; of sparse costs, among those listed."""
    table, symbols = costs._table, (None, *costs.alphabet)
    if len(table.core) == len(symbols):
        sources, targets = np.nonzero(~np.eye(len(symbols), dtype=bool))
        values = table.core[sources, targets]
    else:
        sources = owners_of(table.starts)
        changes = sources != table.targets
        sources, targets, values = sources[changes], table.targets[changes], table.values[changes]
    order = np.argsort(values, kind="stable")[:count]
    return [(symbols[sources[k]], symbols[targets[k]], float(values[k])) for k in order]


def notable_symbols(costs: Coded, limit: int) -> list[Hashable]:
    """Return the whole alphabet, or if it is over `limit`, the symbols of the cheapest edits."""
    alphabet = costs.alphabet
    if len(alphabet) <= limit:
        return list(alphabet)
    ranked = [symbol for edit in cheapest_edits(costs, limit**2) for symbol in edit[:2]]
    chosen = [symbol for symbol in dict.fromkeys([*ranked, *alphabet]) if symbol is not None]
    return sorted(chosen[:limit], key=costs._codes.__getitem__)


def submatrix(costs: Coded, symbols: Sequence[Hashable]) -> Array:
    """Return the costs among the empty symbol and `symbols`, with NaN where it meets itself."""
    codes = np.array(Codebook(costs).sides([None, *symbols]))
    matrix = lookup_all(costs._table, codes[:, None], codes)
    matrix[0, 0] = np.nan
    return matrix


def heat_map(costs: Coded) -> str:
    """Return a heat map of costs, in which cheap edits stand out."""
    symbols = notable_symbols(costs, _SHOWN_SYMBOLS)
    matrix = submatrix(costs, symbols)
    coloured = np.isfinite(matrix) & ~np.eye(len(matrix), dtype=bool)
    depth = np.zeros(matrix.shape)
    if coloured.any() and (spread := np.ptp(matrix[coloured])):
        depth[coloured] = 0.9 * ((matrix[coloured].max() - matrix[coloured]) / spread) ** 1.5
    digits = 2 if len(symbols) < 16 else 1
    cells = [
        [("" if math.isnan(cost) else f"{cost:.{digits}f}", shade) for cost, shade in row]
        for row in np.dstack([matrix, depth]).tolist()
    ]
    caption = "The cost of turning the row's symbol into the column's; darker is cheaper."
    if len(symbols) < len(costs.alphabet):
        caption += f" Of {len(costs.alphabet):,} symbols, {len(symbols)} are shown."
    if costs.gap_open:
        caption += f" Opening a gap costs {costs.gap_open:.3g} more."
    return heat_table([symbol_name(s) for s in (None, *symbols)], cells) + note(caption)
