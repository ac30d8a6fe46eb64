"""Scoring chosen pairs so that they agree with the full matrix to the last bit.

Most scorers do so as they are. The sum over alignments of sequences rounds differently in lanes
and in single pairs, which could turn a tie, so here its chosen pairs go through the lanes too.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core._wrappers import Affine
from ..runtime._arrays import Array
from ..runtime._jit import kernel
from ..runtime._simd import lane_array
from ..runtime._threads import checkpoint, stop_flag
from ..strings._encoding import Strings
from ..strings._sums import Sums
from ..strings.kernels._lanes import STRIP, log_sums

_TILE_ROWS = 256  # the matrix takes the lanes if they suit a tile of about so many sources


def rescore(scorer: Any, first: Array, second: Array) -> Array:
    """Return ``scorer.pairs(first, second)``, rounded as `block` rounds; `first` is sorted."""
    if type(scorer) is Affine:
        return scorer.factor * rescore(scorer.inner, first, second) + scorer.shift
    if type(scorer) is not Sums or scorer._swapped or (lanes := scorer._lanes) is None:
        return scorer.pairs(first, second)
    x, y = scorer.sources, scorer.targets
    height, width = x.sizes[first].max(), y.sizes[second].max(keepdims=True)
    if not lanes._suits(np.full(_TILE_ROWS, height), int(width[0])):
        return scorer.pairs(first, second)
    shapes = (height, 2), (1, 1), (width[0] + STRIP,)
    column, out, bottom = (lane_array(shape, np.float64) for shape in shapes)
    job = Strings(x.codes, x.offsets), first, Strings(y.codes, y.offsets), second, lanes.table
    logs = _log_sums(*job, lanes._profile(width), column, out, bottom, stop_flag())
    checkpoint()
    scores = lanes.source_terms[first] + lanes.target_terms[second] - logs + scorer.stop
    if len(lost := np.flatnonzero(~np.isfinite(scores))):
        scores[lost] = scorer.pairs(first[lost], second[lost])
    return scores


@kernel
def _log_sums(
    xs: Strings,
    first: Array,
    ys: Strings,
    second: Array,
    table: Array,
    profile: Array,
    column: Array,
    out: Array,
    bottom: Array,
    stop: Array,
) -> Array:
    """Run `log_sums` on each vector of pairs that share their source."""
    logs, start = np.empty(len(first)), 0
    for end in range(1, len(first) + 1):
        if end == len(first) or first[end] != first[start] or end - start == out.shape[2]:
            row, order = first[start : start + 1], second[start:end]
            log_sums(xs, row, ys, order, table, profile, column, out, bottom, stop)
            for lane in range(end - start):
                logs[start + lane] = out[0, 0, lane]
            start = end
    return logs
