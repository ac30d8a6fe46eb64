"""Choosing costs and rules on a sample, and fitting those chosen on all the rows."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._costs import EditCosts
from ...core._encoded import Encoded
from ...core._state import is_number, needed, stored
from ...learners._base import EditMetric
from ...learners._partners import sample_of_classes
from ...learners._supervision import Classes
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...search import _find
from ._costs import learn_costs
from ._rules import VOTERS, Linear, Vote, batches, blend, fit_ridge, lean_blend
from ._trials import Ridge, Trials

# Limits on the work of a fit. They count rows and cells, never time, so that fits repeat.
_SAMPLE = 200, 1500  # the rows on which rules are tried
_SAMPLE_WORK = 150  # estimated seconds for all their pairs, one at a time; lanes are far faster
_SAMPLES_A_FIT = 16  # the pairs of a dense rule's final fit, over those of the sample
_CHECKED = 1000  # rows on which the blend is weighted again, if most are outside the sample
_SPARSE_SCORES = 1500  # rows times classes, beyond which the programme is not tried unasked
_MOST_ALONE = 0.2  # the share of rows that may be the only ones of their class


@stored(
    metric=needed("metric", str),
    rule=needed("rule", str),
    accuracy=needed("accuracy", is_number),
    weight=needed("weight", is_number),
)
class Trial(NamedTuple):
    """A rule that was tried, its held-out accuracy, and its weight in the blend."""

    metric: str
    rule: str
    accuracy: float
    weight: float


class Choice(NamedTuple):
    """What `EditClassifier` keeps."""

    metric: EditMetric
    trials: list[Trial]
    accuracy: float
    rules: list[Vote | Linear]
    weights: Array


def choose(
    data: Classes, items: list[Any], kind: str, method: str | None, rng: Generator
) -> Choice:
    """Try the rules of some `kind`, or all, and fit a blend of those that help."""
    n_classes = data.labels.max() + 1
    rows = sample_of_classes(data.labels, _sample_size(data), rng)
    sample = data.take(rows)
    if kind == "auto" and np.sum(np.bincount(sample.labels) == 1) > _MOST_ALONE * len(rows):
        kind = "neighbors"  # those are wrong whenever held out, so a blend would neglect them
    with stage("Learning costs"):
        candidates = learn_costs(sample, method, rng)
    trials = Trials(sample, [items[row] for row in rows], n_classes)
    with stage("Trying decision rules"):
        votes, nearest = zip(*map(trials.neighbors, candidates), strict=True)
        best = int(np.argmax(nearest))
        entries = [votes[best]] if kind in ("auto", "neighbors") else []
        if kind in ("auto", "dense"):
            learned = candidates[best or -1]  # unit costs come first, and have no folds
            entries += [*map(trials.dense, candidates), *trials.other_views(learned)]
        if kind == "sparse" or (kind == "auto" and _suits_sparse(data, sample)):
            entries.append(trials.sparse(candidates[best], rng))
    scores = np.array([entry.scores for entry in entries])
    weights, truth = lean_blend(scores, sample.labels), sample.labels
    accuracies = np.mean(scores.argmax(axis=2) == truth, axis=1)
    used, metric = np.flatnonzero(weights), candidates[best].metric

    with stage("Fitting the chosen rules"):
        final = _Final(data, rows, rng)
        checked = final.checked
        rules = [final.fit(entries[k].model) for k in used]
        scores = scores[used]
        if len(checked):  # more rows help some rules more than others
            scores = np.array([final.check(rule, checked, metric) for rule in rules])
            truth = data.labels[checked]
            weights[used] = blend(scores, truth)[0]

    tried = [Trial(c.name, "nearest", a, 0.0) for c, a in zip(candidates, nearest, strict=True)]
    for entry, accuracy, weight in zip(entries, accuracies.tolist(), weights.tolist(), strict=True):
        tried.append(Trial(entry.metric, entry.rule, accuracy, weight))
    accuracy = np.mean(np.tensordot(weights[used], scores, 1).argmax(axis=1) == truth)
    return Choice(metric, tried, float(accuracy), rules, weights[used])


def _sample_size(data: Classes) -> int:
    real = EditCosts.from_dict({}, default=math.pi)
    scorer = data.engine.distances(data.sources, data.sources, real)
    seconds = math.prod(extent.mean() for extent in scorer.extents()) / scorer.pair_speed
    return int(np.clip(math.sqrt(_SAMPLE_WORK / seconds), *_SAMPLE))


def _suits_sparse(data: Classes, sample: Classes) -> bool:
    """Tell whether the programme is cheap, and would lose nothing by seeing only the sample."""
    rows = len(data.labels)
    return rows == len(sample.labels) and rows * (data.labels.max() + 1) <= _SPARSE_SCORES


class _Final:
    """Fits rules on more rows than the sample that they were tried on, as many as pays."""

    def __init__(self, data: Classes, sample: Array, rng: Generator) -> None:
        self._data, self._sample = data, sample
        labels = data.labels
        others = rng.permutation(np.setdiff1d(np.arange(len(labels)), sample))
        # A class without a landmark could hardly win.
        firsts = others[np.unique(labels[others], return_index=True)[1]]
        envoys = rng.permutation(firsts[~np.isin(labels[firsts], labels[sample])])[: len(sample)]
        others = rng.permutation(np.setdiff1d(others, envoys))  # again: those came early
        self.checked, others = np.split(others, [_CHECKED * (len(others) >= 3 * _CHECKED)])
        most = _SAMPLES_A_FIT * len(sample)
        others = others[sample_of_classes(labels[others], most - len(sample), rng)]
        self._rows = np.r_[sample, envoys, others]
        count = min(most * len(sample) // len(self._rows), 2 * len(sample))
        self._landmarks = self._rows[: max(count, len(sample) + len(envoys))]

    def fit(self, model: Vote | Ridge | Linear) -> Vote | Linear:
        """Return the fitted rule."""
        if isinstance(model, Vote):
            return model
        if isinstance(model, Linear):
            return model._replace(landmarks=self._sample[model.landmarks])
        data, rest = self._data, self._rows[len(self._landmarks) :]
        landmarks = data.sources.take(self._landmarks)
        measure = model.view.against(data.engine, landmarks, data.n_jobs)

        def similarities(items: Encoded) -> Array:
            return np.exp(-measure(items, data.n_jobs) / model.scale)

        shares = np.bincount(data.labels[self._rows], minlength=data.labels.max() + 1)
        shares = shares / shares.sum()
        K, labels = similarities(landmarks), data.labels[self._landmarks]
        more = ((similarities(data.sources.take(r)), data.labels[r]) for r in batches(rest))
        coef = fit_ridge(K, labels, more, shares, model.step)
        return Linear(model.view, model.scale, self._landmarks, coef, shares)

    def check(self, rule: Vote | Linear, rows: Array, metric: EditMetric) -> Array:
        """Score rows that the rule was not fitted on."""
        data, items = self._data, self._data.sources
        if isinstance(rule, Linear):
            measure = rule.view.against(data.engine, items.take(rule.landmarks), data.n_jobs)
            return rule.scores(measure, items.take(rows), data.n_jobs)
        compare, keys = partial(metric._scorer, data.engine), (rows, np.arange(len(items)))
        distances, voters = _find.nearest(
            compare, items.take(rows), items, VOTERS, data.n_jobs, unless_equal=keys
        )
        return rule.scores(distances, data.labels[voters], data.labels.max() + 1)
