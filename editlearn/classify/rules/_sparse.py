"""The rule "sparse": a linear model on a few landmarks, by the L1 programme."""

from __future__ import annotations

import numpy as np

from ...fitting._metric import typical_scale
from ...similarity._path import OneVsRest, Split, deal_folds, fit_validated
from ._base import Entry, TrialSample
from ._constants import SPARSE_SCORES
from ._linear import KernelModel, LinearRule, Similarity


class SparseRule(LinearRule):
    """It sees the best costs, and is fitted on the sample alone."""

    @classmethod
    def suits(cls, sample: TrialSample) -> bool:
        return sample.is_whole and len(sample.items) * sample.n_classes <= SPARSE_SCORES

    @classmethod
    def propose(cls, sample: TrialSample) -> list[Entry]:
        fitted, n_jobs, count = sample.best, sample.data.n_jobs, len(sample.items)
        d = sample.distances(fitted.view())
        similarity = Similarity(fitted.view(), typical_scale(d))
        present, labels = np.unique(sample.data.labels, return_inverse=True)
        parts = [Split(~held, held) for held in fitted.masks]
        parts = parts if len(parts) > 1 else deal_folds(labels, 3, sample.rng, sample.data.groups)
        K = similarity.of(d)
        planes, penalty, *_ = fit_validated(K, labels, parts, rows=np.arange(count), n_jobs=n_jobs)

        # Two classes share one hyperplane, and a class that is not in the sample never wins.
        spread_out = np.eye(sample.n_classes)[present]
        spread_out = np.diff(spread_out, axis=0) if len(present) == 2 else spread_out
        absent = np.where(np.isin(np.arange(sample.n_classes), present), 0.0, -1.0)
        scores = np.zeros((count, sample.n_classes))
        for held, d in sample.fold_distances(fitted):
            K = similarity.of(d)
            for kept, scored in (part for part in parts if held[part.held].all()):
                solver = OneVsRest(K, labels, 1.0 * kept, allowed=kept, n_jobs=n_jobs)
                found = solver.penalised(penalty * kept.mean()).scores(K[scored])
                scores[scored] = found @ spread_out + absent
        coef, intercept = planes.coef.T[planes.used] @ spread_out, planes.intercept @ spread_out
        model = KernelModel([similarity], coef, intercept + absent)
        return [Entry(fitted.name, scores, lambda rows: cls(model, rows.sample[planes.used]))]
