"""Edit distances with costs learned from data.

The public names are those in the ``__all__`` of this package, `bounds`, `io`, `plot` and `vectors`.
Modules and names that start with an underscore are private, and may change in any release.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__version__ = "0.1.0"

# Names load on first use: numba and scikit-learn take a second or more to import.
_HOMES = {
    "BEDL": "learners.bedl._estimator",
    "ContextEditDistance": "learners.context._estimator",
    "Dataset": "io.readers._dataset",
    "Edge": "graphs._encoding",
    "EditClassifier": "classify.auto._estimator",
    "EditClustering": "tasks._clustering",
    "EditCosts": "core._costs",
    "EditDistance": "learners._baseline",
    "EditMatcher": "tasks.matching._estimator",
    "EditNCA": "learners.nca._estimator",
    "EditOperation": "core._script",
    "EditRegressor": "tasks.regression._estimator",
    "EditScript": "core._script",
    "GESL": "learners.gesl._estimator",
    "Index": "search._index",
    "InputError": "_errors",
    "LocalAlignment": "learners.local._estimator",
    "NeighborsClassifier": "classify._neighbors",
    "NeighborsTransformer": "classify._graph",
    "Record": "core._record",
    "SimilarityMap": "similarity._map",
    "SparseSimilarityClassifier": "classify._sparse",
    "StochasticEditDistance": "learners.em._estimator",
    "Symbolizer": "shapes._symbolizer",
    "TimeLimitError": "_errors",
    "TooLargeError": "_errors",
    "Tree": "trees._tree",
    "chain_code": "shapes._chain_code",
    "diff": "diffs._diff",
    "distance": "distances",
    "dna_costs": "strings._nucleotides",
    "edit_script": "distances",
    "load": "io.model_file._container",
    "median": "tasks._median",
    "nearest": "distances",
    "paired_distances": "distances",
    "pairwise_distances": "distances",
    "read_dataset": "io.readers._dataset",
    "save": "io.model_file._container",
    "stroke_code": "shapes._strokes",
    "teds": "diffs._teds",
    "text_costs": "diffs._texts",
    "within": "search._index",
}
_MODULES = ("bounds", "io", "plot", "vectors")
__all__ = list(_HOMES)

if _TYPE_CHECKING:
    from . import bounds as bounds
    from . import io as io
    from . import plot as plot
    from . import vectors as vectors
    from ._errors import InputError as InputError
    from ._errors import TimeLimitError as TimeLimitError
    from ._errors import TooLargeError as TooLargeError
    from .classify._graph import NeighborsTransformer as NeighborsTransformer
    from .classify._neighbors import NeighborsClassifier as NeighborsClassifier
    from .classify._sparse import SparseSimilarityClassifier as SparseSimilarityClassifier
    from .classify.auto._estimator import EditClassifier as EditClassifier
    from .core._costs import EditCosts as EditCosts
    from .core._record import Record as Record
    from .core._script import EditOperation as EditOperation
    from .core._script import EditScript as EditScript
    from .diffs._diff import diff as diff
    from .diffs._teds import teds as teds
    from .diffs._texts import text_costs as text_costs
    from .distances import distance as distance
    from .distances import edit_script as edit_script
    from .distances import nearest as nearest
    from .distances import paired_distances as paired_distances
    from .distances import pairwise_distances as pairwise_distances
    from .graphs._encoding import Edge as Edge
    from .io.model_file._container import load as load
    from .io.model_file._container import save as save
    from .io.readers._dataset import Dataset as Dataset
    from .io.readers._dataset import read_dataset as read_dataset
    from .learners._baseline import EditDistance as EditDistance
    from .learners.bedl._estimator import BEDL as BEDL
    from .learners.context._estimator import ContextEditDistance as ContextEditDistance
    from .learners.em._estimator import StochasticEditDistance as StochasticEditDistance
    from .learners.gesl._estimator import GESL as GESL
    from .learners.local._estimator import LocalAlignment as LocalAlignment
    from .learners.nca._estimator import EditNCA as EditNCA
    from .search._index import Index as Index
    from .search._index import within as within
    from .shapes._chain_code import chain_code as chain_code
    from .shapes._strokes import stroke_code as stroke_code
    from .shapes._symbolizer import Symbolizer as Symbolizer
    from .similarity._map import SimilarityMap as SimilarityMap
    from .strings._nucleotides import dna_costs as dna_costs
    from .tasks._clustering import EditClustering as EditClustering
    from .tasks._median import median as median
    from .tasks.matching._estimator import EditMatcher as EditMatcher
    from .tasks.regression._estimator import EditRegressor as EditRegressor
    from .trees._tree import Tree as Tree
else:

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return _import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'editlearn' has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(f".{_HOMES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES, *_MODULES})
