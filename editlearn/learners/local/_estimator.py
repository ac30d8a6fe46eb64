"""Local alignment as a metric."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.utils import Tags

from ..._engines import encode
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._errors import InputTypeError
from ...core._options import Strand
from ...core._scorer import Scorer
from ...core._state import needed, stored
from ...strings._strands import BothStrands, on_both
from ...strings.local._scorers import BestScores
from ...strings.local._scores import Scores
from ...strings.local._script import LocalScript, local_script
from .._base import EditMetric
from .._supervision import Supervision


@stored(costs=needed("_learned", Scores))
class LocalAlignment(EditMetric):
    """The local alignment of sequences with affine gaps (Smith and Waterman 1981).

    Smaller is nearer, so `pairwise`, `paired` and `nearest` give minus the score.

    Parameters
    ----------
    matrix : str, path-like, Biopython matrix or (float, float), default="BLOSUM62"
        The name of one of Biopython's matrices, a file in NCBI's format, or the scores of a match
        and a mismatch of any symbols, such as BLAST's ``(2, -3)`` for DNA.
    gap : float, default=1
        The penalty for each symbol in a gap.
    gap_open : float, default=11
        The further penalty for each gap, as BLAST counts it.
    unknown : "error" or float, default="error"
        Refuse a symbol that the matrix lacks, or align it with any other at this penalty.
    strand : {"forward", "both"}, default="forward"
        As for `distance`.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    verbose : bool, default=False
        Draw progress bars on standard error.

    Examples
    --------
    >>> LocalAlignment().align("HEAGAWGHEE", "PAWHEAE")
    <EditScript: 0:3 against 3:6, 0 edits, 3 matches, score 17>
    """

    method = None

    def __init__(
        self,
        matrix: Any = "BLOSUM62",
        *,
        gap: float = 1,
        gap_open: float = 11,
        unknown: Literal["error"] | float = "error",
        strand: Strand = "forward",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.matrix = matrix
        self.gap = gap
        self.gap_open = gap_open
        self.unknown = unknown
        self.strand = strand
        self.n_jobs = n_jobs
        self.verbose = verbose

    def align(self, a: Any, b: Any) -> LocalScript:
        """Return the best local alignment of two sequences; of several, one that ends first.

        Parameters
        ----------
        a, b : sequence

        Returns
        -------
        EditScript
            It turns the `source_span` of `a` into the `target_span` of `b`, and has a `score`.
            The costs of its operations are minus their scores. It is empty if nothing aligns.
        """
        engine, (source, target) = encode({"a": [a], "b": [b]}, self._options)
        _require_sequences(engine)
        return local_script(a, b, source, target, self._scores, self.strand == "both")

    _script = align

    @property
    def _scores(self) -> Scores:
        return Scores.of(self.matrix, self.gap, self.gap_open, self.unknown)

    def _fit(self, data: Supervision) -> None:
        self._learned = self._scores
        self.scale_ = self._measure_scale(data.engine, data.sources, data.targets)
        self.history_, self.n_iter_, self.converged_ = np.zeros(0), 0, True

    def _scorer(self, engine: Engine, sources: Encoded, targets: Encoded) -> Scorer:
        _require_sequences(engine)
        compare = partial(BestScores, scores=self._scores)
        if self.strand == "both":
            return BothStrands(*on_both(compare, sources, targets))
        return compare(sources, targets)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def _require_sequences(engine: Engine) -> None:
    if not engine.has_gap_open:
        raise InputTypeError("Local alignment is for sequences, and not for trees or graphs.")
