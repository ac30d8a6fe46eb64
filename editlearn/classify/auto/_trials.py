"""Scoring every rule on training rows that neither it nor its costs have seen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._costs import UNIT
from ...core._metric import typical_scale
from ...learners._supervision import Classes
from ...learners.nca._soft_neighbors import spread
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...similarity._landmarks import medoids
from ...similarity._path import Fold, OneVsRest, deal_folds, fit_validated
from ._costs import CrossFitted
from ._rules import VOTERS, Linear, Vote, blend, ridge_paths
from ._views import Edits, Grams, Places, View

_SHARPNESS = 1.5  # similarity is exp(-this) at the median distance
_REFERENCES = 4
_REACH = 500


class Ridge(NamedTuple):
    """A dense rule that is chosen but not yet fitted."""

    view: View
    scale: float
    step: int


class Entry(NamedTuple):
    """A rule, and the scores that it gave each row of the sample while that was held out."""

    metric: str
    rule: str
    model: Vote | Ridge | Linear  # whose landmarks are rows of the sample
    scores: Array


class Trials:
    """Tries rules on a sample that is small enough for all its pairs to be compared."""

    def __init__(self, data: Classes, items: list[Any], n_classes: int) -> None:
        self._data, self._items, self._n_classes = data, items, n_classes

    def neighbors(self, fitted: CrossFitted) -> tuple[Entry, float]:
        """Try a vote, and also return how often the very nearest item is right."""
        data, rows = self._data, np.arange(len(self._items))
        distances, voters = np.empty((len(rows), VOTERS)), np.empty((len(rows), VOTERS), int)
        for held, costs in fitted.folds:
            scorer = fitted.compare(data.engine, data.sources.take(rows[held]), data.sources, costs)
            found = _tiling.nearest(scorer, VOTERS, data.n_jobs, unless_equal=(rows[held], rows))
            distances[held], voters[held] = found
        vote, labels = Vote(spread(distances) / 2 or 1.0), data.labels[voters]
        scores = vote.scores(distances, labels, self._n_classes)
        entry = Entry(fitted.name, "neighbors", vote, scores)
        return entry, float(np.mean(labels[:, 0] == data.labels))

    def dense(self, fitted: CrossFitted) -> Entry:
        """Try ridge regression on edit similarities."""
        view = Edits.of(fitted.metric.costs_, fitted.soft)
        return self._ridge(fitted.name, view, self._edit_folds(fitted))

    def other_views(self, fitted: CrossFitted) -> Iterator[Entry]:
        """Try ridge regression on short runs, and on places that the fitted costs align."""
        data, items, none = self._data, self._data.sources, np.zeros(0)
        everything = np.ones(len(items), bool)
        yield self._ridge("short runs", Grams(), [(everything, self._measure(Grams()))])
        masks = [held for held, _ in fitted.folds]
        if not data.engine.has_places or len(masks) < 2:
            return
        costs = Edits.of(fitted.metric.costs_, soft=False).costs
        d = _tiling.pairwise(data.engine.distances(items, items, UNIT), data.n_jobs)
        references = [self._items[row] for row in medoids(d, _REFERENCES)]
        yield self._places("aligned places", Places(references, costs, 0, none), masks)
        if data.engine.has_offsets:
            reach = min(int(np.median(items.sizes)), _REACH)
            yield self._places("offsets", Places([], UNIT, reach, none), masks)

    def sparse(self, fitted: CrossFitted, rng: Generator) -> Entry:
        """Try the L1 programme on edit similarities."""
        data, rows = self._data, np.arange(len(self._items))
        view = Edits.of(fitted.metric.costs_, fitted.soft)
        d = self._measure(view)
        scale = typical_scale(d)
        present, labels = np.unique(data.labels, return_inverse=True)
        parts = [Fold(~held, held) for held, _ in fitted.folds]
        parts = parts if len(parts) > 1 else deal_folds(labels, 3, rng)
        K = np.exp(-d / scale)
        planes, penalty, _ = fit_validated(K, labels, parts, rows=rows, n_jobs=data.n_jobs)

        # Two classes share one hyperplane, and a class that is not in the sample never wins.
        spread_out = np.eye(self._n_classes)[present]
        spread_out = np.diff(spread_out, axis=0) if len(present) == 2 else spread_out
        absent = np.where(np.isin(np.arange(self._n_classes), present), 0.0, -1.0)
        scores = np.zeros((len(rows), self._n_classes))
        for held, d in self._edit_folds(fitted):
            K = np.exp(-d / scale)
            for kept, scored in (part for part in parts if held[part.held].all()):
                solver = OneVsRest(K, labels, 1.0 * kept, allowed=kept, n_jobs=data.n_jobs)
                found = solver.penalised(penalty * kept.mean()).scores(K[scored])
                scores[scored] = found @ spread_out + absent
        coef, intercept = planes.coef.T[planes.used] @ spread_out, planes.intercept @ spread_out
        model = Linear(view, scale, planes.used, coef, intercept + absent)
        return Entry(fitted.name, "sparse", model, scores)

    def _measure(self, view: View) -> Array:
        data = self._data
        return view.against(data.engine, data.sources, data.n_jobs)(data.sources, data.n_jobs)

    def _edit_folds(self, fitted: CrossFitted) -> Iterator[tuple[Array, Array]]:
        for held, costs in fitted.folds:
            yield held, self._measure(Edits.of(costs, fitted.soft))

    def _places(self, name: str, view: Places, masks: list[Array]) -> Entry:
        data = self._data
        symbols = view.read(data.engine, data.sources, {}, data.n_jobs)
        parts = ((held, view.weighted(symbols[~held], data.labels[~held])) for held in masks)
        folds = ((held, part.between(symbols, symbols)) for held, part in parts)
        return self._ridge(name, view.weighted(symbols, data.labels), folds)

    def _ridge(self, name: str, view: View, folds: Iterable[tuple[Array, Array]]) -> Entry:
        """Score each fold's rows by leave-one-out under its own distances, and pick the ridge."""
        labels, paths, rows, scales = self._data.labels, [], [], []
        for held, d in folds:
            scales.append(typical_scale(d) / _SHARPNESS)
            rows.append(np.flatnonzero(held))
            paths.append(list(ridge_paths(np.exp(-d / scales[-1]), labels, held, self._n_classes)))
        scores: Array = np.concatenate(paths, axis=1)[:, np.argsort(np.concatenate(rows))]
        step = int(np.argmin([blend(each[None], labels)[1] for each in scores]))
        return Entry(name, "dense", Ridge(view, float(np.mean(scales)), step), scores[step].copy())
