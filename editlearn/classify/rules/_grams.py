"""Counts of short runs of symbols: along a sequence, or down and across a tree."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

import numpy as np
from scipy import sparse

from ...core._encoded import Encoded
from ...runtime import _tiling
from ...runtime._arrays import Array

_MIX = np.uint64(0x9E3779B97F4A7C15)  # a run is known by a 64-bit hash
_BOUNDARY = np.uint64(2**40)
_COMMON, _MOST_COMMON = 0.05, 2048  # columns that this share of rows hold are multiplied densely


def renumber(items: Encoded, book: dict[Hashable, int]) -> Array:
    """Return the symbols end to end by their numbers in a book, to which new ones are added."""
    numbers = [book.setdefault(symbol, len(book) + 1) for symbol in items.symbols]
    return np.array([0, *numbers], np.int64)[items.codes]


class Products:
    """The products of sparse rows with some given ones."""

    def __init__(self, rows: sparse.csr_array) -> None:
        holders = np.bincount(rows.indices, minlength=rows.shape[1])
        common = np.argsort(-holders, kind="stable")[:_MOST_COMMON]
        self._common = np.sort(common[holders[common] > _COMMON * rows.shape[0]])
        self._rare = np.delete(np.arange(rows.shape[1]), self._common)
        self._dense, self._sparse = rows[:, self._common].T.toarray(), rows[:, self._rare].T.tocsr()

    def of(self, rows: sparse.csr_array, n_jobs: int | None) -> Array:
        """Return the product of each of some rows with each of ours."""
        common, rare = rows[:, self._common], rows[:, self._rare]

        def products(band: slice) -> Array:
            return common[band].toarray() @ self._dense + (rare[band] @ self._sparse).toarray()

        bands = _tiling.map_bands(products, rows.shape[0], n_jobs)
        return np.vstack([np.zeros((0, self._dense.shape[1])), *bands])


class RunCounts:
    """The runs of some landmarks, weighted by their rarity."""

    def __init__(self, landmarks: Encoded, longest: int) -> None:
        self._book: dict[Hashable, int] = {}
        self._longest = longest
        owners, runs = self._runs(landmarks, self._book)
        self._known, columns = np.unique(runs, return_inverse=True)
        shape = len(landmarks), len(self._known)
        counts = sparse.csr_array((np.ones(len(runs)), (owners, columns)), shape)
        holders = np.bincount(counts.indices, minlength=len(self._known))
        self._rarity = np.log((1 + len(landmarks)) / (1 + holders)) + 1
        self._landmarks, self._features = landmarks, self._weigh(counts)

    def cosines(self, items: Encoded, n_jobs: int | None = None) -> Array:
        """Return the cosine between each item and each landmark."""
        return self._products.of(self.features(items), n_jobs)

    def features(self, items: Encoded) -> sparse.csr_array:
        """Return a row of unit length for each item, with a column for each of the runs."""
        if items is self._landmarks:
            return self._features
        owners, runs = self._runs(items, self._book.copy())  # as threads may share it
        return self._weigh(self._count(owners, runs, len(items)))

    @cached_property
    def _products(self) -> Products:
        return Products(self._features)

    def _runs(self, items: Encoded, book: dict[Hashable, int]) -> tuple[Array, Array]:
        """Return the item and the hash of every run."""
        symbols, owners = renumber(items, book).astype(np.uint64), items.owners
        found = [(owners, symbols)]
        for way, (before, longest) in enumerate(items.chains(self._longest), 1):
            runs, whole = symbols, np.ones(len(symbols), bool)
            is_last = np.bincount(before + 1, minlength=len(symbols) + 1)[1:] == 0
            for length in range(2, longest + 1):
                ending = is_last & whole
                found.append((owners[ending], _extend(runs[ending], _BOUNDARY, way)))
                runs = _extend(np.append(runs, _BOUNDARY)[before], symbols, way)
                # A run may begin at the boundary, but not reach back beyond it.
                whole = np.append(whole, length == 2)[before]
                found.append((owners[whole], runs[whole]))
        return np.concatenate([o for o, _ in found]), np.concatenate([r for _, r in found])

    def _count(self, owners: Array, runs: Array, size: int) -> sparse.csr_array:
        distinct, which = np.unique(runs, return_inverse=True)  # in order, they are found faster
        columns = np.searchsorted(self._known, distinct)[which]
        known = np.append(self._known, _BOUNDARY)[columns] == runs
        entries = owners[known], columns[known]
        return sparse.csr_array((np.ones(known.sum()), entries), (size, len(self._known)))

    def _weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        counts.data = (1 + np.log(counts.data)) * self._rarity[counts.indices]
        norms = np.sqrt(counts.power(2).sum(axis=1))
        counts.data /= np.repeat(norms, np.diff(counts.indptr))
        return counts


def _extend(runs: Array, symbols: Array | np.uint64, way: int) -> Array:
    return (runs ^ (runs >> np.uint64(29))) * _MIX + symbols * np.uint64(4) + np.uint64(way)
