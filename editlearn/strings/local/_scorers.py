"""Minus the local score of sequences, in the narrowest lanes that hold it."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from ..._errors import InputError
from ...core._counts import Counts
from ...core._encoded import Encoded
from ...core._rounding import grain
from ...core._scorer import Scorer, SumScorer
from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._jit import fits_python
from ...runtime._limits import check_memory
from ...runtime._threads import checkpoint, stop_flag
from .._encoding import CodedPairs, Recoded
from ..weighted._lane_tables import Job, Lanes, Sides
from . import _local, _local_sums
from ._pieces import SHORTEST, Pieces, in_pieces
from ._scores import Scores

_PADDING = 1e-20  # odds that add nothing, but keep gaps from fading into slow, subnormal numbers
_LONGEST_PERIOD = 32


class BestLanes(Lanes):
    """Smith-Waterman. A score is infinite if its lane may have overflowed."""

    vector_speed = Lanes.vector_speed / 2  # ten operations a cell

    def __init__(self, sides: Sides, table: Array, constants: Array, step: float) -> None:
        super().__init__(sides, table)
        self.constants, self.factor = constants, -step

    @classmethod
    def of(cls, sides: Sides, matrix: Array, gaps: _local.Gaps, dtype: DTypeLike) -> Lanes | None:
        """Return lanes of this type, unless the scores do not suit it."""
        if dtype is np.float64:
            return cls(sides, matrix, np.array([*gaps, 0.0]), 1.0)
        step = grain(matrix, *gaps)
        zero = max(sum(gaps), -matrix.min()) / step
        room = 256 ** np.dtype(dtype).itemsize - 1 - zero - matrix.max() / step
        if not room > 4 * matrix.max() / step:
            return None
        constants = np.array([gaps[0] / step, gaps[1] / step, zero, room], dtype)
        return cls(sides, (matrix / step).astype(np.int64).astype(dtype), constants, step)

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        out = self._run(_local.best_in_lanes, job, heights, widths)
        return out if self.dtype.kind == "f" else np.where(out > self.constants[3], math.inf, out)

    def _run(self, kernel: Callable[..., None], job: Job, heights: Array, widths: Array) -> Array:
        out, column = self._results(heights, widths), self._vectors(heights.max(), 2)
        kernel(*job, self._profile(widths), column, out, self.constants, stop_flag())
        return out


class LocalSumLanes(BestLanes):
    """The logarithm of the sum."""

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        return np.log(self._run(_local_sums.sums_in_lanes, job, heights, widths))


class LocalScorer(Scorer):
    """Tries ever wider lanes on a block, until so few overflow that pairs are quicker."""

    def __init__(self, sources: Encoded, targets: Encoded, scores: Scores) -> None:
        super().__init__(sources, targets)
        self.scores, self.codes = scores, scores.translate(sources, targets)

    @abstractmethod
    def _make_lanes(self, sides: Sides, matrix: Array) -> list[Lanes | None]: ...

    @cached_property
    def _lanes(self) -> list[Lanes]:
        sides = Sides(self.sources, self.targets, self.codes[0], self.codes[1], self.scores.table)
        if (matrix := sides.matrix()) is None:
            return []
        matrix[EMPTY] = matrix[:, EMPTY] = 0.0
        return [lanes for lanes in self._make_lanes(sides, matrix) if lanes]

    @cached_property
    def _recoded(self) -> tuple[Recoded, Recoded]:
        return Recoded(self.sources, self.codes[0]), Recoded(self.targets, self.codes[1])

    def _coded(self, first: Array, second: Array) -> CodedPairs:
        (xs, i), (ys, j) = self._recoded[0].pick(first), self._recoded[1].pick(second)
        return CodedPairs(xs, ys, i, j, 0)

    @property
    def is_symmetric(self) -> bool:
        matrix = self.scores.matrix
        return self.sources is self.targets and np.array_equal(matrix, matrix.T)

    def block_speed(self) -> float:
        return self._lanes[0].speed if self._lanes else self.pair_speed

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        heights, widths = self.sources.extents[rows], self.targets.extents[columns]
        i, j, cells = None, None, heights.sum() * widths.sum()
        for lanes in [] if fits_python(4 * cells) else self._lanes:
            if lanes.seconds(rows, columns) > cells / self.pair_speed:
                break
            if not lanes.fill(rows, columns, out):
                break
            i, j = np.nonzero(~np.isfinite(out))
            cells = heights[i] @ widths[j]
        if i is None or j is None:
            super().block(rows, columns, out)
        elif len(i):
            out[i, j] = self.pairs(i + rows.start, j + columns.start)


class BestScores(LocalScorer):
    """Minus the score of the best local alignment."""

    def _make_lanes(self, sides: Sides, matrix: Array) -> list[Lanes | None]:
        kinds = np.uint8, np.uint16, np.float64
        return [BestLanes.of(sides, matrix, self.scores.gaps, kind) for kind in kinds]

    def pairs(self, first: Array, second: Array) -> Array:
        job = *self._coded(first, second).arrays, self.scores.table, self.scores.gaps
        scores = _local.best_scores(*job, stop_flag())
        checkpoint()
        return 0.0 - scores


class BestInPieces(BestScores):
    """The same, with the long items of one side cut up where that is quicker."""

    @cached_property
    def _cut(self) -> tuple[int, Pieces, BestScores] | None:
        """The axis that is cut, its pieces, and their scorer."""
        sides = [self.sources, self.targets]
        axis = int(self.targets.longest > self.sources.longest)
        if sides[axis].longest < SHORTEST or not self._lanes:
            return None
        pieces = in_pieces(sides[axis], sides[1 - axis], self.scores, self._lanes[0])
        if pieces is None:
            return None
        sides[axis] = pieces.items
        return axis, pieces, BestScores(sides[0], sides[1], self.scores)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        if self._cut is None:
            super().block(rows, columns, out)
            return
        (axis, pieces, scorer), block = self._cut, [rows, columns]
        block[axis], firsts = pieces.of(block[axis])
        out[:] = np.minimum.reduceat(scorer.new_block(block[0], block[1]), firsts, axis)

    def windows(self) -> list[slice]:
        """Return stretches of the only source and target that hold all their best alignments."""
        found = [slice(0, self.sources.longest), slice(0, self.targets.longest)]
        if self._cut is not None:
            axis, pieces, scorer = self._cut
            rows, columns = (slice(0, count) for count in scorer.shape)
            scores = scorer.new_block(rows, columns).ravel()
            first, last = np.flatnonzero(scores == scores.min())[[0, -1]]
            found[axis] = slice(
                pieces.starts[first], pieces.starts[last] + pieces.items.sizes[last]
            )
        return found


class SumScores(LocalScorer, SumScorer):
    """Minus the logarithm of the odds of all local alignments, under scores in nats."""

    def __init__(self, sources: Encoded, targets: Encoded, scores: Scores) -> None:
        super().__init__(sources, targets, scores)
        table, (first, gap) = scores.table, scores.gaps
        self.odds = table._replace(
            core=np.exp(table.core), same=math.exp(table.same), other=math.exp(table.other)
        )
        self.gaps = math.exp(-first), math.exp(-gap)
        steepest = max(scores.values.max(), 0) + first + 2  # from a cell to the next
        self.period = min(int(_local_sums.NATS_A_PERIOD / steepest), _LONGEST_PERIOD)
        if not self.period:
            raise InputError("Gaps cost too much to sum over alignments. Lower their penalties.")

    def _make_lanes(self, sides: Sides, matrix: Array) -> list[Lanes | None]:
        odds = np.exp(matrix)
        odds[EMPTY] = odds[:, EMPTY] = _PADDING
        return [LocalSumLanes(sides, odds, np.array(self.gaps), 1.0)]

    def pairs(self, first: Array, second: Array) -> Array:
        job = *self._coded(first, second).arrays, self.odds, self.gaps, self.period
        logs = _local_sums.log_sums(*job, stop_flag())
        checkpoint()
        return 0.0 - logs

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        """Cell ``[EMPTY, EMPTY]`` of the edits counts the symbols in gaps."""
        pairs, size = self._coded(first, second), len(self.scores.alphabet) + 1
        cells = np.max(pairs.heights * pairs.widths, initial=0)
        check_memory(48 * cells / self.period, "Learning from this pair", "Use shorter sequences.")
        counts, gaps, logs = np.zeros((size + 1, size + 1)), np.zeros(2), []
        weights = np.ones(len(first)) if weights is None else weights
        for (x, y), weight in zip(pairs.each(), weights.tolist(), strict=True):
            job = x, y, self.odds, self.gaps, self.period
            logs.append(_local_sums.add_counts(*job, weight, counts, gaps))
            checkpoint()
        counts[EMPTY, EMPTY] = gaps[1]
        return 0.0 - np.array(logs), Counts(counts[:size, :size], gaps[0])
