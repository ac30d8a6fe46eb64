"""Checks that turn users' collections, labels and pairs into plain lists and arrays."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Set
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError, InputTypeError, Place, brief
from ._reading import check_reading
from ._record import is_missing as is_missing
from ._record import record_of


def is_biopython(value: object) -> bool:
    """Tell whether a value is a Biopython sequence or record, without importing Biopython."""
    return any(kind.__module__ in ("Bio.Seq", "Bio.SeqRecord") for kind in type(value).__mro__)


def in_order(symbols: Iterable[Any]) -> list[Hashable]:
    """Return symbols sorted if they can be, and otherwise as they come."""
    symbols = list(symbols)
    try:
        return sorted(symbols)
    except TypeError:
        return symbols


def long_symbol(symbols: Iterable[Hashable]) -> Hashable:
    """Return a symbol that looks like text but can equal no character, or None."""
    odd = (s for s in symbols if isinstance(s, bytes) or (isinstance(s, str) and len(s) != 1))
    return next(odd, None)


def check_label(label: Any, *owner: str | Place) -> Hashable:
    """Refuse a label of a node or edge that cannot be a symbol."""
    try:
        hash(label)
    except TypeError:
        raise InputTypeError(
            *owner, f" has the label {brief(label)}, which is not hashable."
        ) from None
    if is_missing(label):
        raise InputError(*owner, f" has a missing label, {label!r}. Use '' for none.")
    return label


def as_list(collection: Any, name: str) -> list[Any]:
    """Return the items of a list, tuple, 1-D array, Series or table, whose rows may be records."""
    if _is_arrow(collection) and not _is_table(collection):
        return _arrow_values(collection, name)
    if isinstance(collection, str | bytes | bytearray) or is_biopython(collection):
        raise InputTypeError(
            f"{name} is a single string, {brief(collection, 30)}, but a collection is needed. "
            "Wrap it in a list."
        )
    is_graph = hasattr(collection, "adj")
    has_rows = isinstance(collection, Iterable) or _is_arrow(collection)
    if is_graph or isinstance(collection, Mapping | Set) or not has_rows:
        raise InputTypeError(
            f"{name} must be an ordered collection such as a list, array or Series, "
            f"not a {type(collection).__name__}."
        )
    shape = getattr(collection, "shape", None)
    if shape is None:
        return list(collection)
    if len(names := tuple(map(str, column_names(collection)))) > 1:
        return [record_of(row, names) for row in _table_rows(collection, name)]
    if len(shape) != 1 and shape[1:] != (1,):
        raise InputError(
            f"{name} has shape {shape}, but must have one item a row. Pick one column, "
            "or pass a list of lists if each row is a sequence of tokens, or a DataFrame if it is "
            "a record."
        )
    if _is_arrow(collection):
        return _arrow_columns(collection, name)[0]
    return np.asarray(collection, dtype=object).ravel().tolist()


def column_names(table: Any) -> list[Any]:
    """Return the headers of a table of pandas, polars or pyarrow, and none of anything else."""
    return list(getattr(table, "column_names", getattr(table, "columns", ())))


def check_column(estimator: Any, X: Any, *, reset: bool = False) -> None:
    """Refuse items whose headers or reading are not those of the fit. `reset` notes those.

    This is scikit-learn's check of feature names. Ours for vectors have `feature_names_in_`.
    """
    check_reading(estimator, X, reset=reset)
    names = column_names(X) if _is_table(X) else []
    is_items = len(names) == 1 or (names and estimator.__sklearn_tags__().input_tags.string)
    name = ", ".join(names) if is_items and all(isinstance(each, str) for each in names) else None
    if reset:
        vars(estimator).pop("_column", None)
    if name is None:
        return
    if reset:
        estimator._column = name
    elif name != (known := getattr(estimator, "_column", name)):
        ours, way = (
            ("columns are", "Give the same fields in the same order.")
            if names[1:]
            else ("column is", "If its items are of that kind, rename it, or pass it as a list.")
        )
        raise InputError(
            f"The feature names should match those that were passed during fit: the {ours} "
            f"{brief(name)}, but {type(estimator).__name__} was fitted on {brief(known)}. {way}"
        )


def plain(data: Any) -> Any:
    """Return a column of pyarrow or polars as a list, a table as an array, and the rest as is."""
    if not _is_arrow(data):
        return data
    if not _is_table(data):
        return _arrow_values(data, "X")
    columns = _arrow_columns(data, "X")
    if all(isinstance(value, int | float) for column in columns for value in column):
        return np.array(columns).T
    return np.column_stack([np.fromiter(column, object) for column in columns])


def take_rows(table: Any, rows: NDArray[np.intp]) -> Any:
    """Return some rows of an array, a sparse matrix or a table, with any names of columns."""
    if hasattr(table, "tocsr"):
        return table.tocsr()[rows]
    if _is_arrow(table) and hasattr(table, "take"):
        return table.take(rows)
    return getattr(table, "iloc", table)[rows]


def as_columns(rows: Any, width: int, name: str) -> list[list[Any]]:
    """Split pairs (width 2) or triplets (width 3) into their columns."""
    if len(getattr(rows, "shape", ())) > 1:
        rows = _table_rows(rows, name)
    rows = as_list(rows, name)
    if not rows:
        raise InputError(f"{name} is empty, so there is nothing to learn from.")
    are_plain = set(map(type, rows)) <= {list, tuple} and set(map(len, rows)) == {width}
    for index, row in enumerate(() if are_plain else rows):
        if not isinstance(row, list | tuple | np.ndarray) or len(row) != width:
            raise InputError(
                Place(name + "[{}]", index), f" must be a tuple of {width} items, not {brief(row)}."
            )
    return [list(map(itemgetter(k), rows)) for k in range(width)]


def as_labels(y: Any, count: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes of `count` items, and each item's index into them."""
    if y is None:
        raise InputError("y is None, but class labels are needed. For pairs, use fit_pairs.")
    labels = as_values(y, count, "items")
    for index, label in enumerate(labels):
        if isinstance(label, float) and not label.is_integer():
            raise InputError(
                Place("y[{}]", index), f" is {label}: y must hold classes, not continuous values."
            )
        if not np.isscalar(label) or isinstance(label, str) != isinstance(labels[0], str):
            raise InputError(
                Place("y[{}]", index),
                f" is {brief(label)}, but labels must be all text or all whole numbers.",
            )
    return np.unique(labels, return_inverse=True)


def require_two_classes(classes: NDArray[Any]) -> None:
    """Refuse labels from which nothing can be learned."""
    if len(classes) < 2:
        found = f"only one class, {brief(classes.tolist()[0])}" if len(classes) else "no items"
        raise InputError(f"The training data has {found}. Give items of at least two classes.")


def without_unlabelled(y: Any, count: int) -> tuple[Any, NDArray[np.intp], NDArray[np.intp]]:
    """Return the labels other than -1, their rows, and the rows that -1 marks as unlabelled.

    That is scikit-learn's convention; but -1 and +1 alone are two classes.
    """
    labels = np.asarray(plain(y), object).ravel()
    marks = np.array([isinstance(label, Real) and label == -1 for label in labels], bool)
    if len(labels) != count or not marks.any() or all(map(_is_one, labels[~marks])):
        return y, np.arange(count), np.arange(0)
    return labels[~marks].tolist(), np.flatnonzero(~marks), np.flatnonzero(marks)


def as_signs(y: Any, count: int) -> NDArray[np.bool_]:
    """Return which of `count` pairs are similar, from labels of +1 and -1."""
    if y is None:
        return np.ones(count, bool)
    signs = as_values(y, count, "pairs")
    for index, sign in enumerate(signs):
        if sign not in (1, -1):
            raise InputError(
                Place("y[{}]", index),
                f" is {brief(sign)}. Label a similar pair +1 and a dissimilar one -1.",
            )
    return np.array(signs) == 1


def as_values(y: Any, count: int, what: str) -> list[Any]:
    """Return one label for each of `count` items or pairs, with none missing."""
    if len(column_names(y)) > 1:
        raise InputError(f"y has shape {y.shape}, but must have one label a row. Pick one column.")
    values = as_list(y, "y")
    if len(values) != count:
        raise InputError(f"There are {count} {what} but {len(values)} labels; give one for each.")
    for index, value in enumerate(values):
        if is_missing(value):
            raise InputError(
                Place("y[{}]", index), f" is missing ({value!r}). Label that row or leave it out."
            )
    return values


def _is_one(label: Any) -> bool:
    return isinstance(label, Real) and label == 1


def _is_arrow(data: object) -> bool:
    """Tell whether a column or table offers Arrow's interface, as those of pyarrow and polars do.

    Through NumPy, a column of fixed-size arrays would come out flat, and integers beside a null
    as floats. pandas offers the interface too, but NumPy keeps its values as they are.
    """
    kind = type(data)
    offered = hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    return offered and not hasattr(kind, "iloc")


def _is_table(data: object) -> bool:
    return len(getattr(data, "shape", ())) == 2


def _table_rows(table: Any, name: str) -> list[Any]:
    if _is_arrow(table):
        return list(zip(*_arrow_columns(table, name), strict=True))
    return np.asarray(table.astype(object) if hasattr(table, "iloc") else table, object).tolist()


def _arrow_columns(table: Any, name: str) -> list[list[Any]]:
    columns = table if isinstance(table, Iterable) else table.columns  # polars; pyarrow
    return [_arrow_values(column, name) for column in columns]


def _arrow_values(column: Any, name: str) -> list[Any]:
    for method in ("to_pylist", "to_list"):
        if hasattr(column, method):
            return getattr(column, method)()
    raise InputTypeError(
        f"{name} is a {type(column).__name__}, but a column or a table is needed. "
        "Read it into one first, as pyarrow.table does."
    )
