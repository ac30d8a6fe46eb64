"""Choosing costs and rules on a sample, and fitting those chosen on all the rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._encoded import Encoded
from ...core._errors import InputError
from ...core._options import Options
from ...core._state import is_number, needed, stored
from ...learners._base import EditMetric
from ...learners._partners import sample_of_classes
from ...learners._ranking import loses
from ...learners._supervision import Classes
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...search import _find
from ._costs import CrossFitted, learn_costs, unit_costs
from ._rules import VOTERS, Linear, Vote, batches, blend, fit_ridge, lean_blend
from ._trials import Ridge, Trials

# Limits on the work of a fit. They count rows and cells, never time, so that fits repeat.
_SAMPLE = 1500  # the most rows on which rules are tried, whose regressions take the cube of this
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
    data: Classes, items: list[Any], kind: str, options: Options, rounded: bool, rng: Generator
) -> Choice:
    """Try the rules of some `kind`, or all, and fit a blend of those that help."""
    n_classes = data.labels.max() + 1
    size = data.sample_size(_SAMPLE * np.clip(data.effort, 1e-3, 1) ** (1 / 3))
    rows = sample_of_classes(data.labels, size, rng)
    sample = data.take(rows)
    if kind == "auto" and np.sum(np.bincount(sample.labels) == 1) > _MOST_ALONE * len(rows):
        kind = "neighbors"  # those are wrong whenever held out, so a blend would neglect them
    if not data.engine.is_reversible:  # the linear rules take distances for a symmetric kernel
        if kind not in ("auto", "neighbors"):
            raise InputError(
                f"The {kind} rule compares whole items on one strand. Use rule='neighbors'."
            )
        kind = "neighbors"
    with stage("Learning costs"):
        trials = Trials(sample, [items[row] for row in rows], n_classes)
        shared = {"method": options.method, "strand": options.strand, "n_jobs": data.n_jobs}
        metrics = [unit_costs(sample, shared)]
        metrics += learn_costs(sample, shared, rounded, trials.unit_errors(), rng)
    with stage("Trying decision rules"):
        votes, nearest = zip(*map(trials.neighbors, metrics), strict=True)
        best = _winner(metrics, nearest, rounded)
        entries = [votes[best]] if kind in ("auto", "neighbors") else []
        if kind in ("auto", "dense"):
            plain = [each for each in metrics if not each.metric.costs_._context]
            learned = plain[best if 0 < best < len(plain) else -1]  # unit costs have no folds
            entries += trials.race(
                entries, [*map(trials.dense, plain), *trials.other_views(learned)]
            )
        if kind == "sparse" or (kind == "auto" and _suits_sparse(data, sample)):
            entries.append(trials.sparse(metrics[best], rng))
    scores, truth = np.array([entry.scores for entry in entries]), sample.labels
    accuracies = [float(np.mean(e.scores.argmax(axis=1) == truth, where=e.scored)) for e in entries]
    weights, finished = np.zeros(len(entries)), [entry.scored.all() for entry in entries]
    weights[finished] = lean_blend(scores[finished], truth)
    used, metric = np.flatnonzero(weights), metrics[best].metric

    with stage("Fitting the chosen rules"):
        final = _Final(data, rows, rng)
        checked = final.checked
        rules = [final.fit(entries[k].model) for k in used]
        scores = scores[used]
        if len(checked):  # more rows help some rules more than others
            scores = np.array([final.check(rule, checked, metric) for rule in rules])
            truth = data.labels[checked]
            weights[used] = blend(scores, truth)[0]

    tried = [Trial(c.name, "nearest", a, 0.0) for c, a in zip(metrics, nearest, strict=True)]
    for entry, accuracy, weight in zip(entries, accuracies, weights.tolist(), strict=True):
        tried.append(Trial(entry.metric, entry.rule, accuracy, weight))
    accuracy = np.mean(np.tensordot(weights[used], scores, 1).argmax(axis=1) == truth)
    return Choice(metric, tried, float(accuracy), rules, weights[used])


def _winner(metrics: list[CrossFitted], accuracies: tuple[float, ...], rounded: bool) -> int:
    """Pick the most accurate costs. If `rounded`, slow sums must win by more than chance."""
    best = int(np.argmax(accuracies))
    if not (rounded and metrics[best].soft):
        return best
    fast = int(np.argmax(np.where([each.soft for each in metrics], -1.0, accuracies)))
    masks = [held for held, _ in metrics[best].folds]
    return best if loses(accuracies[best], accuracies[fast], masks) else fast


def _suits_sparse(data: Classes, sample: Classes) -> bool:
    """Tell whether the programme is cheap, and would lose nothing by seeing only the sample."""
    rows = len(data.labels)
    return rows == len(sample.labels) and rows * (data.labels.max() + 1) <= _SPARSE_SCORES


def _one_of_each_new_class(labels: Array, rows: Array, sample: Array, rng: Generator) -> Array:
    """Draw one of `rows` for each class that the sample lacks, in a random order."""
    shuffled = rng.permutation(rows)
    classes, firsts = np.unique(labels[shuffled], return_index=True)
    return rng.permutation(shuffled[firsts][~np.isin(classes, labels[sample])])


class _Final:
    """Fits rules on more rows than the sample that they were tried on, as many as pays.

    If there are plenty, it keeps the rows `checked` aside, on which to weigh the fitted rules.
    """

    def __init__(self, data: Classes, sample: Array, rng: Generator) -> None:
        self._data, self._sample = data, sample
        labels, size = data.labels, len(sample)
        outside = np.setdiff1d(np.arange(len(labels)), sample)
        # A class without a landmark could hardly win.
        representatives = _one_of_each_new_class(labels, outside, sample, rng)[:size]
        spare = rng.permutation(np.setdiff1d(outside, representatives))

        n_checked = _CHECKED if len(spare) >= 3 * _CHECKED else 0
        self.checked, spare = spare[:n_checked], spare[n_checked:]
        most = int(_SAMPLES_A_FIT * max(data.effort, 1)) * size
        more = spare[sample_of_classes(labels[spare], most - size, rng)]
        self._rows = np.r_[sample, representatives, more]

        # The landmarks are the first rows but for copies, and every row is compared with each.
        count = max(min(most * size // len(self._rows), 2 * size), size + len(representatives))
        firsts = np.unique(data.sources.originals[self._rows[:count]], return_index=True)[1]
        self._landmarks, self._rest = self._rows[np.sort(firsts)], np.delete(self._rows, firsts)

    def fit(self, model: Vote | Ridge | Linear) -> Vote | Linear:
        """Return the fitted rule."""
        if isinstance(model, Vote):
            return model
        if isinstance(model, Linear):
            return model._replace(landmarks=self._sample[model.landmarks])
        data, rest = self._data, self._rest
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
        scorer = metric._scorer(data.engine, items.take(rows), items)
        keys = (rows, np.arange(len(items)))
        distances, voters = _find.nearest(scorer, VOTERS, data.n_jobs, unless_equal=keys)
        return rule.scores(distances, data.labels[voters], data.labels.max() + 1)
