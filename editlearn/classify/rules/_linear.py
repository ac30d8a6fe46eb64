"""A linear function of the similarities to landmarks, for classes or for a number."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, partial, reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np

from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._state import Axes, are_indices, is_number, is_scale, list_of, needed, require, stored
from ...fitting._metric import typical_scale
from ...learners._supervision import Supervision
from ...runtime._arrays import Array
from ...similarity._ridge import Basis, cholesky_ridge, nystrom_ridge, variance
from .._taxonomy import Taxonomy
from ._base import DecisionRule, TrainingSet
from ._constants import SHARPNESS
from ._views import Prepared, View

_SCALED = 300  # rows, whose distances give a scale
_BATCH = 1024  # rows, whose similarities to 2,000 landmarks take 16 MB


@stored(
    view=needed("view", View), scale=needed("scale", is_scale), weight=needed("weight", is_number)
)
class Similarity(NamedTuple):
    """``weight * exp(-distance / scale)``, for the distance under a view."""

    view: View
    scale: float
    weight: float = 1.0

    @classmethod
    def spanning(cls, view: View, distances: Array) -> Similarity:
        """Take the scale from some of the view's distances."""
        return cls(view, typical_scale(distances[:: len(distances) // _SCALED + 1]) / SHARPNESS)

    def of(self, distances: Array) -> Array:
        """Turn distances into similarities."""
        similarities = distances / -self.scale
        np.exp(similarities, out=similarities)
        similarities *= self.weight
        return similarities


@stored(kernel=needed("kernel", list_of(Similarity)), coef="coef", intercept="intercept")
class KernelModel(NamedTuple):
    """``K @ coef + intercept``, where K adds up some similarities of items to landmarks."""

    kernel: list[Similarity]
    coef: Array  # of shape (landmarks, classes), or for a number (landmarks,)
    intercept: Any  # for each class, or a number

    def _check_stored(self, axes: Axes) -> None:
        if is_number(self.intercept):
            axes.check("the coefficients of a linear model", self.coef, "?")
        else:
            axes.check("the coefficients of a linear model", self.coef, "?c")
            axes.check("the intercept of a linear model", self.intercept, "c")

    @classmethod
    def by_ridge(
        cls,
        kernel: list[Similarity],
        data: Supervision,
        landmarks: Array,
        others: Array,
        targets: Any,
        mean: Any,
        ridge: float,
        *,
        relative: bool = False,
        basis: Basis | None = None,
    ) -> KernelModel:
        """Fit a ridge regression of the targets about their mean, which becomes the intercept.

        There is a target, or a sparse row of them, for each item. The fit sees the rows `landmarks`
        and `others`. A `relative` ridge is a multiple of the variance of the similarities. If the
        landmarks' `basis` is given they may repeat, and only the distinct ones get coefficients.
        """
        chosen = data.sources.take(landmarks)
        chosen = chosen.take(np.unique(chosen.originals))
        similarities = cache(partial(_added, kernel, data.engine, chosen, data.n_jobs))
        more = ((similarities()(data.sources.take(k)), targets[k]) for k in _batches(others))
        job = targets[landmarks], more, mean
        if basis is None and all(each.view.is_definite for each in kernel):
            K = similarities()(chosen)
            ridge *= variance(K) if relative else 1.0
            return cls(kernel, cholesky_ridge(K, *job, ridge, data.n_jobs), mean)
        basis = basis or Basis.of(similarities()(chosen))
        ridge *= basis.variance if relative else 1.0
        return cls(kernel, nystrom_ridge(basis, *job, ridge, data.n_jobs), mean)

    def against(self, engine: Engine, landmarks: Encoded, n_jobs: int | None) -> Prepared:
        """Prepare to score items."""
        similarities = _added(self.kernel, engine, landmarks, n_jobs)

        def scores(items: Encoded) -> Array:
            found = np.zeros((len(items), *self.coef.shape[1:])) + self.intercept
            if self.kernel:
                for rows in _batches(np.arange(len(items))):
                    found[rows] += similarities(items.take(rows)) @ self.coef
            return found

        return scores


@stored(model=needed("model", KernelModel), landmarks=needed("landmarks", np.ndarray))
@dataclass(eq=False)
class LinearRule(DecisionRule):
    """A linear model whose landmarks are some training rows. Subclasses say how it is fitted."""

    model: KernelModel
    landmarks: Array

    def _check_stored(self, axes: Axes) -> None:
        fits = self.landmarks.shape == self.model.coef.shape[:1]
        require(fits, "a linear rule does not fit its landmarks")

    def fits(self, n_items: int, taxonomy: Taxonomy) -> bool:
        has_classes = self.model.coef.shape[1:] == taxonomy.classes.shape
        return has_classes and are_indices(self.landmarks, n_items)

    def prepare(self, known: TrainingSet) -> Prepared:
        return self.model.against(known.engine, known.encode(self.landmarks), known.n_jobs)

    def scores(self, known: TrainingSet, items: Encoded) -> Array:
        return known.prepared(self)(items)


def _added(kernel: list[Similarity], engine: Engine, landmarks: Encoded, n_jobs: int | None) -> Any:
    prepared = [(each, each.view.against(engine, landmarks, n_jobs)) for each in kernel]
    return lambda items: reduce(iadd, (each.of(distances(items)) for each, distances in prepared))


def _batches(rows: Array) -> list[Array]:
    return [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
