"""The choice for strokes and glyphs: costs from geometry, and ridge regression on two views.

Geometry tells so much that the rows need settle only a few numbers, and with one example a class
none. The constants were chosen on the training rows of the strokes in docs/benchmarks.md.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from ..._engines import encode_two
from ..._errors import TooLargeError
from ...core._costs import EditCosts
from ...fitting._splits import groups
from ...learners._base import fit_encoded
from ...learners._baseline import EditDistance
from ...learners._partners import sample_of_classes
from ...learners._supervision import Classes
from ...runtime._advice import advice
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...shapes._geometry import Prices, stroke_costs
from ...shapes._strokes import is_drawing
from ...similarity._calibration import blend
from ...similarity._ridge import Basis, left_out_scores
from ..rules._blend import Blend
from ..rules._dense import DenseRule
from ..rules._ink import Ink
from ..rules._linear import KernelModel, Similarity
from ..rules._request import Choice, FitRequest, Trial
from ..rules._views import Edits, View
from ._choice import share_out

_SAMPLE = 1500  # the most rows on which prices are tried
_RIDGE = 0.1
# Where few rows can be held out. The weights of the two views are calibrated from one example a
# class to ten. Without the higher ridge, a wobble would tell a swipe left from a swipe right.
_WEIGHTS, _INK_RIDGE = (13.0, 14.0), 1.0
_RARE, _BOOST = 20, 0.6  # a class of n rows has the target (1 + _RARE / n) ** _BOOST
_A_CLASS = 30  # landmarks, beyond which more rows serve as well without being landmarks
_MOST_CLASSES = 10_000  # each has a landmark, and the fit takes the cube of those
_TURNS = 10  # in which rows are held out, if they have no groups
_FEWEST = 200  # rows that can be held out; weights that are learned from fewer do worse
_ERRORS = 5  # on held-out rows; fewer leave nothing to learn prices from
_GAIN = 3.0  # nats by which other prices must make the held-out rows likelier
_FACTORS = {"size": (3, 1 / 9), "directions": (2, 1 / 2), "heading": (1.5, 1 / 1.5)}


class _Tried(NamedTuple):
    """A view, and the scores that it gave the rows that can be held out."""

    similarity: Similarity
    ridge: float
    scores: Array


def choose_for_drawings(request: FitRequest) -> Choice | None:
    """Fit the blend for the records of drawings. Return None for other items, or another rule."""
    if request.rule not in ("auto", "dense") or not all(map(is_drawing, request.items)):
        return None
    if (count := len(request.taxonomy.classes)) > _MOST_CLASSES:
        raise TooLargeError(
            f"There are {count:,} classes of drawings, and the limit is {_MOST_CLASSES:,}. Look "
            f"items up with {advice('nearest and stroke_costs', '`editlearn match`')}."
        )
    engine, items, _ = encode_two(request.items, None, request.options)
    data = Classes(engine, items, items, request.n_jobs, request.labels, groups=request.groups)
    data.effort = request.effort
    size = data.sample_size(_SAMPLE * np.clip(data.effort, 1e-3, 1) ** (1 / 3))
    rows = sample_of_classes(data.labels, size, request.rng)
    sample = _Sample(data.take(rows), count)

    is_enough = len(sample.truth) >= _FEWEST
    with stage("Learning costs"):
        ink = sample.tried(Ink(), _RIDGE if is_enough else _INK_RIDGE)
        start = sample.tried(Edits(stroke_costs(), False))
        costs, edits = _learn_prices(sample, start, ink)
    scores = np.array([edits.scores, ink.scores])
    weights = blend(scores, sample.truth)[0] if is_enough else np.array(_WEIGHTS)

    with stage("Fitting the chosen rules"):
        landmarks, others = _landmarks(data, rows, request.rng)
        targets = _targets(data.labels, count)
        job = data, landmarks, others, targets, targets.mean(axis=0)
        models = (
            KernelModel.by_ridge([e.similarity], *job, e.ridge, relative=True) for e in (edits, ink)
        )
        rule = Blend([DenseRule(model, landmarks) for model in models], weights)
    listed = [("geometry", start, 0.0)] if edits is not start else []
    listed += [("learned prices" if listed else "geometry", edits, weights[0])]
    listed += [("unordered ink", ink, weights[1])]
    trials = [Trial(name, "dense", sample.accuracy(e.scores), float(w)) for name, e, w in listed]
    metric = fit_encoded(EditDistance(costs, n_jobs=data.n_jobs), data)
    return Choice(metric, trials, sample.accuracy(np.tensordot(weights, scores, 1)), rule)


class _Sample:
    """Rows on which views are tried, by leaving each out with its writer or its turn."""

    def __init__(self, data: Classes, n_classes: int) -> None:
        self._data, self._targets = data, _targets(data.labels, n_classes).toarray()
        self._groups = _turns(data.labels) if data.groups is None else data.groups
        # A row tells nothing if all the rest of its class is left out with it.
        classes = np.unique([data.labels, self._groups], axis=1)[0]
        self._told = np.bincount(classes)[data.labels] > 1
        self.truth = data.labels[self._told]

    def tried(self, view: View, ridge: float = _RIDGE) -> _Tried:
        """Score the rows by ridge regression on a view."""
        data, items = self._data, self._data.sources
        d = view.against(data.engine, items, data.n_jobs)(items)
        similarity = Similarity.spanning(view, d)
        basis, every_row = Basis.of(similarity.of(d), items.originals), np.ones(len(d), bool)
        [scores] = left_out_scores(basis, self._targets, every_row, [ridge], self._groups)
        return _Tried(similarity, ridge, scores[self._told])

    def accuracy(self, scores: Array) -> float | None:
        """Return the share of rows that are right, if any could be left out."""
        return float(np.mean(scores.argmax(axis=1) == self.truth)) if len(scores) else None


def _landmarks(data: Classes, sample: Array, rng: Generator) -> tuple[Array, Array]:
    """Return distinct landmarks, with an item of every class, and the other rows to fit on."""
    (*_, landmarks, others), unused = share_out(data, sample, rng)
    classes, firsts = np.unique(data.labels, return_index=True)
    chosen = landmarks[: max(len(sample), _A_CLASS * len(classes))]
    chosen = np.r_[chosen, firsts[~np.isin(classes, data.labels[chosen])]]
    chosen = chosen[np.sort(np.unique(data.sources.originals[chosen], return_index=True)[1])]
    return chosen, np.setdiff1d(np.r_[landmarks, others, unused, firsts], chosen)


def _targets(labels: Array, n_classes: int) -> sparse.csr_array:
    """Mark each row's class, the higher the rarer: a regression shrinks small classes most."""
    heights = (1 + _RARE / np.bincount(labels)[labels]) ** _BOOST
    entries = heights / heights.mean(), (np.arange(len(labels)), labels)
    return sparse.csr_array(entries, (len(labels), n_classes))


def _turns(labels: Array) -> Array:
    """Deal out each class, so that one whose row is held out has no fewer left than the others."""
    turns = np.zeros(len(labels), int)
    for rows in groups(labels):
        turns[rows] = np.arange(len(rows)) % _TURNS
    return turns


def _learn_prices(sample: _Sample, edits: _Tried, ink: _Tried) -> tuple[EditCosts, _Tried]:
    """Raise or else lower each price in turn, for as long as that plainly helps the blend."""

    def loss(tried: _Tried) -> float:
        return blend(np.array([tried.scores, ink.scores]), sample.truth)[1]

    prices, costs = Prices(), stroke_costs()
    errors = np.sum((edits.scores + ink.scores).argmax(axis=1) != sample.truth)
    if errors <= _ERRORS:
        return costs, edits
    for name, factors in _FACTORS.items():
        before = prices
        for factor in factors:
            while True:
                changed = prices._replace(**{name: factor * getattr(prices, name)})
                rival = sample.tried(Edits(theirs := changed.costs(), False))
                if not loss(rival) < loss(edits) - _GAIN:
                    break
                prices, costs, edits = changed, theirs, rival
            if prices != before:
                break
    return costs, edits
