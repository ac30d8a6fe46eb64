"""A sparse classifier's landmarks, and the part that each has in a decision."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..runtime._arrays import Array
from ..similarity._path import winners
from ._explanation import Contribution, Explanation, Landmark

_SHOWN = 5  # examples in an explanation


def landmarks_of(model: Any) -> list[Landmark]:
    """Return the landmarks of a fitted `SparseSimilarityClassifier`, in its own order."""
    places, classes = model.landmark_indices_.tolist(), model.classes_.tolist()
    # The files of earlier releases hold neither.
    labels = getattr(model, "landmark_labels_", [None] * len(places))
    ids = getattr(model, "landmark_ids_", None) or [str(place + 1) for place in places]
    weights = [dict(zip(classes, row, strict=True)) for row in _by_class(model.coef_).T.tolist()]
    return list(map(Landmark, places, model.landmarks_, labels, ids, weights))


def landmarks_by_class(model: Any) -> dict[Any, list[Landmark]]:
    """Return the landmarks of each class, the weightiest first."""
    groups: dict[Any, list[Landmark]] = {label: [] for label in model.classes_.tolist()}
    for landmark in sorted(landmarks_of(model), key=lambda each: -each.weights[each.group]):
        groups[landmark.group].append(landmark)
    return groups


def explained(model: Any, x: Any, similarities: Array, probability: float | None) -> Explanation:
    """Divide the score of an item's class among the landmarks."""
    [winner] = winners(similarities[None] @ model.coef_.T + model.intercept_)
    weights = _by_class(model.coef_)[winner]
    used = np.flatnonzero(weights)
    weights, own, means = weights[used], similarities[used], model._means[used]
    typical = means + _common_part(own - means, weights)
    parts, landmarks = weights * (own - typical), landmarks_of(model)
    contributions = []
    for k in np.argsort(-np.abs(parts), kind="stable"):
        landmark = landmarks[used[k]]
        part = Contribution(landmark.item, *map(float, (own[k], weights[k], parts[k])))
        part.index, part.label, part.id = landmark.index, landmark.label, landmark.id
        part.distance, part.typical = (_distance(s[k], model.scale_) for s in (own, typical))
        part._pair = model.metric_, x
        contributions.append(part)
    examples = [part for part in contributions if part.contribution > 0][:_SHOWN]
    why = Explanation(model.classes_.tolist()[winner], probability, examples)
    why.baseline = float(_by_class(model.intercept_)[winner] + weights @ means)
    why.contributions = contributions
    return why


def _by_class(rows: Array) -> Array:
    """Give two classes, which share a row, one each."""
    return np.concatenate([-rows, rows]) if len(rows) == 1 else rows


def _common_part(excess: Array, weights: Array) -> Array:
    """Return what an item's similarities have in common, as far as that leaves its score alone.

    An odd item is far from every landmark. Against the mean item, each would have a large part,
    and those of opposite weights would cancel.
    """
    if not len(weights):
        return excess
    return np.median(excess) * (1 - weights * weights.sum() / (weights @ weights))


def _distance(similarity: float, scale: float | None) -> float | None:
    if scale is None:
        return None
    with np.errstate(divide="ignore"):
        return float(scale * np.log(2 / np.maximum(similarity + 1, 0)))
