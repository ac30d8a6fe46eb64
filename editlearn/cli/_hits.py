"""Where a query lies in a reference, in our columns and in those of BLAST."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import groupby, product
from typing import Any, NamedTuple, cast

import numpy as np

from .._errors import InputError
from ..core._script import EditScript
from ..distances import edit_script
from ..strings.local._scores import BLASTN, BLASTP, Scores

LOCATION = ["start", "end", "strand", "identity", "query_start", "query_end"]

# Karlin and Altschul's lambda and K, for gapped alignments under the scores of blastn and blastp.
_STATISTICS = {"dna": (BLASTN, 0.625, 0.41), "protein": (BLASTP, 0.267, 0.041)}
# E-values. BLAST reports no hit above the first. Above the second, a few lucky columns of an
# alignment that is otherwise poor are no hit either.
_MOST_EXPECTED, _SIGNIFICANT = 10, 1e-3


def location(script: EditScript, query_length: int) -> list[Any]:
    """Return the columns of `LOCATION`. Places count from 1, and include both ends."""
    kinds = _columns(script)
    identity = round(kinds.count("match") / max(len(kinds), 1), 4)
    reference, query = _stretches(script, query_length, None)
    return [*reference, script.strand, identity, *query]


def _columns(script: EditScript) -> list[str]:
    return [step.kind for step in _steps(script)]


def _steps(script: Any) -> list[Any]:
    """Return the step in each column of an alignment, in which a rule takes several."""
    if script.lengths is None:
        return list(script)
    steps: list[Any] = []
    for step, lengths in zip(script, script.lengths, strict=True):
        steps += edit_script(step.source or [], step.target or []) if max(lengths) > 1 else [step]
    return steps


def _stretches(script: EditScript, query_length: int, none: Any) -> list[tuple[Any, Any]]:
    """Return the aligned part of the reference, and of the query as it was given."""
    start, end = script.source_span
    query = (query_length - end, query_length - start) if script.strand == "-" else (start, end)
    return [
        (low + 1, high) if low < high else (none, none) for low, high in (script.target_span, query)
    ]


class Blast(NamedTuple):
    """Scores alignments as BLAST does, to say how many as good would occur by chance."""

    scores: dict[tuple[Any, ...], float]
    mismatch: float  # for symbols that have no score
    gaps: tuple[float, float]
    nats: float  # of a unit of score
    k: float
    corpus_length: int

    @classmethod
    def of(cls, kind: str | None, references: list[Any]) -> Blast:
        """Return the statistics of a search of some references."""
        if kind not in _STATISTICS:
            raise InputError("--blast is for nucleotides and proteins. Leave it out.")
        arguments, nats, k = _STATISTICS[kind]
        usual = Scores.of(**cast(Any, arguments)).listing([*"ACGTU"] if kind == "dna" else [])
        scores = dict(zip(product(usual.alphabet, repeat=2), usual.matrix.flat, strict=True))
        return cls(scores, usual.matrix.min(), usual.gaps, nats, k, sum(map(len, references)))

    def columns(self, script: EditScript, query_length: int) -> list[Any] | None:
        """Return the columns of ``-outfmt 6`` after the two ids, unless chance explains the hit."""
        totals = np.cumsum([0.0, *self._scores(script)])
        best = float(np.max(totals - np.minimum.accumulate(totals)))  # of any stretch
        bits = (self.nats * best - math.log(self.k)) / math.log(2)
        expected = query_length * self.corpus_length * 2**-bits
        if not best or expected > (_MOST_EXPECTED if totals[-1] > 0 else _SIGNIFICANT):
            return None
        kinds = _columns(script)
        openings = sum(kind in ("insert", "delete") for kind, _ in groupby(kinds))
        of_reference, of_query = _stretches(script, query_length, 0)
        if script.strand == "-":  # BLAST then counts the reference backwards
            of_reference = of_reference[::-1]
        identity = f"{100 * kinds.count('match') / len(kinds):.3f}"
        counts = len(kinds), kinds.count("substitute"), openings
        return [identity, *counts, *of_query, *of_reference, f"{expected:.2g}", f"{bits:.1f}"]

    def _scores(self, script: EditScript) -> Iterator[float]:
        """Yield the score of each column of an alignment."""
        previous = None
        for step in _steps(script):
            if step.kind in ("insert", "delete"):
                yield -self.gaps[step.kind == previous]
            else:
                yield self.scores.get((step.source.upper(), step.target.upper()), self.mismatch)
            previous = step.kind
