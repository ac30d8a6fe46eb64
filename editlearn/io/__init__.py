"""Data sets, model files, and costs to and from tables and Biopython."""

from .._lazy import attach as _attach

__getattr__, __dir__, __all__ = _attach(__name__)  # from __init__.pyi
