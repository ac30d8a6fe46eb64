"""Edit costs learned for nearest neighbours, through the edit distance itself."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from ..._combinations import check_learning
from ..._errors import InputError, InputTypeError, brief
from ...core._codebook import Codebook
from ...core._costs import UNIT, EditCosts, without_context
from ...core._options import Strand
from ...core._prices import parameters_of, replaced, table_of
from ...core._state import stored
from ...core._table import EMPTY, lookup_all
from ...fitting._estimator import Count, NonNegative, Positive, at_least, estimator
from ...fitting._metric import as_generator, warn_unless_converged
from ...runtime._arrays import Array
from ...runtime._progress import stage
from .. import _budget
from .._ranking import RankingMetric, loses, slight
from .._supervision import Compare, Supervision
from ..em._estimator import StochasticEditDistance
from ..em._transducer import Transducer, estimate, median_edit, pseudo_counts
from . import _soft_neighbors
from ._cost_descent import CostForm, Descent, descend
from ._soft_neighbors import BatchSampler

_EM_PAIRS = 16, 20_000  # for the start, which need only be rough
_NATS_AN_EDIT = 4.0
_FIRST_GAP_OPEN = 0.5


class FoldCosts(NamedTuple):
    """Costs that never saw the rows marked `held`: where learning started, and where it ended."""

    held: Array
    start: EditCosts
    learned: EditCosts


@stored(best_iteration="best_iteration_")
@estimator
class EditNCA(RankingMetric):
    """Neighbourhood components analysis of the edit distance, for sequences and trees.

    Each training item picks another at random, the nearer the likelier, and the costs are moved so
    that it picks a similar one::

        minimise  -mean ln(0.1 + sum of p(i, j) over similar j),     p(i, .) = softmax(-d(i, .) / T)

    Here d is the edit distance under the current costs, so that neighbours and scripts change as
    they do, and T is the spread of an item's nearest distances. Learning starts from EM or from
    `prior`. Three models are trained side by side, each with other rows held out, and are averaged
    at the iteration that does best on those rows. That may be the start; and without a prior, unit
    costs are kept if they do better still.

    Parameters
    ----------
    prior : EditCosts, optional
        Where to start, instead of EM: BLOSUM62 converted to costs, for example. Edits that it
        forbids stay forbidden.
    gap_open : float or "learn", optional
        The cost of opening a gap, for sequences; by default that of `prior`, or 0. A number is on
        the scale of `prior`, or else on that of EM, where an edit costs about 4.
    symmetric : bool, default=False
        Give each edit the cost of its reverse, which is forbidden if either is.
    true_metric : bool, default=False
        Make the distance a metric: symmetric, positive between different items, zero between equal
        ones, and obeying the triangle inequality. Each step takes the cube of the alphabet's size.
    learning_rate : float, default=0.15
        About how far a cost moves in a step, where an edit costs 4.
    penalty : float, default=0.05
        How strongly the costs are pulled back to the start.
    softness : float, default=0.25
        The gradient averages over all scripts, with weights ``exp(-cost / softness)`` on that
        same scale. Towards 0 it is the gradient of the cheapest script. It is raised where gaps
        are so dear that the weights would overflow.
    max_items : int, default=5000
        `fit` learns from a sample of this many items if there are more.
    max_symbols : int, default=1000
        Only this many of the commonest symbols get costs of their own.
    max_iter : int, default=100
        An iteration is ten steps, each on a tenth of the rows or 256 at most.
    n_iter_no_change : int, default=6
        Stop after this many iterations without a better held-out score. Reaching `max_iter`
        first warns.
    method, strand
        As for `distance`.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator, RandomState or None, default=0
        Chooses the held-out rows and the batches.
    verbose : bool, default=False
        Draw progress bars on standard error.
    rounded : bool, default=True
        Search with, and end on, `EditCosts.rounded` costs, which are about ten times as fast,
        unless the held-out rows show a loss. False keeps full precision.
    effort : float, default=1.0
        Multiplies the budget of work. To keep to it, long items get fewer pairs in each step, and
        fewer rows in each validation.
    normalize : bool, default=False
        Divide dissimilarities as `distance` does, so that they lie between 0 and 1.
        Costs are learned as without it.

    Attributes
    ----------
    costs_ : EditCosts
        A symbol never seen matches itself for free, and its edits have the median cost of the
        start's, or the price that `prior` gives it.
    history_ : ndarray of shape (n_iter_ + 1,)
        The held-out score at the start and after each iteration: how often the nearest neighbour
        is right, or for signed pairs the area under the ROC curve. Empty if no row can be held out.
    best_iteration_ : int or None
        The iteration that gave `costs_`: 0 for the start, and None for unit costs.
    scale_ : float
        The median distance between training items.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> X = ["axa", "aya", "axxa", "ayya", "bxa", "bya", "bxxa", "byya"]
    >>> costs = EditNCA().fit(X, [0, 0, 0, 0, 1, 1, 1, 1]).costs_
    >>> costs["x", "y"] < costs["a", "b"]
    True
    """

    prior: EditCosts | None = None
    _: KW_ONLY
    gap_open: NonNegative | Literal["learn"] | None = None
    symmetric: bool = False
    true_metric: bool = False
    learning_rate: Positive = 0.15
    penalty: NonNegative = 0.05
    softness: Positive = 0.25
    max_items: Annotated[int, at_least(10)] = 5000
    max_symbols: Count = 1000
    max_iter: Count = 100
    n_iter_no_change: Count = 6
    method: str | None = None
    strand: Strand = "forward"
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False
    rounded: bool = True
    effort: Positive = 1.0
    normalize: bool = False

    def _fit(self, data: Supervision) -> None:
        self._learn(data)
        warn_unless_converged(self, "Raise max_iter.")

    def _learn(
        self, data: Supervision, em: Transducer | None = None
    ) -> tuple[list[FoldCosts], bool]:
        """Fit; return the models that were averaged, and whether their costs are rounded.

        Given what EM learned from all the rows, be quick: end as soon as the gains are slight.
        """
        check_learning("sums", data.engine)
        if self.gap_open:
            check_learning("gap_open", data.engine)
        if self.true_metric:
            check_learning("true_metric", data.engine)
        rng = as_generator(self.random_state)
        data = data.thinned(self.max_items, rng)
        masks = data.folds(rng)
        pairs = _soft_neighbors.training_pairs(data, rng)
        none = np.zeros(len(data.sources), bool)
        samplers = [BatchSampler(data, pairs, held, quick=bool(em)) for held in masks or [none]]
        form, starts = self._starts(data, samplers, rng, em)
        descents = [Descent(form, start, self.learning_rate, self.penalty) for start in starts]
        starts = [descent.mean for descent in descents]

        def judge(costs: Iterable[EditCosts]) -> float:
            return data.judge_folds(masks, (_compare(data, each) for each in costs))

        used = form._replace(rounded=self.rounded and bool(masks))

        def step(fold: int) -> None:
            costs = used.costs(descents[fold].current)
            batch, slopes = samplers[fold].slopes(_compare(data, costs), form.unit, rng)
            least = _soft_neighbors.least_softness(costs, data.sources)
            softness = max(self.softness * form.unit, least)
            descents[fold].step(_soft_neighbors.gradient(data, batch, slopes, costs, softness))

        history, best, ends = list[float](), 0, starts
        if masks:
            with stage("EditNCA"):
                limits = self.max_iter, self.n_iter_no_change, slight(masks) if em else 0.0
                history, best, ends = descend(
                    descents, step, lambda means: judge(map(used.costs, means)), *limits
                )
        if used.rounded:  # exact costs are slow, so one fold speaks for all
            exact, rounded = (
                data.judge(masks[0], _compare(data, f.costs(ends[0]))) for f in (form, used)
            )
            used = form if loses(exact, rounded, masks[:1]) else used

        self.costs_ = used.costs(np.mean(ends, axis=0))
        self.best_iteration_: int | None = best
        may_be_unit = self.prior is None and self.gap_open in (None, 0, "learn")
        if masks and may_be_unit and judge([UNIT] * len(masks)) > history[best]:
            alphabet = self.costs_.alphabet
            self.costs_ = EditCosts(alphabet, 1 - np.eye(len(alphabet) + 1), unknown=1.0)
            self.best_iteration_ = None
        self.history_, self.n_iter_ = np.array(history), max(len(history) - 1, 0)
        self.converged_ = bool(em or not history) or self.n_iter_ - best >= self.n_iter_no_change
        self.scale_ = self._measure_scale(data.sources, data.targets)
        folds = map(FoldCosts, masks, map(used.costs, starts), map(used.costs, ends))
        return list(folds), used.rounded

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not isinstance(self.prior, EditCosts | None):
            raise InputTypeError(
                f"prior must be an EditCosts, not {brief(self.prior)}. For a score matrix, use "
                "editlearn.io.from_substitution_matrix."
            )
        without_context(self.prior or UNIT, "a prior")

    def _starts(
        self, data: Supervision, samplers: list[BatchSampler], rng: Generator, em: Transducer | None
    ) -> tuple[CostForm, list[Array]]:
        """Return the form of the costs, and the parameters that each fold starts from."""
        alphabet = data.alphabet(self.max_symbols)
        if self.prior is None:
            starts, unit = list(_fit_em(samplers, alphabet, rng, em)), 1.0
        else:
            starts = [_extend(self.prior, alphabet, data)] * len(samplers)
            unit = _typical_edit(starts[0].matrix) / _NATS_AN_EDIT
        gap_open = starts[0].gap_open
        if self.gap_open == "learn":
            gap_open = gap_open or _FIRST_GAP_OPEN * unit
        elif self.gap_open is not None:
            gap_open = self.gap_open
        if self.true_metric and not np.isfinite(starts[0].matrix).all():
            raise InputError("A metric forbids no edit. Give a finite prior, or true_metric=False.")
        unknown = float(np.mean([float(start.unknown) for start in starts]))
        constraints = self.symmetric, self.true_metric, self.gap_open == "learn"
        form = CostForm(replaced(starts[0], unknown=unknown), unit, *constraints)
        return form, [parameters_of(replaced(start, gap_open=gap_open)) for start in starts]


def fit_after_em(
    nca: EditNCA, data: Supervision, em: StochasticEditDistance
) -> tuple[list[FoldCosts], bool]:
    """Fit briefly from where `em` ended. Return each fold's costs, and whether they are rounded."""
    return nca._learn(data, em._conditional)


def _compare(data: Supervision, costs: EditCosts) -> Compare:
    return partial(data.engine.distances, costs=costs, dtype=np.float32)


def rough_em(symbols: int) -> StochasticEditDistance:
    """Return EM as it suits a start: stopped early, and smoothed as if each symbol had been met."""
    smoothing = min(0.1, 0.5 / max(symbols, 1))
    return StochasticEditDistance(smoothing=smoothing, match_smoothing=1.0, tol=1e-3)


def _fit_em(
    samplers: list[BatchSampler], alphabet: list[Any], rng: Generator, whole: Transducer | None
) -> Iterator[EditCosts]:
    """Fit each fold from the last, or by one step from the fit to the `whole`.

    A step forgets the edits of the pairs that it does not see.
    """
    initial, em = Transducer.initial(alphabet, "conditional"), rough_em(len(alphabet))
    added, model = pseudo_counts(len(alphabet), em.smoothing, em.match_smoothing), initial
    for sampler in samplers:
        first, second = sampler.similar_pairs()
        most = int(np.clip(sampler.data.affords(_budget.EXPECTATION, sums=True), *_EM_PAIRS))
        some = np.sort(rng.permutation(len(first))[:most])
        job = em.model, sampler.data, (first[some], second[some]), added
        limits = 1 if whole else em.max_iter, em.tol
        model = estimate(whole or model, *job, *limits, banded=True)[0] if len(some) else initial
        yield model.costs()


def _extend(prior: EditCosts, alphabet: list[Any], data: Supervision) -> EditCosts:
    """List the training symbols in a prior, and give it a price for all others."""
    book = Codebook(prior)
    for items in (data.sources, data.targets):
        items.translate(book)  # refuses what the prior cannot price
    symbols = list(dict.fromkeys([*prior.alphabet, *alphabet]))
    codes = np.r_[EMPTY, book.codes(symbols)]
    matrix = lookup_all(table_of(prior), codes[:, None], codes)
    unknown = median_edit(matrix) if prior.unknown in ("error", math.inf) else prior.unknown
    return replaced(prior, alphabet=symbols, matrix=matrix, unknown=unknown)


def _typical_edit(matrix: Array) -> float:
    """Return the median of how much more an edit costs than a match."""
    with np.errstate(invalid="ignore"):
        excess = matrix[1:] - matrix.diagonal()[1:, None]
    excess = excess[np.isfinite(excess) & (excess > 0)]
    return float(np.median(excess)) if len(excess) else 1.0
