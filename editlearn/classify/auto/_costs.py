"""The costs that compete, each fitted on all rows and again without each fold."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._metric import warn_unless_converged
from ...core._scorer import Scorer
from ...learners import _budget
from ...learners._base import EditMetric
from ...learners._baseline import EditDistance
from ...learners._ranking import loses
from ...learners._supervision import Classes
from ...learners.context._estimator import ContextEditDistance
from ...learners.em._counted import count_costs
from ...learners.em._transducer import pseudo_counts
from ...learners.gesl._estimator import GESL
from ...learners.nca._estimator import EditNCA, rough_em
from ...learners.nca._soft_neighbors import affords_descent
from ...runtime import _tiling
from ...runtime._arrays import Array
from ._views import Edits

_FEWEST_ITEMS = 12  # below this, held-out rows could not tell learned costs from luck
_FEWEST_FOR_CONTEXT = 150  # distinct items; it has many times the parameters of plain costs
_SYMBOLS = 300  # with costs of their own, as every step of learning passes over all their pairs
_FEW_ERRORS = 2  # even to mend them all would be within chance


class CrossFitted(NamedTuple):
    """A fitted metric, and masks of rows with costs that were learned without them."""

    name: str
    metric: EditMetric
    folds: list[tuple[Array, EditCosts]]
    soft: bool = False  # whether it sums over all alignments
    rounded: bool = False

    def compare(self, engine: Engine, x: Encoded, y: Encoded, costs: EditCosts) -> Scorer:
        """Score as the metric does, up to a constant for each source, under a fold's costs."""
        return engine.sums(x, y, costs, 0.0) if self.soft else engine.distances(x, y, costs)

    def view(self, costs: EditCosts | None = None) -> Edits:
        """Return what the linear rules see, under the metric's costs or a fold's."""
        view = Edits.of(costs or self.metric.costs_, self.soft)
        return view._replace(costs=view.costs.rounded()) if self.rounded else view


def unit_costs(data: Classes, options: dict[str, Any]) -> CrossFitted:
    """Return the baseline, which needs no row to be held out."""
    unit = EditDistance(**options)
    unit._fit(data)
    return CrossFitted("unit costs", unit, [(np.ones(len(data.labels), bool), UNIT)])


def is_dear(data: Classes) -> bool:
    """Tell whether the items are too large to learn from sums over their alignments."""
    return data.engine.has_sums and not affords_descent(data)


def learn_costs(
    data: Classes, options: dict[str, Any], rounded: bool, errors: int, rng: Generator
) -> list[CrossFitted]:
    """Fit the learners that suit these items and the budget, if unit costs make enough `errors`."""
    dear = is_dear(data)
    if len(np.unique(data.sources.originals)) < _FEWEST_ITEMS or errors <= dear * _FEW_ERRORS:
        return []
    symbols = math.ceil(_SYMBOLS * math.sqrt(data.effort))
    if dear:
        return [_by_counting(data, options, symbols, rounded, rng)]
    seed = int(rng.integers(2**31))
    options = options | {"random_state": seed, "effort": data.effort, "max_symbols": symbols}
    return (_by_sums if data.engine.has_sums else _by_margins)(data, options, rounded, rng)


def _by_sums(
    data: Classes, options: dict[str, Any], rounded: bool, rng: Generator
) -> list[CrossFitted]:
    # These settings are quicker than its defaults.
    nca = EditNCA(softness=0.5, n_iter_no_change=4, rounded=rounded, **options)
    folds, is_rounded = nca._learn(data)
    warn_unless_converged(nca, "The costs that it reached are used.")
    found = []
    if data.affords(_budget.MATRIX, sums=True) >= len(data.labels) * (len(data.labels) - 1):
        em = rough_em(len(nca.costs_.alphabet)).set_params(**options)
        em._fit(data)
        found.append(CrossFitted("EM", em, [(fold.held, fold.start) for fold in folds], soft=True))
    if nca.best_iteration_ is not None:
        learned = [(fold.held, fold.learned) for fold in folds]
        found.append(CrossFitted("EditNCA", nca, learned, rounded=is_rounded))
    is_varied = len(np.unique(data.sources.originals)) >= _FEWEST_FOR_CONTEXT
    if data.engine.has_context and data.engine.is_reversible and is_varied:
        shared = {name: options[name] for name in ("effort", "n_jobs", "random_state")}
        context = ContextEditDistance(**shared)
        if learned := context._learn_changes(data, nca, folds, rng, patience=2):
            context.scale_ = context._measure_scale(data.engine, data.sources, data.targets)
            found.append(CrossFitted("context", context, learned, rounded=rounded))
    return found


def _by_margins(
    data: Classes, options: dict[str, Any], rounded: bool, rng: Generator
) -> list[CrossFitted]:
    gesl = GESL(rounded=rounded, **options)
    gesl._fit(data)
    if gesl.beta_ == np.inf:
        return []
    folds = []
    for held in data.folds(rng):
        part = GESL(beta=gesl.beta_, **options)
        part._fit(data.take(np.flatnonzero(~held)))
        folds.append((held, part.costs_))
    return [CrossFitted("GESL", gesl, folds)]


def _by_counting(
    data: Classes, options: dict[str, Any], symbols: int, rounded: bool, rng: Generator
) -> CrossFitted:
    masks, alphabet = data.folds(rng), data.alphabet(symbols)
    em = rough_em(len(alphabet))
    smoothing = pseudo_counts(len(alphabet), em.smoothing, em.match_smoothing)
    costs = count_costs(data, alphabet, smoothing, [np.zeros(len(data.labels), bool), *masks])
    if rounded and (rounded := not _rounding_loses(data, masks[0], costs[1])):
        costs = [each.rounded() for each in costs]
    metric, folds = EditDistance(costs[0], **options), [*zip(masks, costs[1:], strict=True)]
    metric._fit(data)
    return CrossFitted("counted edits", metric, folds, rounded=rounded)


def _rounding_loses(data: Classes, held: Array, costs: EditCosts) -> bool:
    """Tell whether exact costs choose better between the two nearest under rounded ones."""
    rows, rest = np.flatnonzero(held), np.flatnonzero(~held)
    take = data.sources.take
    scorer = data.engine.distances(take(rows), take(rest), costs.rounded())
    nearest = rest[_tiling.nearest(scorer, 2, data.n_jobs)[1]]
    right = data.labels[nearest] == data.labels[rows, None]
    matter = np.flatnonzero(right[:, 0] != right[:, 1])
    exact = data.engine.distances(data.sources, data.sources, costs)
    d = _tiling.paired(exact, data.n_jobs, (rows[matter].repeat(2), nearest[matter].ravel()))
    gain = right[matter, d.reshape(-1, 2).argmin(axis=1)].sum() - right[matter, 0].sum()
    return loses(gain / len(rows), 0.0, [held])
