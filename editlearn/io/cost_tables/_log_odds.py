"""Scores or costs as aligners take them: symmetric, whole log-odds and two penalties for gaps."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from ..._errors import InputError, brief, check_number
from ..._measure import as_measure
from ...core._costs import EditCosts
from ...core._matrices import as_biopython
from ...core._prices import context_in
from ...core._table import EMPTY
from ...learners.local._model import FIFTH_BITS
from ...runtime._arrays import Array
from ...runtime._files import write_atomically
from ...strings._nucleotides import ALPHABET
from ...strings.local._scores import Scores

_NATS_A_MISMATCH = 3.0  # what the median one loses against a match, about as in BLOSUM62
_LOWEST = -127  # what a byte holds


class LogOdds(NamedTuple):
    """What `to_log_odds` returns. A gap of k letters scores ``-(gap_open + k * gap)``, as in BLAST.

    Attributes
    ----------
    matrix : Bio.Align.substitution_matrices.Array
    gap_open, gap : int
    losses : tuple of str
        A sentence on each thing that the conversion lost.
    """

    matrix: Any
    gap_open: int
    gap: int
    losses: tuple[str, ...]

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the matrix in NCBI's format, with the penalties and the losses as comments.

        Parameters
        ----------
        path : str or path-like
        """
        notes = "".join(f"# {line}\n" for line in notes_on(self))
        with write_atomically(path) as file:
            file.write((notes + format(self.matrix, "%i")).encode())

    def aligner(self, mode: str = "local") -> Any:
        """Return Biopython's aligner with these scores.

        Parameters
        ----------
        mode : {"local", "global"}, default="local"

        Returns
        -------
        Bio.Align.PairwiseAligner
        """
        from Bio.Align import PairwiseAligner

        gaps = {"open_gap_score": -self.gap_open - self.gap, "extend_gap_score": -self.gap}
        return PairwiseAligner(mode=mode, substitution_matrix=self.matrix, **gaps)


def notes_on(scores: LogOdds) -> tuple[str, ...]:
    """Return what the matrix alone does not say: the penalties and the losses."""
    gaps = f"A gap costs {scores.gap_open} to open, and {scores.gap} for each of its letters."
    return gaps, *scores.losses


def to_log_odds(model: Any, *, background: Mapping[str, float] | None = None) -> LogOdds:
    """Convert learned scores or costs to what aligners take, and say what that loses.

    Scores of a `LocalAlignment` are already of this form. Costs become what a substitution saves
    against a deletion and an insertion, less one gap penalty for each of the two letters. That
    keeps the best global alignments, even if gaps cost more for some letters. The penalty is the
    one at which a random pair of letters has odds of 1. The unit is a fifth of a bit: EM's costs
    are in nats, and others are scaled so that the median mismatch loses 3 nats.

    Parameters
    ----------
    model : LocalAlignment, EditCosts or a fitted metric with `costs_`
        Its symbols must be single characters.
    background : mapping of str to float, optional
        How common each letter is, for costs. By default all are alike, but for DNA's ambiguity
        codes, which do not count.

    Returns
    -------
    LogOdds

    Examples
    --------
    >>> from editlearn import LocalAlignment
    >>> scores = to_log_odds(LocalAlignment("BLOSUM62"))
    >>> scores.aligner().score("HEAGAWGHEE", "PAWHEAE"), scores.gap_open, scores.gap, scores.losses
    (17.0, 11, 1, ())
    """
    measure, losses = as_measure(model), []
    if (costs := measure.costs) is None:
        local: Any = measure.prices
        scores, is_sum = local.scores, local.is_sum
        if local.chance is not None:
            losses.append("What the model takes off for length and composition is left out.")
    else:
        scores, is_sum = _of_costs(costs, measure.by_em, background), measure.scoring == "sum"
        if context := context_in(costs):
            losses.append(f"Its {context} are left out.")
    if is_sum:
        losses.append("The model sums over all alignments, and an aligner takes the best.")
    if not scores.alphabet:
        raise InputError("This model lists no symbols. Fit it first.")
    for symbol in scores.alphabet:
        if not isinstance(symbol, str) or len(symbol.strip()) != 1 or symbol == "#":
            raise InputError(
                f"NCBI's format has no place for the symbol {brief(symbol)}. Use a cost table."
            )
    allowed = np.maximum(scores.matrix, _LOWEST)
    mean = (allowed + allowed.T) / 2
    gaps, whole = np.array([scores.gap_open, scores.gap]), np.rint(mean) + 0.0
    losses += _changes(
        scores, allowed, mean, np.abs(np.r_[(whole - mean).ravel(), gaps.round() - gaps])
    )
    matrix = as_biopython(scores.alphabet, whole)
    return LogOdds(matrix, round(scores.gap_open), round(scores.gap), tuple(losses))


def _of_costs(costs: EditCosts, in_nats: bool, background: Mapping[str, float] | None) -> Scores:
    c, letters = costs.matrix, costs.alphabet
    if not letters or not np.isfinite(np.r_[c[EMPTY], c[:, EMPTY]]).all():
        raise InputError(
            "These costs list no symbols or forbid a gap, which no aligner can. Use a cost table."
        )
    savings = c[1:, [EMPTY]] + c[EMPTY, 1:] - c[1:, 1:]
    with np.errstate(invalid="ignore"):
        lost = np.add.outer(savings.diagonal(), savings.diagonal()) / 2 - savings
    lost = lost[np.isfinite(lost) & (lost > 0)]
    nats = 1.0 if in_nats or not len(lost) else _NATS_A_MISMATCH / float(np.median(lost))
    common: Any = "ACGT" if {*ALPHABET} <= {*letters} else letters
    given: Any = dict.fromkeys(common, 1.0) if background is None else background
    shares: Array = np.fromiter(
        (check_number("background", given.get(a, 0)) for a in letters), float
    )
    if not shares.any():
        raise InputError(f"background has none of the letters {brief(letters)}.")
    level = logsumexp(nats * savings, b=np.outer(shares, shares) / shares.sum() ** 2)
    gap, unit = (
        max(round(FIFTH_BITS * level / 2), 1) if math.isfinite(level) else 1,
        FIFTH_BITS * nats,
    )
    outside = None if costs.unknown == "error" else (0.0, 0.0)
    return Scores(letters, unit * savings - 2 * gap, gap, unit * costs.gap_open, outside)


def _changes(scores: Scores, allowed: Array, mean: Array, rounding: Array) -> Iterator[str]:
    if raised := np.count_nonzero(scores.matrix < allowed):
        yield f"{raised:,} scores were forbidden or very low, and are now {_LOWEST}."
    if (skew := np.abs(allowed - mean)).max() > 1e-9:
        a, b = (scores.alphabet[k] for k in np.unravel_index(skew.argmax(), skew.shape))
        yield f"Averaging the two directions moved {a} and {b} most, by {skew.max():.2g}."
    if rounding.max() > 1e-9:
        yield f"Rounding moved a score by up to {rounding.max():.2g}."
    if scores.outside:
        yield "Other letters than these have no scores."
