"""Costs to and from Biopython, whose aligners maximise a score."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ..._errors import InputError, brief, check_choice, check_number
from ...core._costs import EditCosts, without_context
from ...core._matrices import as_biopython, as_scores
from ...core._table import EMPTY
from ...runtime._advice import option
from ..readers._text import read_lines
from ._labelled import check_exportable


def from_substitution_matrix(
    scores: Any,
    *,
    gap: float,
    gap_open: float = 0.0,
    conversion: Literal["distance", "shift", "negate"] = "distance",
    unknown: Literal["error"] | float = "error",
) -> EditCosts:
    """Convert a matrix of scores, such as BLOSUM62, to costs.

    Scores are high for similar letters and costs are low, so one cannot stand for the other.
    With scores s, of which M is the highest:

    ``"distance"``
        A substitution costs ``(s[a, a] + s[b, b]) / 2 - s[a, b]``, and the letter a in a gap
        ``gap + s[a, a] / 2``. The distance is then the mean of the two sequences' ungapped scores
        with themselves, minus their best global score. So the best alignments are the same, and
        matches are free, which suits nearest neighbours. Refused if a cost would be negative.
    ``"shift"``
        A substitution costs ``M - s[a, b]``, and a letter in a gap ``gap + M / 2``. The distance is
        ``M (len(x) + len(y)) / 2`` minus the best global score. It suits any matrix, but matches
        have a cost, so longer sequences are further from everything.
    ``"negate"``
        A substitution costs ``-s[a, b]``, and a letter in a gap `gap`. This undoes
        `to_substitution_matrix`, and is refused if a score is positive.

    Parameters
    ----------
    scores : Bio.Align.substitution_matrices.Array, str or path-like
        A matrix, the name of one of Biopython's, or a file in NCBI's format. Rows are the source.
    gap : float
        The penalty for each letter in a gap, as a positive number in the units of the scores.
    gap_open : float, default=0.0
        The further penalty for each gap. BLAST's 11 and 1 are ``gap_open=11, gap=1``.
    conversion : {"distance", "shift", "negate"}, default="distance"
    unknown : "error" or float, default="error"
        As for `EditCosts`.

    Returns
    -------
    EditCosts

    Examples
    --------
    >>> costs = from_substitution_matrix("BLOSUM62", gap=4)
    >>> costs["I", "I"], costs["I", "V"], costs["I", "W"], costs["I", None]
    (0.0, 1.0, 10.5, 6.0)
    """
    check_choice("conversion", conversion, ("distance", "shift", "negate"))
    gap = check_number("gap, a penalty,", gap, infinite=True)
    alphabet, values = as_scores(scores, lambda data, name: read_lines([data], name, None))
    # Every letter stands in one column of an alignment, so a share for each changes all alike.
    shares = np.zeros(len(values))
    if conversion != "negate":
        shares += (values.diagonal() if conversion == "distance" else max(values.max(), 0)) / 2
    matrix = np.zeros((len(values) + 1,) * 2)
    matrix[1:, 1:] = shares[:, None] + shares - values
    matrix[EMPTY, 1:] = matrix[1:, EMPTY] = gap + shares
    if matrix.min() < 0:
        a, b = ([None, *alphabet][index] for index in np.argwhere(matrix < 0)[0])
        raise InputError(
            f"With {option('conversion', conversion)}, the edit {brief(a)} -> {brief(b)} would "
            f"have a negative cost. Use {option('conversion', 'shift')}, which suits any matrix."
        )
    return EditCosts(alphabet, matrix, gap_open=gap_open, unknown=unknown)


def to_substitution_matrix(costs: EditCosts) -> Any:
    """Return the negated costs of substitutions and matches, as Biopython's scores.

    Such a matrix has no place for gaps; `to_aligner` sets those too. Biopython prints one decimal
    of each score, so write a file with ``format(scores, "%.17g")``.

    Parameters
    ----------
    costs : EditCosts
        Its symbols must be characters or words, without white space.

    Returns
    -------
    Bio.Align.substitution_matrices.Array
        Rows are the source, which is the first sequence of an alignment.

    Examples
    --------
    >>> scores = to_substitution_matrix(EditCosts("AC", [[0, 1, 1], [1, 0, 2], [1, 3, 0]]))
    >>> float(scores["A", "C"]), float(scores["C", "A"])
    (-2.0, -3.0)
    """
    for symbol in without_context(check_exportable(costs), "Biopython").alphabet:
        if not isinstance(symbol, str) or symbol.split() != [symbol]:
            raise InputError(
                f"The symbol {brief(symbol)} cannot stand in a substitution matrix, whose symbols "
                "are text without white space. Use write_costs or save."
            )
    return _scores(costs)


def to_aligner(costs: EditCosts) -> Any:
    """Return a global aligner whose ``score(a, b)`` is exactly ``-distance(a, b, costs)``.

    Biopython's gap scores cannot depend on the letter, so all insertions must cost the same, and
    all deletions. Learned costs seldom do, and need `to_log_odds`. The aligner refuses empty
    sequences, and letters outside the alphabet.

    Parameters
    ----------
    costs : EditCosts

    Returns
    -------
    Bio.Align.PairwiseAligner

    Examples
    --------
    >>> aligner = to_aligner(EditCosts("AC", [[0, 1, 1], [2, 0, 5], [2, 5, 0]]))
    >>> aligner.score("AAC", "AC"), aligner.score("AC", "AAC")
    (-2.0, -1.0)
    """
    from Bio.Align import PairwiseAligner

    matrix = without_context(check_exportable(costs), "Biopython").matrix
    aligner = PairwiseAligner(mode="global", substitution_matrix=_scores(costs))
    if not np.isfinite(matrix).all():
        raise InputError(
            "These costs forbid an edit, which PairwiseAligner cannot do reliably. Replace inf "
            "with a large cost, or align with editlearn.edit_script."
        )
    for edit, gaps in (("insertion", matrix[EMPTY, 1:]), ("deletion", matrix[1:, EMPTY])):
        if gaps.min() != gaps.max():
            low, high = (costs.alphabet[index] for index in (gaps.argmin(), gaps.argmax()))
            raise InputError(
                f"The {edit} of {brief(low)} costs {gaps.min():g} and that of {brief(high)} "
                f"{gaps.max():g}, but the gap scores of a PairwiseAligner cannot depend on the "
                "letter. to_log_odds(costs).aligner('global') finds the same alignments up to "
                "rounding. For a matrix such as BLOSUM62, conversion='shift' gives equal gaps."
            )
        # Before version 1.86, gaps were named after the sequence that has them.
        old = "target" if edit == "insertion" else "query"
        for part, cost in (("open", gaps[0] + costs.gap_open), ("extend", gaps[0])):
            name = f"{part}_{edit}_score"
            setattr(aligner, name if hasattr(aligner, name) else f"{old}_{part}_gap_score", -cost)
    return aligner


def _scores(costs: EditCosts) -> Any:
    if not costs.alphabet:
        raise InputError("These costs list no symbols. Give them an alphabet with EditCosts(...).")
    return as_biopython(costs.alphabet, 0.0 - costs.matrix[1:, 1:])
