"""Cutting a job into tiles, and putting their results together, for every engine.

Tiles depend on the data alone and are combined in order, so results do not depend on `n_jobs`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import pairwise as consecutive
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ._limits import check_memory
from ._scorer import MappingScorer, Scorer
from ._table import Array
from ._threads import TILE_SECONDS, run
from ._top_k import TopK

Result = TypeVar("Result")
Block = tuple[slice, slice]

# A tile is wide, so that similar lengths can share a vector, and tall, so that laying out its
# targets pays off. Its scores should still stay in the cache.
_MAX_COLUMNS = 2048
_MIN_COLUMNS = 256
_MIN_ROWS = 32
_MAX_SCORES = 2**19


def pairwise(scorer: Scorer, n_jobs: int | None, dtype: DTypeLike = np.float64) -> Array:
    """Score every source against every target."""
    shape = len(scorer.sources), len(scorer.targets)
    check_memory(
        math.prod(shape) * np.dtype(dtype).itemsize,
        f"A matrix of {shape[0]:,} x {shape[1]:,} distances",
        "Use nearest, or compute some rows at a time.",
    )
    out = np.empty(shape, dtype)
    for _ in run(lambda at: scorer.block(*at, out[at]), *_blocks(scorer), n_jobs, "Comparing"):
        pass
    return out


def paired(scorer: Scorer, n_jobs: int | None, pairs: tuple[Array, Array] | None = None) -> Array:
    """Score each source against the target in its row, or else the given pairs of indices."""
    first, second = pairs or (np.arange(len(scorer.sources)),) * 2
    return np.concatenate([np.zeros(0), *map_pairs(scorer.pairs, scorer, first, second, n_jobs)])


def only_mapping(scorer: MappingScorer) -> Array:
    """Return the partners of a scorer's only source in its only target."""
    only = np.zeros(1, np.intp)
    [partners] = map_pairs(scorer.partners, scorer, only, only, 1)
    return partners


def nearest(
    scorer: Scorer,
    k: int,
    n_jobs: int | None,
    *,
    max_distance: float = math.inf,
    unless_equal: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """Find the `k` lowest finite scores of each source, padded with (inf, -1).

    `unless_equal` gives a key for each source and each target, and leaves out the pairs whose
    keys are equal.
    """
    count = len(scorer.sources)
    check_memory(16 * count * k, f"{k:,} neighbours of {count:,} items", "Ask for fewer.")

    def search(block: Block) -> tuple[slice, TopK]:
        rows, columns = block
        scores = np.empty((rows.stop - rows.start, columns.stop - columns.start))
        scorer.block(rows, columns, scores)
        if unless_equal is not None:
            scores[unless_equal[0][rows, None] == unless_equal[1][columns]] = math.inf
        return rows, TopK.of(scores, columns.start, k, max_distance)

    best = TopK.empty(count, k)
    for rows, found in run(search, *_blocks(scorer), n_jobs, "Searching"):
        best.merge(rows, found)
    return best.sorted()


def map_pairs(
    work: Callable[[Array, Array], Result],
    scorer: Scorer,
    first: Array,
    second: Array,
    n_jobs: int | None,
) -> Iterator[Result]:
    """Yield ``work(first[tile], second[tile])`` for consecutive tiles of some pairs."""
    scorer.admit(first, second)
    heights, widths = scorer.extents()
    seconds = heights[first] * widths[second] / scorer.pair_speed
    tiles = _cut(seconds, TILE_SECONDS / 4, _MAX_SCORES)
    estimates = [seconds[tile].sum() for tile in tiles]
    return run(lambda tile: work(first[tile], second[tile]), tiles, estimates, n_jobs, "Aligning")


def _blocks(scorer: Scorer) -> tuple[list[Block], list[float]]:
    """Cut the matrix into blocks, and estimate the seconds that each takes."""
    heights, widths = scorer.extents()
    if not len(heights) or not len(widths):
        return [], []
    scorer.admit(
        *(np.argmax(items.sizes, keepdims=True) for items in (scorer.sources, scorer.targets))
    )
    speed = scorer.block_speed()
    cells = TILE_SECONDS * speed
    height, width = heights.mean(), widths.mean()
    # Long items get narrower tiles, but always enough columns to fill the vectors.
    columns = max(cells / (_MIN_ROWS * height * width), _MIN_COLUMNS)
    columns = min(columns, max(4 * cells / (height * width), _MIN_COLUMNS / 8), _MAX_COLUMNS)
    blocks, seconds = [], []
    for panel in _cut(widths, math.inf, int(columns)):
        row_cells = heights * widths[panel].sum()
        for rows in _cut(row_cells, cells, _MAX_SCORES // (panel.stop - panel.start)):
            blocks.append((rows, panel))
            seconds.append(row_cells[rows].sum() / speed)
    return blocks, seconds


def _cut(amounts: Array, budget: float, most: int) -> list[slice]:
    """Cut a range into even runs, of about `budget` in amount and `most` in length at most."""
    if not len(amounts):
        return []
    shares = np.maximum(amounts / budget, 1 / most)
    ends = np.cumsum(shares)
    runs = max(math.ceil(ends[-1] - 1e-6), 1)
    inner = np.searchsorted(ends, ends[-1] * (np.arange(1, runs) / runs + 1e-12), side="right")
    bounds = np.unique([0, *inner, len(amounts)]).tolist()
    return [slice(start, stop) for start, stop in consecutive(bounds)]
