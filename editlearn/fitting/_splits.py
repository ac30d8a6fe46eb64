"""Grouping rows by class, and holding some of them out."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._errors import InputError, InputTypeError, Place
from ..core._items import as_list
from ..core._record import is_missing
from ..runtime._arrays import Array, firsts_of

WITH_GROUPS = {"groups": True}  # so that scikit-learn's metadata routing passes them unasked


def groups(keys: Array) -> list[Array]:
    """Return the rows of each distinct key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def as_groups(names: Any, count: int) -> Array | None:
    """Check the argument `groups`, and give each row the first row of its group.

    One group for all the rows, or one for each, says nothing, and so counts as none.
    """
    if names is None:
        return None
    names = as_list(names, "groups")
    if len(names) != count:
        raise InputError(f"There are {count} rows but {len(names)} groups; give one for each.")
    for row, name in enumerate(names):
        if is_missing(name):
            raise InputError(Place("groups[{}]", row), " is missing. Give that row a group.")
        if not np.isscalar(name):
            raise InputTypeError(Place("groups[{}]", row), " must be a name or a number.")
    return firsts_of(names) if 1 < len(set(names)) < count else None


def groups_at(groups: Array | None, rows: Array) -> Array | None:
    """Return the groups of some rows, as `as_groups` gives them."""
    return None if groups is None else as_groups(groups[rows], len(rows))


def count_groups(keys: Array, groups: Array) -> Array:
    """Count, for each row, the groups in which its key occurs."""
    return np.bincount(np.unique([keys, groups], axis=1)[0])[keys]


def are_alone(labels: Array, groups: Array) -> Array:
    """Mark the rows whose class lies within one group, and so is unknown once that is held out."""
    return count_groups(labels, groups) == 1


def across_classes(groups: Array | None, labels: Array) -> Array | None:
    """Return the groups, unless holding them out would mostly hold out whole classes."""
    if groups is None or are_alone(labels, groups).mean() <= 0.5:
        return groups
    warnings.warn(
        "Most classes lie within one group, so the fit is validated on rows, and may be too sure "
        "of a new group. Give each class several groups.",
        stacklevel=3,
    )
    return None


def group_options(model: Any, groups: Any) -> dict[str, Any]:
    """Return the keywords that take groups to whatever validates within a model's `fit`."""
    from sklearn.utils.validation import has_fit_parameter

    if groups is None:
        return {}
    if hasattr(model, "steps"):
        return {f"{name}__groups": groups for name, s in model.steps if group_options(s, groups)}
    if has_fit_parameter(model, "options"):  # which go to its metric
        return group_options(getattr(model, "metric", None), groups)
    return {"groups": groups} if has_fit_parameter(model, "groups") else {}


def shared_strata(labels: Array, groups: Array) -> Array:
    """Return each row's class, or -1 if its group has several: a writer belongs to no letter."""
    return np.where(np.isin(groups, groups[labels != labels[groups]]), -1, labels)


class Splitter:
    """Marks rows to hold out, evenly over strata such as classes.

    `order` lists the rows that may be held out, in the random order in which they are taken. Where
    `originals` gives each row the first of its copies or of its group, `order` lists only such
    first rows, and the rest go with them: a model would otherwise be tested on what it has seen.
    """

    def __init__(self, strata: Array, order: Array, originals: Array | None = None) -> None:
        self._strata = [order[places] for places in groups(strata[order])]
        self._originals = np.arange(len(strata)) if originals is None else originals

    def folds(self, count: int) -> list[Array]:
        """Deal the rows out, a stratum after another, and return a mask for each fold with any."""
        rows = np.concatenate(self._strata)
        return [self._mask([rows[fold::count]]) for fold in range(min(count, len(rows)))]

    def share(self, size: Callable[[int], int], rng: np.random.Generator | None = None) -> Array:
        """Mark ``size(n)`` of each stratum's n rows: its first, or else some that `rng` draws."""
        sizes = ((rows, size(len(rows))) for rows in self._strata)
        return self._mask(
            rows[:n] if rng is None else rng.choice(rows, n, replace=False) for rows, n in sizes
        )

    def _mask(self, parts: Iterable[Array]) -> Array:
        return np.isin(self._originals, np.concatenate(list(parts)))
