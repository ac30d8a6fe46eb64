"""The costs that compete, each fitted on all rows and again without each fold."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from ...core._costs import UNIT, EditCosts
from ...core._options import Options
from ...fitting._metric import warn_unless_converged
from ...learners import _budget
from ...learners._base import fit_encoded
from ...learners._baseline import EditDistance
from ...learners._ranking import loses
from ...learners._supervision import Classes
from ...learners.context._estimator import ContextEditDistance, fit_after_nca
from ...learners.em._counted import count_costs
from ...learners.em._transducer import pseudo_counts
from ...learners.gesl._estimator import GESL
from ...learners.nca._estimator import EditNCA, fit_with_folds, rough_em
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._top_k import Hits, TopK
from ..rules._base import CrossFitted
from ..rules._constants import FEW_ERRORS, FEWEST_FOR_CONTEXT, FEWEST_ITEMS, SYMBOLS, VOTERS
from ..rules._dense import too_large_for_sums


def unit_distances(data: Classes) -> Array:
    """Compare all the rows under unit costs."""
    scorer = data.engine.distances(data.sources, data.sources, UNIT)
    return _tiling.pairwise(scorer, data.n_jobs, symmetric=scorer.is_symmetric)


def learn_costs(
    data: Classes, unit: Array, alignment: Options, rounded: bool, rng: Generator
) -> list[CrossFitted]:
    """Return unit costs and, if they leave errors to mend, those of the learners that suit."""
    options: dict[str, Any] = {"method": alignment.method, "strand": alignment.strand}
    options["n_jobs"] = data.n_jobs
    baseline = fit_encoded(EditDistance(**options), data)
    found = [CrossFitted("unit costs", baseline, [(np.ones(len(unit), bool), UNIT)])]

    originals, is_large = data.sources.originals, too_large_for_sums(data)
    nearest = np.where(data.bundles[:, None] == data.bundles, np.inf, unit).argmin(axis=1)
    errors = len(np.unique(originals[data.labels[nearest] != data.labels]))
    if len(np.unique(originals)) < FEWEST_ITEMS or errors <= (FEW_ERRORS if is_large else 0):
        return found
    symbols = math.ceil(SYMBOLS * math.sqrt(data.effort))
    if is_large:
        return [*found, _by_counting(data, options, symbols, rounded, rng)]
    seed = int(rng.integers(2**31))
    options |= {"random_state": seed, "effort": data.effort, "max_symbols": symbols}
    return found + (_by_sums if data.engine.has_sums else _by_margins)(data, options, rounded, rng)


def held_out_neighbors(data: Classes, unit: Array, fitted: CrossFitted) -> tuple[Array, Array]:
    """Return each row's nearest others under costs that have not seen it: how far, and which."""
    engine, items, rows = data.engine, data.sources, np.arange(len(unit))
    best = TopK.empty(len(rows), VOTERS)
    for held, costs in fitted.folds:
        if costs is UNIT:
            d = unit[held]
        else:  # as the metric scores, up to a constant for each row
            job = items.take(rows[held]), items, costs
            scorer = engine.sums(*job, 0.0) if fitted.soft else engine.distances(*job)
            d = _tiling.pairwise(scorer, data.n_jobs)
        i, j = np.nonzero(np.isfinite(d) & (data.left_out[held, None] != data.left_out))
        best.add(Hits(rows[held][i], j, d[i, j]))
    return best.sorted()


def best_costs(metrics: list[CrossFitted], accuracies: list[float], rounded: bool) -> int:
    """Pick the most accurate costs. If `rounded`, slow sums must win by more than chance."""
    best = int(np.argmax(accuracies))
    if not (rounded and metrics[best].soft):
        return best
    fast = int(np.argmax(np.where([each.soft for each in metrics], -1.0, accuracies)))
    return best if loses(accuracies[best], accuracies[fast], metrics[best].masks) else fast


def _by_sums(
    data: Classes, options: dict[str, Any], rounded: bool, rng: Generator
) -> list[CrossFitted]:
    # These settings are quicker than its defaults.
    nca = EditNCA(softness=0.5, n_iter_no_change=4, rounded=rounded, **options)
    folds, is_rounded = fit_with_folds(nca, data)
    warn_unless_converged(nca, "The costs that it reached are used.")
    found = []
    if data.affords(_budget.MATRIX, sums=True) >= len(data.labels) * (len(data.labels) - 1):
        em = fit_encoded(rough_em(len(nca.costs_.alphabet)).set_params(**options), data)
        found.append(CrossFitted("EM", em, [(fold.held, fold.start) for fold in folds], soft=True))
    if nca.best_iteration_ is not None:
        learned = [(fold.held, fold.learned) for fold in folds]
        found.append(CrossFitted("EditNCA", nca, learned, rounded=is_rounded))
    is_varied = len(np.unique(data.sources.originals)) >= FEWEST_FOR_CONTEXT
    if data.engine.has_context and data.engine.is_reversible and is_varied:
        shared = {name: options[name] for name in ("effort", "n_jobs", "random_state")}
        context = ContextEditDistance(**shared)
        if learned := fit_after_nca(context, data, nca, folds, rng):
            found.append(
                CrossFitted("context", context, learned, rounded=rounded, has_context=True)
            )
    return found


def _by_margins(
    data: Classes, options: dict[str, Any], rounded: bool, rng: Generator
) -> list[CrossFitted]:
    gesl = fit_encoded(GESL(rounded=rounded, **options), data)
    if gesl.beta_ == np.inf:
        return []
    folds = []
    for held in data.folds(rng):
        part = fit_encoded(GESL(beta=gesl.beta_, **options), data.take(np.flatnonzero(~held)))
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
    metric = fit_encoded(EditDistance(costs[0], **options), data)
    folds = [*zip(masks, costs[1:], strict=True)]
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
