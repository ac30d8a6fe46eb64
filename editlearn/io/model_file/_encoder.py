"""A model as JSON and arrays. `_decoder` is the inverse, and docs/model-format.md specifies it."""

from __future__ import annotations

import math
import sys
from collections import UserList
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import MetadataRequest

from ..._errors import InputError, InputTypeError, brief
from ...core._costs import EditCosts
from ...core._items import column_names, is_biopython, plain
from ...core._prices import context_in, table_of
from ...core._reading import ATTRIBUTE, ReadItems
from ...core._record import Record
from ...core._state import check_stored, fields_of, require
from ...graphs._encoding import is_graph
from ...runtime._arrays import Array, owners_of
from ...trees._tree import Tree
from ._classes import ARRAY_KINDS, is_data_name, record_attributes, stored_name
from ._steps import check_step, state_of


class Encoder:
    """Turns values into JSON, and collects their arrays and the names of their classes."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self.classes: set[str] = set()

    def encode(self, value: Any, where: str) -> Any:
        """Return plain JSON as it is, and anything else as ``{kind: content}``."""
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind in (list, range, ReadItems):
            return self._each(value, where)
        if isinstance(value, UserList):  # the remaining columns of some ColumnTransformers
            return self._each(value.data, where)
        return self._builtin(value, where) or self._numpy(value, where) or self._other(value, where)

    def _each(self, values: Any, where: str) -> list[Any]:
        return [
            value if type(value) is str else self.encode(value, f"{where}[{index}]")
            for index, value in enumerate(values)
        ]

    def _fields(self, fields: dict[str, Any], where: str) -> dict[str, Any]:
        return {name: self.encode(value, f"{where}.{name}") for name, value in fields.items()}

    def _builtin(self, value: Any, where: str) -> Any:
        kind = type(value)
        if kind is float:
            return {"float": str(value)}
        if kind in (bytes, bytearray):
            return {"bytes": value.decode("latin-1")}
        if kind in (tuple, frozenset):
            return {kind.__name__: self._each(value, where)}
        if kind is slice:
            return {"slice": self._each((value.start, value.stop, value.step), where)}
        if kind is dict:
            entries = value.items()
            return {"dict": [self._each(entry, f"{where}[{brief(entry[0])}]") for entry in entries]}
        return None

    def _numpy(self, value: Any, where: str) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in ARRAY_KINDS:
            self.arrays.append(np.asarray(value))
            return {"array": len(self.arrays) - 1}
        if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
            return {"objects": {"shape": [*value.shape], "values": self._each(value.flat, where)}}
        if isinstance(value, np.generic) and value.dtype.kind in "biufSU" and value.dtype != "g":
            return {"scalar": [value.dtype.str, self.encode(value.item(), where)]}
        if isinstance(value, np.dtype) or (isinstance(value, type) and np.generic in value.__mro__):
            return {"dtype": np.dtype(value).str}
        if sparse.issparse(value):
            rows = value.tocsr()
            parts = {name: getattr(rows, name) for name in ("data", "indices", "indptr", "shape")}
            return {"sparse": self._fields(parts | {"matrix": sparse.isspmatrix(value)}, where)}
        if isinstance(value, np.random.RandomState | np.random.Generator):
            is_legacy = isinstance(value, np.random.RandomState)
            state: Any = value.get_state(False) if is_legacy else value.bit_generator.state  # type: ignore[union-attr]
            if state["bit_generator"] == ("MT19937" if is_legacy else "PCG64"):
                return {"random": self.encode(state, where)}
        return None

    def _other(self, value: Any, where: str) -> Any:
        if isinstance(value, EditCosts):
            return {"costs": self._fields(_cost_fields(value), where)}
        if isinstance(value, Record):
            return {"fields": self._fields({"fields": value.fields, "names": value.names}, where)}
        if isinstance(value, Tree):
            labels = self._each(value.labels, f"{where}.labels")
            return {"tree": {"labels": labels, "sizes": value.sizes.tolist()}}
        if is_graph(value) and not value.is_multigraph():
            return {"graph": self._fields(_graph_fields(value), where)}
        if is_biopython(value):
            fields = {name: getattr(value, name, None) for name in ("id", "name", "description")}
            return {
                "seq": self._fields(fields | {"text": str(getattr(value, "seq", value))}, where)
            }
        if isinstance(value, MetadataRequest):  # what `set_fit_request` and its like have set
            methods = {key: getattr(part, "requests", None) for key, part in vars(value).items()}
            methods.pop("owner", None)
            return {"requests": self.encode({k: v for k, v in methods.items() if v}, where)}
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(value, pandas.Series | pandas.Index):
            return self.encode(value.to_numpy(), where)
        if pandas and isinstance(value, pandas.DataFrame):
            fields = {"columns": list(value.columns), "values": value.to_numpy()}
            return {"frame": self._fields(fields, where)}
        if isinstance(values := plain(value), list):
            return {"objects": {"shape": [len(values)], "values": self._each(values, where)}}
        if values is not value:
            return {
                "frame": self._fields({"columns": column_names(value), "values": values}, where)
            }
        if (name := stored_name(type(value))) is None:
            raise _refusal(value, where)
        self.classes.add(name)
        if isinstance(value, BaseEstimator):
            return {"estimator": {"class": name, **self._estimator(name, value, where)}}
        attributes = record_attributes(type(value)).items()
        fields = {key: getattr(value, attribute) for key, attribute in attributes}
        return {"record": {"class": name, "fields": self._fields(fields, where)}}

    def _estimator(self, name: str, model: Any, where: str) -> dict[str, Any]:
        cls, parameters = type(model), model.get_params(deep=False)
        attributes = {
            key: value
            for key, value in vars(model).items()
            if key not in parameters and not isinstance(getattr(cls, key, None), cached_property)
        }
        attributes.pop(ATTRIBUTE, None)
        try:
            for key in attributes:
                require(is_data_name(cls, key), f"its attribute {key!r} has been replaced")
            check_stored(model)
            attributes = state_of(name, model, attributes)
            if not callable(parameters.get("kernel")):  # which is refused below, as code
                check_step(name, model)
        except InputError as error:
            raise InputError(f"Cannot save {where}: {error}.") from None
        if name.startswith("sklearn."):
            return self._step(model, parameters, attributes, where)
        content = {"parameters": self._fields(parameters, where), "state": {}}
        for key, (attribute, *_) in fields_of(cls).items():
            if attribute in attributes:
                value = attributes.pop(attribute)
                content["state"][key] = self.encode(value, f"{where}.{attribute}")
        return content | {"extras": self._fields(attributes, where)}

    def _step(
        self, model: Any, parameters: dict[str, Any], state: dict[str, Any], where: str
    ) -> dict[str, Any]:
        """Store an estimator of scikit-learn."""
        for key in ("steps", "transformer_list", "transformers"):
            for step, part, *_ in parameters.get(key) or ():
                if isinstance(part, BaseEstimator) and not stored_name(type(part)):
                    raise _refusal(part, f"the step {step!r} of {where}")
        parameters.pop("memory", None)  # a pipeline's folder of pickles on this machine
        try:
            fields = self._fields(parameters, where)
        except InputTypeError as error:
            if "best_estimator_" not in vars(model):
                raise
            Encoder().encode(model.best_estimator_, f"{where}.best_estimator_")
            fault = str(error).partition(". ")[0]
            raise InputTypeError(f"{fault}. Save the search's best_estimator_ instead.") from None
        return {"parameters": fields, "state": self._fields(state, where)}


def _cost_fields(costs: EditCosts) -> dict[str, Any]:
    table, alphabet = table_of(costs), list(costs.alphabet)
    fields: dict[str, Any] = {
        "alphabet": alphabet,
        "unknown": costs.unknown,
        "gap_open": costs.gap_open,
    }
    if context := context_in(costs):
        rules = [[cost, *key] for key, cost in costs.rules.items()]
        fields |= {"rules": rules, "swap": costs.swap, "changes": context.changes}
    if len(table.core) == len(alphabet) + 1:
        return fields | {"matrix": table.core}
    sources = owners_of(table.starts)
    return fields | {"edits": np.column_stack([sources, table.targets]), "values": table.values}


def _graph_fields(graph: Any) -> dict[str, Any]:
    places = {node: place for place, node in enumerate(graph)}
    return {
        "directed": graph.is_directed(),
        "nodes": list(graph),
        "labels": [label for _, label in graph.nodes(data="label")],
        "edges": [[places[u], places[v], label] for u, v, label in graph.edges(data="label")],
    }


def _refusal(value: Any, where: str) -> InputError:
    if hasattr(value, "best_estimator_"):
        advice = "Save its best_estimator_."
    elif isinstance(value, BaseEstimator):
        advice = (
            "A model file holds editlearn's estimators, and scikit-learn's pipelines, scalers, "
            "PCA, linear models, SVC, KNeighborsClassifier, calibration and grid searches. Use one "
            "of those, or leave that step out."
        )
    elif callable(value):
        advice = "A model file holds no code. Use an option that has a name."
    else:
        advice = "Use text, numbers or tuples of them as symbols and labels."
    return InputTypeError(f"Cannot save {where}, which is a {type(value).__name__}. {advice}")
