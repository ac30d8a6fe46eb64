"""The rule "dense": a linear model on all the landmarks, by kernel ridge regression."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...runtime._arrays import Array
from ...runtime._threads import TILE_SECONDS, checkpoint, count_workers, on_threads
from ...similarity._calibration import blend
from ...similarity._landmarks import medoids
from ...similarity._ridge import Basis, left_out_scores
from ._base import Entry, FitRows, TrialSample
from ._constants import REFERENCES, RIDGES, ROWS_A_PLACE
from ._linear import KernelModel, LinearRule, Similarity
from ._views import Grams, Places, View


class DenseRule(LinearRule):
    """One is tried for each view, by leave-one-out."""

    @classmethod
    def propose(cls, sample: TrialSample) -> list[Entry]:
        tiles = ((candidate, TILE_SECONDS) for candidate in _candidates(sample))
        tried = on_threads(partial(_try, sample), tiles, count_workers(sample.data.n_jobs))
        return [entry for entry, _ in tried]


class _Candidate(NamedTuple):
    """A view, and masks of rows with all the distances that those are to be scored by.

    A view that learned too little from any row to flatter it has one mask, and its own distances.
    """

    name: str
    view: View
    folds: list[tuple[Array, Array]]


def _candidates(sample: TrialSample) -> Iterator[_Candidate]:
    """Yield the views by costs, by short runs and by places."""
    data, every_row = sample.data, np.ones(len(sample.items), bool)
    # Further costs add nothing to a blend, nor do unit costs to those that were learned well.
    for fitted in sample.metrics[:2] if sample.metrics[:2][-1].flatters else sample.metrics[1:2]:
        yield _Candidate(fitted.name, fitted.view(), [*sample.fold_distances(fitted)])
    yield _Candidate("short runs", Grams(), [(every_row, sample.distances(Grams()))])

    for learned in sample.metrics[1:2]:
        costs = learned._replace(soft=False).view().costs
        references = [sample.items[row] for row in medoids(sample.unit, REFERENCES)]
        for name, view in Places.of(data.engine, data.sources, references, costs):
            symbols = view.read(data.engine, data.sources, {}, data.n_jobs)
            weighted, masks = view.for_classes(symbols, data.labels), learned.masks
            if len(symbols) >= ROWS_A_PLACE * symbols.shape[1]:
                views = [(every_row, weighted)]
            else:
                views = [(m, view.for_classes(symbols[~m], data.labels[~m])) for m in masks]
            folds = [(held, each.between(symbols, symbols, data.n_jobs)) for held, each in views]
            yield _Candidate(name, weighted, folds)


def _try(sample: TrialSample, candidate: _Candidate) -> Entry:
    """Score each row by a regression without it, and pick the ridge that does best."""
    data, scales = sample.data, []
    present, labels = np.unique(data.labels, return_inverse=True)
    targets = labels[:, None] == np.arange(len(present))
    paths = np.zeros((len(RIDGES), *targets.shape))
    for held, d in candidate.folds:
        checkpoint()
        similarity = Similarity.spanning(candidate.view, d)
        basis = Basis.of(similarity.of(d), data.sources.originals)
        paths[:, held] = list(left_out_scores(basis, targets, held, RIDGES, data.groups))
        scales.append(similarity.scale)
    step = int(np.argmin([blend(each[None], labels)[1] for each in paths]))
    similarity = Similarity(candidate.view, float(np.mean(scales)))
    fit = partial(_fit, similarity, RIDGES[step], basis if len(scales) == 1 else None)
    scores = np.zeros((len(labels), sample.n_classes))
    scores[:, present] = paths[step]
    return Entry(candidate.name, scores, fit)


def _fit(similarity: Similarity, ridge: float, basis: Basis | None, rows: FitRows) -> DenseRule:
    """Fit on all the rows. The sample's `basis` serves again, if it has all the landmarks."""
    # Other views would need the eigenvectors of all the landmarks, and gain little from more.
    data, sample, _, landmarks, others = rows if similarity.view.is_definite else rows.narrowed()
    count, seen = len(data.labels), np.r_[landmarks, others]
    targets = sparse.csr_array((np.ones(count), (np.arange(count), data.labels)))
    basis = basis if np.isin(landmarks, sample).all() else None
    split = (sample, others[~np.isin(others, sample)]) if basis else (landmarks, others)
    job = data, *split, targets, targets[seen].mean(axis=0), ridge
    return DenseRule(
        KernelModel.by_ridge([similarity], *job, relative=True, basis=basis), landmarks
    )
