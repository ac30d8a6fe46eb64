"""Data sets, model files, and costs to and from tables and Biopython."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

# Names load on first use, so that reading a document does not import scikit-learn.
_HOMES = {
    "Dataset": "readers._dataset",
    "LogOdds": "cost_tables._log_odds",
    "from_substitution_matrix": "cost_tables._substitution",
    "load": "model_file._container",
    "read_costs": "cost_tables._labelled",
    "read_dataset": "readers._dataset",
    "save": "model_file._container",
    "to_aligner": "cost_tables._substitution",
    "to_log_odds": "cost_tables._log_odds",
    "to_substitution_matrix": "cost_tables._substitution",
    "write_costs": "cost_tables._labelled",
}
__all__ = list(_HOMES)

if _TYPE_CHECKING:
    from .cost_tables._labelled import read_costs as read_costs
    from .cost_tables._labelled import write_costs as write_costs
    from .cost_tables._log_odds import LogOdds as LogOdds
    from .cost_tables._log_odds import to_log_odds as to_log_odds
    from .cost_tables._substitution import from_substitution_matrix as from_substitution_matrix
    from .cost_tables._substitution import to_aligner as to_aligner
    from .cost_tables._substitution import to_substitution_matrix as to_substitution_matrix
    from .model_file._container import load as load
    from .model_file._container import save as save
    from .readers._dataset import Dataset as Dataset
    from .readers._dataset import read_dataset as read_dataset
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'editlearn.io' has no attribute {name!r}")
        return getattr(_import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
