"""Cutting a job into tiles, and putting their results together, for edit and vector metrics.

Tiles depend on the data alone and are combined in order, so results do not depend on `n_jobs`.
The work on a tile may run on another machine: it must return all that it finds.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import pairwise as consecutive
from itertools import product

import numpy as np
from numpy.typing import DTypeLike

from .._errors import InputError, InputTypeError
from ._arrays import Array
from ._cluster import find_client, on_cluster
from ._limits import check_memory
from ._threads import TILE_SECONDS, Result, Tile, Timed, count_workers, on_threads, run, tracked
from ._tiled import Tiled
from ._top_k import Hits, TopK

Block = tuple[slice, slice]
Keys = tuple[Array, Array]  # one for each source and each target; equal keys rule a pair out

# A tile is wide, so that similar lengths can share a vector, and tall, so that laying out its
# targets pays off. Its scores should still stay in the cache.
_MAX_COLUMNS = 2048
_MIN_COLUMNS = 256
_MIN_ROWS = 32
_MAX_SCORES = 2**19
_STEPS = 8  # the fewest steps in the staircase of tiles that covers half a matrix
_STEP_SECONDS = 1e-3  # a lower step would not repay its setting up
# A matrix product is at full speed well before this many rows, and more would leave threads idle.
_BAND_ROWS = 256
_BAND_NUMBERS = 2**22  # 32 MiB for each thread


def map_tiles(
    work: Callable[[Tile], Result],
    tiles: Timed[Tile],
    total: float,
    n_jobs: int | None,
    description: str,
    local: bool = False,
) -> Iterator[Result]:
    """Yield ``work(tile)`` in order, from threads or a cluster; `total` sums the estimates."""
    if not local and (client := find_client(n_jobs)) is not None:
        return tracked(on_cluster(client, work, tiles, total), total, description)
    return tracked(on_threads(work, tiles, count_workers(n_jobs)), total, description)


def pairwise(
    scorer: Tiled,
    n_jobs: int | None,
    dtype: DTypeLike = np.float64,
    *,
    out: Array | None = None,
    symmetric: bool = False,
) -> Array:
    """Score every source against every target; if `symmetric`, one half is mirrored."""
    shape = scorer.shape
    if out is None:
        check_memory(
            math.prod(shape) * np.dtype(dtype).itemsize,
            f"A matrix of {shape[0]:,} x {shape[1]:,} distances",
            "Use nearest or within, or pass a memory map as out.",
        )
        out = np.empty(shape, dtype)
    elif out.shape != shape:
        raise InputError(f"out has shape {out.shape}, but the distances have shape {shape}.")
    matrix, kind = np.asarray(out), out.dtype

    def mirror(block: Block) -> None:
        if symmetric and block[0] != block[1]:
            matrix[block[::-1]] = matrix[block].T

    def fill(block: Block) -> None:
        scorer.block(*block, matrix[block])
        mirror(block)

    def fetch(block: Block) -> tuple[Block, Array]:
        return block, scorer.new_block(*block, kind)

    job = *_blocks(scorer, half=symmetric), n_jobs, "Comparing", scorer.is_local
    if scorer.is_local or find_client(n_jobs) is None:
        for _ in map_tiles(fill, *job):
            pass
    else:
        for block, scores in map_tiles(fetch, *job):
            matrix[block] = scores
            mirror(block)
    return out


def check_out(out: object) -> None:
    """Refuse an `out` that cannot take distances; None passes."""
    if out is None:
        return
    if not isinstance(out, np.ndarray):
        raise InputTypeError(
            f"out must be a NumPy array or memory map, not a {type(out).__name__}. "
            "numpy.lib.format.open_memmap makes one in a file."
        )
    if out.dtype not in (np.float64, np.float32):
        raise InputError(f"out must hold float64 or float32, not {out.dtype}.")
    if not out.flags.writeable:
        raise InputError("out is read-only. Open a memory map with mode 'w+' or 'r+'.")


def paired(scorer: Tiled, n_jobs: int | None, pairs: tuple[Array, Array] | None = None) -> Array:
    """Score each source against the target in its row, or else the given pairs of indices."""
    first, second = pairs or (np.arange(scorer.shape[0]),) * 2
    return np.concatenate([np.zeros(0), *map_pairs(scorer.pairs, scorer, first, second, n_jobs)])


def nearest(
    scorer: Tiled,
    k: int,
    n_jobs: int | None,
    *,
    max_distance: float = math.inf,
    unless_equal: Keys | None = None,
) -> tuple[Array, Array]:
    """Find the `k` lowest finite scores of each source by a full scan, padded with (inf, -1)."""

    def search(tile: tuple[Block, Array]) -> tuple[slice, TopK]:
        (rows, columns), limits = tile
        scores = scorer.new_block(rows, columns)
        if unless_equal is not None:
            scores[unless_equal[0][rows, None] == unless_equal[1][columns]] = math.inf
        return rows, TopK.of(scores, columns.start, k, limits)

    best = TopK.empty(scorer.shape[0], k)
    blocks, total = _blocks(scorer)
    # Tiles are drawn as they are needed, so each learns what scores are already too high to count.
    tiles = (((block, best.limits(block[0], max_distance)), seconds) for block, seconds in blocks)
    for rows, found in map_tiles(search, tiles, total, n_jobs, "Searching", scorer.is_local):
        best.merge(rows, found)
    return best.sorted()


def within(scorer: Tiled, radius: float, n_jobs: int | None) -> Iterator[Hits]:
    """Find the finite scores up to `radius` by a full scan, a tile at a time."""

    def search(block: Block) -> Hits:
        scores = scorer.new_block(*block)
        i, j = np.nonzero(scores <= radius if radius < math.inf else scores < radius)
        return Hits(i + block[0].start, j + block[1].start, scores[i, j])

    return map_tiles(search, *_blocks(scorer), n_jobs, "Searching", scorer.is_local)


def map_pairs(
    work: Callable[[Array, Array], Result],
    scorer: Tiled,
    first: Array,
    second: Array,
    n_jobs: int | None,
) -> Iterator[Result]:
    """Yield ``work(first[tile], second[tile])`` for consecutive tiles of some pairs."""
    scorer.admit(first, second)
    seconds = pair_seconds(scorer, first, second)
    tiles = (
        ((first[tile], second[tile]), seconds[tile].sum())
        for tile in cut(seconds, TILE_SECONDS / 4, _MAX_SCORES)
    )
    return map_tiles(
        lambda tile: work(*tile), tiles, seconds.sum(), n_jobs, "Aligning", scorer.is_local
    )


def map_bands(
    work: Callable[[slice], Result], count: int, n_jobs: int | None, width: int = 1
) -> Iterator[Result]:
    """Yield `work` of each band of `count` rows, from threads; a row takes `width` numbers."""
    bands = slices(count, min(max(_BAND_NUMBERS // width, 1), _BAND_ROWS))
    seconds = [TILE_SECONDS] * len(bands)  # nominal: it only moves the progress bar
    return run(work, bands, seconds, n_jobs, "Comparing")


def pair_seconds(scorer: Tiled, first: Array, second: Array) -> Array:
    """Estimate how long each of these pairs takes."""
    heights, widths = scorer.extents()
    return heights[first] * widths[second] / scorer.pair_speed


def _blocks(scorer: Tiled, *, half: bool = False) -> tuple[Timed[Block], float]:
    """Cut the matrix, or its upper `half`, into blocks; also estimate the seconds of them all.

    The blocks come one at a time, as a list of them would grow with sources times targets.
    """
    heights, widths = scorer.extents()
    if not len(heights) or not len(widths):
        return [], 0.0
    scorer.admit_all()
    speed = scorer.block_speed()
    if scorer.tile_shape and not half:
        rows, columns = map(slices, scorer.shape, scorer.tile_shape)
        blocks: Iterator[Block] = product(rows, columns)
    else:
        blocks = _cut_by_work(heights, widths, speed, half)
    timed = ((block, heights[block[0]].sum() * widths[block[1]].sum() / speed) for block in blocks)
    return timed, heights.sum() * widths.sum() / speed / (1 + half)


def _cut_by_work(heights: Array, widths: Array, speed: float, half: bool) -> Iterator[Block]:
    """Yield blocks that each take about `TILE_SECONDS`."""
    cells = TILE_SECONDS * speed
    height, width = heights.mean(), widths.mean()
    # Long items get narrower tiles, but always enough columns to fill the vectors.
    columns = max(cells / (_MIN_ROWS * height * width), _MIN_COLUMNS)
    columns = min(columns, max(4 * cells / (height * width), _MIN_COLUMNS / 8), _MAX_COLUMNS)
    step = max(len(heights) // _STEPS, _MIN_ROWS, _STEP_SECONDS * speed / (height * widths.sum()))
    for panel in cut(widths, math.inf, int(columns)):
        most = int(min(_MAX_SCORES / (panel.stop - panel.start), step if half else math.inf))
        row_cells = heights[: panel.stop if half else None] * widths[panel].sum()
        for rows in cut(row_cells, cells, most):
            yield rows, slice(max(panel.start, rows.start), panel.stop) if half else panel


def slices(count: int, size: int) -> list[slice]:
    """Cut ``range(count)`` into runs of `size`, and what is left."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def cut(amounts: Array, budget: float, most: int) -> list[slice]:
    """Cut a range into even runs, of about `budget` in amount and `most` in length at most."""
    if not len(amounts):
        return []
    shares = np.maximum(amounts / budget, 1 / most)
    ends = np.cumsum(np.minimum(shares, 1.0))
    runs = math.ceil(ends[-1] - 1e-6)
    if runs <= 1:
        return [slice(0, len(amounts))]
    inner = np.searchsorted(ends, ends[-1] * (np.arange(1, runs) / runs + 1e-12), side="right")
    bounds = np.unique([0, *inner, len(amounts)]).tolist()
    return [slice(start, stop) for start, stop in consecutive(bounds)]
