"""The best local alignment of one pair, as a script."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core._costs import EditCosts
from ...core._encoded import Encoded
from ...core._table import EMPTY, lookup_all
from ...runtime._arrays import Array
from ...runtime._threads import checkpoint, run_one, stop_flag
from .._encoding import Texts, kind_of
from .._script import Steps, StringScript
from .._strands import reverse_complement
from ..models import model_for
from ._local import best_spans
from ._scorers import BestScores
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

    def align(strand: Encoded) -> LocalScript:
        ours, theirs = scores.translate(strand, target)
        x, y = ours[strand.codes], theirs[target.codes]
        steps = run_one(lambda: _trace(x, y, scores), len(x) * len(y) / BestScores.pair_speed)
        return LocalScript(_symbols(strand), _symbols(target), steps, kind_of(b))

    scripts = [align(source)]
    if both_strands:
        scripts.append(align(reverse_complement(source, target)).on_reverse_of(a))
    return max(scripts, key=lambda script: script.score)


def _symbols(item: Encoded) -> Any:
    symbols = [item.symbols[code - 1] for code in item.codes.tolist()]
    return "".join(map(str, symbols)) if isinstance(item, Texts) else symbols


def _trace(x: Array, y: Array, scores: Scores) -> Steps:
    """Find the two stretches, and then their best global alignment, which takes little memory."""
    top, bottom, left, right = best_spans(x, y, scores.table, scores.gaps, stop_flag())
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
