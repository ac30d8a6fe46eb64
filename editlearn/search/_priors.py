"""Dissimilarities as log-odds, so that they add to how rare a reference is."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core._costs import check_costs
from ..core._errors import InputError, brief
from ..runtime._arrays import Array

_NATS_AN_EDIT = 7.0  # about as EM finds for misspellings: one edit weighs as a factor of 1,000


def nat_of(metric: Any) -> float:
    """Return the dissimilarity that stands for one nat, under a metric, some costs or None."""
    if (own := getattr(metric, "_nat", None)) is not None:
        return own
    table = check_costs(getattr(metric, "costs_", metric))._table
    edits = np.r_[table.core[~np.eye(len(table.core), dtype=bool)], table.other]
    usual = edits[(edits > 0) & (edits < np.inf)]
    return float(np.median(usual) if len(usual) else 1.0) / _NATS_AN_EDIT


def priors_of(weights: Any, metric: Any) -> Array:
    """Return what each reference costs for being rarer than the commonest."""
    try:
        values = np.asarray(weights, float)
    except (TypeError, ValueError):
        values = np.zeros(())
    if values.ndim != 1:
        raise InputError(f"weights must be a number for each reference, not {brief(weights)}.")
    for index in np.flatnonzero(~((values > 0) & (values < np.inf)))[:1]:
        raise InputError(
            f"weights[{index}] is {values[index]:g}, but must be positive. Add 1 to every count."
        )
    return nat_of(metric) * (np.log(values.max(initial=1e-300)) - np.log(values))
