"""What engines and learners need of `EditCosts`, beyond what users see."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..runtime._arrays import Array
from ._context import Codes, Context
from ._costs import EditCosts
from ._counts import join_parameters, split_parameters
from ._table import Table


def table_of(costs: EditCosts) -> Table:
    """Return the costs as kernels take them."""
    return costs._table


def codes_of(costs: EditCosts) -> Codes:
    """Return the code of each symbol of the alphabet."""
    return costs._codes


def context_in(costs: EditCosts) -> Context:
    """Return the rules, the swap and the changes by context."""
    return costs._context


def long_symbol_in(costs: EditCosts) -> Hashable:
    """Return a symbol that no character of a text can equal, if there is one."""
    return costs._long_symbol


def are_unit(costs: EditCosts) -> bool:
    """Tell whether each edit that is allowed at all costs 1."""
    return costs._is_unit


def allow_all_gaps(costs: EditCosts) -> bool:
    """Tell whether every symbol can be deleted and inserted."""
    table = costs._table
    others = [] if costs._strict else [table.other]
    return bool(np.isfinite(np.r_[table.core[0], table.core[:, 0], table.values, others]).all())


def typical_edit(costs: EditCosts) -> float:
    """Return the median cost of the edits that are neither free nor forbidden."""
    table = costs._table
    edits = np.r_[table.core[~np.eye(len(table.core), dtype=bool)], table.other]
    usual = edits[(edits > 0) & (edits < np.inf)]
    return float(np.median(usual) if len(usual) else 1.0)


def replaced(costs: EditCosts, **changes: Any) -> EditCosts:
    """Return a copy with some arguments of the constructor changed, and all else kept."""
    return costs._replace(**changes)


def with_context(costs: EditCosts, context: Context) -> EditCosts:
    """Return the same matrix with other rules and context."""
    return costs._in_context(context)


def parameters_of(costs: EditCosts) -> Array:
    """Return all that a learner may move, as one vector in the order of `Counts.flat`."""
    return join_parameters(costs.gap_open, costs.matrix)


def with_parameters(costs: EditCosts, parameters: Array, **changes: Any) -> EditCosts:
    """Undo `parameters_of`."""
    gap_open, matrix = split_parameters(parameters)
    return costs._replace(gap_open=gap_open, matrix=matrix, **changes)
