"""All of the target against the best stretch of the source: infix, with the two exchanged."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._engine import Engine
from ..core._exchanged import ExchangedDistances, ExchangedScripts, ExchangedSums, transposed
from ..core._options import STRETCHES
from ..runtime._arrays import Array
from ..runtime._threads import run_here
from ._encoding import kind_of
from ._engine import StringEngine, encode_pair
from ._script import Steps, StringScript
from .models import model_for

_FREE = STRETCHES["infix"]
_INFIX = StringEngine(_FREE)


class ContainsEngine(Engine):
    """Edit distances in which the rest of the source is free."""

    has_gap_open = has_offsets = True
    is_reversible = has_places = False
    partial_side = "source"
    has_sums = False  # to descend on, which favours an empty stretch; EM exchanges the sides

    def encode(self, items: list[Any], name: str) -> Encoded:
        return _INFIX.encode(items, name)

    def distances(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, dtype: DTypeLike = np.float64
    ) -> ExchangedDistances:
        return ExchangedDistances(_INFIX.distances(targets, sources, transposed(costs), dtype))

    def distance(self, a: Any, b: Any, costs: EditCosts) -> float:
        _, _, x, y, code_count = encode_pair(a, b, costs)
        return model_for(transposed(costs), _FREE).distance(y, x, code_count)

    def gap_costs(self, items: Encoded, costs: EditCosts, *, insert: bool) -> Array:
        return _INFIX.gap_costs(items, transposed(costs), insert=not insert)

    def script(self, a: Any, b: Any, costs: EditCosts) -> StringScript:
        source, target, x, y, code_count = encode_pair(a, b, costs)
        back = run_here(model_for(transposed(costs), _FREE).trace, y, x, code_count)
        lengths = None if back.lengths is None else back.lengths[:, ::-1]
        places, whole = back.places[:, ::-1], (0, len(y))
        steps = Steps(places, back.prices, back.changes, whole, lengths, back.target_span)
        return StringScript(source, target, steps, kind_of(b))

    def fixed_scripts(
        self, sources: Encoded, targets: Encoded, costs: EditCosts
    ) -> ExchangedScripts:
        return ExchangedScripts(_INFIX.fixed_scripts(targets, sources, transposed(costs)))

    def sums(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, end_cost: float
    ) -> ExchangedSums:
        return ExchangedSums(_INFIX.sums(targets, sources, transposed(costs), end_cost))
