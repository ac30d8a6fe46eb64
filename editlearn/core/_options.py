"""How items are to be compared, apart from the costs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from ._costs import EditCosts

Strand = Literal["forward", "both"]


class Options(NamedTuple):
    """The arguments of a verb or metric that choose its engine; `distance` describes them."""

    method: str | None = None
    strand: Strand = "forward"
    edge_costs: EditCosts | None = None
    time_limit: float | None = None


class FreeEnds(NamedTuple):
    """Which ends of a target an alignment may leave out, at no cost. None stands for neither."""

    start: bool
    end: bool


DEFAULTS = Options()
STRETCHES = {
    "infix": FreeEnds(start=True, end=True),
    "prefix": FreeEnds(start=False, end=True),
    "suffix": FreeEnds(start=True, end=False),
}
PARTIAL = (*STRETCHES, "contains")  # the methods that align one item whole, and part of the other
