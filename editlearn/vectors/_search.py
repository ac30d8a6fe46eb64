"""Comparing every row of one array with every row of another, a tile at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..runtime._arrays import Array
from ..runtime._jit import kernel
from ..runtime._threads import run
from ..runtime._top_k import TopK
from ._checks import check_columns
from ._linalg import centred

Result = TypeVar("Result")

_ROWS, _COLUMNS = 256, 2048
_BLOCK_CELLS = 2**22


def slices(count: int, size: int) -> list[slice]:
    """Cut ``range(count)`` into pieces of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def map_blocks(
    work: Callable[[slice], Result], count: int, n_jobs: int | None, width: int = 1
) -> Iterator[Result]:
    """Yield `work` of each block of `count` rows, of which each takes `width` numbers.

    The blocks and their order do not depend on `n_jobs`, and so no sum over them does.
    """
    blocks = slices(count, min(max(_BLOCK_CELLS // width, 1), _ROWS))
    return run(work, blocks, [1e-3] * len(blocks), n_jobs, "Comparing")


def sum_blocks(
    work: Callable[[slice], tuple[float, Array]], count: int, n_jobs: int | None
) -> tuple[float, Array]:
    """Sum a loss and its gradient over the blocks of rows of a `count`-by-`count` matrix."""
    results = map_blocks(work, count, n_jobs, count)
    loss, gradient = next(results)
    for block_loss, block_gradient in results:
        loss += block_loss
        gradient += block_gradient
    return loss, gradient


class Comparison(NamedTuple):
    """The matrix ``compare(queries, references)``, which need never be held whole."""

    compare: Callable[[Any, Any], Array]
    queries: Any
    references: Any

    def between(self, rows: Array, columns: Array) -> Comparison:
        """Keep some rows and columns."""
        return Comparison(self.compare, self.queries[rows], self.references[columns])

    def matrix(self, n_jobs: int | None) -> Array:
        """Compute every entry."""
        result = np.empty((self.queries.shape[0], self.references.shape[0]))

        def fill(rows: slice) -> None:
            for columns, tile in self._tiles(rows):
                result[rows, columns] = tile

        list(map_blocks(fill, len(result), n_jobs))
        return result

    def nearest(self, k: int, n_jobs: int | None) -> tuple[Array, Array]:
        """Return each row's `k` lowest entries and their columns, padded with (inf, -1)."""
        count = self.queries.shape[0]
        blocks = map_blocks(lambda rows: self._lowest(rows, k).sorted(), count, n_jobs)
        scores, columns = zip(*blocks, strict=True)
        return np.vstack(scores), np.vstack(columns)

    def within(self, radii: Array, room: Array, n_jobs: int | None) -> Array:
        """Return (row, column) of the entries up to each row's radius.

        A row that has more of them than its `room` gives only that many: the lowest.
        """

        def search(rows: slice) -> Array:
            _, columns = self._lowest(rows, room[rows].max(), radii[rows]).sorted()
            row, rank = np.nonzero(columns >= 0)
            found = np.column_stack([row + rows.start, columns[row, rank]]).astype(np.int32)
            return found[rank < room[rows][row]]

        return np.vstack(list(map_blocks(search, len(radii), n_jobs)))

    def _tiles(self, rows: slice) -> Iterator[tuple[slice, Array]]:
        queries = self.queries[rows]
        for columns in slices(self.references.shape[0], _COLUMNS):
            yield columns, self.compare(queries, self.references[columns])

    def _lowest(self, rows: slice, k: int, radii: Array | None = None) -> TopK:
        best = TopK.empty(rows.stop - rows.start, k)
        for columns, tile in self._tiles(rows):
            if radii is not None:
                tile -= radii[:, None].astype(tile.dtype)
            limit = best.scores[:, 0].max()  # nothing above it can enter any row's heap
            limit = min(limit, math.inf if radii is None else 0.0)
            best.merge(slice(None), TopK.of(tile, columns.start, k, limit))
        return best


def inner_products(A: Any, B: Any) -> Array:
    """Return the inner product of each row of `A` with each row of `B`."""
    products = A @ B.T
    return products if isinstance(products, np.ndarray) else products.toarray()


def all_distances(Z: Array, slack: float = 0.0) -> Comparison:
    """Compare the rows of `Z` by squared distance, as one matrix product: fast, with round-off.

    The product is in single precision if that should be accurate to within `slack`.
    """
    Z = centred(Z)
    norms, ones = np.einsum("ij,ij->i", Z, Z), np.ones(len(Z))
    dtype = np.float32 if 4e-6 * norms.max() < slack else np.float64
    sides = np.column_stack([-2 * Z, norms, ones]), np.column_stack([Z, ones, norms])
    return Comparison(inner_products, *(side.astype(dtype, copy=False) for side in sides))


def squared_distances(A: Array, B: Array) -> Array:
    """Return squared distances from differences, so that zeros, ties and symmetry are exact."""
    check_columns(B, "The corpus", A.shape[1], "each query")
    return _squared_distances(np.ascontiguousarray(A), np.ascontiguousarray(B.T))


@kernel
def _squared_distances(A: Array, columns: Array) -> Array:
    result = np.zeros((len(A), columns.shape[1]))
    for start in range(0, len(columns), 16):  # sixteen features of a tile stay in the cache
        for i in range(len(A)):
            sums = result[i]
            for k in range(start, min(start + 16, len(columns))):
                a, column = A[i, k], columns[k]
                for j in range(len(sums)):
                    sums[j] += (a - column[j]) ** 2
    return result
