"""What every single edit of a target does to its alignments with many sources.

A forward and a backward table meet at the edit, so all edits together take a few passes. The tables
keep to a band along a given alignment. As in `_sums`, weights are divided by those of the source's
gaps, and each column has its own scale.

A cell is entered by a substitution, or by a gap that skips a symbol of the target. The two are kept
apart, as only after the second does such a gap go on with no opening.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, leaf

_REACH = 12  # rows on each side of the given alignment
_KEPT, _SKIPPED = 0, 1


class Odds(NamedTuple):
    """The weights of alignments, by the codes of a source's symbol and of the target's."""

    table: Array  # over the weight of a gap for the source's symbol; row 0 skips the target's
    opening: float
    is_sum: bool  # or else only the best alignment counts


class Band(NamedTuple):
    """Column j has the rows from ``tops[j]`` to ``bottoms[j]``, at ``bases[j] + row``."""

    tops: Array
    bottoms: Array
    bases: Array


@leaf
def _add(odds: Odds, a: float, b: float) -> float:
    return a + b if odds.is_sum else max(a, b)


@leaf
def _at(back: Array, band: Band, j: int, i: int, state: int) -> float:
    return back[band.bases[j] + i, state] if band.tops[j] <= i <= band.bottoms[j] else 0.0


@helper
def _band(partners: Array, n: int) -> Band:
    """Column j spans the rows between the last partner before it and the next."""
    band = Band(np.empty(n + 1, np.int64), np.empty(n + 1, np.int64), np.empty(n + 2, np.int64))
    m, first, last, cells = len(partners), 0, 0, 0
    for j in range(n + 1):
        while last < m and partners[last] < j:
            last += 1
            first = last if partners[last - 1] >= 0 else first
        band.tops[j], band.bottoms[j] = max(first - _REACH, 0), min(last + _REACH, m)
        band.bases[j] = cells - band.tops[j]
        cells += band.bottoms[j] + 1 - band.tops[j]
    band.bases[n + 1] = cells
    return band


@leaf
def _backward(x: Array, y: Array, odds: Odds, band: Band, back: Array, scales: Array) -> None:
    """Fill in the weight of all that follows each cell, and ln of each column's scale."""
    m, n, w, scale = len(x), len(y), odds.opening, 0.0
    for j in range(n, -1, -1):
        run, most, base = 0.0, 1e-300, band.bases[j]
        for i in range(band.bottoms[j], band.tops[j] - 1, -1):
            kept, skipped = 1.0 if i == m and j == n else 0.0, 0.0
            if j < n:
                skipped = odds.table[EMPTY, y[j]] * _at(back, band, j + 1, i, _SKIPPED)
                if i < m:
                    kept = odds.table[x[i], y[j]] * _at(back, band, j + 1, i + 1, _KEPT)
            leaving = _add(odds, kept, w * skipped)
            back[base + i, _KEPT] = _add(odds, leaving, w * run)
            back[base + i, _SKIPPED] = _add(odds, _add(odds, kept, skipped), w * run)
            run, most = _add(odds, run, leaving), max(most, back[base + i, _SKIPPED])
        for cell in range(base + band.tops[j], base + band.bottoms[j] + 1):
            back[cell, _KEPT] /= most
            back[cell, _SKIPPED] /= most
        scales[j] = scale = scale + np.log(most)


@leaf
def _leave(odds: Odds, top: int, bottom: int, entered: Array, leaving: Array) -> None:
    """Go down a column, and find the weight that may leave each cell in either way."""
    run = 0.0
    for i in range(top, bottom + 1):
        kept, skipped = entered[i, _KEPT], entered[i, _SKIPPED]
        plain = _add(odds, kept, run)
        leaving[i, _KEPT] = _add(odds, plain, skipped)
        leaving[i, _SKIPPED] = _add(odds, odds.opening * plain, skipped)
        run = _add(odds, run, odds.opening * _add(odds, kept, skipped))


@leaf
def _meet(
    x: Array, odds: Odds, band: Band, j: int, k: int, leaving: Array, back: Array, out: Array
) -> None:
    """Put in `out` the weight of going from column j to column k by each symbol."""
    for b in range(len(out)):
        out[b] = 0.0
    for i in range(band.tops[j], band.bottoms[j] + 1):
        skipped = leaving[i, _SKIPPED] * _at(back, band, k, i, _SKIPPED)
        kept = leaving[i, _KEPT] * _at(back, band, k, i + 1, _KEPT)
        a = x[i] if i < len(x) else EMPTY
        for b in range(1, len(out)):
            out[b] = _add(
                odds, out[b], _add(odds, kept * odds.table[a, b], skipped * odds.table[EMPTY, b])
            )


@kernel
def add_gains(
    x: Array, y: Array, partners: Array, odds: Odds, factor: float, gains: Array
) -> float:
    """Return ln of the weight of x and y, and add `factor` times its growth by each edit of y.

    Row 2 j of `gains` is for an insertion before ``y[j]``, and the next for replacing it, or in
    column 0 for deleting it. The first ``gains.shape[1]`` codes are tried.
    """
    m, n = len(x), len(y)
    band = _band(partners, n)
    back, scales, found = np.empty((band.bases[-1], 2)), np.empty(n + 1), np.empty(gains.shape[1])
    _backward(x, y, odds, band, back, scales)
    total = np.log(max(back[0, _KEPT], 1e-300)) + scales[0]
    entered, leaving, scale = np.zeros((m + 1, 2)), np.zeros((m + 1, 2)), -total
    entered[0, _KEPT] = 1.0
    for j in range(n + 1):
        top, bottom = band.tops[j], band.bottoms[j]
        _leave(odds, top, bottom, entered, leaving)
        for k in range(j, min(j + 1, n) + 1):
            _meet(x, odds, band, j, k, leaving, back, found)
            for i in range(top, bottom + 1):
                for state in range(2):
                    found[EMPTY] = _add(
                        odds, found[EMPTY], entered[i, state] * _at(back, band, k, i, state)
                    )
            for b in range(len(found)):
                gains[j + k, b] += factor * (np.log(max(found[b], 1e-300)) + scale + scales[k])
        if j == n:
            break
        most = max(leaving[top : bottom + 1, _KEPT].max(), 1e-300)
        for i in range(band.tops[j + 1], min(bottom + 1, m) + 1):
            kept = leaving[i - 1, _KEPT] * odds.table[x[i - 1], y[j]] if i > top else 0.0
            entered[i, _KEPT] = kept / most
            entered[i, _SKIPPED] = leaving[i, _SKIPPED] * odds.table[EMPTY, y[j]] / most
        scale += np.log(most)
    return total
