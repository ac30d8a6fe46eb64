"""LMNN with a nonlinear map, grown by gradient boosting."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY
from itertools import islice
from typing import Annotated

import numpy as np

from ...core._state import Axes, are_indices, require, shaped, stored
from ...fitting._estimator import Count, Positive, at_least, estimator
from ...fitting._regression_tree import RegressionTree
from ...runtime._arrays import Array
from ...runtime._progress import stage
from .._base import EmbeddingMetric
from .._comparison import LazyMatrix, squared_distances
from .._linalg import centred, principal_axes, reciprocal
from ..solvers._descent import SolverResult
from ..solvers._margins import LargeMargin
from ..solvers._models import Embedding, LinearMap
from ._validation import RefinedLMNN, Stages

_HALVINGS = 10
_TREES_A_STAGE = 10


def _grow(X: Array, outputs: Array, depth: int, rng: np.random.Generator) -> RegressionTree:
    from sklearn.tree import DecisionTreeRegressor

    # scikit-learn splits in single precision, which would lose large offsets and tiny scales.
    origin, scale = X.mean(axis=0), X.std(axis=0)
    regressor = DecisionTreeRegressor(max_depth=depth, random_state=int(rng.integers(2**31)))
    tree = RegressionTree.of(regressor.fit(centred(X) * reciprocal(scale), outputs).tree_)
    return tree._replace(thresholds=origin[tree.features] + scale[tree.features] * tree.thresholds)


@stored(
    linear_components=shaped("linear_components_", "kd"),
    trees="_trees",
    n_trees="n_trees_",
)
@estimator
class GBLMNN(RefinedLMNN, EmbeddingMetric):
    """Gradient-boosted LMNN (Kedem, Tyree, Weinberger, Sha and Lanckriet 2012).

    It minimises the objective of `LMNN` over the map ``L x + sum of regression trees``. L is
    LMNN's solution, and each tree is fitted to the negative gradient in the mapped rows.

    Parameters
    ----------
    n_neighbors, n_components, mu
        As for `LMNN`.
    max_trees : int, default=200
    max_depth : int, default=4
    learning_rate : float, default=0.05
        The step along each tree. It is halved for as long as it would raise the objective.
    validation_fraction : float or None, default=0.2
        A first fit holds out this share of each class, to find the number of trees with the best
        k-NN accuracy; the final fit uses every row. None grows `max_trees`.
    max_iter, tol, n_jobs, random_state, verbose
        As for `LMNN`. The first two govern the linear part. `random_state` picks the held rows.

    Attributes
    ----------
    linear_components_ : ndarray of shape (n_components, n_features)
    n_trees_ : int
    validation_scores_ : dict of int to float
        The held-out accuracy at each number of trees that was tried.
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`. The history runs through LMNN's iterations, and then the trees.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(60, noise=0.1, random_state=0)
    >>> metric = GBLMNN(max_trees=5, validation_fraction=None).fit(X, y)
    >>> metric.n_trees_, bool(metric.history_[-1] < metric.history_[-6])
    (5, True)
    """

    _: KW_ONLY
    max_trees: Annotated[int, at_least(0)] = 200
    max_depth: Count = 4
    learning_rate: Positive = 0.05

    def _check_stored(self, axes: Axes) -> None:
        for tree in getattr(self, "_trees", ()):
            axes.check("a tree's values", tree.values, "?k")
            require(are_indices(tree.features, axes["d"]), "a tree splits on no feature")

    def _refine(
        self, X: Array, labels: Array, held: Array, rng: np.random.Generator
    ) -> SolverResult:
        stages = self._stages(X[~held], labels[~held], X[held], rng)
        count = self._choose_steps(stages, labels, held, self.max_trees)

        linear, problem = self._fit_linear(X, labels)
        self.linear_components_, self._trees, history = linear.x, [], linear.history
        for tree, value in islice(self._boost(problem, X, X @ linear.x.T, rng), count):
            self._trees.append(tree)
            history.append(value)
        self.n_trees_ = len(self._trees)
        return linear._replace(history=history)

    def _fit_linear(self, X: Array, labels: Array) -> tuple[SolverResult, LargeMargin]:
        targets = self._targets(X, labels)
        solution = self._solve_linear(LinearMap(X), targets, labels, self.n_components)
        problem = LargeMargin(Embedding(), targets, labels, self.mu, self.n_jobs)
        return solution._replace(x=principal_axes(solution.x)), problem

    def _stages(self, X: Array, labels: Array, queries: Array, rng: np.random.Generator) -> Stages:
        linear, problem = self._fit_linear(X, labels)
        Z, mapped = X @ linear.x.T, queries @ linear.x.T
        yield 0, LazyMatrix(squared_distances, mapped, Z)
        trees = islice(self._boost(problem, X, Z, rng), self.max_trees)
        for count, (tree, _) in enumerate(trees, 1):
            Z, mapped = Z + tree.predict(X), mapped + tree.predict(queries)
            if count % _TREES_A_STAGE == 0 or count == self.max_trees:
                yield count, LazyMatrix(squared_distances, mapped, Z)

    def _boost(
        self, problem: LargeMargin, X: Array, Z: Array, rng: np.random.Generator
    ) -> Iterator[tuple[RegressionTree, float]]:
        """Yield each new tree and the objective after it, until no step along one helps."""
        problem.extend(Z)
        with stage("Boosting") as advance:
            while True:
                # Rounded hinges give the direction, since an optimum sits on their corners.
                tree = _grow(X, -problem.objective(Z, 1.0)[1], self.max_depth, rng)
                direction, before = tree.predict(X), problem.objective(Z, 0.0)[0]
                for step in self.learning_rate / 2 ** np.arange(_HALVINGS):
                    moved = Z + step * direction
                    if problem.objective(moved, 0.0)[0] < before:
                        problem.extend(moved)
                        if (after := problem.objective(moved, 0.0)[0]) < before:
                            break
                else:
                    return
                Z = moved
                problem.prune(Z)
                advance(1)
                yield tree._replace(values=step * tree.values), after

    def _embed(self, X: Array) -> Array:
        Z = X @ self.linear_components_.T
        for tree in self._trees:
            Z += tree.predict(X)
        return Z
