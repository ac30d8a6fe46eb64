"""The estimator that learns errors with no labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import KW_ONLY
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.random import Generator
from sklearn.utils.validation import check_is_fitted

from ..._errors import InputError, brief, check_integer
from ..._measure import Measure, as_measure
from ...core._items import as_list
from ...core._options import Options
from ...core._state import Axes, is_number, needed, require, stored
from ...fitting._estimator import ItemEstimator, Positive, check_parameters, estimator
from ...fitting._metric import as_generator
from ...learners._base import EditMetric
from ...runtime._arrays import Array
from ...runtime._progress import show_progress
from ...runtime._threads import keep_threads
from . import _barcodes, _presence, _richer, _whole
from ._channel import Edits
from ._layout import Layout, find_layout
from ._references import References, known_edits, method_for, strand_for

# What a fit learns from: whole queries and their tables, or reads and the bases of their windows.
_MOST_QUERIES, _MOST_CELLS, _MOST_READS, _MOST_BASES = 5000, 5e7, 2000, 1e6
_FEWEST_FOR_STRANDS = 20
_BATCH = 4096


@stored(
    metric=needed("metric_", EditMetric),
    priors=needed("priors_", np.ndarray, "r"),
    unmatched=needed("unmatched_", is_number),
    edits=needed("_edits", Edits),
    layout=needed("layout_", Layout | None),
    mixture=needed("_mixture", np.ndarray, "h"),
)
@estimator
class EditCorrector(ItemEstimator):
    """Finds the reference behind each noisy item, by errors that it learns with no labels.

    Each query is taken for a reference that went through a noisy channel, or for none. EM learns
    the channel, how common each reference is and how many queries have none, with each query's
    likeliest references standing in for its answer. Few queries leave it near unit costs.

    Reads that are far longer than the references are searched for barcodes. It learns where those
    lie and what bases flank them, adds the evidence of both strands, and gives none to a read
    whose two ends disagree.

    Parameters
    ----------
    references : collection of text or token sequences
        The right forms. Of equal ones, the first stands for all.
    counts : array-like of shape (len(references),), optional
        How common each is known to be.
    method : {"global", "contains"}, optional
        Whether a query is all one reference, or a read that holds one. By default, lengths tell.
    strand : {"forward", "both"}, optional
        For whole sequences of nucleotides; by default, as the queries show. Barcodes take both.
    effort : float, default=1.0
        Multiplies the sample that is learned from: 5,000 distinct queries, or 2,000 reads.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator, RandomState or None, default=0
        Chooses the sample, and the queries that are held out.
    verbose : bool, default=False
        Draw progress bars on standard error.

    Attributes
    ----------
    metric_ : StochasticEditDistance or ContextEditDistance
        The channel, as a fitted metric. It has a gap opening or rules if held-out queries are
        likelier so.
    priors_ : ndarray of shape (len(references),)
        The share of the matched queries that each reference is expected to have.
    unmatched_ : float
        The estimated share of queries that have no reference, or none that can be told.
    layout_ : named tuple or None
        Of barcodes: the `start` and `stop` of the slice of a strand in which they lie, and the
        bases `before` and `after` them.

    Examples
    --------
    >>> right = ["Norma", "Simon", "Thomas", "Tammy"]
    >>> scanned = ["Norrna", "Sirnon", "Thornas", "qqqqqqq"]
    >>> EditCorrector(right).fit(scanned).predict(scanned).tolist()
    [0, 1, 2, -1]
    """

    references: Any
    _: KW_ONLY
    counts: Any = None
    method: Literal["global", "contains"] | None = None
    strand: Literal["forward", "both"] | None = None
    effort: Positive = 1.0
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False

    def _check_stored(self, axes: Axes) -> None:
        axes["r"] = len(as_list(self.references, "references"))
        axes["h"] = len(_barcodes.FIRST_SHARES if self.layout_ else _presence.WEIGHTS)
        require(self.priors_.min(initial=0) >= 0, "a prior is negative")
        least = 0.0 if self.layout_ else -np.inf  # of shares, or of weights
        require(bool(np.all(self._mixture > least)), "the mixture has an impossible number")
        is_spelt = not self.layout_ or [*self._edits.alphabet] == [*_barcodes.BASES]
        require(is_spelt, "the errors in barcodes are not those of bases")

    def fit(self, X: Any, y: None = None, *, pairs: Any = None) -> Self:
        """Learn from noisy items.

        Parameters
        ----------
        X : collection of text or token sequences
            The observed items, with their repeats.
        y : None
        pairs : collection of (observed, reference), optional
            Known answers, as a head start. They are needed if the two sides share no alphabet.

        Returns
        -------
        self
        """
        check_parameters(self)
        if y is not None:
            raise InputError("EditCorrector takes no labels. Give known answers as pairs=.")
        if isinstance(self.references, Iterator):
            raise InputError("The references are kept and read again, so give them as a list.")
        self._known = References(self.references)
        known, rng = self._known, as_generator(self.random_state)
        queries = [query for query in known.like(X, "X") if len(query)]
        if not queries:
            raise InputError("There are no queries that are not empty, so nothing to learn from.")
        with show_progress(self.verbose), keep_threads():
            if method_for(queries, known, self.method) == "contains":
                priors = self._fit_barcodes(queries, pairs, rng)
            else:
                priors = self._fit_whole(queries, pairs, rng)
        self.priors_ = self._known.spread(priors)
        return self

    def nearest(self, X: Any, k: int = 1) -> tuple[Array, Array]:
        """Find the `k` likeliest references of each item.

        Parameters
        ----------
        X : collection of text or token sequences
        k : int, default=1

        Returns
        -------
        probabilities, indices : ndarray of shape (len(X), k)
            Likeliest first, and padded with (0, -1). What an item's probabilities leave of 1 is
            the chance of any other reference, or of none.
        """
        check_integer("k", k, 1)
        chances, found = self._candidates(X, int(k))
        return chances[:, :k], found[:, :k]

    def predict(self, X: Any) -> Array:
        """Return the index of each item's likeliest reference, or -1 if none is likelier.

        Parameters
        ----------
        X : collection of text or token sequences

        Returns
        -------
        ndarray of shape (len(X),)
        """
        chances, found = self._candidates(X, 1)
        return np.where(chances[:, 0] > 1 - chances.sum(axis=1), found[:, 0], -1)

    def commonest_errors(self, count: int = 10) -> list[tuple[Hashable, Hashable, float]]:
        """Return the edits that the training queries show most often.

        Parameters
        ----------
        count : int, default=10

        Returns
        -------
        list of (observed symbol, right symbol, expected times)
            None stands for no symbol.
        """
        check_is_fitted(self)
        check_integer("count", count, 0)
        return self._edits.commonest(count)

    def summary(self) -> str:
        """Say in a few lines what was learned.

        Returns
        -------
        str
        """
        errors = [_phrase(*error) for error in self.commonest_errors(5) if error[2] >= 1]
        lines = [f"Commonest errors: {', '.join(errors) or 'none'}."]
        if self.layout_:
            used = np.sum(np.cumsum(np.sort(self.priors_)) > 0.01)
            lines.append(f"Barcodes lie {self.layout_}.")
            lines.append(f"{used:,} of {len(self.priors_):,} make up 99% of those found.")
            lines.append(f"{self.unmatched_:.0%} of the reads have none, or two that disagree.")
        else:
            lines.append(
                f"About {self.unmatched_:.0%} have no match, or too many errors to show it."
            )
        return "\n".join(lines)

    @cached_property
    def _known(self) -> References:
        return References(self.references, are_barcodes=bool(self.layout_))

    def _fit_whole(self, queries: list[Any], pairs: Any, rng: Generator) -> Array:
        known, base, tally = self._known, self._known.base(self.counts), Counter(queries)
        distinct = [*tally]
        sample = [distinct[k] for k in rng.permutation(len(distinct))[: self._most(_MOST_QUERIES)]]
        cells = np.cumsum([len(query) ** 2 for query in sample])
        count = np.searchsorted(cells, self._most(_MOST_CELLS)) + 1
        strand = self.strand or strand_for(
            sample[: count + _FEWEST_FOR_STRANDS], known, self.n_jobs
        )
        sample = sample[:count]
        times = 1 + np.log([tally[query] for query in sample])  # so that no one spelling rules
        unit = Measure(options=Options(strand=strand), n_jobs=self.n_jobs)
        sources = unit.engine({"X[{}]": sample}).encode(sample, "X[{}]")
        start = known_edits(sources, known, pairs, unit)
        self._edits, priors, last = _whole.learn(sources, times, known.encoded, unit, start, base)
        self.metric_, last = _richer.best(
            self._edits, last, sources, known.encoded, unit, priors, rng
        )
        self.unmatched_ = _presence.absent_share(last)
        self.layout_: Layout | None = None
        self._mixture = _presence.fitted_weights(last)
        return priors

    def _fit_barcodes(self, reads: list[str], pairs: Any, rng: Generator) -> Array:
        if pairs is not None or self.strand == "forward":
            raise InputError("Barcodes are learned from the reads alone, on both strands.")
        known = self._known = References(self.references, are_barcodes=True)
        base = known.base(self.counts)
        reads = [reads[k] for k in rng.permutation(len(reads))[: self._most(_MOST_READS)]]
        reads = known.like(reads, "X")
        self.layout_ = find_layout(reads, known.items, self.n_jobs)
        bases = np.cumsum([len(read[self.layout_.start : self.layout_.stop]) for read in reads])
        reads = reads[: np.searchsorted(bases, self._most(_MOST_BASES)) + 1]
        ends = _barcodes.Ends(reads, known.items, self.layout_, self.n_jobs)
        self._edits, priors, self._mixture, self.unmatched_ = _barcodes.learn(
            ends, base, self.n_jobs
        )
        self.metric_ = _richer.within_reads(self._edits)
        return priors

    def _most(self, usual: float) -> int:
        return max(int(self.effort * usual), 1)

    def _candidates(self, X: Any, k: int) -> tuple[Array, Array]:
        """Return at least `k` references of each item, likeliest first, and their chances."""
        check_is_fitted(self)
        items, known = self._known.like(X, "X"), self._known
        width, k = max(k, _whole.CANDIDATES), min(k, len(known.items))
        chances, found = np.zeros((len(items), width)), np.full((len(items), width), -1)
        filled = np.flatnonzero([len(item) for item in items])
        weigh = self._of_reads if self.layout_ else self._of_whole
        with show_progress(self.verbose), keep_threads():
            for start in range(0, len(filled), _BATCH):
                rows = filled[start : start + _BATCH]
                some, own = weigh([items[row] for row in rows], self.priors_[known.rows], k)
                order = np.argsort(-some - (own >= 0), axis=1, kind="stable")[:, :width]
                chances[rows, : order.shape[1]] = np.take_along_axis(some, order, 1)
                found[rows, : order.shape[1]] = np.take_along_axis(own, order, 1)
        return chances, np.append(known.rows, -1)[found]

    def _channel(self) -> Measure:
        """Return the metric without rules, whose weights are no probabilities."""
        measure = as_measure(self.metric_, n_jobs=self.n_jobs)
        is_plain = measure.scoring == "sum"
        return measure if is_plain else as_measure(self._edits.metric(), n_jobs=self.n_jobs)

    def _of_whole(self, items: list[Any], priors: Array, k: int) -> tuple[Array, Array]:
        measure, references = as_measure(self.metric_, n_jobs=self.n_jobs), self._known.encoded
        places = {item: place for place, item in enumerate(dict.fromkeys(items))}
        queries = measure.engine({"X[{}]": [*places]}).encode([*places], "X[{}]")
        plain = self._channel()
        found = _whole.search(queries, references, plain, priors, max(k, _whole.CANDIDATES))
        last, scores = _whole.Candidates.scored(queries, references, found, plain, priors), None
        if measure.scoring != "sum":
            fits = _whole.log_likelihoods(queries, references, last.found, measure)
            scores = fits + np.log(priors[last.found])
        rows = [places[item] for item in items]
        return last.probabilities(self._mixture, scores)[rows], last.found[rows]

    def _of_reads(self, reads: list[str], priors: Array, k: int) -> tuple[Array, Array]:
        assert self.layout_ is not None
        ends = _barcodes.Ends(reads, self._known.items, self.layout_, self.n_jobs)
        found = ends.candidates(priors, max(k, _barcodes.CANDIDATES))
        last = _barcodes.Posterior.of(ends.odds(self._edits, found), found, priors, self._mixture)
        return last.probabilities, found[:, :-1]


def relisted(corrector: EditCorrector, references: list[Any]) -> EditCorrector:
    """Return a fitted corrector for another list, in which a new reference counts as a rare one."""
    old, twin = corrector._known, copy(corrector)
    priors = dict(zip(old.items, corrector.priors_[old.rows].tolist(), strict=True))
    twin.references, twin.counts, rare = references, None, min(priors.values())
    new = twin._known = References(references, are_barcodes=bool(twin.layout_))
    twin.priors_ = new.spread(np.array([priors.get(item, rare) for item in new.items]))
    return twin


def _phrase(observed: Hashable, right: Hashable, times: float) -> str:
    if observed is None or right is None:
        what = f"{brief(right)} dropped" if observed is None else f"{brief(observed)} added"
    else:
        what = f"{brief(observed)} for {brief(right)}"
    return f"{what} ({times:,.0f})"
