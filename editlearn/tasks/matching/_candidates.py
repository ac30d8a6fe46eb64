"""The few items worth comparing with each, and how likely they are its match, given no labels."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...runtime import _tiling
from ...runtime._arrays import Array
from ...search._kmers import Kmers
from ._corpus import Corpus
from ._features import FEATURES

CANDIDATES = 12
_SLOPE = 17.0  # log-odds for each unit of likeness
# The likeness of even odds, as a share of the way from that of an item's unrelated neighbours to 1.
# A link has rivals to beat as well, so its bar is lower.
LINK_BAR, PAIR_BAR = 0.35, 0.5
_IDENTICAL = 0.2  # beyond 1, so that the very same text beats its words in another order
_UNRELATED, _MOST_UNRELATED = 0.15, 0.4


def candidates(
    corpus: Corpus, queries: Array, references: Array, shortlist: int, n_jobs: int | None
) -> Array:
    """Return for each query the items that share most rare trigrams with it, from its shortlist.

    No item is its own candidate if the two sides are one. Rows are padded with -1.
    """
    index, trigrams = Kmers(corpus.joined.take(references)), corpus.trigrams(corpus.all_words)
    trigrams.sort_indices()

    def search(band: slice) -> Array:
        rows = queries[band]
        keys = (rows, references) if queries is references else None
        listed = np.append(references, -1)[index.best(corpus.joined.take(rows), shortlist, keys)[1]]
        pairs = trigrams[rows.repeat(listed.shape[1])] * trigrams[listed.ravel()]
        cosines = np.where(listed >= 0, pairs.sum(axis=1).reshape(listed.shape), -1)
        return np.take_along_axis(listed, np.argsort(-cosines, kind="stable")[:, :CANDIDATES], 1)

    return np.vstack(list(_tiling.map_bands(search, len(queries), n_jobs, 64 * shortlist)))


def score_all(score: Callable[[Array, Array], Array], queries: Array, found: Array) -> Array:
    """Score each query against its candidates, and the padding as minus infinity."""
    scores, (rows, places) = np.full(found.shape, -np.inf), np.nonzero(found >= 0)
    scores[rows, places] = score(queries[rows], found[rows, places])
    return scores


def likeness(features: Array) -> Array:
    """Sum up the features of whole items from 0 to 1. Numbers that differ count against them."""
    whole = dict(zip(FEATURES, features[:, 0].T.astype(float), strict=True))
    shared = (whole["trigrams"] + whole["least found"] + whole["most found"]) / 3
    return shared * (3 + np.abs(whole["least numbers"])) / 4 + _IDENTICAL * (whole["edits"] == 1)


def unrelated(likenesses: Array) -> Array:
    """Return how like each query its worse candidates are, which are taken to be no matches."""
    worse = -np.sort(-likenesses)[:, CANDIDATES // 2 :]
    levels = np.where(np.isfinite(worse), worse, _UNRELATED).sum(axis=1)
    absent = CANDIDATES // 2 - worse.shape[1]
    return np.minimum((levels + absent * _UNRELATED) / (CANDIDATES // 2), _MOST_UNRELATED)


def prior_odds(
    likenesses: Array, bar: float = PAIR_BAR, level: Array | float = _UNRELATED
) -> Array:
    """Return the log-odds of a match, where unrelated items have a likeness of about `level`."""
    return _SLOPE * (likenesses - level - bar * (1 - level))
