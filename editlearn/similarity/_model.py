"""What estimators share that compare items with landmarks."""

from __future__ import annotations

import warnings
from copy import copy
from typing import Any, Literal

import numpy as np
from sklearn.utils import get_tags

from .._errors import InputError, check_choice
from ..core._items import without_unlabelled
from ..core._state import is_collection, is_scale, needed, stored
from ..fitting._collections import count, take
from ..fitting._metric import fixed_pairs, thawed, typical_scale
from ..fitting._splits import WITH_GROUPS, group_options, groups_at
from ..runtime._arrays import Array
from ..runtime._limits import check_memory
from ._constants import MISFIT, SATURATED, SCALE_PAIRS
from ._function import DistanceFunction, SimilarityFunction
from ._landmarks import random_landmarks, sampled_medoids
from ._wrapper import MetricWrapper, as_metric, join


@stored(
    landmarks=needed("landmarks_", is_collection),
    scale=needed("scale_", lambda scale: scale is None or is_scale(scale)),
    landmark_indices="landmark_indices_",
)
class LandmarkModel(MetricWrapper):
    """An estimator that fits a metric, picks landmarks, and compares items with them."""

    n_landmarks: int | None
    landmarks: Any
    scale: float | Literal["auto"] | None
    normalize: Any
    landmarks_: Any
    landmark_indices_: Array
    scale_: float | None

    __metadata_request__fit = WITH_GROUPS

    def _template(self) -> Any:
        return self._as_metric(self.metric)

    def _as_metric(self, metric: Any) -> Any:
        return as_metric(metric, SimilarityFunction if self.scale is None else DistanceFunction)

    def _fit_landmarks(
        self, items: Any, y: Any, unlabeled: Any, groups: Array | None, rng: np.random.Generator
    ) -> None:
        """Fit the metric and pick landmarks. Items that `y` marks as unlabelled may be picked."""
        is_empty = isinstance(unlabeled, list | tuple) and not unlabeled
        if unlabeled is None or is_empty or getattr(unlabeled, "shape", ())[:1] == (0,):
            unlabeled = None
        else:
            unlabeled = self._read(unlabeled, "unlabeled")
        is_wanted = unlabeled is not None and self._template().takes_unlabeled
        pool = self._pool(items, unlabeled, is_wanted)
        if self._template().takes_unlabeled:
            self._fit_metric(items, y, **({"unlabeled": unlabeled} if is_wanted else {}))
        else:
            y, labelled, others = without_unlabelled(y, count(items))
            options = group_options(self._template(), groups_at(groups, labelled))
            self._fit_metric(take(items, labelled) if len(others) else items, y, **options)
        if self._normalizes:
            self.metric_ = _normalized(self.metric_)
        chosen = self._choose(pool, self.n_landmarks, rng)
        self.landmarks_, self.landmark_indices_ = take(pool, chosen), chosen
        self.scale_ = self._choose_scale(items)
        if self._normalizes:
            self.metric_.scale_ = self.scale_

    @property
    def _normalizes(self) -> bool:
        return bool(self.normalize)

    def _pool(self, items: Any, unlabeled: Any, has_other_use: bool) -> Any:
        """Return the items from which landmarks are picked."""
        if isinstance(self.landmarks, str):
            check_choice("landmarks (unless a collection)", self.landmarks, ("random", "medoids"))
            return items if unlabeled is None else join(items, unlabeled)
        if unlabeled is not None and not has_other_use:
            raise InputError("The landmarks are given, so unlabeled items have no use. Drop one.")
        given = self._read(self.landmarks, "landmarks")
        if not count(given):
            raise InputError("landmarks is empty. Give at least one item, or 'random'.")
        return given

    def _choose(self, pool: Any, wanted: int | None, rng: np.random.Generator) -> Array:
        size, wanted = count(pool), wanted or count(pool)
        if wanted >= size or not (isinstance(self.landmarks, str) and self.landmarks == "medoids"):
            return random_landmarks(size, wanted, rng)
        metric = self._comparer
        return sampled_medoids(size, wanted, lambda rows: metric.pairwise(take(pool, rows)), rng)

    def _choose_scale(self, items: Any) -> float | None:
        metric = self._comparer
        is_kept = self.scale is None or (self.scale == "auto" and metric.has_own_similarity)
        if is_kept and not self._normalizes:
            return None
        shape = count(items), count(self.landmarks_)
        size = min(SCALE_PAIRS, 4 * shape[0] * shape[1])
        first, second = fixed_pairs(*shape, size)
        typical = typical_scale(metric.paired(take(items, first), take(self.landmarks_, second)))
        if self.scale == "auto" or self.scale is None:
            own = None if self._normalizes else metric.known_scale
            return float(own) if own and typical < MISFIT * own else typical
        if typical > SATURATED * self.scale:
            warnings.warn(
                f"Items are typically {typical:.3g} apart, so at scale={self.scale} most "
                "similarities are the constant -1. Use scale='auto'.",
                stacklevel=4,
            )
        return float(self.scale)

    def _similarities(self, items: Any) -> Array:
        """Compare checked items with `landmarks_`."""
        shape = count(items), count(self.landmarks_)
        if not all(shape):
            return np.zeros(shape)
        what = f"The similarities of {shape[0]:,} items to {shape[1]:,} landmarks"
        check_memory(8 * shape[0] * shape[1], what, "Set n_landmarks, or take fewer items.")
        if self.scale_ is None:
            return self._comparer.similarity(items, self.landmarks_)
        values = self._comparer.pairwise(items, self.landmarks_)
        # 2 exp(-d / scale) - 1, without a second matrix
        np.exp(np.divide(values, -self.scale_, out=values), out=values)
        return np.subtract(np.multiply(values, 2, out=values), 1, out=values)


def _normalized(metric: Any) -> Any:
    """Return a copy of a fitted edit metric, frozen or not, that normalises."""
    if get_tags(metric).input_tags.two_d_array:
        raise InputError(
            "normalize divides by the cost of replacing one item with the other, which only an "
            "edit metric has. Leave it out."
        )
    return copy(thawed(metric)).set_params(normalize=True)
