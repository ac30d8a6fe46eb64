"""How items are to be compared, apart from the costs."""

from __future__ import annotations

from typing import NamedTuple

from ._costs import EditCosts


class Options(NamedTuple):
    """The arguments of a verb or metric that choose its engine; `distance` describes them."""

    method: str | None = None
    edge_costs: EditCosts | None = None
    time_limit: float | None = None


DEFAULTS = Options()
