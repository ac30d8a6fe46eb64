"""Nearest neighbours and radius queries: by pruning where that pays, else by a full scan."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from ..core._encoded import offsets_of
from ..core._scorer import LowerBound, Scorer
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._cluster import find_client
from ..runtime._limits import check_memory
from ..runtime._threads import TILE_SECONDS, run_one
from ..runtime._top_k import Hits, TopK
from ._bounds import rounded
from ._layout import layout_of
from ._pruning import Meter, OverBudget, Pruner
from ._shuffle import LANE_SPEED

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Rough figures from benchmarks/scale.py. They only choose between exact routes.
_FEWEST_TARGETS = 64  # about a vector of the screen
_FEWEST_SECONDS = 0.02  # what it takes to set up a bound and try it
_LONGEST = 2**24  # the bound adds up in 32 bits
_LARGE_CORPUS = 4096  # beyond this, an index prunes even single queries
_TRIAL_ROWS = 8
_MOST_ROWS = 4096
_PAIR_SECONDS = 1e-9  # what a scan spends on a pair, beyond its cells
_SYMBOL_SECONDS = 3e-8  # what it spends on laying out a symbol of a target
_BYTES_A_HIT = 72  # while the result is put together


def nearest(
    scorer: Scorer,
    k: int,
    n_jobs: int | None,
    *,
    max_distance: float = math.inf,
    unless_equal: _tiling.Keys | None = None,
    reused: bool = False,
) -> tuple[Array, Array]:
    """Return what `_tiling.nearest` does.

    `reused` says that the targets will be searched again, so that their layout costs nothing.
    """
    k = int(k)  # NumPy's integers can overflow
    if unless_equal is not None:
        unless_equal = unless_equal[0].astype(np.int64), unless_equal[1].astype(np.int64)
    found = _prune(scorer, k, max_distance, unless_equal, n_jobs, reused)
    if found is None:
        return _tiling.nearest(
            scorer, k, n_jobs, max_distance=max_distance, unless_equal=unless_equal
        )
    best = TopK.empty(len(scorer.sources), k)
    for hits in found:
        best.add(hits)
    return best.sorted()


def within(
    scorer: Scorer,
    radius: float,
    n_jobs: int | None,
    *,
    reused: bool = False,
) -> csr_array:
    """Return the finite scores up to `radius`, with zeros stored."""
    found = _prune(scorer, 0, radius, None, n_jobs, reused)
    if found is None:
        found = _tiling.within(scorer, radius, n_jobs)
    return _as_sparse(found, scorer.shape)


def prepare(scorer: Scorer) -> None:
    """Lay out a scorer's targets now, if even single queries will be pruned."""
    for bound in _bounds_of(scorer) if len(scorer.targets) > _LARGE_CORPUS else []:
        layout_of(bound.priced.targets)


def _bounds_of(scorer: Scorer) -> list[LowerBound]:
    longest = max(scorer.sources.longest, scorer.targets.longest)
    return scorer.lower_bounds() if longest < _LONGEST else []


def _prune(
    scorer: Scorer,
    k: int,
    radius: float,
    unless_equal: _tiling.Keys | None,
    n_jobs: int | None,
    reused: bool,
) -> Iterator[Hits] | None:
    """Search by bounds, unless there are none or a few queries show that they do not pay."""
    sources, targets = scorer.sources, scorer.targets
    if not len(sources) or len(targets) < max(_FEWEST_TARGETS, 2 * k):
        return None
    if not (reused and len(targets) > _LARGE_CORPUS) and _is_short(scorer):
        return None
    bounds = [*map(rounded, _bounds_of(scorer))]
    if not bounds or None in bounds:
        return None
    scorer.admit_all()
    pruner = Pruner(scorer, [bound for bound in bounds if bound], k, radius, unless_equal)
    scan = _scan_seconds(scorer)
    cells = (sources.sizes + 2.0) * (len(targets.codes) + len(targets))
    screening = len(bounds) * cells / LANE_SPEED
    # A trial that fails should be a small part of the job.
    tried = _spread(len(sources), min(max(len(sources) // 32, 2), _TRIAL_ROWS))
    meter = Meter(scan[tried].sum())
    try:
        found = [
            run_one(lambda: pruner.search(tried, meter), meter.budget + screening[tried].sum())
        ]
    except OverBudget:
        return None
    rows = np.delete(np.arange(len(sources)), tried)
    if find_client(n_jobs) is not None:  # which gets the whole job, however small
        rows, found = np.arange(len(sources)), []
    # Other queries may skip less than those tried, so a tile's estimate allows for none.
    likely = np.maximum(scan * meter.seconds / meter.budget, screening / 4)[rows]
    most = np.maximum(likely, screening[rows])
    tiles = ((rows[t], most[t].sum()) for t in _tiling.cut(likely, TILE_SECONDS, _MOST_ROWS))
    rest = _tiling.map_tiles(
        lambda tile: pruner.search(tile, Meter()), tiles, most.sum(), n_jobs, "Searching"
    )
    return chain(found, rest)


def _is_short(scorer: Scorer) -> bool:
    """Tell whether a scan would be over before a bound was set up and tried."""
    rough = _cells(scorer).sum() / scorer.pair_speed / 4  # far cheaper to know than a block's speed
    rough += _PAIR_SECONDS * math.prod(scorer.shape)
    return rough < _FEWEST_SECONDS or _scan_seconds(scorer).sum() < _FEWEST_SECONDS


def _scan_seconds(scorer: Scorer) -> Array:
    """Estimate each source's share of a full scan."""
    sources, targets = scorer.sources, scorer.targets
    shared = _SYMBOL_SECONDS * len(targets.codes) / min(len(sources), 256)
    return _cells(scorer) / scorer.block_speed() + _PAIR_SECONDS * len(targets) + shared


def _cells(scorer: Scorer) -> Array:
    """Estimate each source's cells from a sample of the targets, which may be millions."""
    heights, widths = scorer.extents()
    return heights * widths[_spread(len(widths), _LARGE_CORPUS)].mean() * len(widths)


def _spread(count: int, wanted: int) -> Array:
    """Return up to `wanted` indices, evenly spread over a range."""
    wanted = min(wanted, count)
    return (2 * np.arange(wanted) + 1) * count // (2 * wanted)


def _as_sparse(found: Iterable[Hits], shape: tuple[int, int]) -> csr_array:
    from scipy.sparse import csr_array

    parts, count = [], 0
    for hits in found:
        if len(hits.rows):
            parts.append(hits)
            count += len(hits.rows)
            what = f"The first {count:,} pairs within the radius"
            check_memory(_BYTES_A_HIT * count, what, "Use a smaller radius, or nearest.")
    rows, columns, values = Hits.join(parts)
    order = np.lexsort((columns, rows))
    starts = offsets_of(np.bincount(rows, minlength=shape[0]))
    kind = np.int32 if max(count, *shape) < 2**31 else np.int64  # scikit-learn prefers 32 bits
    return csr_array((values[order], columns[order].astype(kind), starts.astype(kind)), shape)
