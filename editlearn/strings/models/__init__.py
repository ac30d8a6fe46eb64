"""Private: the edit models of sequences, one to a file, and the choice among them."""

from __future__ import annotations

from ...core._costs import EditCosts
from ...core._options import FreeEnds
from ...core._prices import are_unit, context_in
from ._affine import AffineModel
from ._base import EditModel
from ._context import ContextModel
from ._linear import LinearModel
from ._unit import UnitModel


def model_for(costs: EditCosts, free_ends: FreeEnds | None) -> EditModel:
    """Return the simplest model that can price these costs."""
    if context_in(costs):
        return ContextModel(costs, free_ends)
    if are_unit(costs):
        return UnitModel(costs, free_ends)
    return (AffineModel if costs.gap_open else LinearModel)(costs, free_ends)
