"""Substitution matrices as users name them: Biopython's, by their name, or a file of NCBI's."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._errors import InputError, InputTypeError, brief
from ..runtime._arrays import Array
from ..runtime._files import name_of, read_bytes

Decode = Callable[[bytes, str], Iterable[str]]  # the lines of a file, given its bytes and name


def _as_utf8(data: bytes, _: str) -> list[str]:
    return data.decode("utf-8-sig", "replace").splitlines()


def as_scores(scores: Any, decode: Decode = _as_utf8) -> tuple[Any, Array]:
    """Return the alphabet and the scores of a matrix."""
    from Bio.Align import substitution_matrices

    if isinstance(scores, str | os.PathLike):
        names = substitution_matrices.load()
        if isinstance(scores, str) and scores.upper() in names:
            scores = substitution_matrices.load(scores.upper())
        elif os.path.exists(scores):
            scores = _read_scores(scores, decode)
        else:
            raise InputError(f"{brief(str(scores))} is no file, nor one of {', '.join(names)}.")
    if not isinstance(scores, substitution_matrices.Array) or scores.ndim != 2:
        raise InputTypeError(
            f"scores must be a 2-D Biopython substitution matrix, or a name such as 'BLOSUM62', "
            f"not {brief(scores)}."
        )
    values = np.array(scores, float)
    if not values.size or not (values < np.inf).all() or np.isinf(values.diagonal()).any():
        raise InputError("Scores must be numbers, and only a mismatch may score -inf.")
    return scores.alphabet, values


def as_biopython(symbols: tuple[Any, ...], values: Array) -> Any:
    """Return scores as one of Biopython's matrices, whose alphabet is text if it can be."""
    from Bio.Align import substitution_matrices

    is_text = all(isinstance(symbol, str) and len(symbol) == 1 for symbol in symbols)
    return substitution_matrices.Array("".join(symbols) if is_text else symbols, 2, values.copy())


def _read_scores(path: Any, decode: Decode) -> Any:
    """Read NCBI's format. Biopython's reader checks the names of rows only by assertions."""
    from Bio.Align import substitution_matrices

    name = name_of(path)
    lines = enumerate(decode(read_bytes(path), name), 1)
    rows = [(n, line.split()) for n, line in lines if line.strip() and not line.startswith("#")]
    symbols = rows[0][1] if rows else []
    if not symbols or len(rows) != len(symbols) + 1 or len(set(symbols)) < len(symbols):
        raise InputError(f"{name} needs a line of distinct letters, then a row of scores for each.")
    values = []
    for symbol, (number, cells) in zip(symbols, rows[1:], strict=True):
        try:
            values.append([float(cell) for cell in cells[1:]])
        except ValueError:
            values.append([])
        if cells[0] != symbol or len(values[-1]) != len(symbols):
            raise InputError(
                f"{name}, line {number}: expected {brief(symbol)} and {len(symbols)} scores."
            )
    return substitution_matrices.Array(tuple(symbols), 2, np.array(values))
