"""The one approximate search: exact scores, but only for the targets that share most k-mers."""

from __future__ import annotations

import numpy as np

from .._measure import Measure
from ..core._encoded import Encoded
from ..core._scorer import Scorer
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._threads import TILE_SECONDS, checkpoint, run
from ..runtime._top_k import Hits, TopK
from ._kmers import kmers_of

_BLOCK_SECONDS = 5e-4  # a query whose pairs would take longer repays a block of its own
_VOTE_SECONDS = 1e-4
_TILE_SYMBOLS = 2**22  # of the targets that a tile copies


def nearest(
    measure: Measure,
    sources: Encoded,
    targets: Encoded,
    shortlist: int,
    k: int,
    max_distance: float,
    priors: Array | None,
    unless_equal: _tiling.Keys | None,
) -> tuple[Array, Array]:
    """Return what `_find.nearest` does, among a `shortlist` of targets for each source."""
    whole, index = measure.scorer(sources, targets), kmers_of(targets)
    whole.admit_all()
    strands = measure.engine({"": targets}).strands(sources, targets)
    listed_size = shortlist * targets.extents.mean()
    seconds = sources.extents * listed_size / whole.pair_speed
    by_blocks = len(sources) and seconds.mean() > _BLOCK_SECONDS

    def search(tile: slice) -> Hits:
        rows = np.arange(tile.start, tile.stop)
        keys = unless_equal and (unless_equal[0][rows], unless_equal[1])
        found = [index.best(strand.take(rows), shortlist, keys) for strand in strands]
        listed = np.maximum(best_of_strands(found)[1].ravel(), 0)
        first = np.repeat(rows, shortlist)
        if by_blocks:
            scores = score_lists(measure.scorer(sources.take(rows), targets.take(listed))).ravel()
        else:
            scores = whole.rescore(first, listed)
        scores[found[0][1].ravel() < 0] = np.inf  # the keys left too few to fill the list
        if priors is not None:
            scores = scores + priors[listed]
        return Hits(first, listed, scores).where((scores <= max_distance) & (scores < np.inf))

    seconds = _VOTE_SECONDS + seconds / (8 if by_blocks else 1)
    tiles = _tiling.cut(seconds, TILE_SECONDS, int(_TILE_SYMBOLS / listed_size) + 1)
    best = TopK.empty(len(sources), k)
    for hits in run(
        search, tiles, [seconds[tile].sum() for tile in tiles], measure.n_jobs, "Searching"
    ):
        best.add(hits)
    return best.sorted()


def best_of_strands(found: list[tuple[Array, Array]]) -> tuple[Array, Array, Array]:
    """Merge the `Kmers.best` of each strand into shared k-mers, targets and strands, best first."""
    shared, listed = (np.hstack(parts) for parts in zip(*found, strict=True))
    count = found[0][1].shape[1]
    order = np.lexsort((-shared, listed))
    is_repeat = np.diff(np.take_along_axis(listed, order, 1), prepend=-1) == 0  # or padding
    ranks = np.lexsort((-np.take_along_axis(shared, order, 1), is_repeat))[:, :count]
    kept = np.take_along_axis(order, ranks, 1)
    return np.take_along_axis(shared, kept, 1), np.take_along_axis(listed, kept, 1), kept // count


def score_lists(scorer: Scorer) -> Array:
    """Score each source against its own equal share of the targets, a block at a time."""
    count = len(scorer.targets) // len(scorer.sources)
    out = np.empty((len(scorer.sources), count))
    for row in range(len(out)):
        checkpoint()
        scorer.block(slice(row, row + 1), slice(row * count, (row + 1) * count), out[row : row + 1])
    return out
