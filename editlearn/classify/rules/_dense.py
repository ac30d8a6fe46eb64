"""The rule "dense": a linear model on all the landmarks, by kernel ridge regression."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress, islice

import numpy as np
from scipy import sparse

from ...learners._supervision import Classes
from ...learners.nca._soft_neighbors import affords_descent
from ...runtime._arrays import Array
from ...similarity._calibration import blend
from ...similarity._landmarks import medoids
from ...similarity._ridge import left_out_scores
from ._base import CrossFitted, Entry, FitRows, TrialSample
from ._constants import RACED_ROWS, REFERENCES, RIDGES
from ._linear import KernelModel, LinearRule, Similarity
from ._views import Grams, Places, View


class DenseRule(LinearRule):
    """One is tried for each view. If that is much work, those idle in the first fold stop there."""

    @classmethod
    def propose(cls, sample: TrialSample) -> list[Entry]:
        trials, labels = list(_trials(sample)), sample.data.labels
        for trial in trials:
            trial.advance(1)
        heat = np.logical_and.reduce([trial.scored for trial in trials])
        weights = np.ones(len(trials))
        if not heat.all() and (len(heat) >= RACED_ROWS or too_large_for_sums(sample.data)):
            entries = [*sample.entries, *(trial.entry() for trial in trials)]
            scores = np.array([entry.scores[heat] for entry in entries])
            weights = blend(scores, labels[heat])[0][len(sample.entries) :]
        for trial in compress(trials, weights):
            trial.advance()
        return [trial.entry() for trial in trials]


def too_large_for_sums(data: Classes) -> bool:
    """Tell whether the items are too large to learn from sums over their alignments."""
    return data.engine.has_sums and not affords_descent(data)


class _RidgeTrial:
    """Ridge regression on a view, tried a fold at a time so that it can be given up early."""

    def __init__(
        self, sample: TrialSample, name: str, view: View, folds: Iterable[tuple[Array, Array]]
    ) -> None:
        self._sample, self._name, self._view, self._folds = sample, name, view, iter(folds)
        self._paths = np.zeros((len(RIDGES), len(sample.items), sample.n_classes))
        self._scales: list[float] = []
        self.scored = np.zeros(len(sample.items), bool)

    def advance(self, folds: int | None = None) -> None:
        """Score more folds' rows, or all, by leave-one-out under each fold's own distances."""
        data = self._sample.data
        targets = data.labels[:, None] == np.arange(self._sample.n_classes)
        for held, d in islice(self._folds, folds):
            similarity = Similarity.spanning(self._view, d)
            K, originals = similarity.of(d), data.sources.originals
            paths = left_out_scores(K, targets, held, originals, RIDGES, data.groups)
            self._paths[:, held] = list(paths)
            self._scales.append(similarity.scale)
            self.scored |= held

    def entry(self) -> Entry:
        """Pick the ridge that does best on the rows scored so far."""
        labels = self._sample.data.labels[self.scored]
        step = int(np.argmin([blend(each[None, self.scored], labels)[1] for each in self._paths]))
        kernel = [Similarity(self._view, float(np.mean(self._scales)))]

        def fit(rows: FitRows) -> DenseRule:
            data, _, landmarks, others = rows
            count = len(data.labels)
            targets = sparse.csr_array((np.ones(count), (np.arange(count), data.labels)))
            shares = targets[np.r_[landmarks, others]].mean(axis=0)
            model = KernelModel.by_ridge(
                kernel, data, landmarks, others, targets, shares, RIDGES[step], relative=True
            )
            return DenseRule(model, landmarks)

        return Entry(self._name, self._paths[step].copy(), fit, self.scored.copy())


def _trials(sample: TrialSample) -> Iterator[_RidgeTrial]:
    """Yield a trial for each of the costs, for short runs, and for places."""
    plain = [fitted for fitted in sample.metrics if not fitted.has_context]
    for fitted in plain:
        yield _RidgeTrial(sample, fitted.name, fitted.view(), sample.fold_distances(fitted))
    every_row = np.ones(len(sample.items), bool)
    yield _RidgeTrial(sample, "short runs", Grams(), [(every_row, sample.distances(Grams()))])

    # Places are weighted without each fold, and unit costs have no folds.
    learned = next((fitted for fitted in plain[1:] if fitted is sample.best), plain[-1])
    if len(learned.folds) > 1:
        costs = learned._replace(soft=False).view().costs
        references = [sample.items[row] for row in medoids(sample.unit, REFERENCES)]
        for name, view in Places.of(sample.data.engine, sample.data.sources, references, costs):
            yield _places_trial(sample, name, view, learned)


def _places_trial(
    sample: TrialSample, name: str, view: Places, learned: CrossFitted
) -> _RidgeTrial:
    data = sample.data
    symbols = view.read(data.engine, data.sources, {}, data.n_jobs)
    folds = (
        (held, view.for_classes(symbols[~held], data.labels[~held]).between(symbols, symbols))
        for held in learned.masks
    )
    return _RidgeTrial(sample, name, view.for_classes(symbols, data.labels), folds)
