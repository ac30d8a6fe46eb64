"""Early stopping, for the learners that refine LMNN and can overfit."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...core._splits import Splitter
from ...core._voting import vote
from ...runtime import _tiling
from ...runtime._arrays import Array
from .._comparison import Comparison

_PATIENCE = 3


def hold_out(labels: Array, fraction: float | None, rng: np.random.Generator) -> Array:
    """Mark a fraction of each class, leaving it at least two rows."""
    if not fraction:
        return np.zeros(len(labels), bool)
    splitter = Splitter(labels, np.arange(len(labels)))
    return splitter.share(lambda n: min(int(n * fraction), max(n - 2, 0)), rng)


def score_stages(
    stages: Iterable[tuple[int, Comparison]], labels: Array, held: Array, k: int, n_jobs: int | None
) -> dict[int, float]:
    """Return the k-NN accuracy of the held rows at each stage, up to three past the best.

    Each stage compares the held rows with the others.
    """
    scores: dict[int, float] = {}
    for number, comparison in stages:
        winners, _ = vote(*_tiling.nearest(comparison, k, n_jobs), labels[~held], "uniform")
        scores[number] = float(np.mean(winners == labels[held]))
        if scores[number] == 1 or len(scores) - 1 - np.argmax([*scores.values()]) == _PATIENCE:
            break
    return scores


def best_stage(scores: dict[int, float]) -> int:
    """Return the earliest stage of highest score, or 0 if no rows could be held out."""
    return max(scores, key=scores.__getitem__, default=0)
