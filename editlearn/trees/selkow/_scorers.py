"""Scorers for Selkow's distance and for its stochastic model."""

from __future__ import annotations

import numpy as np

from ...core._costs import EditCosts
from ...core._counts import Counts
from ...core._encoded import offsets_of
from ...core._scorer import PricedScorer, PricedSums
from ...core._table import EMPTY, lookup_all
from ...runtime._arrays import Array
from ...runtime._limits import check_memory
from ...runtime._threads import checkpoint, stop_flag
from .._corridor import LARGE, Corridor, CorridorDistances, Nodes
from .._forest import Forest
from . import _corridor
from . import _kernels as kernels
from ._kernels import SelkowNodes, Workspace
from ._levels import Levels, all_pairs, level_fields

_CACHED_PAIRS = 2**21
_LEVEL_ENTRIES = 2**22  # pairs of subtrees at one depth; any two trees up to `LARGE` fit
_FEWEST_FOR_LEVELS = 2**16  # pairs of nodes, which Python would not be quick with

_Roots = tuple[SelkowNodes, SelkowNodes, Array, Array]


class _SelkowScorer(PricedScorer):
    sources: Forest
    targets: Forest

    def _set_up(self, *, end_cost: float, soft: bool, generative: bool) -> None:
        """Price the gaps.

        In the generative model a source subtree is written node by node, each with a list of
        children to end, whereas a target subtree is skipped at the price of its root.
        """
        x, y = self.sources, self.targets
        delete = lookup_all(self.table, self.source_codes, EMPTY)[x.codes] + end_cost
        insert = lookup_all(self.table, EMPTY, self.target_codes)[y.codes]
        x_gaps = kernels.gap_costs(x.parents, delete, True)
        y_gaps = kernels.gap_costs(y.parents, insert, not generative)
        self._x = SelkowNodes(self.source_codes[x.codes], x.spans, x.numbers, *x_gaps)
        self._y = SelkowNodes(self.target_codes[y.codes], y.spans, y.numbers, *y_gaps)
        self._rule = self.table, end_cost, soft, int(y.numbers.max(initial=0)) + 1
        self._distinct_pairs = (int(x.numbers.max(initial=0)) + 1) * self._rule[-1]

    def _job(self, first: Array, second: Array) -> tuple[_Roots, Workspace]:
        """Return the roots of some pairs, and fresh memory in which to compare them."""
        m, n = self.sources.sizes[first], self.targets.sizes[second]
        wanted = min(self._distinct_pairs, int(m @ n) // 8, _CACHED_PAIRS)
        size, height = 1 << (wanted - 1).bit_length(), n.max(initial=0)
        cache = np.full(size, -1), np.empty(size)
        stacks = np.empty(height), np.empty((height, 4), np.int64), np.empty((height, 3))
        roots = self._x, self._y, self.sources.offsets[first], self.targets.offsets[second]
        return roots, Workspace(*self._rule, *cache, *stacks, stop_flag())

    @staticmethod
    def _scores(roots: _Roots, space: Workspace) -> Array:
        scores = kernels.scores(*roots, space)
        checkpoint()
        return scores

    def _descend(self, roots: _Roots, weights: Array, space: Workspace) -> tuple[Array, Array]:
        m, n = self.sources.widest, self.targets.widest
        what = f"Aligning lists of {m:,} and {n:,} children"
        check_memory(16.0 * m * n, what, "Compare smaller parts, or ask for the distance alone.")
        matches = kernels.descend(*roots, weights, space)
        checkpoint()
        return matches

    def _count_matches(self, nodes: Array, chances: Array, counts: Array) -> None:
        a, b = (np.minimum(side.codes, len(counts) - 1) for side in (self._x, self._y))
        np.add.at(counts, (a[nodes[:, 0]], b[nodes[:, 1]]), chances)


class SelkowDistances(_SelkowScorer, CorridorDistances):
    """Selkow's distance."""

    def __init__(self, sources: Forest, targets: Forest, costs: EditCosts) -> None:
        super().__init__(sources, targets, costs)
        self._set_up(end_cost=0.0, soft=False, generative=False)

    def block_speed(self) -> float:
        """In small trees, few pairs of nodes are of one depth, and fewer are distinct."""
        is_small = max(self.sources.longest, self.targets.longest) <= LARGE
        return self.pair_speed * (10 if is_small else 1)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        m, n = self.sources.sizes[rows], self.targets.sizes[columns]
        if max(m.max(), n.max()) > LARGE or m.sum() * n.sum() < _FEWEST_FOR_LEVELS:
            super().block(rows, columns, out)
        else:
            out[:] = self._by_levels(self.sources.offsets[rows], self.targets.offsets[columns])

    def _by_levels(self, v: Array, w: Array) -> Array:
        """Compare the trees at some roots, in halves if need be."""
        rows, columns = (
            Levels(*level_fields(side, roots, side.sizes[roots].sum()))
            for side, roots in ((self._x, v), (self._y, w))
        )
        height, width = (np.diff(side.starts).max() for side in (rows, columns))
        if height * width > _LEVEL_ENTRIES and len(v) + len(w) > 2:
            if len(w) == 1 or (len(v) > 1 and height > width):
                return np.vstack([self._by_levels(half, w) for half in np.array_split(v, 2)])
            return np.hstack([self._by_levels(v, half) for half in np.array_split(w, 2)])
        scores = all_pairs(self._x, self._y, rows, columns, self.table, stop_flag())
        checkpoint()
        return scores[np.ix_(rows.roots, columns.roots + 1)]

    def plain_cells(self, i: int, j: int) -> float:
        return float(self.sources.sizes[i]) * float(self.targets.sizes[j])

    def _in_corridor(
        self, x: Nodes, y: Nodes, corridor: Corridor, bound: float, budget: float
    ) -> tuple[float, Array, float]:
        return *_corridor.solve(x, y, corridor, self.table, bound), corridor.size

    def _compare(self, first: Array, second: Array, *, traced: bool) -> tuple[Array, Array]:
        roots, space = self._job(first, second)
        if not traced:
            return self._scores(roots, space), np.zeros(0, np.int64)
        v, w, pair = self._descend(roots, np.ones(len(first)), space)[0].T
        starts = offsets_of(self.sources.sizes[first])
        partners = np.full(starts[-1], -1)
        partners[starts[pair] + v - roots[2][pair]] = w - roots[3][pair]
        return np.full(len(first), np.nan), partners


class SoftSelkowDistances(_SelkowScorer, PricedSums):
    """Selkow's distance with a soft minimum."""

    pair_speed = 5e7  # a logarithm and an exponential for each cell

    def __init__(self, sources: Forest, targets: Forest, costs: EditCosts) -> None:
        super().__init__(sources, targets, costs, 0.0)
        self._set_up(end_cost=0.0, soft=True, generative=False)

    def pairs(self, first: Array, second: Array) -> Array:
        roots, space = self._job(first, second)
        return self._scores(roots, space)

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        roots, space = self._job(first, second)
        scores = self._scores(roots, space)
        possible = np.isfinite(scores).astype(float)
        weights = possible if weights is None else possible * weights
        nodes, chances = self._descend(roots, possible, space)
        counts = self._new_counts()
        self._count_matches(nodes, chances * weights[nodes[:, 2]], counts)
        self._count_gaps(first, second, weights, counts)
        return scores, Counts(counts[:-1, :-1])


class SelkowSums(_SelkowScorer, PricedSums):
    """-ln p(source | target), or with ``soft=False`` the cost of the best way to get it.

    The transducer of strings runs on each list of children, and on the list of the root alone.
    """

    pair_speed = 5e7  # a logarithm and an exponential for each cell

    def __init__(
        self, sources: Forest, targets: Forest, costs: EditCosts, end_cost: float, *, soft: bool
    ) -> None:
        super().__init__(sources, targets, costs, end_cost)
        self._soft = soft
        self._set_up(end_cost=end_cost, soft=soft, generative=True)

    def _with_outer_list(self, matched: Array, v: Array, w: Array) -> Array:
        apart = self._x.gap[v] + self._y.gap[w]  # the two gaps come in either order
        if self._soft:
            return self.end_cost - np.logaddexp(-matched, np.log(2) - apart)
        return self.end_cost + np.minimum(matched, apart)

    def pairs(self, first: Array, second: Array) -> Array:
        roots, space = self._job(first, second)
        return self._with_outer_list(self._scores(roots, space), *roots[2:])

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        weights = np.ones(len(first)) if weights is None else weights
        roots, space = self._job(first, second)
        matched = self._scores(roots, space)
        scores = self._with_outer_list(matched, *roots[2:])
        possible = np.isfinite(scores)
        of_roots = np.exp(np.where(possible, scores, 0.0) - self.end_cost - matched) * possible
        nodes, chances = self._descend(roots, of_roots, space)
        weights, least = weights * possible, 0.0 if np.all(weights >= 0) else -np.inf
        chances *= weights[nodes[:, 2]]

        counts = self._new_counts()
        self._count_matches(nodes, chances, counts)
        self._count_gaps(first, second, weights, counts)
        # A target node is skipped only if it is reached: if its parent is matched and it is not.
        b = np.minimum(self._y.codes, len(counts) - 1)
        kept = np.bincount(nodes[:, 1], chances, len(b))
        reached = np.append(kept, 0.0)[self.targets.parents]
        np.add.at(reached, roots[3], weights)
        counts[EMPTY] = np.bincount(b, np.maximum(reached - kept, least), len(counts))
        endings = weights @ (self.sources.sizes[first] + 1)
        return scores, Counts(counts[:-1, :-1], endings=endings)
