"""How good a similarity is, and what theory guarantees about a fitted model.

The bounds show how risk depends on margins, penalties and sample size. On samples of a practical
size they are nearly always vacuous, and say so; estimate accuracy on held-out data.
"""

from ._bound import Bound
from ._goodness import Goodness, goodness
from ._stability import stability_bound
from ._uniform import rademacher_bound, robustness_bound

__all__ = [
    "Bound",
    "Goodness",
    "goodness",
    "rademacher_bound",
    "robustness_bound",
    "stability_bound",
]
