"""Edit costs learned by a convex problem over frozen scripts."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy import sparse

from ..._errors import InputTypeError, brief, check_choice, check_number
from ..._measure import Measure
from ...core._costs import EditCosts
from ...core._options import Strand
from ...core._state import stored
from ...fitting._estimator import Count, Fraction, NonNegative, Positive, estimator
from ...fitting._metric import as_generator, warn_unless_converged
from ...runtime._arrays import Array
from ...runtime._blas import one_thread
from ...runtime._progress import stage
from .._ranking import RankingMetric, loses
from .._supervision import Rankings, Supervision
from ._margin_problem import MarginProblem, solve, solve_with_cvxpy
from ._script_counts import ScriptCounts

_BETAS = {
    "relative": (math.inf, 1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5),
    "absolute": (10.0, 1.0, 1e-1, 1e-2, 1e-3, 1e-4),
}
_ROUGH_TOL = 1e-3  # enough for validation
_PATIENCE = 2  # stop lowering beta after this many values that are worse than the best


@stored(
    beta="beta_",
    validation_scores="validation_scores_",
    objective="objective_",
    thresholds="thresholds_",
)
@estimator
class GESL(RankingMetric):
    """Good edit similarity learning (Bellet, Habrard and Sebban 2012).

    Each training pair's cheapest script, by default under unit costs U, is frozen, so that its
    cost e is linear in the cost matrix C and learning is convex. With ``margin="relative"``, an
    item should be nearer to its classmates j than to its neighbours k of other classes::

        minimise  mean huber(1 + (e(i, j) - e(i, k)) / m) + beta ||C - U||^2,     C >= 0

    where m is half the typical spread of those distances. ``margin="absolute"`` is the paper's
    problem, with one threshold for all pairs. It suits two classes and a linear classifier, and
    can do harm with many classes and nearest neighbours::

        minimise  mean([e - B2]+ if similar else [B1 - e]+) + beta ||C||^2,     C >= 0
        with  B1 - B2 = ln((1 + gamma) / (1 - gamma))  and  0 <= B2 <= ln 2 <= B1

    Given only similar pairs, each observed item's nearest other references are dissimilar.

    Parameters
    ----------
    margin : {"relative", "absolute"}, default="relative"
    scoring : {"optimal", "fixed_script"}, default="optimal"
        Compare by the edit distance under `costs_`, or, as the paper does, by e, which is never
        smaller.
    beta : float or "auto", default="auto"
        The penalty. "auto" lowers it tenfold at a time and keeps the value that does best on
        held-out training rows. With a relative margin it starts at ``inf``: unit costs.
    gamma : float, default=0.5
        The margin of the absolute problem, between 0 and 1.
    loss : {"hinge", "logistic"}, default="hinge"
        "logistic" replaces the hinge, or its Huber form, by ``ln(1 + exp(.))``.
    n_neighbors : int, optional
        Similar and dissimilar partners for each item: by default 5 of each with a relative
        margin and 10 with an absolute one.
    pairing : {"nearest", "levenshtein", "random"}, optional
        How `fit` picks partners: the nearest of the same and of other classes (the default with
        a relative margin), the nearest of the same and the farthest of other classes (the
        default with an absolute one), or at random.
    symmetric : bool, default=False
        Give each edit the cost of its reverse, which makes the dissimilarity symmetric.
    zero_diagonal : bool, optional
        Keep matches free. By default they are with a relative margin only.
    max_symbols : int, default=1000
        Only this many of the commonest symbols get costs of their own; the rest share one.
    solver : {"lbfgs", "cvxpy"}, default="lbfgs"
        Our solver, or cvxpy as a reference for small problems.
    max_iter : int, default=10000
    tol : float, default=1e-6
        Stop when the duality gap is at most this fraction of the objective.
    method, strand
        As for `distance`.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator, RandomState or None, default=0
        Chooses the held-out rows and random partners.
    verbose : bool, default=False
        Draw progress bars on standard error.
    rounded : bool, default=True
        Validate with, and end on, `EditCosts.rounded` costs, which are about ten times as fast,
        unless the held-out rows show a loss. False keeps full precision, as does any `margin`,
        `scoring` or `beta` but the default.
    effort : float, default=1.0
        Multiplies the budget of work. To keep to it, partners are sought in a sample of a large
        set, and long items are validated on fewer rows. An absolute margin has no budget.
    script_costs : EditCosts, optional
        Freeze the scripts that are cheapest under these costs, in `fit` and for
        ``scoring="fixed_script"``. Give the `costs_` of one fit to the next to iterate. Partners
        and the penalty still go by unit costs. If these costs were learned from the same rows,
        `validation_scores_` are optimistic.
    normalize : bool, default=False
        Divide dissimilarities as `distance` does, so that they lie between 0 and 1.
        Costs are learned as without it.

    Attributes
    ----------
    costs_ : EditCosts
        An edit that no training script used keeps its prior cost: 1 with a relative margin,
        0 with an absolute one. A symbol never seen matches itself for free, and its edits cost
        the mean of the learned edits, or the shared cost if `max_symbols` was exceeded.
    beta_ : float
    validation_scores_ : dict of float to float
        The held-out score of each beta tried; empty if beta was given.
    thresholds_ : (float, float) or None
        B1 and B2 of the absolute problem.
    scale_ : float
        The median dissimilarity between training items; 1 with an absolute margin.
    objective_ : float
    history_ : ndarray of shape (n_iter_ + 1,)
        The objective at the start and after each iteration. cvxpy counts as one.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> X = ["axa", "aya", "axxa", "ayya", "bxa", "bya", "bxxa", "byya"]
    >>> costs = GESL(beta=0.01).fit(X, [0, 0, 0, 0, 1, 1, 1, 1]).costs_
    >>> costs["x", "y"] < 1 < costs["a", "b"]
    True
    >>> again = GESL(beta=0.01, script_costs=costs).fit(X, [0, 0, 0, 0, 1, 1, 1, 1])
    >>> again.costs_["x", "y"] < 1
    True
    """

    margin: Literal["relative", "absolute"] = "relative"
    scoring: Literal["optimal", "fixed_script"] = "optimal"
    _: KW_ONLY
    beta: float | Literal["auto"] = "auto"
    gamma: Fraction = 0.5
    loss: Literal["hinge", "logistic"] = "hinge"
    n_neighbors: Count | None = None
    pairing: Literal["nearest", "levenshtein", "random"] | None = None
    symmetric: bool = False
    zero_diagonal: bool | None = None
    max_symbols: Count = 1000
    solver: Literal["lbfgs", "cvxpy"] = "lbfgs"
    max_iter: Count = 10_000
    tol: NonNegative = 1e-6
    method: str | None = None
    strand: Strand = "forward"
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False
    rounded: bool = True
    effort: Positive = 1.0
    script_costs: EditCosts | None = None
    normalize: bool = False

    @property
    def _relative(self) -> bool:
        return self.margin == "relative"

    def _fit(self, data: Supervision) -> None:
        rng = as_generator(self.random_state)
        data = data if self._relative else replace(data, effort=math.inf)  # as in the paper
        k = self.n_neighbors or (5 if self._relative else 10)
        pairs = data.rankings(
            k, self.pairing or ("nearest" if self._relative else "levenshtein"), rng
        )
        scripts = ScriptCounts(
            data,
            pairs.first,
            pairs.second,
            data.alphabet(self.max_symbols),
            symmetric=self.symmetric,
            zero_diagonal=self._relative if self.zero_diagonal is None else self.zero_diagonal,
            script_costs=self.script_costs,
        )
        with one_thread():
            scores: dict[float, float] = {}
            rounds = False
            if self.beta == "auto":
                scores, rounds = self._validate(data, pairs, scripts, rng)
            beta = max(scores, key=scores.__getitem__) if scores else float(self.beta)
            problem = self._problem(pairs, scripts, np.ones(len(pairs.first), bool))
            if self.solver == "cvxpy":
                solution = solve_with_cvxpy(problem, beta, self.max_iter)
            else:
                solution = solve(problem, beta, self.max_iter, self.tol)

        self.costs_ = self._costs(scripts, solution.x, rounds)
        self.beta_, self.validation_scores_ = beta, scores
        self.history_, self.objective_ = np.array(solution.history), solution.history[-1]
        self.n_iter_, self.converged_ = len(solution.history) - 1, solution.converged
        self.thresholds_, self.scale_ = None, 1.0
        if self._relative or self.normalize:
            self.scale_ = self._measure_scale(data.sources, data.targets)
        if not self._relative:
            self.thresholds_ = float(solution.x[-1] + _gap(self.gamma)), float(solution.x[-1])
        warn_unless_converged(self)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.beta != "auto":
            check_number('beta (unless "auto")', self.beta, zero=False, infinite=self._relative)
        if not isinstance(self.script_costs, EditCosts | None):
            raise InputTypeError(
                f"script_costs must be an EditCosts or None, not {brief(self.script_costs)}. "
                "Pass a fitted metric's costs_."
            )

    def _validate(
        self, data: Supervision, pairs: Rankings, scripts: ScriptCounts, rng: np.random.Generator
    ) -> tuple[dict[float, float], bool]:
        """Score falling values of beta on held-out rows, and tell whether to round the costs.

        Each fit starts from the last.
        """
        folds = [
            (held, self._problem(pairs, scripts, data.unheld(held, pairs)))
            for held in data.folds(rng)
        ]
        folds = [(held, problem) for held, problem in folds if len(problem.offset)]
        if not folds:
            return {1.0: math.nan}, False
        masks, problems = [held for held, _ in folds], [problem for _, problem in folds]
        rounds = self.rounded and self._relative and self.scoring == "optimal"

        def judge(solutions: list[Array], rounded: bool) -> float:
            costs = (self._costs(scripts, x, rounded) for x in solutions)
            measures = (self._scoring_by(each).but(normalize=False) for each in costs)
            compares = (partial(measure.scorer, dtype=np.float32) for measure in measures)
            return data.judge_folds(masks, compares)

        betas = _BETAS[self.margin]
        scores: dict[float, float] = {}
        best = solutions = [problem.prior for problem in problems]
        with stage("Validating the penalty", len(betas)) as advance:
            for beta in betas:
                solutions = [
                    solve(problem, beta, self.max_iter, _ROUGH_TOL, start).x
                    for problem, start in zip(problems, solutions, strict=True)
                ]
                scores[beta] = judge(solutions, rounds)
                advance(1)
                if beta == max(scores, key=scores.__getitem__):
                    best = solutions
                if max(list(scores.values())[-_PATIENCE:]) < max(scores.values()):
                    break
        return scores, rounds and not loses(judge(best, False), max(scores.values()), masks)

    def _problem(self, pairs: Rankings, scripts: ScriptCounts, usable: Array) -> MarginProblem:
        if self._relative:
            return _relative_problem(pairs, scripts, usable, self.loss)
        return _absolute_problem(pairs, scripts, usable, self.loss, self.gamma)

    def _costs(self, scripts: ScriptCounts, x: Array, rounded: bool) -> EditCosts:
        costs = scripts.costs(x if self._relative else x[:-1], unused=float(self._relative))
        return costs.rounded() if rounded else costs

    def _measure(self) -> Measure:
        return self._scoring_by(self.costs_)

    def _scoring_by(self, costs: EditCosts) -> Measure:
        check_choice("scoring", self.scoring, ("optimal", "fixed_script"))
        if self.scoring == "optimal":
            return self._under(costs)
        scoring = "frozen_both_ways" if self.symmetric else "frozen"
        return self._under(costs, scoring=scoring, script_costs=self.script_costs)


def _gap(gamma: float) -> float:
    """Return B1 - B2: the distances at which ``2 exp(-e) - 1`` is -gamma and +gamma."""
    return math.log((1 + gamma) / (1 - gamma))


def _relative_problem(
    pairs: Rankings, scripts: ScriptCounts, usable: Array, loss: str
) -> MarginProblem:
    """Put a hinge on each near and far pair of a row, if both are usable."""
    distances = np.append(scripts.counts @ scripts.unit, np.nan)
    spreads = np.nanstd(distances[np.hstack([pairs.near, pairs.far])], axis=1)
    margin = max(np.median(spreads) / 2, 0.5)

    usable = np.append(usable, False)
    near, far = np.broadcast_arrays(pairs.near[:, :, None], pairs.far[:, None, :])
    both = usable[near] & usable[far]
    pick = sparse.eye_array(len(pairs.first), format="csr")
    size = len(scripts.unit)
    return MarginProblem(
        features=scripts.counts,
        mix=(pick[near[both]] - pick[far[both]]) / margin,
        offset=np.ones(both.sum()),
        loss="huber" if loss == "hinge" else "logistic",
        weight=scripts.entries,
        prior=scripts.unit,
        lower=np.zeros(size),
        upper=np.full(size, np.inf),
    )


def _absolute_problem(
    pairs: Rankings, scripts: ScriptCounts, usable: Array, loss: Any, gamma: float
) -> MarginProblem:
    """Put a hinge on each usable pair. The last variable is B2."""
    similar = pairs.similar[usable]
    size = len(scripts.unit)
    lowest = max(0.0, math.log(2) - _gap(gamma))
    return MarginProblem(
        features=sparse.hstack([scripts.counts[usable], -np.ones((len(similar), 1))], "csr"),
        mix=sparse.diags_array(np.where(similar, 1.0, -1.0), format="csr"),
        offset=np.where(similar, 0.0, _gap(gamma)),
        loss=loss,
        weight=np.append(scripts.entries, 0.0),
        prior=np.append(np.zeros(size), lowest),
        lower=np.append(np.zeros(size), lowest),
        upper=np.append(np.full(size, np.inf), math.log(2)),
    )
