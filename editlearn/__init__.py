"""Edit distances with costs learned from data.

The public names are ``editlearn.__all__`` and ``editlearn.vectors.__all__``. Modules
and names that start with an underscore are private, and may change in any release.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__version__ = "0.1.0"

# Names load on first use: numba and scikit-learn take a second or more to import.
_HOMES = {
    "Dataset": "io._dataset",
    "Edge": "graphs._encoding",
    "EditCosts": "core._costs",
    "EditDistance": "learners._baseline",
    "EditOperation": "core._script",
    "EditScript": "core._script",
    "GESL": "learners._gesl",
    "InputError": "core._errors",
    "NeighborsClassifier": "classify._neighbors",
    "StochasticEditDistance": "learners._stochastic",
    "TimeLimitError": "core._errors",
    "TooLargeError": "core._errors",
    "Tree": "trees._tree",
    "chain_code": "strings._chain_code",
    "distance": "distances",
    "edit_script": "distances",
    "nearest": "distances",
    "paired_distances": "distances",
    "pairwise_distances": "distances",
    "read_dataset": "io._dataset",
}
__all__ = list(_HOMES)

if _TYPE_CHECKING:
    from . import vectors as vectors
    from .classify._neighbors import NeighborsClassifier as NeighborsClassifier
    from .core._costs import EditCosts as EditCosts
    from .core._errors import InputError as InputError
    from .core._errors import TimeLimitError as TimeLimitError
    from .core._errors import TooLargeError as TooLargeError
    from .core._script import EditOperation as EditOperation
    from .core._script import EditScript as EditScript
    from .distances import distance as distance
    from .distances import edit_script as edit_script
    from .distances import nearest as nearest
    from .distances import paired_distances as paired_distances
    from .distances import pairwise_distances as pairwise_distances
    from .graphs._encoding import Edge as Edge
    from .io._dataset import Dataset as Dataset
    from .io._dataset import read_dataset as read_dataset
    from .learners._baseline import EditDistance as EditDistance
    from .learners._gesl import GESL as GESL
    from .learners._stochastic import StochasticEditDistance as StochasticEditDistance
    from .strings._chain_code import chain_code as chain_code
    from .trees._tree import Tree as Tree
else:

    def __getattr__(name: str) -> object:
        if name == "vectors":
            return _import_module(".vectors", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'editlearn' has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(f".{_HOMES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
