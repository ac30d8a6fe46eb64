"""Checks of the arrays and options that users give to vector metrics."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._errors import InputError, brief, input_errors
from ..runtime._arrays import Array

_LARGEST = 1e50  # objectives hold fourth powers of the data
_STRAY = 5  # standard deviations; a whole sample seldom lies this far from another of its kind


def as_vectors(X: Any, name: str, *, allow_sparse: bool = False, signed: bool = True) -> Any:
    """Return a 2-D float array, or a CSR array, of finite values."""
    with input_errors(name):
        formats = "csr" if allow_sparse else False
        X = check_array(X, formats, dtype=np.float64, order="C", ensure_all_finite=False)
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        with input_errors(name):
            X.check_format()  # kernels trust its indices
        X.sum_duplicates()
    values = X.data if sparse.issparse(X) else X
    if not -_LARGEST <= values.min(initial=0) <= values.max(initial=0) <= _LARGEST:
        found = _first(X, name, ~(np.abs(values) <= _LARGEST))
        raise InputError(
            f"{found}, but values must not be NaN, inf or beyond {_LARGEST:g}. "
            "Impute, rescale or leave out that row."
        )
    if not signed and values.min(initial=0) < 0:
        raise InputError(
            f"Negative values in data: {_first(X, name, values < 0)}, but each row must be a "
            "histogram. Pass counts or proportions, without centring them."
        )
    return X


def _first(X: Any, name: str, wrong: Array) -> str:
    """Describe the first wrong value."""
    index = int(np.argmax(wrong))
    if sparse.issparse(X):
        row, column = int(np.searchsorted(X.indptr, index, "right")) - 1, X.indices[index]
    else:
        row, column = divmod(index, X.shape[1])
    return f"{name}[{row}, {column}] is {X[row, column]}"


def split_tuples(tuples: Any, size: int, name: str) -> list[Any]:
    """Return the members of pairs (size 2) or triplets (size 3), as one matrix for each place.

    The places may differ in width, as queries and references of two spaces do.
    """
    if isinstance(tuples, list | tuple) and any(map(sparse.issparse, tuples)):
        shapes = [np.shape(member) for member in tuples]
        if len(shapes) != size or len({shape[:-1] for shape in shapes}) > 1:
            raise InputError(
                f"Sparse {name} must be {size} matrices with as many rows, not {brief(shapes)}."
            )
        return list(tuples)
    with input_errors(name):
        if isinstance(tuples, list | tuple) and tuples and _is_ragged(tuples):
            if any(isinstance(each, np.ndarray) or len(each) != size for each in tuples):
                raise ValueError(f"each must be {size} vectors, as list(zip(X, Y, ...)) gives")
            return [np.asarray(column) for column in zip(*tuples, strict=True)]
        array = np.asarray(tuples)
    if array.ndim != 3 or array.shape[1] != size or not len(array):
        raise InputError(
            f"{name} must have shape (n_{name}, {size}, n_features), not {array.shape}. "
            "If you have row numbers, pass X[indices]."
        )
    return list(array.swapaxes(0, 1))


def _is_ragged(tuples: Any) -> bool:
    """Tell whether the members of the first tuple differ in shape, or else the arrays given."""
    parts = tuples[0] if isinstance(tuples[0], list | tuple) else tuples
    return len({np.shape(part) for part in parts}) > 1


def as_psd_matrix(matrix: Any, name: str) -> Array:
    """Return a symmetric matrix with no negative eigenvalue beyond round-off."""
    matrix = as_vectors(matrix, name)
    slack = 1e-6 * np.abs(matrix).max()
    if len(matrix) != matrix.shape[1] or np.abs(matrix - matrix.T).max() > slack:
        raise InputError(f"{name}, of shape {matrix.shape}, must be square and symmetric.")
    lowest = np.linalg.eigvalsh(matrix)[0]
    if lowest < -slack:
        raise InputError(
            f"{name} must be positive semidefinite, but it has the eigenvalue {lowest:.3g}."
        )
    return matrix


def check_columns(array: Any, name: str, needed: int, source: str) -> None:
    """Refuse an array whose number of columns is not that of `source`."""
    if array.shape[1] != needed:
        raise InputError(f"{name} has {array.shape[1]} columns, but {source} has {needed}.")


def check_scaled(X: Array, rows: Array, name: str) -> None:
    """Refuse further rows that are plainly not standardised, if `X` has just been."""
    spreads = X.std(axis=0)
    varies = spreads > 1e-6
    if np.abs(X.mean(axis=0)).max() > 1e-6 or np.abs(spreads[varies] - 1).max(initial=0) > 1e-6:
        return
    medians = np.median(rows, axis=0) * varies
    if abs(medians[column := np.abs(medians).argmax()]) > _STRAY:
        raise InputError(
            f"X is standardised, but {name} seems not to be: its column {column} has the median "
            f"{medians[column]:.3g}. Fit one scaler on both. A Pipeline scales both only with "
            f"transform_input=[{name!r}] and metadata routing on."
        )


def count_components(n_components: int | None, X: Array) -> int:
    """Return the dimension of the output, which by default is that of the input."""
    if n_components is not None and n_components > X.shape[1]:
        raise InputError(f"n_components is {n_components}, but n_features = {X.shape[1]}.")
    return n_components or X.shape[1]
