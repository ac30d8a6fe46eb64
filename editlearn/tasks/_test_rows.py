"""Choosing test rows, and how much they are worth when they are not independent."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import stats

from .._engines import encode_two
from .._errors import InputError
from ..fitting._splits import Splitter
from ..runtime._arrays import Array
from ..strings._nucleotides import other_strand

_LEVEL = 0.975  # of the upper end of a 95% interval


def copies_of(items: Any, both_strands: bool = False) -> Array:
    """Give each item the first that equals it, or perhaps its reverse complement."""
    if isinstance(items, np.ndarray):
        _, firsts, copies = np.unique(items, axis=0, return_index=True, return_inverse=True)
        return firsts[copies.ravel()]
    if both_strands:
        items = [_either_strand(item) if isinstance(item, str) else item for item in items]
    return encode_two(items, None)[1].originals


def _either_strand(text: str) -> str:
    other = other_strand(text)
    return min(other, other_strand(other))  # turned twice, RNA too is spelt as DNA


def hold_out(bundles: Array, strata: Array, share: float, seed: int) -> Array:
    """Mark about `share` of each stratum's copies or groups, given by first rows, as test rows."""
    firsts = np.random.default_rng(seed).permutation(np.unique(bundles))
    held = Splitter(strata, firsts, bundles).share(lambda n: min(max(round(share * n), 1), n - 1))
    if not held.any():
        raise InputError("There are too few distinct items to hold any out. Give more rows.")
    return held


def effective_size(correct: Array, copies: Array, groups: Array | None) -> float:
    """Return how many independent rows would tell an accuracy as well as these do.

    Copies are right or wrong together. How far a group's rows are is estimated from the spread
    between groups, with the allowance of Korn and Graubard for there being few.
    """
    size = _if_unanimous(copies)
    if groups is None:
        return size
    _, which, counts = np.unique(groups, return_inverse=True, return_counts=True)
    share, rows, least = correct.mean(), len(correct), _if_unanimous(groups)
    if len(counts) == 1 or share in (0, 1):  # there is no spread to estimate it from
        return min(size, least)
    excess = np.bincount(which, correct) - share * counts
    variance = excess @ excess / rows**2 * len(counts) / (len(counts) - 1)
    estimate = share * (1 - share) / max(variance, share * (1 - share) / rows)
    allowance = stats.t.ppf(_LEVEL, rows - 1) / stats.t.ppf(_LEVEL, len(counts) - 1)
    return min(size, max(estimate * allowance**2, least))


def _if_unanimous(bundles: Array) -> float:
    """Return Kish's effective size, for rows that agree within each bundle."""
    return len(bundles) ** 2 / float(np.sum(np.bincount(bundles) ** 2))


def wilson(share: float, size: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share of so many rows, which need be no whole number."""
    extra = float(stats.norm.ppf(_LEVEL)) ** 2 / size
    centre, reach = share + extra / 2, math.sqrt(extra * (share * (1 - share) + extra / 4))
    return max((centre - reach) / (1 + extra), 0.0), min((centre + reach) / (1 + extra), 1.0)
