"""Edit probabilities counted along unit-cost scripts, for items whose sums would cost too much.

This is one step of Viterbi training. For nearest neighbours it does about as well as EM.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from ...core._costs import EditCosts
from ...core._table import EMPTY
from ...runtime import _tiling
from ...runtime._arrays import Array
from .._supervision import Classes
from ._transducer import Transducer, maximise


def count_costs(
    data: Classes, alphabet: Sequence[Hashable], smoothing: Array, masks: list[Array]
) -> list[EditCosts]:
    """Return costs from each item's script to its nearest classmate, without each mask's rows."""
    first, second = data.nearest_classmates(1)
    size = len(alphabet) + 1
    codes = EditCosts(alphabet, np.zeros((size, size)), unknown=0.0)
    scorer = data.engine.fixed_scripts(data.sources, data.targets, codes)

    def steps(first: Array, second: Array) -> tuple[Array, ...]:
        pair, a, b = scorer.operations(first, second)
        known = np.maximum(a, b) < size
        return first[pair[known]], second[pair[known]], b[known] * size + a[known]

    parts = _tiling.map_pairs(steps, scorer, first, second, data.n_jobs)
    i, j, edits = map(np.concatenate, zip(*parts, (first[:0],) * 3, strict=True))
    found = []
    for held in masks:
        counts = np.bincount(edits[~held[i] & ~held[j]], minlength=size**2).reshape(size, size)
        counts[EMPTY, EMPTY] = np.sum(~held[first] & ~held[second])
        counts = counts + counts.T if data.engine.is_reversible else counts
        found.append(Transducer(alphabet, maximise(counts + smoothing, "conditional")).costs())
    return found
