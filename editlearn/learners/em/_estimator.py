"""Edit probabilities learned by EM."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import KW_ONLY
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..._combinations import check_learning
from ..._engines import encode_two, engine_for
from ..._errors import InputError, Place, check_choice, check_integer
from ..._measure import Measure
from ...core._costs import EditCosts
from ...core._items import as_list
from ...core._options import Strand
from ...core._state import Axes, needed, shaped, stored
from ...core._table import EMPTY
from ...fitting._estimator import Count, NonNegative, Positive, estimator
from ...fitting._metric import as_generator, warn_unless_converged
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...strings.sums._totals import totals_of
from .._base import EditMetric
from .._supervision import SignedPairs, Supervision
from ._transducer import Transducer, estimate, pseudo_counts


@stored(
    probabilities=shaped("probabilities_", "ss"),
    conditional=needed("_conditional", Transducer),
    is_joint=needed("_is_joint", bool),
)
@estimator
class StochasticEditDistance(EditMetric):
    """A memoryless transducer that edits a reference into what is observed, fitted by EM.

    The dissimilarity is ``-ln p(observed | reference)``. It is asymmetric, and is not zero
    between an item and itself. EM finds a local maximum of the likelihood of similar pairs; it
    cannot use dissimilar ones. From labels, each item is paired both ways with its nearest
    classmates under unit costs.

    Trees with ``method="selkow"`` apply the transducer to each list of children. With the general
    method the score sums over all mappings, which is no distribution over trees: it compares, but
    `log_probability` and `sample` refuse it. The same holds for ``method="infix"`` and its like,
    which sum over all stretches of the reference, and for both strands, of which the likelier
    counts. ``method="contains"`` is infix with the sides exchanged: the model is the joint one,
    and the dissimilarity is ``-ln p(reference | stretch)``, summed over the observed stretches.

    Parameters
    ----------
    model : {"conditional", "joint"}, default="conditional"
        Model p(observed | reference), as Oncina and Sebban (2006) do, or p(observed, reference),
        as Ristad and Yianilos (1998) do. A joint model compares items by the conditional
        probability that it implies, because its own favours short references.
    scoring : {"forward", "viterbi"}, default="forward"
        Compare by the sum over all alignments, or by the best one, which is the edit distance
        under `costs_` plus a constant. Training always uses the sum.
    n_neighbors : int, default=1
        Classmates paired with each item in `fit`.
    smoothing : float, default=1e-3
        A count added to every edit, so that those never seen stay possible.
    match_smoothing : float, default=0.0
        A further count for each match, so that a symbol that is seldom seen still matches itself.
    max_symbols : int, default=1000
        Only this many of the commonest symbols get probabilities of their own.
    max_iter : int, default=200
    tol : float, default=1e-5
        Stop when an iteration gains less than this fraction of the objective.
    warm_start : bool, default=False
        Start from the fitted probabilities, and keep their alphabet.
    method, strand
        As for `distance`.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator or RandomState, optional
        The default seed for sampling. Fitting is deterministic.
    verbose : bool, default=False
        Draw progress bars on standard error.
    effort : float, default=1.0
        Multiplies the budget of work. In a class too large for it, `fit` seeks the nearest
        classmates in a sample. Given pairs are all used.
    gap_open : "learn", optional
        Also learn a cost for opening a run of insertions or deletions, for sequences. The model is
        then the joint one, whatever `model` says. `log_probability` and `sample` take the
        conditional weights that it implies as shares of their total for the reference. The
        dissimilarity leaves out that total, which for a word is within a few percent of 1.
    normalize : bool, default=False
        Divide dissimilarities as `distance` does, so that they lie between 0 and 1.
        Costs are learned as without it.

    Attributes
    ----------
    probabilities_ : ndarray of shape (s + 1, s + 1)
        The probability of writing the column's symbol on reading the row's, in the order of
        ``costs_.alphabet``. Index 0 is the empty symbol, and [0, 0] is termination.
    costs_ : EditCosts
        ``-ln`` of the conditional probabilities, transposed to turn observed into reference.
        Any other symbol matches itself for free, and its edits have the median cost of
        the edits within the alphabet.
    scale_ : float
        The median dissimilarity between training items.
    history_ : ndarray of shape (n_iter_,)
        The objective before each iteration: the log-likelihood plus the logarithm of each
        probability times the count added to it. It never falls, but for a last small step with
        `gap_open` on stretches.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> pairs = [("fone", "phone"), ("foto", "photo"), ("graf", "graph"), ("pant", "pant")]
    >>> model = StochasticEditDistance().fit_pairs(pairs)
    >>> model.nearest(["fat"], ["rat", "phat"])[1]
    array([[1]])
    """

    model: Literal["conditional", "joint"] = "conditional"
    scoring: Literal["forward", "viterbi"] = "forward"
    _: KW_ONLY
    n_neighbors: Count = 1
    smoothing: NonNegative = 1e-3
    match_smoothing: NonNegative = 0.0
    max_symbols: Count = 1000
    max_iter: Count = 200
    tol: NonNegative = 1e-5
    warm_start: bool = False
    method: str | None = None
    strand: Strand = "forward"
    n_jobs: int | None = None
    random_state: Any = None
    verbose: bool = False
    effort: Positive = 1.0
    gap_open: Literal["learn"] | None = None
    normalize: bool = False

    def _check_stored(self, axes: Axes) -> None:
        axes["s"] = len(self.costs_.alphabet) + 1

    @classmethod
    def from_probabilities(
        cls, alphabet: Iterable[Hashable], probabilities: ArrayLike, **parameters: Any
    ) -> Self:
        """Make a fitted model from known probabilities, to score or sample with.

        Parameters
        ----------
        alphabet : str or iterable of hashable
        probabilities : array-like of shape (s + 1, s + 1)
            Laid out as `probabilities_`. A joint model sums to 1. In a conditional one, row 0
            sums to 1 and every other row to ``probabilities[0, 0]``.
        **parameters
            Passed to the constructor.

        Returns
        -------
        StochasticEditDistance
        """
        self = cls(**parameters)
        self._check_parameters()
        checked = EditCosts(alphabet, probabilities)
        c = checked.matrix.copy()
        if self.model == "joint":
            sums, wanted, rule = c.sum(), 1.0, "all probabilities must sum to 1"
        else:
            sums, wanted = c.sum(axis=1), np.r_[1.0, np.full(len(c) - 1, c[EMPTY, EMPTY])]
            rule = "row 0 must sum to 1 and every other row to probabilities[0, 0]"
        if not np.allclose(sums, wanted, rtol=1e-6, atol=0) or c[EMPTY, EMPTY] == 0:
            raise InputError(
                f"In a {self.model} model {rule}, and stopping (probabilities[0, 0]) must be "
                f"possible. The sums are {np.round(sums, 6)}."
            )
        self._adopt(Transducer(checked.alphabet, c), [], True, self.model)
        self.scale_ = 1.0
        return self

    def log_probability(self, outputs: Any, given: Any) -> Array:
        """Return ``ln p(outputs[k] | given[k])``, summed over all alignments.

        Parameters
        ----------
        outputs, given : collection of items
            Observed items and their references, as many of each.

        Returns
        -------
        ndarray of shape (len(outputs),)
        """
        check_is_fitted(self)
        end_cost = None if self.costs_.gap_open else self._conditional.end_cost
        return self._log_sum(outputs, given, "given", self.costs_, end_cost)

    def log_joint_probability(self, outputs: Any, inputs: Any) -> Array:
        """Return ``ln p(outputs[k], inputs[k])`` under a joint model.

        Parameters
        ----------
        outputs, inputs : collection of items
            Observed items and their references, as many of each.

        Returns
        -------
        ndarray of shape (len(outputs),)
        """
        joint = self._joint()
        return self._log_sum(outputs, inputs, "inputs", joint.costs(), joint.end_cost)

    def sample(self, given: Any, *, random_state: Any = None) -> list[Any]:
        """Draw an output for each input, from p(output | input).

        Parameters
        ----------
        given : collection of items
            The inputs, made of symbols of the model's alphabet.
        random_state : int, Generator or RandomState, optional
            By default, the estimator's.

        Returns
        -------
        list of items
        """
        check_is_fitted(self)
        items = as_list(given, "given")
        engine = engine_for({"given[{}]": items}, self._options)
        check_learning("probabilities", engine)
        model, rng = self._conditional, self._generator(random_state)
        if model.gap_open:
            draws = model.draws_in_runs(engine.encode(items, "given[{}]"), rng)
        else:
            draws = model.draws(rng)
        return [
            engine.transduce(item, draws, Place("given[{}]", k)) for k, item in enumerate(items)
        ]

    def sample_pairs(self, n_pairs: int, *, random_state: Any = None) -> list[tuple[Any, Any]]:
        """Draw pairs of sequences from a joint model.

        Parameters
        ----------
        n_pairs : int
        random_state : int, Generator or RandomState, optional
            By default, the estimator's.

        Returns
        -------
        list of (output, input)
            Text if every symbol is a character, and otherwise lists of tokens.
        """
        check_integer("n_pairs", n_pairs, 0)
        rng = self._generator(random_state)
        if (joint := self._joint()).gap_open:
            raise InputError("With gap_open there are no samples of inputs. Give some to sample.")
        inputs = joint.draw_inputs(n_pairs, rng)
        return list(zip(self.sample(inputs, random_state=rng), inputs, strict=True))

    def _fit(self, data: Supervision) -> None:
        if isinstance(data, SignedPairs):
            warnings.warn(
                f"EM cannot use dissimilar pairs, so {np.sum(~data.similar):,} were left out. "
                "GESL learns from both kinds.",
                stacklevel=3,
            )
        if not (side := data.engine.partial_side):
            check_learning("sums", data.engine)
        if self.gap_open:
            check_learning("gap_open", data.engine)
        model = "joint" if self.gap_open or side == "source" else self.model
        if self.warm_start and hasattr(self, "costs_"):
            start = self._joint() if model == "joint" else self._conditional
        else:
            start = Transducer.initial(data.alphabet(self.max_symbols), model)
        if bool(self.gap_open) != bool(start.gap_open):
            start = start.opened() if self.gap_open else Transducer.initial(start.alphabet, model)
        pairs = data.similar_pairs(self.n_neighbors)
        added = pseudo_counts(len(start.alphabet), self.smoothing, self.match_smoothing)
        found = estimate(start, model, data, pairs, added, self.max_iter, self.tol)
        self._adopt(*found, model, side)
        self.scale_ = self._measure_scale(data.sources, data.targets)
        warn_unless_converged(self)

    def _adopt(
        self,
        transducer: Transducer,
        history: list[float],
        converged: bool,
        model: str,
        side: str | None = None,
    ) -> None:
        self._is_joint = model == "joint"
        self._conditional = transducer.given(side) if self._is_joint else transducer
        self.probabilities_ = transducer.c
        self.costs_ = self._conditional.costs()
        self.history_, self.n_iter_, self.converged_ = np.array(history), len(history), converged

    def _joint(self) -> Transducer:
        check_is_fitted(self)
        if not self._is_joint:
            raise InputError("A conditional model says nothing of its inputs; fit model='joint'.")
        return Transducer(self.costs_.alphabet, self.probabilities_, self.costs_.gap_open)

    def _generator(self, random_state: Any) -> np.random.Generator:
        return as_generator(self.random_state if random_state is None else random_state)

    def _log_sum(
        self, outputs: Any, inputs: Any, name: str, costs: EditCosts, end_cost: float | None
    ) -> Array:
        """Return ln of the sums; with no `end_cost`, as shares of those of all outputs."""
        engine, *items = encode_two(outputs, inputs, self._options, ("outputs", name), paired=True)
        check_learning("probabilities", engine)
        logs = -_tiling.paired(engine.sums(items[0], items[1], costs, end_cost or 0.0), self.n_jobs)
        return logs - totals_of(items[1], costs).logs if end_cost is None else logs

    def _measure(self) -> Measure:
        check_choice("scoring", self.scoring, ("forward", "viterbi"))
        scoring = "sum" if self.scoring == "forward" else "best_path"
        return self._under(
            self.costs_,
            scoring=scoring,
            end_cost=self._conditional.end_cost,
            in_nats=True,
            by_em=True,
        )


def of_joint(transducer: Transducer, **options: Any) -> StochasticEditDistance:
    """Return a fitted metric of a joint model, under a `method` and a `strand`."""
    gap_open: Any = "learn" if transducer.gap_open else None
    metric = StochasticEditDistance("joint", gap_open=gap_open, **options)
    side = engine_for({"": [""]}, metric._options).partial_side
    metric._adopt(transducer, [], True, "joint", side)
    metric.scale_ = 1.0
    return metric
