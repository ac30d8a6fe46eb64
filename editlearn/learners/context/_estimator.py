"""Edit costs that see more than two symbols."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.utils.validation import check_is_fitted

from ..._combinations import check_learning
from ..._errors import check_integer
from ..._measure import Measure
from ...core._context import Context, Rule
from ...core._costs import EditCosts
from ...core._prices import context_in, with_context
from ...core._state import is_number, needed, require, stored
from ...distances import paired_distances
from ...fitting._estimator import Positive, estimator
from ...fitting._metric import as_generator, warn_unless_converged
from ...fitting._splits import Splitter, groups_at
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...search._index import Index
from .._base import EditMetric, fit_encoded
from .._partners import evenly
from .._ranking import loses, slight
from .._supervision import Classes, Matches, Supervision
from ..em._estimator import StochasticEditDistance
from ..nca import _soft_neighbors
from ..nca._cost_descent import Descent, descend
from ..nca._estimator import EditNCA, FoldCosts
from ..nca._soft_neighbors import BatchSampler, training_pairs
from . import _changes
from ._changes import ChangeForm
from ._windows import Windows

_MOST_SYMBOLS = 50  # beyond which a context is seen too seldom, and its table is too large
_MOST_PARTS = 64
_MOST_ITEMS = 3000
# Rules are counted in memory, along full tables. Longer pairs, and further ones, teach only EM.
_LONGEST, _MOST_COUNTED = 256, 2**20  # symbols
_RIVALS = 10
_HELD_OUT = 1000  # pairs, in all folds together
_RATE, _PENALTY, _MOST_ITERATIONS, _PATIENCE = 0.1, 0.05, 30, 4


@stored(
    end_cost=needed("_end_cost", lambda cost: cost is None or is_number(cost)),
    counts=needed("_counts", np.ndarray),
    validation="validation_",
)
@estimator
class ContextEditDistance(EditMetric):
    """Edit costs of sequences that depend on more than the two symbols, with nothing to tune.

    From pairs it learns *rules* of up to four symbols, such as ``f`` for ``ph`` or an ending, and
    a cost for swaps (Brill and Moore 2000). They add to the costs of `StochasticEditDistance`, and
    the dissimilarity is about ``-ln p(observed | reference)``. From classes it learns how each
    edit's cost changes with the reference's neighbouring symbols and position, by the descent of
    `EditNCA` and from its costs. If held-out rows show no gain, it is just that plain learner.

    Parameters
    ----------
    effort : float, default=1.0
        Multiplies the budget of work.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator, RandomState or None, default=0
        Chooses the held-out rows and the batches.
    verbose : bool, default=False
        Draw progress bars on standard error.
    normalize : bool, default=False
        Divide dissimilarities as `distance` does, so that they lie between 0 and 1.
        Costs are learned as without it.

    Attributes
    ----------
    costs_ : EditCosts
        With `rules` and `swap` from pairs, and with `context` from classes of up to 50 symbols.
    validation_ : dict
        How "plain" costs and those with "context" did on held-out rows: from pairs, the mean
        chance that they give to the right reference; from classes, the accuracy of 1-NN.
    scale_, history_, n_iter_, converged_
        As for the plain learners.

    Examples
    --------
    >>> from itertools import product
    >>> words = ["".join(letters) for letters in product("amnr", repeat=4)]
    >>> model = ContextEditDistance().fit_pairs([(w.replace("m", "rn"), w) for w in words])
    >>> model.strongest_rules(1)[0][0]
    ('rn', 'm')
    """

    method, strand = None, "forward"

    _: KW_ONLY
    effort: Positive = 1.0
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False
    normalize: bool = False

    def _check_stored(self, axes: Any) -> None:
        require(self._counts.shape == (len(context_in(self.costs_).rules),), "a rule has no count")
        require(self._end_cost is None or not context_in(self.costs_), "rules have no sum")

    def strongest_rules(self, count: int = 20) -> list[tuple[tuple[Any, ...], int, float]]:
        """Return the rules that save the most against plain costs, over all the training pairs.

        A rule that only adds matched symbols to a stronger one is left out.

        Parameters
        ----------
        count : int, default=20

        Returns
        -------
        list of (rule, times seen, cost)
            Each rule as a key of ``costs_.rules``: the observed side, and the reference's.
        """
        check_is_fitted(self)
        check_integer("count", count, 0)
        rules, plain = context_in(self.costs_).rules, with_context(self.costs_, Context())
        sources, targets = [r.source for r in rules], [r.target for r in rules]
        saved = paired_distances(sources, targets, plain) - np.array([*rules.values()])
        found, listed = dict[Any, Any](), [*rules.items()]
        for k in np.argsort(-saved * self._counts, kind="stable").tolist():
            rule, cost = listed[k]
            if len(found) < count and rule.source != rule.target:
                found.setdefault(_core(rule), (rule.key, int(self._counts[k]), cost))
        return [*found.values()]

    def _fit(self, data: Supervision) -> None:
        check_learning("context", data.engine)
        rng = as_generator(self.random_state)
        if isinstance(data, Classes):
            nca = EditNCA(random_state=rng, max_items=_MOST_ITEMS, n_jobs=self.n_jobs)
            data = data.thinned(_MOST_ITEMS, rng)
            self._learn_changes(data, nca, nca._learn(data)[0], rng)
        else:
            self._learn_rules(data, rng)
        self.scale_ = self._measure_scale(data.sources, data.targets)
        warn_unless_converged(self, "The costs that it reached are used.")

    def _adopt(self, plain: EditMetric) -> None:
        self.costs_, self.history_ = plain.costs_, plain.history_
        self.n_iter_, self.converged_ = plain.n_iter_, plain.converged_
        self._end_cost: float | None = None
        self._counts = np.zeros(0, int)
        self.validation_: dict[str, float] = {}

    def _learn_rules(self, data: Supervision, rng: Generator) -> None:
        first, second = data.similar_pairs(1)
        if len(first) < len(data.sources):
            warnings.warn(
                f"Rules come from similar pairs, so {len(data.sources) - len(first):,} dissimilar "
                "ones were left out. GESL learns from both kinds.",
                stacklevel=4,
            )
        groups = groups_at(data.groups, first)
        data = Matches(
            data.engine, data.sources.take(first), data.targets.take(second), data.n_jobs
        )
        em = fit_encoded(StochasticEditDistance(n_jobs=self.n_jobs), data)
        self._adopt(em)
        self._end_cost = em._conditional.end_cost
        lengths = np.maximum(data.sources.sizes, data.targets.sizes)
        if not len(short := np.flatnonzero(lengths <= _LONGEST)):
            return
        rows = evenly(short, _MOST_COUNTED / (lengths[short].mean() + 1))
        groups = groups_at(groups, rows)
        data = Matches(data.engine, data.sources.take(rows), data.targets.take(rows), data.n_jobs)
        with stage("Rules"):
            windows, chances = Windows(data, em.costs_), np.zeros((2, 0))
            # All pairs of a reference are held out together, or rules could learn its spelling.
            words = data.targets.originals if groups is None else groups
            splitter = Splitter(np.zeros(len(rows)), rng.permutation(np.unique(words)), words)
            for held in splitter.folds(5):
                if chances.shape[1] < _HELD_OUT and not held.all():
                    costs = windows.costs(~held)[0]
                    chances = np.c_[chances, _chances(data, np.flatnonzero(held), em, costs)]
            if chances.size:
                self.validation_ = dict(
                    zip(("plain", "context"), chances.mean(axis=1).tolist(), strict=True)
                )
            gains = chances[1] - chances[0]
            if gains.sum() > max(np.sqrt(gains @ gains), 0.5):  # a standard error, or half a pair
                self.costs_, counts = windows.costs(np.ones(len(rows), bool))
                self._counts, self._end_cost = np.array([*counts.values()], int), None

    def _learn_changes(
        self,
        data: Classes,
        nca: EditNCA,
        folds: list[FoldCosts],
        rng: Generator,
        quick: bool = False,
    ) -> list[tuple[Array, EditCosts]]:
        """Go on from a fitted `EditNCA`. If that gains, return the costs of each of its folds."""
        self._adopt(nca)
        if not folds or len(nca.costs_.alphabet) > _MOST_SYMBOLS:
            return []
        parts = int(np.clip(np.median(data.targets.sizes), 1, _MOST_PARTS))
        masks, pairs = [fold.held for fold in folds], training_pairs(data, rng)
        forms = [ChangeForm.of([fold.learned], parts) for fold in folds]
        samplers = [BatchSampler(data, pairs, held, quick=quick) for held in masks]
        descents = [Descent(form, form.start, _RATE, _PENALTY) for form in forms]

        def judge(parameters: Iterable[Array]) -> float:
            costs = map(ChangeForm.costs, forms, parameters)
            compares = (partial(data.engine.distances, costs=each) for each in costs)
            return data.judge_folds(masks, compares)

        def step(fold: int) -> None:
            costs = forms[fold].costs(descents[fold].current)
            batch, slopes = samplers[fold].slopes(
                partial(data.engine.distances, costs=costs), 1.0, rng
            )
            descents[fold].step(_changes.gradient(data, batch, slopes, costs, forms[fold].shape))

        limits = (nca.max_iter, 1, slight(masks)) if quick else (_MOST_ITERATIONS, _PATIENCE, 0.0)
        with stage("Context"):
            history, best, ends = descend(descents, step, judge, *limits)
        self.validation_ = {"plain": history[0], "context": max(history[1:])}
        self.history_, self.n_iter_ = np.array(history), len(history) - 1
        self.converged_ &= quick or self.n_iter_ - best >= _PATIENCE
        if not loses(history[best], history[0], masks):
            return []
        whole = ChangeForm.of([fold.learned for fold in folds], parts)
        self.costs_ = whole.costs(np.mean(ends, axis=0))
        return [*zip(masks, map(ChangeForm.costs, forms, ends), strict=True)]

    def _measure(self) -> Measure:
        if self._end_cost is None:
            return self._under(self.costs_, in_nats=True)
        return self._under(self.costs_, scoring="sum", end_cost=self._end_cost, in_nats=True)


def fit_after_nca(
    metric: ContextEditDistance, data: Classes, nca: EditNCA, folds: list[FoldCosts], rng: Generator
) -> list[tuple[Array, EditCosts]]:
    """Fit briefly from where `nca` ended. If that gains, return the costs of each of its folds."""
    if learned := metric._learn_changes(data, nca, folds, rng, quick=True):
        metric.scale_ = metric._measure_scale(data.sources, data.targets)
    return learned


def with_rules(plain: EditMetric, costs: EditCosts, counts: dict[Rule, int]) -> ContextEditDistance:
    """Return a fitted metric of some rules, seen so often, on top of a plain one's costs."""
    metric = ContextEditDistance()
    metric._adopt(plain)
    metric.costs_, metric.scale_ = costs, plain.scale_
    metric._counts = np.array([*counts.values()], int)
    return metric


def _chances(data: Matches, rows: Array, em: EditMetric, costs: EditCosts) -> Array:
    """Return the chance of the right reference among the nearest, under EM and under some costs."""
    rows, distinct = evenly(rows, _HELD_OUT), np.unique(data.targets.originals)
    queries, references = data.sources.take(rows), data.targets.take(distinct)
    plain, found = Index(references, em).nearest(queries, min(_RIVALS, len(distinct)))
    pairs = np.arange(len(rows)).repeat(found.shape[1]), np.maximum(found, 0).ravel()
    rich = _tiling.paired(data.engine.distances(queries, references, costs), data.n_jobs, pairs)
    right = data.signs(rows[:, None], distinct[found]) > 0
    both = plain, rich.reshape(found.shape)
    return np.array([np.sum(_soft_neighbors.chances(d, 1.0) * right, axis=1) for d in both])


def _core(rule: Rule) -> tuple[Any, ...]:
    """Return a rule's two sides without what they share at either end."""
    a, b = rule[:2]
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    while a and b and a[-1] == b[-1]:
        a, b = a[:-1], b[:-1]
    return a, b
