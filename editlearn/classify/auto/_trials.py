"""Scoring every rule on training rows that neither it nor its costs have seen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._costs import UNIT
from ...core._metric import typical_scale
from ...learners._supervision import Classes
from ...learners.nca._soft_neighbors import spread
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._top_k import Hits, TopK
from ...similarity._landmarks import medoids
from ...similarity._path import Fold, OneVsRest, deal_folds, fit_validated
from ._costs import CrossFitted, is_dear
from ._rules import RIDGES, VOTERS, Linear, Vote, blend, ridge_paths
from ._views import Grams, Places, View, among_themselves

_SHARPNESS = 1.5  # similarity is exp(-this) at the median distance
_REFERENCES = 4
_REACH = 500
_RACED_ROWS = 750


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
    scored: Array  # all rows, unless it was dropped from the race


class DenseTrial:
    """Ridge regression on a view, tried a fold at a time so that it can be given up early."""

    def __init__(
        self,
        name: str,
        view: View,
        folds: Iterable[tuple[Array, Array]],
        data: Classes,
        n_classes: int,
    ) -> None:
        self._name, self._view, self._folds = name, view, iter(folds)
        self._data, self._n_classes = data, n_classes
        self._paths = np.zeros((len(RIDGES), len(data.labels), n_classes))
        self._scales: list[float] = []
        self.scored = np.zeros(len(data.labels), bool)

    def advance(self, folds: int | None = None) -> None:
        """Score more folds' rows, or all, by leave-one-out under each fold's own distances."""
        labels, originals = self._data.labels, self._data.sources.originals
        for held, d in islice(self._folds, folds):
            self._scales.append(typical_scale(d) / _SHARPNESS)
            K = np.exp(-d / self._scales[-1])
            self._paths[:, held] = list(ridge_paths(K, labels, held, self._n_classes, originals))
            self.scored |= held

    def entry(self) -> Entry:
        """Pick the ridge that does best on the rows scored so far."""
        labels, paths = self._data.labels[self.scored], self._paths
        step = int(np.argmin([blend(each[None, self.scored], labels)[1] for each in paths]))
        model = Ridge(self._view, float(np.mean(self._scales)), step)
        return Entry(self._name, "dense", model, paths[step].copy(), self.scored.copy())


class Trials:
    """Tries rules on a sample that is small enough for all its pairs to be compared."""

    def __init__(self, data: Classes, items: list[Any], n_classes: int) -> None:
        self._data, self._items, self._n_classes = data, items, n_classes
        self._all = np.ones(len(items), bool)
        scorer = data.engine.distances(data.sources, data.sources, UNIT)
        self._unit = _tiling.pairwise(scorer, data.n_jobs, symmetric=scorer.is_symmetric)

    def unit_errors(self) -> int:
        """Count the items whose nearest under unit costs, copies aside, is of another class."""
        originals, labels = self._data.sources.originals, self._data.labels
        nearest = np.where(originals[:, None] == originals, np.inf, self._unit).argmin(axis=1)
        return len(np.unique(originals[labels[nearest] != labels]))

    def neighbors(self, fitted: CrossFitted) -> tuple[Entry, float]:
        """Try a vote, and also return how often the very nearest item is right."""
        data, rows = self._data, np.arange(len(self._items))
        best = TopK.empty(len(rows), VOTERS)
        for held, costs in fitted.folds:
            if costs is UNIT:
                d = self._unit[held]
            else:
                queries = data.sources.take(rows[held])
                scorer = fitted.compare(data.engine, queries, data.sources, costs)
                d = _tiling.pairwise(scorer, data.n_jobs)
            i, j = np.nonzero(np.isfinite(d) & (rows[held, None] != rows))
            best.add(Hits(rows[held][i], j, d[i, j]))
        distances, voters = best.sorted()
        vote, labels = Vote(spread(distances) / 2 or 1.0), data.labels[voters]
        scores = vote.scores(distances, labels, self._n_classes)
        entry = Entry(fitted.name, "neighbors", vote, scores, self._all)
        return entry, float(np.mean(labels[:, 0] == data.labels))

    def dense(self, fitted: CrossFitted) -> DenseTrial:
        """Try ridge regression on edit similarities."""
        return self._ridge(fitted.name, fitted.view(), self._edit_folds(fitted))

    def other_views(self, fitted: CrossFitted) -> Iterator[DenseTrial]:
        """Try ridge regression on short runs, and on places that the fitted costs align."""
        data, items, none = self._data, self._data.sources, np.zeros(0)
        yield self._ridge("short runs", Grams(), [(self._all, self._measure(Grams()))])
        masks = [held for held, _ in fitted.folds]
        if not data.engine.has_places or len(masks) < 2:
            return
        costs = fitted._replace(soft=False).view().costs
        references = [self._items[row] for row in medoids(self._unit, _REFERENCES)]
        yield self._places("aligned places", Places(references, costs, 0, none), masks)
        if data.engine.has_offsets:
            reach = min(int(np.median(items.sizes)), _REACH)
            yield self._places("offsets", Places([], UNIT, reach, none), masks)

    def race(self, entries: list[Entry], trials: list[DenseTrial]) -> list[Entry]:
        """Score the dense rules. If that is much work, those idle in the first fold stop there."""
        data = self._data
        for trial in trials:
            trial.advance(1)
        heat = np.logical_and.reduce([trial.scored for trial in trials])
        weights = np.ones(len(trials))
        if not heat.all() and (len(heat) >= _RACED_ROWS or is_dear(data)):
            scores = [entry.scores[heat] for entry in (*entries, *(t.entry() for t in trials))]
            weights = blend(np.array(scores), data.labels[heat])[0][len(entries) :]
        for trial in compress(trials, weights):
            trial.advance()
        return [trial.entry() for trial in trials]

    def sparse(self, fitted: CrossFitted, rng: Generator) -> Entry:
        """Try the L1 programme on edit similarities."""
        data, rows = self._data, np.arange(len(self._items))
        view = fitted.view()
        d = self._measure(view)
        scale = typical_scale(d)
        present, labels = np.unique(data.labels, return_inverse=True)
        parts = [Fold(~held, held) for held, _ in fitted.folds]
        parts = parts if len(parts) > 1 else deal_folds(labels, 3, rng)
        K = np.exp(-d / scale)
        planes, penalty, *_ = fit_validated(K, labels, parts, rows=rows, n_jobs=data.n_jobs)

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
        return Entry(fitted.name, "sparse", model, scores, self._all)

    def _measure(self, view: View) -> Array:
        data = self._data
        return view.against(data.engine, data.sources, data.n_jobs)(data.sources, data.n_jobs)

    def _edit_folds(self, fitted: CrossFitted) -> Iterator[tuple[Array, Array]]:
        for held, costs in fitted.folds:
            if costs is UNIT:
                yield held, among_themselves(self._unit, self._data.sources)
            else:
                yield held, self._measure(fitted.view(costs))

    def _places(self, name: str, view: Places, masks: list[Array]) -> DenseTrial:
        data = self._data
        symbols = view.read(data.engine, data.sources, {}, data.n_jobs)
        parts = ((held, view.weighted(symbols[~held], data.labels[~held])) for held in masks)
        folds = ((held, part.between(symbols, symbols)) for held, part in parts)
        return self._ridge(name, view.weighted(symbols, data.labels), folds)

    def _ridge(self, name: str, view: View, folds: Iterable[tuple[Array, Array]]) -> DenseTrial:
        return DenseTrial(name, view, folds, self._data, self._n_classes)
