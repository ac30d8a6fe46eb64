"""Landmarks chosen one at a time for all classes together, and a linear discriminant on them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..runtime._arrays import Array
from ..runtime._threads import checkpoint
from ._constants import LAST_RESORT, SELECTION_RIDGE, SIZES_AN_OCTAVE
from ._path import Hyperplanes, LandmarkPath, Split, paired_errors, sparsest_good, winners


def select(
    K: Array, labels: Array, weights: Array, allowed: Array, count: int, owners: Array
) -> Array:
    """Return up to `count` columns, each the best addition to a ridge regression of the classes.

    This is orthogonal least squares: a Cholesky factorisation whose pivots go by their gain.
    A column whose class is known, in `owners`, should speak for that class most; -1 is none.
    """
    kept = np.flatnonzero(weights)
    w = weights[kept] / weights[kept].mean()
    F = K[kept]
    F -= w @ F / len(w)
    F *= np.sqrt(w)[:, None]
    gram, pulls = F.T @ F, F.T @ (np.sqrt(w)[:, None] * np.eye(labels.max() + 1)[labels[kept]])
    spreads = gram.diagonal().copy()
    left = np.where(
        allowed & (spreads > 1e-18), spreads + SELECTION_RIDGE * spreads.mean() / len(w), np.inf
    )
    factor, chosen = np.zeros((count, len(gram))), list[int]()
    for step in range(count):
        checkpoint()
        gains = np.einsum("ij,ij->i", pulls, pulls) / left
        gains[(owners >= 0) & (pulls.argmax(axis=1) != owners)] *= LAST_RESORT
        if gains[best := int(gains.argmax())] < 1e-9:
            break
        root = math.sqrt(left[best])
        factor[step] = (gram[best] - factor[:step, best] @ factor[:step]) / root
        pulls -= np.outer(factor[step], pulls[best] / root)
        left -= factor[step] ** 2
        left[best] = np.inf
        chosen.append(best)
    return np.array(chosen, np.intp)


def discriminants(
    K: Array, labels: Array, weights: Array, columns: Array, penalties: Sequence[float]
) -> Iterator[Hyperplanes]:
    """Yield Fisher's discriminant on some columns, for each ridge on the covariance.

    Its scores are the log-probabilities of Gaussian classes, and its loss is their deviance.
    """
    F, members = K[:, columns], np.eye(labels.max() + 1)[labels] * weights[:, None]
    sizes = np.maximum(members.sum(axis=0), 1e-30)  # a fold may lack a class
    centre = weights @ F / weights.sum()
    means = members.T @ (F - centre) / sizes[:, None]
    within = (F - centre - means[labels]) * np.sqrt(weights / weights.sum())[:, None]
    variances, axes = np.linalg.eigh(within.T @ within)
    # Classes of one item have no spread of their own.
    typical = max(variances.sum(), 1e-3 * F.var(axis=0).sum()) / max(len(columns), 1)
    for penalty in penalties:
        slopes = (means @ axes / (np.maximum(variances, 0) + penalty * typical)) @ axes.T
        intercept = np.log(sizes / sizes.sum()) - np.sum(slopes * (means / 2 + centre), axis=1)
        scores = F @ slopes.T + intercept
        loss = weights @ (np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(F)), labels])
        coef = np.zeros((len(sizes), K.shape[1]))
        coef[:, columns] = slopes
        if len(sizes) == 2:
            coef, intercept = np.diff(coef, axis=0), np.diff(intercept)
        yield Hyperplanes(coef, intercept, float(loss))


def fit_greedy(
    K: Array,
    labels: Array,
    folds: Sequence[Split],
    weights: Array,
    rows: Array,
    budget: int,
    penalties: Sequence[float],
) -> tuple[Hyperplanes, float, LandmarkPath, list[Array]]:
    """Validate the number of landmarks and the penalty, and return what `fit_validated` does."""
    owners = np.append(labels, -1)[rows]
    order = select(K, labels, weights, np.ones(len(rows), bool), min(budget, len(rows)), owners)
    steps = np.arange(SIZES_AN_OCTAVE * math.log2(max(len(order), 1)) + 1)[::-1]
    counts = np.unique(np.ceil(len(order) * 0.5 ** (steps / SIZES_AN_OCTAVE)).astype(int))
    scores: list[list[list[Array]]] = [[[] for _ in penalties] for _ in counts]
    right = np.zeros((len(counts), len(penalties)))
    for fold in folds:
        kept, held = fold
        own = select(K, labels, weights * kept, fold.allows(rows), len(order), owners)
        F, tested = K[:, own], K[np.ix_(held, own)]
        for i, count in enumerate(counts):
            checkpoint()
            first = np.arange(min(count, len(own)))
            for j, planes in enumerate(discriminants(F, labels, weights * kept, first, penalties)):
                scores[i][j].append(planes.scores(tested))
                right[i, j] += weights[held] @ (winners(scores[i][j][-1]) == labels[held])
    total = sum(weights[held].sum() for _, held in folds) or math.nan
    # One penalty for all sizes, so that no size wins by a lucky one; the strongest, if some tie.
    chosen = len(penalties) - 1 - int(right.sum(axis=0)[::-1].argmax())
    penalty = float(penalties[chosen])
    path = LandmarkPath(np.full(len(counts), penalty), counts, right[:, chosen] / total)
    best = len(counts) - 1
    if total > 0:
        tried = np.concatenate([np.flatnonzero(held) for _, held in folds])
        answers = [winners(np.vstack(each[chosen])) for each in scores]
        best = sparsest_good(path, paired_errors(answers == labels[tried], weights[tried]))
    [planes] = discriminants(K, labels, weights, order[: counts[best]], [penalty])
    return planes, penalty, path, scores[best][chosen]
