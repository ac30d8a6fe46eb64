"""How good a similarity is, and what theory guarantees about a fitted model."""

from ._goodness import Goodness, goodness

__all__ = ["Goodness", "goodness"]
