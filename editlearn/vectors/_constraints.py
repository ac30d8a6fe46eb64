"""Pairs and triplets, as row numbers: from labels, or from the vectors that a user gave."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._errors import InputError, brief
from ..fitting._splits import groups
from ..runtime import _tiling
from ..runtime._arrays import Array
from ._comparison import LazyMatrix, all_distances, squared_distances
from ._linalg import pair_distances

_OTHER_REFERENCES = 3


class RowPairs(NamedTuple):
    """Pairs of rows of `X`, and which of them are similar."""

    X: Array
    indices: Array
    similar: Array

    def select(self, which: Array) -> RowPairs:
        """Keep some of the pairs."""
        return RowPairs(self.X, self.indices[which], self.similar[which])


def classes_and_others(labels: Array, tasks: Array | None = None) -> Iterator[tuple[Array, Array]]:
    """Yield the rows of each class, and those of the other classes of the same task."""
    for rows in [np.arange(len(labels))] if tasks is None else groups(tasks):
        for label in np.unique(labels[rows]):
            inside = labels[rows] == label
            yield rows[inside], rows[~inside]


def require_classmates(labels: Array) -> None:
    """Refuse labels that make no two rows similar."""
    if np.bincount(labels).max() < 2:
        raise InputError(
            "Every class has only 1 sample, so no two rows are known to be similar. "
            "Give at least one class two rows."
        )


def neighbors(distances: LazyMatrix, rows: Array, k: int, n_jobs: int | None) -> Array:
    """Pair each of `rows` with its `k` nearest others among them, or with all if they are fewer."""
    k = min(k, len(rows) - 1)
    _, found = _tiling.nearest(distances.between(rows, rows), k + 1, n_jobs)
    # Duplicates may rank ahead of the row itself, so it is not always the first that is found.
    order = np.argsort(found == np.arange(len(rows))[:, None], axis=1, kind="stable")
    others = np.take_along_axis(found, order[:, :k], axis=1)
    return np.column_stack([np.repeat(rows, k), rows[others.ravel()]])


def neighbor_graph(X: Array, k: int, n_jobs: int | None) -> Array:
    """Return each edge of the symmetrised graph of `k` nearest neighbours once."""
    edges = neighbors(all_distances(X), np.arange(len(X)), k, n_jobs)
    return np.unique(np.sort(edges, axis=1), axis=0)


def target_pairs(
    distances: LazyMatrix, labels: Array, k: int, n_jobs: int | None, tasks: Array | None = None
) -> Array:
    """Pair each row with its `k` nearest classmates; the pairs are sorted by their first row."""
    classes = classes_and_others(labels, tasks)
    pairs = np.vstack([neighbors(distances, rows, k, n_jobs) for rows, _ in classes])
    return pairs[np.argsort(pairs[:, 0], kind="stable")]


def nearest_triplets(X: Array, labels: Array, near: int, far: int, n_jobs: int | None) -> Array:
    """Join each row's `near` nearest classmates with its `far` nearest rows of other classes."""
    distances = all_distances(X)
    impostors = np.empty((len(X), far), np.intp)
    for rows, others in classes_and_others(labels):
        _, found = _tiling.nearest(distances.between(rows, others), far, n_jobs)
        impostors[rows] = np.where(found >= 0, others[found], -1)
    targets = target_pairs(distances, labels, near, n_jobs)
    triplets = np.column_stack([np.repeat(targets, far, axis=0), impostors[targets[:, 0]].ravel()])
    return triplets[triplets[:, 2] >= 0]


def default_count(n_rows: int) -> int:
    """Return how many random constraints to draw when the user has not said."""
    return min(max(10 * n_rows, 1000), 100_000)


def random_triplets(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """Draw rows, each with a random classmate and a random row of another class."""
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    anchor = rng.choice(np.flatnonzero(sizes[labels[order]] > 1), count)  # places in `order`
    label = labels[order[anchor]]
    size, start = sizes[label], (np.cumsum(sizes) - sizes)[label]
    near = start + (anchor - start + rng.integers(1, size)) % size
    far = (start + rng.integers(size, len(labels))) % len(labels)
    return order[np.column_stack([anchor, near, far])]


def random_pairs(X: Array, labels: Array, count: int, rng: np.random.Generator) -> RowPairs:
    """Draw `count` similar and `count` dissimilar pairs, less those that join equal rows."""
    similar = random_triplets(labels, count, rng)[:, [0, 1]]
    dissimilar = random_triplets(labels, count, rng)[:, [0, 2]]
    pairs = RowPairs(X, np.vstack([similar, dissimilar]), np.arange(2 * count) < count)
    return pairs.select(pair_distances(X, pairs.indices) > 0)


def index_tuples(columns: list[Array]) -> tuple[Array, Array]:
    """Return the distinct vectors of pairs or triplets, and the tuples as row numbers."""
    X, inverse = np.unique(np.vstack(columns), axis=0, return_inverse=True)
    return X, np.ascontiguousarray(inverse.reshape(len(columns), -1).T)


def without_contradictions(pairs: RowPairs) -> RowPairs:
    """Leave out, with a warning, the dissimilar pairs whose two members are equal."""
    wrong = ~pairs.similar & (pairs.indices[:, 0] == pairs.indices[:, 1])
    if wrong.any():
        found = (
            f"pairs {brief(np.flatnonzero(wrong).tolist())} are labelled dissimilar, but each "
            "joins two identical points, which no metric can part."
        )
        if wrong.all():
            raise InputError(f"Nothing can be learned: {found}")
        warnings.warn(f"The {found} They are left out.", stacklevel=4)
    return pairs.select(~wrong)


def with_other_references(pairs: RowPairs, n_jobs: int | None) -> RowPairs:
    """Add as dissimilar each first member's nearest second members, its own partners apart."""
    X = pairs.X
    firsts, partners = np.unique(pairs.indices[:, 0], return_counts=True)
    references = np.unique(pairs.indices[:, 1])
    k = min(_OTHER_REFERENCES + partners.max() + 1, len(references))
    distances = LazyMatrix(squared_distances, X[firsts], X[references])
    found = references[_tiling.nearest(distances, k, n_jobs)[1]]
    known = np.concatenate([pairs.indices @ [len(X), 1], pairs.indices @ [1, len(X)]])
    usable = (found != firsts[:, None]) & ~np.isin(firsts[:, None] * len(X) + found, known)
    row, rank = np.nonzero(usable & (usable.cumsum(axis=1) <= _OTHER_REFERENCES))
    indices = np.vstack([pairs.indices, np.column_stack([firsts[row], found[row, rank]])])
    return RowPairs(X, indices, np.arange(len(indices)) < len(pairs.indices))
