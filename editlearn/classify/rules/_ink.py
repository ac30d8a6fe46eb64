"""The view of a drawing that forgets the order and the sense of its strokes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._state import is_scale, needed, stored
from ...runtime._arrays import Array
from ...shapes._geometry import blurred
from ._views import Prepared, View


@stored(reach=needed("reach", is_scale), turn=needed("turn", is_scale))
@dataclass(eq=False)
class Ink(View):
    """The squared Hellinger distance between blurred counts of ink, by square and by slope."""

    reach: float = 0.13  # of the blur, in sides of the board
    turn: float = 0.3  # and about so many radians

    def against(self, engine: Engine, landmarks: Encoded, n_jobs: int | None) -> Prepared:
        shares = blurred(self.reach, self.turn)
        blank = np.zeros_like(next(iter(shares.values())))

        def roots(items: Encoded) -> Array:
            table = np.array([blank, *(shares.get(s, blank) for s in items.symbols)])
            entries = np.ones(len(items.codes)), items.codes, items.offsets
            counts = sparse.csr_array(entries, (len(items), len(table))) @ table
            return np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300))

        known = roots(landmarks).T
        # Rounded, so that equal items are 0 apart and set no scale.
        return lambda items: 1 - (roots(items) @ known).round(12)
