"""How often each pair's frozen script uses each edit: the features of GESL."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np
from scipy import sparse

from ..._measure import frozen_scripts
from ...core._costs import EditCosts
from ...core._scorer import ScriptScorer
from ...runtime import _tiling
from ...runtime._arrays import Array
from .._supervision import Supervision


class ScriptCounts:
    """A sparse matrix with a row for each pair and a column for each cost to learn.

    Only edits that some script uses get a column. Symmetric costs share a column between an edit
    and its reverse, and average the scripts of both directions, as the tie rule has a direction.
    All edits of symbols outside the alphabet share one column, and their matches are free.

    Attributes
    ----------
    counts : sparse array of shape (pairs, columns)
    unit : ndarray of shape (columns,)
        The unit cost of each column.
    entries : ndarray of shape (columns,)
        How many entries of the cost matrix each column stands for.
    """

    def __init__(
        self,
        data: Supervision,
        first: Array,
        second: Array,
        alphabet: Sequence[Hashable],
        *,
        symmetric: bool,
        zero_diagonal: bool,
        script_costs: EditCosts | None,
    ) -> None:
        self._alphabet, self._size = alphabet, len(alphabet) + 1
        self._symmetric, self._zero_diagonal = symmetric, zero_diagonal
        codes = EditCosts(alphabet, np.zeros((self._size,) * 2), unknown=0.0)
        scripts = partial(frozen_scripts, data.engine, script_costs)
        counts = self._count(scripts(data.sources, data.targets, codes), first, second, data.n_jobs)
        if symmetric:
            reverse = scripts(data.targets, data.sources, codes)
            counts = (counts + self._count(reverse, second, first, data.n_jobs)) / 2
        self._edits, columns = np.unique(counts.indices, return_inverse=True)
        shape = len(first), len(self._edits)
        self.counts = sparse.csr_array((counts.data, columns, counts.indptr), shape)

        self._source, self._target = np.divmod(self._edits, self._size)
        self._inside = self._source < self._size
        self.unit = (self._source != self._target).astype(float)
        self.entries = 1.0 + (self.unit * self._inside if symmetric else 0.0 * self.unit)

    def _count(
        self, scorer: ScriptScorer, first: Array, second: Array, n_jobs: int | None
    ) -> sparse.csr_array:
        """Count the edit a -> b in column ``a * size + b``; the last column is for outsiders."""
        size = self._size

        def count(first: Array, second: Array) -> sparse.csr_array:
            pair, a, b = (column.astype(np.int64) for column in scorer.operations(first, second))
            if self._symmetric:
                a, b = np.minimum(a, b), np.maximum(a, b)
            outside = np.maximum(a, b) >= size
            priced = (a != b) | (~outside & (not self._zero_diagonal))
            edits = np.where(outside, size**2, a * size + b)[priced]
            shape = len(first), size**2 + 1
            return sparse.csr_array((np.ones(len(edits)), (pair[priced], edits)), shape)

        return sparse.vstack(list(_tiling.map_pairs(count, scorer, first, second, n_jobs)), "csr")

    def costs(self, values: Array, unused: float) -> EditCosts:
        """Put a value for each column into a matrix, where any other edit costs `unused`."""
        off_diagonal = ~np.eye(self._size, dtype=bool)
        matrix = unused * off_diagonal
        source, target = self._source[self._inside], self._target[self._inside]
        matrix[source, target] = values[self._inside]
        if self._symmetric:
            matrix[target, source] = values[self._inside]
        if not self._inside.all():
            unknown = values[-1]
        else:
            seen = values[self.unit > 0]
            unknown = seen.mean() if len(seen) else 1.0
        return EditCosts(self._alphabet, matrix, unknown=unknown)
