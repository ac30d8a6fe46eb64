"""The best local alignment of one pair, as a script."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core._costs import EditCosts
from ...core._encoded import Encoded
from ...core._table import EMPTY, lookup_all
from ...runtime._threads import checkpoint, run_one, stop_flag
from .._encoding import Texts, kind_of
from .._script import Steps, StringScript
from .._strands import reverse_complement
from ..models import model_for
from ._local import best_spans
from ._scorers import BestInPieces
from ._scores import Scores


class LocalScript(StringScript):
    """Turns a stretch of the source into one of the target. Its costs are minus its scores."""

    @property
    def score(self) -> float:
        """The score of the alignment."""
        return 0.0 - self.cost

    def _totals(self) -> str:
        spans = "{}:{} against {}:{}".format(*self.source_span, *self.target_span)
        edits = np.count_nonzero(self._changes)
        return f"{spans}, {edits} edits, {len(self) - edits} matches, score {self.score:g}"


def local_script(
    a: Any, b: Any, source: Encoded, target: Encoded, scores: Scores, both_strands: bool
) -> LocalScript:
    """Align two items, given also as collections of one. A tie of the strands goes forward."""
    scorer, only = BestInPieces(source, target, scores), slice(0, 1)
    seconds = source.longest * target.longest / scorer.pair_speed
    if both_strands:
        both = scorer, BestInPieces(reverse_complement(source, target), target, scores)
        scorer = run_one(lambda: min(both, key=lambda s: s.new_block(only, only).item()), seconds)
    steps = run_one(lambda: _trace(scorer), seconds)
    script = LocalScript(_symbols(scorer.sources), _symbols(target), steps, kind_of(b))
    return script if scorer.sources is source else script.on_reverse_of(a)


def _symbols(item: Encoded) -> Any:
    symbols = np.fromiter(item.symbols, object, len(item.symbols))[item.codes - 1].tolist()
    return "".join(symbols) if isinstance(item, Texts) else symbols


def _trace(scorer: BestInPieces) -> Steps:
    """Find the two stretches, and then their best global alignment, which takes little memory."""
    scores, (rows, columns) = scorer.scores, scorer.windows()
    x, y = scorer.codes[0][scorer.sources.codes], scorer.codes[1][scorer.targets.codes]
    spans = best_spans(x[rows], y[columns], scores.table, scores.gaps, stop_flag())
    top, bottom, left, right = (np.repeat([rows.start, columns.start], 2) + spans).tolist()
    checkpoint()
    used, codes = np.unique(np.r_[EMPTY, x[top:bottom], y[left:right]], return_inverse=True)
    # A share for each symbol changes all global alignments alike, and leaves no negative cost.
    share = max(scores.values.max(), 0) / 2
    matrix = 2 * share - lookup_all(scores.table, used[:, None], used)
    matrix[EMPTY] = matrix[:, EMPTY] = share + scores.gap
    model = model_for(EditCosts(range(1, len(used)), matrix, gap_open=scores.gap_open), None)
    stretches = np.split(codes[1:].astype(np.int32), [bottom - top])
    places, _, changes, *_ = model.trace(stretches[0], stretches[1], len(used))

    gaps = places < 0
    places = np.where(gaps, -1, places + np.array([top, left]))
    opens = (gaps & ~np.roll(gaps, 1, axis=0)).any(axis=1)
    pairs = 0.0 - lookup_all(scores.table, x[places[:, 0]], y[places[:, 1]])
    prices = np.where(gaps.any(axis=1), np.where(opens, *scores.gaps), pairs)
    return Steps(places, prices, changes, (left, right), source_span=(top, bottom))
