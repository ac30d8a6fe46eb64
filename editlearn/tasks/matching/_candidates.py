"""The few items worth comparing with each, and batches of pairs that fit in memory."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._threads import TILE_SECONDS, run
from ...search._kmers import Kmers
from ._corpus import Corpus

CANDIDATES = 12
_MOST_PAIRS, _MOST_LETTERS = 4096, 2**20  # in a batch


def candidates(
    corpus: Corpus, queries: Array, references: Array, shortlist: int, n_jobs: int | None
) -> Array:
    """Return for each query the items that share most rare trigrams with it, from its shortlist.

    No item is its own candidate if the two sides are one. Rows are padded with -1.
    """
    index, trigrams = Kmers(corpus.joined.take(references)), corpus.trigrams(corpus.all_words)
    trigrams.sort_indices()
    sizes = np.diff(trigrams.indptr)

    def search(band: slice) -> Array:
        rows = queries[band]
        keys = (rows, references) if queries is references else None
        listed = np.append(references, -1)[index.best(corpus.joined.take(rows), shortlist, keys)[1]]
        if keys is None:  # an identical item is a candidate, however many hold the same trigrams
            is_missed = np.isin(rows, references) & (listed != rows[:, None]).all(axis=1)
            listed[is_missed, -1] = rows[is_missed]
        first, second = rows.repeat(listed.shape[1]), listed.ravel()
        batches = _tiling.cut(sizes[first] + sizes[second], _MOST_LETTERS, len(first))
        cosines = [(trigrams[first[b]] * trigrams[second[b]]).sum(axis=1) for b in batches]
        ranks = np.where(second >= 0, np.concatenate(cosines) + (first == second), -1)
        order = np.argsort(-ranks.reshape(listed.shape), kind="stable")
        return np.take_along_axis(listed, order[:, :CANDIDATES], 1)

    return np.vstack(list(_tiling.map_bands(search, len(queries), n_jobs, 64 * shortlist)))


def in_batches(
    work: Callable[[Array, Array], Array],
    corpus: Corpus,
    first: Array,
    second: Array,
    n_jobs: int | None,
) -> Array:
    """Return `work` of some pairs, of which it is given the fewer the longer they are."""
    sizes = corpus.joined.sizes
    batches = _tiling.cut(sizes[first] + sizes[second], _MOST_LETTERS, _MOST_PAIRS) or [slice(0)]
    seconds = [TILE_SECONDS] * len(batches)
    found = run(lambda b: work(first[b], second[b]), batches, seconds, n_jobs, "Judging")
    return np.concatenate(list(found))


def of_candidates(work: Callable[[Array, Array], Array], queries: Array, found: Array) -> Array:
    """Return `work` of each query and each of its candidates, with zeros for the padding."""
    rows, places = np.nonzero(found >= 0)
    values = work(queries[rows], found[rows, places])
    table = np.zeros((*found.shape, *values.shape[1:]), values.dtype)
    table[rows, places] = values
    return table
