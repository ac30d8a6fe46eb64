"""A model from JSON and arrays, neither of which is trusted."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import MetadataRequest

from ..._errors import InputError, brief
from ...core._context import context_of
from ...core._cost_checks import number_symbols
from ...core._costs import EditCosts
from ...core._items import check_label
from ...core._prices import codes_of, with_context
from ...core._record import record_of
from ...core._state import check_stored, fields_of, require
from ...runtime._arrays import Array
from ...trees._tree import Tree, tree_of
from ._classes import is_data_name, record_attributes, stored_class
from ._migrations import MIGRATIONS
from ._steps import check_step, present_name, rebuild, without_retired


class Decoder:
    """Builds the values of a file of some `version`; `array` reads an array by its number."""

    def __init__(self, version: int, array: Callable[[int], Array]) -> None:
        self._migrations, self._array = MIGRATIONS[version - 1 :], array

    def decode(self, node: Any) -> Any:
        """Return the value of a piece of JSON."""
        if isinstance(node, list):
            return [part if type(part) is str else self.decode(part) for part in node]
        if not isinstance(node, dict):
            return node
        for migrate in self._migrations:
            node = migrate(node)
        [(kind, content)] = node.items()
        if kind == "array":
            return self._array(content)
        if kind == "estimator":
            parts = content["parameters"], content["state"], content.get("extras", {})
            return _estimator(content["class"], *map(self._fields, parts))
        if kind == "record":
            return _record(content["class"], self._fields(content["fields"]))
        if kind in _FROM_FIELDS:
            return _FROM_FIELDS[kind](**self._fields(content))
        require(kind in _FROM_VALUE, f"it holds an unknown kind of value, {brief(kind)}")
        return _FROM_VALUE[kind](self.decode(content))

    def _fields(self, content: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(node) for name, node in content.items()}


def _estimator(
    name: str, parameters: dict[str, Any], state: dict[str, Any], extras: dict[str, Any]
) -> Any:
    name = present_name(name, parameters, state)
    cls: Any = stored_class(name)
    require(issubclass(cls, BaseEstimator), f"{name} is not an estimator")
    known = inspect.signature(cls).parameters.keys() - {"memory"}
    unknown = sorted(parameters.keys() - known)
    # scikit-learn retires parameters; one that we have added since takes its default.
    require(name.startswith("sklearn.") or not unknown, f"{name} has no parameters {unknown}")
    given = {key: parameters[key] for key in parameters.keys() & known}
    model = cls(**(without_retired(given) if name.startswith("sklearn.") else given))
    if name.startswith("sklearn."):
        state = rebuild(name, model, state)
    else:
        declared = {key: field.attribute for key, field in fields_of(cls).items()}
        state = _by_attribute(name, state, declared)
    for key, value in (extras | state).items():
        is_new = key not in parameters and is_data_name(cls, key)
        require(is_new, f"{name} cannot have the attribute {brief(key)}")
        vars(model)[key] = value
    check_step(name, model)
    check_stored(model)
    return model


def _record(name: str, fields: dict[str, Any]) -> Any:
    cls = stored_class(name)
    require(not issubclass(cls, BaseEstimator), f"{name} is not a record")
    record = cls(**_by_attribute(name, fields, record_attributes(cls)))
    check_stored(record)
    return record


def _by_attribute(name: str, values: dict[str, Any], attributes: dict[str, str]) -> dict[str, Any]:
    for key in values:
        require(key in attributes, f"{name} cannot have the attribute {brief(key)}")
    return {attributes[key]: value for key, value in values.items()}


def _costs(
    alphabet: list[Any],
    unknown: Any,
    gap_open: float,
    matrix: Any = None,
    edits: Any = None,
    values: Any = None,
    **context: Any,
) -> EditCosts:
    if context:
        return _in_context(_costs(alphabet, unknown, gap_open, matrix, edits, values), **context)
    if matrix is not None:
        return EditCosts(alphabet, matrix, gap_open=gap_open, unknown=unknown)
    # With its code as each symbol, the alphabet keeps its order even if it cannot be sorted.
    pairs = zip(edits.tolist(), values.tolist(), strict=True)
    listed = {(a or None, b or None): value for (a, b), value in pairs}
    costs = EditCosts.from_dict(listed, default=unknown, gap_open=gap_open)
    require(costs.alphabet == tuple(range(1, len(alphabet) + 1)), "costs do not fit their alphabet")
    costs._codes = number_symbols(alphabet)
    return costs


def _in_context(costs: EditCosts, rules: list[Any], swap: Any, changes: Any) -> EditCosts:
    size = len(costs.alphabet) + 1
    if changes is not None:
        fits = (
            changes.ndim == 3 and changes.shape[:2] == (size, size) and changes.shape[2] > 2 * size
        )
        is_valid = fits and np.isfinite(changes).all() and not changes[:, 0].any()
        require(is_valid, "the changes by context do not fit their alphabet")
        changes = np.ascontiguousarray(changes, float)
    found = context_of(codes_of(costs), {tuple(rule[1:]): rule[0] for rule in rules}, swap, None)
    return with_context(costs, replace(found, changes=changes))


def _tree(labels: list[Any], sizes: list[int]) -> Tree:
    require(len(labels) == len(sizes) and sizes[:1] == [len(sizes)], "a tree has the wrong size")
    ends = [len(sizes)]  # of the subtrees that hold the current node
    for node, size in enumerate(sizes):
        while ends[-1] == node:
            ends.pop()
        require(type(size) is int and node < node + size <= ends[-1], "a tree's subtrees overlap")
        ends.append(node + size)
    return tree_of([check_label(label, "A node") for label in labels], sizes)


def _graph(directed: bool, nodes: list[Any], labels: list[Any], edges: list[Any]) -> Any:
    import networkx as nx

    def attributes(label: Any) -> dict[str, Any]:
        return {} if label is None else {"label": label}

    graph: Any = nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from(zip(nodes, map(attributes, labels), strict=True))
    graph.add_edges_from((nodes[u], nodes[v], attributes(label)) for u, v, label in edges)
    return graph


def _seq(text: str, id: str | None, name: str, description: str) -> Any:
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    require(isinstance(text, str), "a sequence is not text")
    return Seq(text) if id is None else SeqRecord(Seq(text), id, name, description)


def _frame(columns: list[Any], values: Array) -> Any:
    try:
        import pandas
    except ImportError:
        raise InputError("it holds a DataFrame, and pandas is not installed") from None
    require(isinstance(values, np.ndarray), "a table has no values")
    return pandas.DataFrame(values, columns=columns)


def _objects(shape: list[int], values: list[Any]) -> Array:
    require(isinstance(values, list), "an array has no values")
    return np.fromiter(values, object, len(values)).reshape(shape)


def _sparse(data: Array, indices: Array, indptr: Array, shape: Any, matrix: bool) -> Any:
    require(all(isinstance(part, np.ndarray) for part in (data, indices, indptr)), "no sparse rows")
    require(indices.dtype.kind == indptr.dtype.kind == "i", "sparse indices are not integers")
    require(bool(np.all(indptr[:-1] <= indptr[1:])), "sparse rows overlap")
    rows = (sparse.csr_matrix if matrix else sparse.csr_array)((data, indices, indptr), shape)
    rows.check_format(full_check=True)
    return rows


def _dtype(name: str) -> np.dtype[Any]:
    require(bool(re.fullmatch(r"[<>|][biufSUO]\d*", name)), f"{brief(name)} is no plain dtype")
    return np.dtype(name)


def _scalar(content: list[Any]) -> Any:
    name, value = content
    kind = _dtype(name).type
    require(type(value) is type(kind().item()), "a number does not fit its dtype")
    return kind(value)


def _random(state: dict[str, Any]) -> Any:
    if state["bit_generator"] == "PCG64":
        generator = np.random.default_rng(0)
        generator.bit_generator.state = state
        return generator
    # NumPy takes this position as an index, unchecked.
    require(0 <= state["state"]["pos"] <= 624, "a random state is out of range")
    legacy: Any = np.random.RandomState(0)
    legacy.set_state(state)
    return legacy


def _requests(methods: dict[str, dict[str, Any]]) -> Any:
    requests = MetadataRequest(owner="the loaded estimator")
    for method, aliases in methods.items():
        for parameter, alias in aliases.items():
            getattr(requests, method).add_request(param=parameter, alias=alias)
    return requests


_FROM_FIELDS: dict[str, Callable[..., Any]] = {
    "costs": _costs,
    "fields": record_of,
    "frame": _frame,
    "graph": _graph,
    "objects": _objects,
    "seq": _seq,
    "sparse": _sparse,
    "tree": _tree,
}
_FROM_VALUE: dict[str, Callable[[Any], Any]] = {
    "bytes": lambda text: text.encode("latin-1"),
    "dict": dict,
    "dtype": _dtype,
    "float": float,
    "frozenset": frozenset,
    "random": _random,
    "requests": _requests,
    "scalar": _scalar,
    "slice": lambda bounds: slice(*bounds),
    "tuple": tuple,
}
