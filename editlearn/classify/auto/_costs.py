"""The costs that compete, each fitted on all rows and again without each fold."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._metric import warn_unless_converged
from ...core._options import Options
from ...core._scorer import Scorer
from ...learners._base import EditMetric
from ...learners._baseline import EditDistance
from ...learners._supervision import Classes
from ...learners.gesl._estimator import GESL
from ...learners.nca._estimator import EditNCA, rough_em
from ...runtime._arrays import Array

_FEWEST_ITEMS = 12  # below this, held-out rows could not tell learned costs from luck


class CrossFitted(NamedTuple):
    """A fitted metric, and masks of rows with costs that were learned without them."""

    name: str
    metric: EditMetric
    folds: list[tuple[Array, EditCosts]]
    soft: bool = False  # whether it sums over all alignments

    def compare(self, engine: Engine, x: Encoded, y: Encoded, costs: EditCosts) -> Scorer:
        """Score as the metric does, up to a constant for each source, under a fold's costs."""
        return engine.sums(x, y, costs, 0.0) if self.soft else engine.distances(x, y, costs)


def learn_costs(data: Classes, compared: Options, rng: Generator) -> list[CrossFitted]:
    """Fit unit costs, and the learners that suit this kind of item."""
    options: dict[str, Any] = {"method": compared.method, "strand": compared.strand}
    options["n_jobs"] = data.n_jobs
    unit = EditDistance(**options)
    unit._fit(data)
    found = [CrossFitted("unit costs", unit, [(np.ones(len(data.labels), bool), UNIT)])]
    if len(np.unique(data.sources.originals)) < _FEWEST_ITEMS:
        return found
    options["random_state"] = int(rng.integers(2**31))
    learn = _by_sums if data.engine.has_sums else _by_scripts
    return found + learn(data, options, rng)


def _by_sums(data: Classes, options: dict[str, Any], rng: Generator) -> list[CrossFitted]:
    nca = EditNCA(softness=0.5, n_iter_no_change=4, **options)  # quicker than its defaults
    folds = nca._learn(data)
    warn_unless_converged(nca, "The costs that it reached are used.")
    em = rough_em(len(nca.costs_.alphabet)).set_params(**options)
    em._fit(data)
    found = [CrossFitted("EM", em, [(fold.held, fold.start) for fold in folds], soft=True)]
    if nca.best_iteration_ is not None:
        found.append(CrossFitted("EditNCA", nca, [(fold.held, fold.learned) for fold in folds]))
    return found


def _by_scripts(data: Classes, options: dict[str, Any], rng: Generator) -> list[CrossFitted]:
    gesl = GESL(**options)
    gesl._fit(data)
    if gesl.beta_ == np.inf:
        return []
    folds = []
    for held in data.folds(rng):
        part = GESL(beta=gesl.beta_, **options)
        part._fit(data.take(np.flatnonzero(~held)))
        folds.append((held, part.costs_))
    return [CrossFitted("GESL", gesl, folds)]
