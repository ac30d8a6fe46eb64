"""The costs that compete, each fitted on all rows and again without each fold."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from ...core._costs import UNIT, EditCosts
from ...core._options import Options
from ...learners import _budget
from ...learners._base import fit_encoded
from ...learners._baseline import EditDistance
from ...learners._ranking import loses
from ...learners._supervision import Classes
from ...learners.context._estimator import ContextEditDistance, fit_after_nca
from ...learners.em._counted import count_costs
from ...learners.em._transducer import pseudo_counts
from ...learners.gesl._estimator import GESL
from ...learners.nca._estimator import EditNCA, fit_after_em, rough_em
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._top_k import TopK
from ..rules._base import CrossFitted
from ..rules._constants import (
    FEW_ERRORS,
    FEWEST_FOR_CONTEXT,
    FEWEST_ITEMS,
    FEWEST_SUMS,
    ITERATIONS,
    LONGEST_FOR_CONTEXT,
    SYMBOLS,
    SYMBOLS_AN_EDIT,
    VOTERS,
)
from ..rules._vote import rescored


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

    originals = data.sources.originals
    is_large = data.engine.has_sums and data.affords(_budget.GRADIENT, sums=True) < FEWEST_SUMS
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


def held_out_neighbors(
    data: Classes, unit: Array, metrics: list[CrossFitted]
) -> list[tuple[Array, Array]]:
    """Return each row's nearest others under each metric, while held out: how far, and which."""
    others = np.where(data.left_out[:, None] == data.left_out, np.inf, unit)
    nearest = TopK.empty(len(unit), VOTERS)
    nearest.merge(slice(None), TopK.of(others, 0, VOTERS, nearest.limits(slice(None), np.inf)))
    found = {0: nearest.sorted()}
    found |= {k: _nearest(data, each) for k, each in enumerate(metrics) if k and not each.soft}
    # Sums are slow, so they only sort what the first learned costs found, or else unit costs.
    shortlist = [*found.values()][:2][-1][1]
    return [found.get(k) or _by_sum(data, each, shortlist) for k, each in enumerate(metrics)]


def _nearest(data: Classes, fitted: CrossFitted) -> tuple[Array, Array]:
    distances, voters = TopK.empty(len(data.labels), VOTERS)
    for held, costs in fitted.folds:
        scorer = data.engine.distances(data.sources.take(np.flatnonzero(held)), data.sources, costs)
        keys = data.left_out[held], data.left_out
        distances[held], voters[held] = _tiling.nearest(
            scorer, VOTERS, data.n_jobs, unless_equal=keys
        )
    return distances, voters


def _by_sum(data: Classes, fitted: CrossFitted, shortlist: Array) -> tuple[Array, Array]:
    scores = np.full(shortlist.shape, np.inf)
    for held, costs in fitted.folds:
        scorer = data.engine.sums(data.sources.take(np.flatnonzero(held)), data.sources, costs, 0.0)
        scores[held] = rescored(scorer, shortlist[held], data.n_jobs)
    order = np.arange(len(scores))[:, None], np.lexsort((shortlist, scores))
    return scores[order], shortlist[order]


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
    em = rough_em(len(data.alphabet(options["max_symbols"]))).set_params(**options)
    # Most of the gain comes in the first steps.
    most = math.ceil(ITERATIONS * data.effort)
    nca = EditNCA(softness=0.5, max_iter=most, n_iter_no_change=1, rounded=rounded, **options)
    folds, is_rounded = fit_after_em(nca, data, fit_encoded(em, data))
    found = []
    if data.affords(_budget.MATRIX, sums=True) >= len(data.labels) * (len(data.labels) - 1):
        starts, flatters = [(fold.held, fold.start) for fold in folds], _are_many(em.costs_, data)
        found.append(CrossFitted("EM", em, starts, soft=True, flatters=flatters))
    if nca.best_iteration_ is not None:
        learned = [(fold.held, fold.learned) for fold in folds]
        found.append(CrossFitted("EditNCA", nca, learned, rounded=is_rounded))
    is_varied = len(np.unique(data.sources.originals)) >= FEWEST_FOR_CONTEXT
    is_short = np.median(data.sources.sizes) <= LONGEST_FOR_CONTEXT * math.sqrt(data.effort)
    if data.engine.has_context and data.engine.is_reversible and is_varied and is_short:
        shared = {name: options[name] for name in ("effort", "n_jobs", "random_state")}
        context = ContextEditDistance(**shared)
        if learned := fit_after_nca(context, data, nca, folds, rng):
            found.append(CrossFitted("context", context, learned, rounded=rounded))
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
    return CrossFitted(
        "counted edits", metric, folds, rounded=rounded, flatters=_are_many(costs[0], data)
    )


def _are_many(costs: EditCosts, data: Classes) -> bool:
    """Tell whether there are so many costs that they can remember the pairs that they saw."""
    return SYMBOLS_AN_EDIT * costs.matrix.size > len(data.sources.codes)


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
