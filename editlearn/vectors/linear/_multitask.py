"""LMNN for several related tasks at once."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Annotated, Any, Self

import numpy as np

from ..._errors import InputError, brief, check_number, input_errors
from ...core._items import as_labels
from ...core._state import shaped, stored
from ...fitting._estimator import NonNegative, estimator
from ...fitting._splits import groups
from ...runtime._arrays import Array
from .._base import LinearMetric
from .._fixed import Mahalanobis, Minkowski
from .._learner import requested
from .._linalg import centred, principal_axes, scatter
from ..solvers._descent import Preconditioner, SolverResult
from ..solvers._models import Embedding, LinearMap, Pullback, frobenius_penalty, whitening
from ._lmnn import LargeMarginLearner


def _check_each_number(name: str, value: Any) -> None:
    if not isinstance(value, dict):
        check_number(f"{name} (unless a dict)", value)
        return
    for key, number in value.items():
        check_number(f"{name}[{brief(key)}]", number)


TaskWeights = Annotated[float | dict[Any, float], _check_each_number]


@stored(
    tasks="tasks_",
    task_components=shaped("task_components_", "t?d"),
    task_scales=shaped("_task_scales", "t"),
)
@estimator
class MultiTaskLMNN(LargeMarginLearner, LinearMetric):
    """Multi-task LMNN (Parameswaran and Weinberger 2010).

    Task t uses the matrix ``M_0 + M_t``. With the objective of `LMNN` taken inside each task::

        minimise  shared_penalty ||M_0 - I||^2 + sum_t (task_penalty_t ||M_t||^2 + LMNN_t)

    The tasks share their features, but need not share their classes. `for_task` gives the metric
    of a task. The estimator itself compares by M_0, which suits a new task, or by ``M_0 + M_1``
    if there is only one task.

    Parameters
    ----------
    n_neighbors, mu
        As for `LMNN`.
    shared_penalty : float, default=1.0
        A large value keeps M_0 at the identity, and so parts the tasks.
    task_penalty : float or dict, default=1.0
        One weight for all tasks, or a weight for each by its name. A large value holds a task to
        the shared metric, which suits one with few rows.
    max_iter, tol, n_jobs, random_state, verbose
        As for `LMNN`.

    Attributes
    ----------
    tasks_ : ndarray of shape (n_tasks,)
    task_components_ : ndarray of shape (n_tasks, n_features, n_features)
        A factor of each task's whole matrix.
    components_ : ndarray of shape (n_features, n_features)
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> metric = MultiTaskLMNN().fit(X, y, tasks=["spring", "autumn"] * 75)
    >>> metric.for_task("spring").pairwise(X[:2], X).shape
    (2, 150)
    """

    _: KW_ONLY
    shared_penalty: NonNegative = 1.0
    task_penalty: TaskWeights = 1.0

    __metadata_request__fit = requested("tasks")

    def fit(self, X: Any, y: Any, tasks: Any = None) -> Self:
        """Learn from class labels, comparing only rows of the same task.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        tasks : array-like of shape (n_rows,), optional
            The name or number of each row's task. By default there is one task, 0.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            X, labels = self._read_labelled(X, y)
            with input_errors("tasks, which is read as y is"):
                self.tasks_, codes = as_labels([0] * len(X) if tasks is None else tasks, len(X))
            for task, rows in zip(self.tasks_.tolist(), groups(codes), strict=True):
                if not 1 < len(np.unique(labels[rows])) < len(rows):
                    raise InputError(
                        f"Task {brief(task)} needs at least two classes, one of them with two rows."
                    )
            return self._finish(self._fit(X, labels, rng, codes), X)

    def for_task(self, task: Any) -> Mahalanobis:
        """Return the fitted metric of one task.

        Parameters
        ----------
        task : one of `tasks_`

        Returns
        -------
        Mahalanobis
        """
        self._require_model()
        known = self.tasks_.tolist()
        if task not in known:
            raise InputError(f"There is no task {brief(task)}. The tasks are {brief(known)}.")
        L = self.task_components_[known.index(task)]
        metric = Mahalanobis(L.T @ L, n_jobs=self.n_jobs)
        metric.components_, metric.scale_ = L, float(self._task_scales[known.index(task)])
        metric.n_features_in_ = self.n_features_in_
        if hasattr(self, "feature_names_in_"):
            metric.feature_names_in_ = self.feature_names_in_
        return metric

    def _task_penalties(self) -> Array:
        given, names = self.task_penalty, self.tasks_.tolist()
        if not isinstance(given, dict):
            return np.full(len(names), float(given))
        if missing := [name for name in names if name not in given]:
            raise InputError(
                f"task_penalty has no weight for the tasks {brief(missing)}, only for "
                f"{brief(list(given))}. Give one for each task, or one number for all."
            )
        return np.array([given[name] for name in names], float)

    def _fit(
        self, X: Array, labels: Array, rng: np.random.Generator, tasks: Array | None = None
    ) -> SolverResult:
        rows = [np.arange(len(X))] if tasks is None else groups(tasks)
        model = _SharedAndOwn(X, rows, self.shared_penalty, self._task_penalties())
        targets = self._targets(X, labels, tasks)
        start = model.rescaled(np.tile(LinearMap(X).standardizer(), (len(rows) + 1, 1, 1)), targets)
        # Near the identity, unless that would let a column in large units drown the rest.
        start = np.minimum(start, 1.0)
        start[0] = np.diag(2 / np.maximum(X.std(axis=0), 2))
        precondition = model.preconditioner(targets)
        solution = self._solve(model, start, targets, labels, precondition, tasks=tasks)

        shared, *own = solution.x
        self.task_components_ = np.array([principal_axes(np.vstack([shared, L])) for L in own])
        self._task_scales = np.array(
            [
                Minkowski().fit(X[task] @ L.T).scale_
                for task, L in zip(rows, self.task_components_, strict=True)
            ]
        )
        self.components_ = principal_axes(shared) if len(rows) > 1 else self.task_components_[0]
        return solution


class _SharedAndOwn(Embedding):
    """Maps a row of task t to ``(L_0 row, L_t row)``."""

    def __init__(self, X: Array, rows: list[Array], shared: float, own: Array) -> None:
        self.X, self._rows, self._shared = centred(X), rows, shared
        # The factors that have each weight are penalised and preconditioned as one stack.
        self._own = {weight: 1 + np.flatnonzero(own == weight) for weight in own.tolist()}

    def embed(self, x: Array) -> tuple[Array, Pullback]:
        X, width = self.X, self.X.shape[1]
        Z = np.empty((len(X), 2 * width))
        Z[:, :width] = X @ x[0].T
        for rows, L in zip(self._rows, x[1:], strict=True):
            Z[rows, width:] = X[rows] @ L.T

        def pullback(gradient: Array) -> Array:
            own = [gradient[rows, width:].T @ X[rows] for rows in self._rows]
            return np.array([gradient[:, :width].T @ X, *own])

        return Z, pullback

    def penalty(self, x: Array) -> tuple[float, Array]:
        shared, of_shared = frobenius_penalty(x[:1], np.eye(x.shape[-1]))
        total, gradient = self._shared * shared, np.empty_like(x)
        gradient[:1] = self._shared * of_shared
        for weight, factors in self._own.items():
            own, of_own = frobenius_penalty(x[factors])
            total, gradient[factors] = total + weight * own, weight * of_own
        return total, gradient

    def preconditioner(self, targets: Array) -> Preconditioner:
        spread, identity = scatter(self.X, targets), np.eye(self.X.shape[1])
        shared = whitening(spread, self.X, 4 * self._shared * identity)
        own = {w: whitening(spread / len(self._rows), self.X, w * identity) for w in self._own}

        def precondition(gradient: Array) -> Array:
            result = np.empty_like(gradient)
            result[:1] = shared(gradient[:1])
            for weight, factors in self._own.items():
                result[factors] = own[weight](gradient[factors])
            return result

        return precondition
