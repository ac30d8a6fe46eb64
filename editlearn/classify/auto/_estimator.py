"""The classifier that chooses its own costs and decision rule."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ..._errors import check_choice, check_integer
from ..._measure import as_measure, is_edit_metric
from ...core._encoded import Encoded
from ...core._items import as_labels, as_list, check_column, require_two_classes
from ...core._options import Options
from ...core._state import (
    Axes,
    is_vector,
    list_of,
    needed,
    require,
    require_labels,
    stored,
)
from ...fitting._estimator import ItemEstimator, Positive, check_parameters, estimator
from ...fitting._metric import as_generator
from ...fitting._splits import WITH_GROUPS, across_classes, as_groups
from ...learners._bases import conformed, keep_bases, learn_bases
from ...runtime._arrays import Array
from ...runtime._blas import one_thread
from ...runtime._progress import show_progress
from ...runtime._threads import keep_threads
from .._explanation import Example, Explanation
from .._junk import KnowsJunk, fit_gate, no_junk
from .._taxonomy import Ranks, Taxonomy
from ..reads._training import choose_for_reads
from ..rules import RULES
from ..rules._base import DecisionRule, TrainingSet
from ..rules._request import FitRequest, Trial, is_accuracy
from ._choice import choose_blend
from ._drawings import choose_for_drawings


@stored(
    metric=needed("metric_", is_edit_metric),
    classes=needed("classes_", is_vector),
    items=needed("_items", list),
    labels=needed("_labels", is_vector),
    decision=needed("_rule", DecisionRule),
    rule=needed("rule_", str),
    trials=needed("trials_", list_of(Trial)),
    validation_score=needed("validation_score_", is_accuracy),
    column="_column",
    bases="_bases",
)
@estimator
class EditClassifier(KnowsJunk, ClassifierMixin, ItemEstimator):
    """Classify sequences, trees or graphs, choosing the costs and the decision rule by itself.

    It learns costs by EM and by `EditNCA` (for graphs, `GESL`), and keeps those whose nearest
    neighbour is most often right, which may be unit costs. It then tries decision rules:

    - "neighbors": a vote of the nearest training items under those costs;
    - "dense": ridge regression on the similarities to landmarks, under the costs of EM, and
      under three views that see what an edit distance cannot: shared short runs, the symbols
      aligned with the places of a few references, and those at offsets from either end;
    - "sparse": the L1 programme of `SparseSimilarityClassifier`.

    Every rule is scored on training rows that were held out from it, and from its costs if those
    are many enough to remember rows. The scores of those that help are weighted to make these rows'
    classes likeliest, which also calibrates the probabilities. Rules are tried on at most 1,000
    rows, and fewer if items are long. The dense ones are then fitted on about 24,000 at most, and
    neighbours are sought among all.

    The work is budgeted in cells of the recurrence, so a seed gives one model on any machine. Costs
    for large items are counted along unit-cost scripts, if unit costs leave errors to mend.

    DNA and RNA may come in either case, with U for T, and from either strand. Each item, in
    training too, is turned to the strand on which its k-mers plainly fit the training items. None
    is turned if the training rows show that their classes depend on the strand.

    Genes of 400 bases or more get the rule "reads" instead, as does any DNA or RNA with a
    `taxonomy`. A read may then come from anywhere in a gene and from either strand. It is aligned
    with the references that share most k-mers with it, and they vote. The costs and the confidence
    are learned on fragments of held-out references, of held-out classes, and of junk.

    The records of `stroke_record` and `glyph_record` get "dense" rules under costs that start from
    `stroke_costs`, and on where their ink lies. One example a class is enough.

    Parameters
    ----------
    rule : {"auto", "neighbors", "dense", "sparse", "reads"}, default="auto"
        Try every kind of rule that suits the items, or only one. "sparse" predicts fastest.
    method : str, optional
        As for `distance`.
    strand : {"auto", "forward", "both"}, default="auto"
        "auto" turns nucleotides as said above. The others are as for `distance`.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator, RandomState or None, default=0
        Chooses the samples and the held-out rows.
    verbose : bool, default=False
        Draw progress bars on standard error.
    rounded : bool, default=True
        Use `EditCosts.rounded` costs, which are about ten times as fast, unless the held-out rows
        show a loss. False keeps full precision.
    effort : float, default=1.0
        Multiplies the budget of work. Less gives a quicker fit; more helps on long items, and on
        more than 24,000 rows.
    taxonomy : bool, default=False
        Whether labels are lineages, such as "Bacteria;Firmicutes;Bacilli"; see `predict_ranks`.

    Attributes
    ----------
    metric_ : edit metric
        The fitted metric that won.
    rule_ : str
        The kinds of rule in use, such as "neighbors + dense".
    trials_ : list of (metric, rule, accuracy, weight)
        All that was tried; see `summary`.
    validation_score_ : float or None
        The held-out accuracy of the blend. Those rows chose its weights, so it is a little high.
        None for such records of which no class has an example to spare.
    classes_ : ndarray

    Examples
    --------
    >>> X, y = ["rouge", "bleu", "red", "blue"], ["fr", "fr", "en", "en"]
    >>> model = EditClassifier().fit(X, y)
    >>> model.predict(["rouges", "reds"]).tolist()
    ['fr', 'en']
    >>> model.explain("reds").examples[0].item
    'red'
    """

    rule: str = "auto"
    _: KW_ONLY
    method: str | None = None
    strand: Literal["auto", "forward", "both"] = "auto"
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False
    rounded: bool = True
    effort: Positive = 1.0
    taxonomy: bool = False

    __metadata_request__fit = WITH_GROUPS

    def _check_stored(self, axes: Axes) -> None:
        require(as_measure(self.metric_).costs is not None, "a classifier has no edit costs")
        require_labels(self._labels, len(self._items), len(self.classes_))
        fits = self._rule.fits(len(self._items), Taxonomy(self.classes_, self.taxonomy))
        require(fits, "the rule of a classifier does not fit its items and classes")

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        """Choose costs and rules, fit them, and keep the training items.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),)
        groups : array-like of shape (len(X),), optional
            The patient, writer or other source of each item. Validation holds groups out whole.

        Returns
        -------
        self
        """
        check_choice("rule", self.rule, ("auto", *RULES))
        check_parameters(self)
        rng, items = as_generator(self.random_state), as_list(X, "X")
        classes, labels = as_labels(y, len(items))
        require_two_classes(classes)
        taxonomy = Taxonomy(classes, self.taxonomy)
        options = Options(self.method, "forward" if self.strand == "auto" else self.strand)
        request = FitRequest(
            items, labels, taxonomy, self.rule, options, self.rounded, self.effort, self.n_jobs, rng
        )._replace(groups=across_classes(as_groups(groups, len(items)), labels))
        with show_progress(self.verbose), keep_threads(), one_thread():
            chosen, bases = choose_for_reads(request) or choose_for_drawings(request), None
            if chosen is None:
                bases = learn_bases(items, labels, self.strand == "auto", self.n_jobs)
                items = bases.conform(items) if bases else items
                chosen = choose_blend(request._replace(items=items))
        keep_bases(self, bases)
        self.__dict__.pop("_known", None)
        check_column(self, X, reset=True)
        self.classes_, self._items, self._labels = classes, items, labels
        self.metric_, self.trials_, self.validation_score_, self._rule = chosen
        self.rule_ = " + ".join(dict.fromkeys(t.rule for t in self.trials_ if t.weight))
        self._junk = None if self.rule_ == "reads" else fit_gate(self.metric_, items, labels)
        return self

    def predict(self, X: Any) -> Array:
        """Return the likeliest class of each item.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X),)
        """
        return self._ranks(X).labels

    def predict_confidence(self, X: Any) -> Array:
        """Return the probability that each answer of `predict` is right, which is low for junk.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X),)
        """
        return np.fmin.reduce(self.predict_ranks(X).probabilities, axis=1)

    def predict_ranks(self, X: Any) -> Ranks:
        """Return the likeliest class of each item, and the probability of each of its ranks.

        These allow for junk, and under the rule "reads" for an item whose class has no reference.
        Under the other rules, a real item gets sums of `predict_proba`.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        labels : ndarray of shape (len(X),)
        probabilities : ndarray of shape (len(X), ranks)
            From the highest rank down, and NaN past the end of a lineage. Without a `taxonomy`
            there is one rank.
        """
        X = list(X) if isinstance(X, Iterator) else X  # as it is read twice
        labels, chances = self._ranks(X)
        winners = np.searchsorted(self.classes_, labels)
        return Ranks(labels, chances * no_junk(self, X, winners)[:, None])

    def predict_proba(self, X: Any) -> Array:
        """Return the probability of each class, calibrated on held-out training rows.

        Under the rule "reads", the chance that it is none of them is shared evenly by all.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X), len(classes_))
        """
        queries = self._encode(X)
        with show_progress(self.verbose):
            return self._rule.scores(self._known, queries)

    def explain(self, x: Any, n_neighbors: int = 3) -> Explanation:
        """Predict one item, and show the training items that are nearest under `metric_`.

        Parameters
        ----------
        x : item
        n_neighbors : int, default=3

        Returns
        -------
        Explanation
            Its `label`, `probability` and `examples`. Each example has an `index`, `item`, `label`,
            `distance` and `script`. If none of the nearest has the predicted label, the nearest
            that has it is added.
        """
        check_integer("n_neighbors", n_neighbors, 1)
        [x] = conformed(self, [x])
        [chances] = self.predict_proba([x])
        winner, names = chances.argmax(), self.classes_.tolist()
        order = self._rule.nearest(self._known, x)
        rows = dict.fromkeys([*order[:n_neighbors], order[self._labels[order] == winner][0]])
        examples = []
        for row in map(int, rows):
            item, label = self._items[row], names[self._labels[row]]
            examples.append(Example(row, item, label, *self._rule.compare(self._known, x, item)))
        return Explanation(names[winner], float(chances[winner]), examples)

    def summary(self) -> str:
        """Return a table of what was tried, how it did on held-out rows, and what was kept.

        Returns
        -------
        str
        """
        check_is_fitted(self)
        lines = [f"{'compared by':16}{'rule':11}accuracy  weight"]
        for metric, rule, accuracy, weight in self.trials_:
            kept = f"{weight:8.2f}" if weight else ""
            lines.append(f"{metric:16}{rule:11}{_percent(accuracy)}{kept}")
        total = "all fragments" if self.rule_ == "reads" else "the blend"
        lines.append(f"{total:27}{_percent(self.validation_score_)}")
        return "\n".join(lines)

    @cached_property
    def _known(self) -> TrainingSet:
        taxonomy = Taxonomy(self.classes_, self.taxonomy)
        measure = as_measure(self.metric_).but(n_jobs=self.n_jobs)
        return TrainingSet(self._items, self._labels, taxonomy, measure)

    def _ranks(self, X: Any) -> Ranks:
        queries = self._encode(X)
        with show_progress(self.verbose):
            return self._rule.ranks(self._known, queries)

    def _encode(self, X: Any) -> Encoded:
        check_is_fitted(self)
        check_column(self, X)
        if self._known.n_jobs != self.n_jobs:  # which may be set after the fit
            del self._known
        return self._rule.encode(self._known, conformed(self, as_list(X, "X")))

    def __getstate__(self) -> dict[str, Any]:
        # What rules prepare includes functions, which pickle cannot hold.
        return {k: v for k, v in super().__getstate__().items() if k != "_known"}


def _percent(accuracy: float | None) -> str:
    return "untested" if accuracy is None else f"{accuracy:8.1%}"
