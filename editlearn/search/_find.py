"""Nearest neighbours and radius queries: by pruning where that pays, else by a full scan."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from ..core._encoded import Encoded, offsets_of
from ..core._scorer import Scorer
from ..graphs._encoding import Graphs
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._cluster import find_client
from ..runtime._limits import check_memory
from ..runtime._threads import TILE_SECONDS, run_one
from ..runtime._top_k import Hits, TopK
from ..trees._forest import Forest
from ._bounds import bound_of, has_bound
from ._layout import layout_of
from ._pruning import Compare, Meter, OverBudget, Pruner
from ._shuffle import LANE_SPEED

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_FEWEST_TARGETS = 64
_FEWEST_SECONDS = 0.02
_LONGEST = 2**24  # the bound adds up in 32 bits
_SAMPLE = 4096  # for more targets than this, even making a scorer takes a while
_TRIAL_ROWS = 8
_MOST_ROWS = 4096
_PAIR_SECONDS = 1e-9  # what a scan spends on a pair, beyond its cells
_SYMBOL_SECONDS = 3e-8  # what it spends on laying out a symbol of a target
_BYTES_A_HIT = 72  # while the result is put together


def nearest(
    compare: Compare,
    sources: Encoded,
    targets: Encoded,
    k: int,
    n_jobs: int | None,
    *,
    max_distance: float = math.inf,
    unless_equal: _tiling.Keys | None = None,
    reused: bool = False,
) -> tuple[Array, Array]:
    """Return what `_tiling.nearest` does for the scorer ``compare(sources, targets)``.

    `reused` says that the targets will be searched again, so that their layout costs nothing.
    """
    job, k = _Job(compare, sources, targets, reused), int(k)  # NumPy's integers can overflow
    if unless_equal is not None:
        unless_equal = unless_equal[0].astype(np.int64), unless_equal[1].astype(np.int64)
    found = job.prune(k, max_distance, unless_equal, n_jobs)
    if found is None:
        return _tiling.nearest(
            job.scorer, k, n_jobs, max_distance=max_distance, unless_equal=unless_equal
        )
    best = TopK.empty(len(sources), k)
    for hits in found:
        best.add(hits)
    return best.sorted()


def within(
    compare: Compare,
    sources: Encoded,
    targets: Encoded,
    radius: float,
    n_jobs: int | None,
    *,
    reused: bool = False,
) -> csr_array:
    """Return the finite scores up to `radius`, with zeros stored."""
    job = _Job(compare, sources, targets, reused)
    found = job.prune(0, radius, None, n_jobs)
    if found is None:
        found = _tiling.within(job.scorer, radius, n_jobs)
    return _as_sparse(found, (len(sources), len(targets)))


def prepare(targets: Encoded) -> None:
    """Lay out a corpus now, if even single queries will be pruned."""
    if len(targets) > _SAMPLE and _can_lay_out(targets):
        layout_of(targets)


def _can_lay_out(items: Encoded) -> bool:
    return not isinstance(items, Graphs) and items.sizes.max(initial=0) < _LONGEST


class _Job:
    def __init__(self, compare: Compare, sources: Encoded, targets: Encoded, reused: bool) -> None:
        self.compare, self.sources, self.targets, self.reused = compare, sources, targets, reused

    @cached_property
    def scorer(self) -> Scorer:
        return self.compare(self.sources, self.targets)

    def prune(
        self, k: int, radius: float, unless_equal: _tiling.Keys | None, n_jobs: int | None
    ) -> Iterator[Hits] | None:
        """Search by a bound, unless there is none or a few queries show that it does not pay."""
        if (pruner := self._pruner(k, radius, unless_equal)) is None:
            return None
        sources, targets, scan = self.sources, self.targets, self._scan_seconds
        screening = (sources.sizes + 2.0) * (len(targets.codes) + len(targets)) / LANE_SPEED

        # A trial that fails should be a small part of the job.
        tried = _spread(len(sources), min(max(len(sources) // 32, 2), _TRIAL_ROWS))
        meter = Meter(scan[tried].sum())
        longest = meter.budget + screening[tried].sum()
        try:
            found = [run_one(lambda: pruner.search(tried, meter), longest)]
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

    def _pruner(self, k: int, radius: float, unless_equal: _tiling.Keys | None) -> Pruner | None:
        sources, targets = self.sources, self.targets
        if not len(sources) or len(targets) < max(_FEWEST_TARGETS, 2 * k):
            return None
        model, is_laid_out = self._model, self.reused and len(targets) > _SAMPLE
        if not has_bound(model) or (not is_laid_out and self._is_short()):
            return None
        if not (_can_lay_out(sources) and _can_lay_out(targets)):
            return None
        if (bound := bound_of(model, layout_of(targets).groups)) is None:
            return None
        model.admit_all()
        whole = model if model.targets is targets else None
        return Pruner(self.compare, sources, targets, whole, bound, k, radius, unless_equal)

    def _is_short(self) -> bool:
        """Tell whether a scan would be over before a bound was set up and tried."""
        heights, widths = self._model.extents()
        cells = heights.sum() * widths.mean() * len(self.targets)
        rough = cells / self._model.pair_speed / 4  # far cheaper to work out than a block's speed
        rough += _PAIR_SECONDS * len(heights) * len(self.targets)
        return rough < _FEWEST_SECONDS or self._scan_seconds.sum() < _FEWEST_SECONDS

    @cached_property
    def _model(self) -> Scorer:
        """Return the scorer, or one for a sample of many sequences, which is far quicker to make.

        Trees get the whole: they choose the order of their sums by both collections.
        """
        if len(self.targets) <= _SAMPLE or isinstance(self.targets, Forest | Graphs):
            return self.scorer
        try:
            return self.compare(self.sources, self.targets.take(_spread(len(self.targets), 256)))
        except ValueError:
            return self.scorer  # a symbol has no price: this raises it again, naming its item

    @cached_property
    def _scan_seconds(self) -> Array:
        """Estimate each source's share of a full scan."""
        heights, widths = self._model.extents()
        cells = heights * widths.mean() * len(self.targets)
        shared = _SYMBOL_SECONDS * len(self.targets.codes) / min(len(self.sources), 256)
        return cells / self._model.block_speed() + _PAIR_SECONDS * len(self.targets) + shared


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
