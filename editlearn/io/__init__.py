"""Data sets, model files, and costs to and from tables and Biopython."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

# Names load on first use, so that reading a document does not import scikit-learn.
_HOMES = {
    "Dataset": "_dataset",
    "from_substitution_matrix": "_substitution",
    "load": "_model",
    "read_costs": "_costs",
    "read_dataset": "_dataset",
    "save": "_model",
    "to_aligner": "_substitution",
    "to_substitution_matrix": "_substitution",
    "write_costs": "_costs",
}
__all__ = list(_HOMES)

if _TYPE_CHECKING:
    from ._costs import read_costs as read_costs
    from ._costs import write_costs as write_costs
    from ._dataset import Dataset as Dataset
    from ._dataset import read_dataset as read_dataset
    from ._model import load as load
    from ._model import save as save
    from ._substitution import from_substitution_matrix as from_substitution_matrix
    from ._substitution import to_aligner as to_aligner
    from ._substitution import to_substitution_matrix as to_substitution_matrix
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'editlearn.io' has no attribute {name!r}")
        return getattr(_import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
