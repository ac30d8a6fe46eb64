"""Edit distances with costs learned from data.

The public names are those in the ``__all__`` of this package, `bounds`, `io`, `plot` and `vectors`.
Modules and names that start with an underscore are private, and may change in any release.
"""

from ._lazy import attach as _attach

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = _attach(__name__)  # from __init__.pyi
