"""Edit costs that are distances between learned points."""

from __future__ import annotations

from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from scipy.optimize import minimize

from ...core._costs import EditCosts
from ...core._options import Strand
from ...core._state import stored
from ...fitting._estimator import Count, NonNegative, Positive, at_least, estimator
from ...fitting._metric import as_generator, warn_unless_converged
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._progress import stage
from .._partners import sample_of_classes
from .._ranking import RankingMetric
from .._supervision import Classes, Rankings, Supervision
from . import _prototypes
from ._embedding import FrozenScripts, as_costs, first_points

_PARTNERS = 3  # near and far pairs for each item
_DRAWS = 4  # of scripts at the start, when many tie; learned costs hardly ever do
_INNER_ITERATIONS = 30
_FIRST_PENALTY = 0.2
_PATIENCE = 3


@stored(embedding="embedding_", prototypes="prototypes_")
@estimator
class BEDL(RankingMetric):
    """Embedding edit distance learning (Paassen, Gallicchio, Micheli and Hammer 2018).

    Each symbol is a point and the empty symbol is the origin. An edit costs the distance between
    its points, so the edit distance is always a pseudo-metric, and a large alphabet has far fewer
    parameters than edits. Learning starts from unit costs, and repeats three steps. It picks
    prototypes of each class by median GLVQ; freezes the cheapest scripts from each item to the
    nearest of them; and moves the points E to minimise::

        mean (d+ - d-) / (d+ + d-) + penalty ||E - E0||^2

    where d+ and d- are an item's distances to the nearest prototype of its own class and of
    another. Pairs and triplets give d+ and d- without prototypes. Where the paper averages all
    cheapest scripts, we average a few with ties broken at random; the penalty is ours too.

    Parameters
    ----------
    n_prototypes : int, default=3
        For each class.
    n_components : int, default=64
        The most dimensions that the points have; s symbols need no more than s.
        With fewer than s, the start is only near unit costs.
    penalty : float or "auto", default="auto"
        The pull to the start E0. A weak one merges symbols, which suits the prototypes but harms
        nearest neighbours. "auto" halves it each round, and keeps the round in which the training
        items' nearest neighbours are most often right. That may be the start.
    max_items : int, default=2000
        `fit` learns from a sample of this many items if there are more.
    max_symbols : int, default=2000
        Only this many of the commonest symbols get points.
    max_iter : int, default=20
    tol : float, default=1e-3
        A round must improve the objective, or with "auto" that accuracy, by more than this.
    method, strand
        As for `distance`.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator, RandomState or None, default=0
    verbose : bool, default=False
        Draw progress bars on standard error.
    effort : float, default=1.0
        Multiplies the budget of work. To keep to it, `fit` learns from fewer items
        if they are long.
    normalize : bool, default=False
        Divide dissimilarities as `distance` does, so that they lie between 0 and 1.
        Costs are learned as without it.

    Attributes
    ----------
    embedding_ : ndarray of shape (s, min(s, n_components))
    costs_ : EditCosts
        Any other symbol matches itself for free. Its edits cost the mean of the learned ones, or
        half the dearest if that is more.
    prototypes_ : ndarray
        The rows of the training items that are prototypes; empty after learning from pairs.
    scale_ : float
        The median distance between training items.
    history_ : ndarray of shape (n_iter_ + 1,)
        The mean of ``(d+ - d-) / (d+ + d-)`` at the start and after each round.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> X = ["axa", "aya", "axxa", "ayya", "bxa", "bya", "bxxa", "byya"]
    >>> costs = BEDL(1, penalty=0.01).fit(X, [0, 0, 0, 0, 1, 1, 1, 1]).costs_
    >>> costs["x", "y"] < 1 < costs["a", "b"]
    True
    """

    n_prototypes: Count = 3
    _: KW_ONLY
    n_components: Count = 64
    penalty: NonNegative | Literal["auto"] = "auto"
    max_items: Annotated[int, at_least(10)] = 2000
    max_symbols: Count = 2000
    max_iter: Count = 20
    tol: NonNegative = 1e-3
    method: str | None = None
    strand: Strand = "forward"
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False
    effort: Positive = 1.0
    normalize: bool = False

    def _fit(self, data: Supervision) -> None:
        rng = as_generator(self.random_state)
        rows = prototypes = np.zeros(0, int)
        if isinstance(data, Classes):
            rows = sample_of_classes(data.labels, data.sample_size(self.max_items), rng)
            data = data.take(rows)
        else:
            pairs = data.rankings(_PARTNERS, "nearest", rng)
        is_auto = self.penalty == "auto"
        masks, alphabet = data.folds(rng) if is_auto else [], data.alphabet(self.max_symbols)
        points = start = first_points(len(alphabet), self.n_components, rng)
        history: list[float] = []
        best, best_score = 0, -np.inf
        with stage("BEDL"):
            for turn in range(self.max_iter + 1):
                penalty = _FIRST_PENALTY / 2**turn if is_auto else float(self.penalty)
                costs = as_costs(alphabet, points)
                if isinstance(data, Classes):
                    prototypes, pairs = self._choose_prototypes(data, costs, prototypes)
                scripts = FrozenScripts.of(data, pairs, costs, 1 if turn else _DRAWS, rng)
                history.append(scripts.loss(points)[0])
                if is_auto:
                    compare = partial(data.engine.distances, costs=costs)
                    score = sum(data.judge(held, compare) for held in masks) / max(len(masks), 1)
                else:
                    score = -_objective(points.ravel(), scripts, start, penalty)[0]
                if score > best_score + self.tol:
                    best, best_score = turn, score
                    self.embedding_, self.costs_, self.prototypes_ = points, costs, rows[prototypes]
                self.converged_ = turn - best >= (_PATIENCE if is_auto else 1) or not points.size
                if self.converged_ or turn == self.max_iter:
                    break
                points = _move(points, scripts, start, penalty)
        self.history_, self.n_iter_ = np.array(history), len(history) - 1
        self.scale_ = self._measure_scale(data.sources, data.targets)
        warn_unless_converged(self)

    def _choose_prototypes(
        self, data: Classes, costs: EditCosts, prototypes: Array
    ) -> tuple[Array, Rankings]:
        """Improve the prototypes, and pair each item with the nearest of each side."""
        labels = data.labels
        d = _tiling.pairwise(data.engine.distances(data.sources, data.targets, costs), data.n_jobs)
        if not len(prototypes):
            prototypes = _prototypes.spread_out(d, labels, self.n_prototypes)
        prototypes = _prototypes.improve(d, labels, prototypes)
        alike, sides = labels[:, None] == labels[prototypes], []
        for wanted in (alike, ~alike):
            among = np.where(wanted, d[:, prototypes], np.inf)
            order = np.argsort(among, kind="stable")[:, :_PARTNERS]
            sides.append(np.where(np.take_along_axis(wanted, order, 1), prototypes[order], -1))
        return prototypes, Rankings.of_partners(np.arange(len(labels)), *sides)


def _objective(
    x: Array, scripts: FrozenScripts, start: Array, penalty: float
) -> tuple[float, Array]:
    loss, gradient = scripts.loss(x.reshape(start.shape))
    moved = x - start.ravel()
    return loss + penalty * moved @ moved, gradient.ravel() + 2 * penalty * moved


def _move(points: Array, scripts: FrozenScripts, start: Array, penalty: float) -> Array:
    fixed, options = (scripts, start, penalty), {"maxiter": _INNER_ITERATIONS}
    found = minimize(_objective, points.ravel(), fixed, "L-BFGS-B", jac=True, options=options)
    return found.x.reshape(points.shape)
