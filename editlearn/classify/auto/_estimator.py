"""The classifier that chooses its own costs and decision rule."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from ..._engines import engine_for
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._errors import InputError, brief, check_choice, check_integer, check_number
from ...core._items import as_labels, as_list, check_column, require_two_classes
from ...core._metric import as_generator
from ...core._options import Options, Strand
from ...core._script import EditScript
from ...core._state import (
    Axes,
    are_indices,
    is_number,
    is_vector,
    list_of,
    needed,
    require,
    require_labels,
    stored,
)
from ...learners._base import EditMetric
from ...learners._baseline import EditDistance
from ...learners._supervision import from_labels
from ...runtime._arrays import Array
from ...runtime._progress import show_progress
from ...runtime._threads import keep_threads
from ...search import _find
from .._taxonomy import Ranks, Taxonomy
from ..reads._classifier import ReadClassifier
from ..reads._references import References, encode_bases, respelt
from ..reads._rule import ReadRule
from ..reads._training import GENE_LENGTH, Trainer, are_nucleotides
from ._choice import Choice, Trial, choose
from ._rules import VOTERS, Linear, Vote

Scores = Callable[[Encoded, int | None], Array]  # of each class, given items and `n_jobs`

_TRAINING = "Training item {}"
_CACHES = "_prepared_rules", "_reads"  # functions, which pickle cannot hold, and an index


class Example(NamedTuple):
    """A training item, its row, and the script that turns the explained item into it."""

    index: int  # type: ignore[assignment]
    item: Any
    label: Any
    distance: float
    script: EditScript


class Explanation(NamedTuple):
    """A predicted class, its probability, and the nearest training items."""

    label: Any
    probability: float
    examples: list[Example]


@stored(
    metric=needed(
        "metric_", lambda metric: isinstance(metric, EditMetric) and hasattr(metric, "costs_")
    ),
    classes=needed("classes_", is_vector),
    items=needed("_items", list),
    labels=needed("_labels", is_vector),
    rules=needed("_rules", list_of(Linear | Vote | ReadRule)),
    weights=needed("_weights", is_vector, "r"),
    rule=needed("rule_", str),
    trials=needed("trials_", list_of(Trial)),
    validation_score=needed("validation_score_", is_number),
    column="_column",
)
class EditClassifier(ClassifierMixin, BaseEstimator):
    """Classify sequences, trees or graphs, choosing the costs and the decision rule by itself.

    It learns costs by EM and by `EditNCA` (for graphs, `GESL`), and keeps those whose nearest
    neighbour is most often right, which may be unit costs. It then tries decision rules:

    - "neighbors": a vote of the nearest training items under those costs;
    - "dense": ridge regression on the similarities to landmarks, under each of the costs, and
      under three views that see what an edit distance cannot: shared short runs, the symbols
      aligned with the places of a few references, and those at offsets from either end;
    - "sparse": the L1 programme of `SparseSimilarityClassifier`.

    Every rule is scored on training rows that were held out from it and its costs. The scores of
    those that help are weighted to make these rows' classes likeliest, which also calibrates the
    probabilities. Rules are tried on at most 1,500 rows, and fewer if items are long. The dense
    ones are then fitted on about 24,000 at most, and neighbours are sought among all.

    The work is budgeted in cells of the recurrence, so a seed gives one model on any machine. Costs
    for large items are counted along unit-cost scripts, if unit costs leave errors to mend.

    Genes of 400 bases or more get the rule "reads" instead, as does any DNA or RNA with a
    `taxonomy`. A read may then come from anywhere in a gene and from either strand. It is aligned
    with the references that share most k-mers with it, and they vote. The costs and the confidence
    are learned on fragments of held-out references, of held-out classes, and of junk.

    Parameters
    ----------
    rule : {"auto", "neighbors", "dense", "sparse", "reads"}, default="auto"
        Try every kind of rule that suits the items, or only one. "sparse" predicts fastest.
    method, strand
        As for `distance`.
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
    validation_score_ : float
        The held-out accuracy of the blend. Those rows chose its weights, so it is a little high.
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

    def __init__(
        self,
        rule: Literal["auto", "neighbors", "dense", "sparse", "reads"] = "auto",
        *,
        method: str | None = None,
        strand: Strand = "forward",
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
        rounded: bool = True,
        effort: float = 1.0,
        taxonomy: bool = False,
    ) -> None:
        self.rule = rule
        self.method = method
        self.strand = strand
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.rounded = rounded
        self.effort = effort
        self.taxonomy = taxonomy

    def _check_stored(self, axes: Axes) -> None:
        require_labels(self._labels, len(self._items), len(self.classes_))
        axes.update(r=len(self._rules), c=len(self.classes_))
        for rule in self._rules:
            if isinstance(rule, Linear):
                axes.check("a rule's coefficients", rule.coef, "?c")
                axes.check("a rule's intercept", rule.intercept, "c")
                require(are_indices(rule.landmarks, len(self._items)), "a landmark is no item")
            elif isinstance(rule, ReadRule):
                ranks = Taxonomy(self.classes_, self.taxonomy).taxa.shape[1]
                fits = len(self._rules) == 1 and len(rule.calibration) == ranks
                require(fits, "the rule for reads does not fit the ranks of the classes")

    def fit(self, X: Any, y: Any) -> Self:
        """Choose costs and rules, fit them, and keep the training items.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),)

        Returns
        -------
        self
        """
        check_choice("rule", self.rule, ("auto", "neighbors", "dense", "sparse", "reads"))
        check_choice("taxonomy", self.taxonomy, (False, True))
        check_choice("rounded", self.rounded, (False, True))
        effort = check_number("effort", self.effort, zero=False)
        rng, items = as_generator(self.random_state), as_list(X, "X")
        classes, labels = as_labels(y, len(items))
        require_two_classes(classes)
        taxonomy = Taxonomy(classes, self.taxonomy)
        with show_progress(self.verbose), keep_threads():
            if (fitted := self._choose_for_reads(items, labels, taxonomy, rng)) is None:
                data = from_labels(items, classes[labels], self._options, self.n_jobs)
                data = replace(data, effort=effort)
                fitted = choose(data, items, self.rule, self._options, self.rounded, rng)
        for name in _CACHES:
            self.__dict__.pop(name, None)
        check_column(self, X, reset=True)
        self.classes_, self._items, self._labels = classes, items, labels
        self.metric_, self.trials_, self.validation_score_ = fitted[:3]
        self._rules, self._weights = fitted[3:]
        self.rule_ = " + ".join(dict.fromkeys(t.rule for t in self.trials_ if t.weight))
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
        return self.predict_ranks(X).labels

    def predict_ranks(self, X: Any) -> Ranks:
        """Return the likeliest class of each item, and the probability of each of its ranks.

        Under the rule "reads", these allow for an item whose class has no reference, or that is
        junk. Under the others, they are sums of `predict_proba`.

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
        queries = self._queries(X)
        if self._reads is None:
            return Taxonomy(self.classes_, self.taxonomy).summed(self.predict_proba(queries))
        with show_progress(self.verbose):
            return self._reads.ranks(queries, self.n_jobs)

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
        queries = self._queries(X)
        if self._reads is not None:
            with show_progress(self.verbose):
                return self._reads.probabilities(queries, self.n_jobs)
        engine = engine_for({"X[{}]": queries, _TRAINING: self._items[:1]}, self._options)
        encoded = engine.encode(queries, "X[{}]")
        total = np.zeros((len(queries), len(self.classes_)))
        with show_progress(self.verbose):
            for scores, weight in zip(self._prepared_rules, self._weights, strict=True):
                total += weight * scores(encoded, self.n_jobs)
        return softmax(total, axis=1) if len(total) else total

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
        [chances] = self.predict_proba([x])
        winner, names = chances.argmax(), self.classes_.tolist()
        if self._reads is None:
            [distances] = self.metric_.pairwise([x], self._items)
            order = np.argsort(distances, kind="stable")
        else:
            order = self._reads.voters(x)
        rows = dict.fromkeys([*order[:n_neighbors], order[self._labels[order] == winner][0]])
        examples = []
        for row in map(int, rows):
            item, label = self._items[row], names[self._labels[row]]
            pair = (x, item) if self._reads is None else respelt([x, item])
            script = self.metric_._script(*pair)
            distance = float(distances[row]) if self._reads is None else script.cost
            examples.append(Example(row, item, label, distance, script))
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
            lines.append(f"{metric:16}{rule:11}{accuracy:8.1%}{kept}")
        total = "all fragments" if self.rule_ == "reads" else "the blend"
        lines.append(f"{total:27}{self.validation_score_:8.1%}")
        return "\n".join(lines)

    @property
    def _options(self) -> Options:
        return Options(self.method, self.strand)

    def _queries(self, X: Any) -> list[Any]:
        check_is_fitted(self)
        check_column(self, X)
        return as_list(X, "X")

    def _choose_for_reads(
        self, items: list[Any], labels: Array, taxonomy: Taxonomy, rng: np.random.Generator
    ) -> Choice | None:
        """Fit the rule for reads, if it is asked for or suits the items."""
        is_asked, may_be_infix = self.rule == "reads", self.method in (None, "infix")
        if is_asked and not may_be_infix:
            raise InputError(f"Reads are aligned as infixes. Leave out the method {self.method!r}.")
        if not (is_asked or (self.rule == "auto" and may_be_infix)):
            return None
        if not are_nucleotides(items, 0 if is_asked or self.taxonomy else GENE_LENGTH):
            if is_asked:
                raise InputError(f"The rule for reads takes DNA or RNA, not {brief(items[0], 30)}.")
            return None
        references = References(encode_bases(items, "X[{}]"))
        trainer = Trainer(references, labels, taxonomy.taxa, self.effort, self.n_jobs, rng)
        if not (is_asked or self.taxonomy or trainer.are_related):
            return None
        tried, rule, accuracy = trainer.train(self.rounded)
        trials = [Trial(c.name, "reads", c.accuracy, float(c is tried[0])) for c in tried]
        metric = EditDistance(tried[0].costs, method="infix", strand="both", n_jobs=self.n_jobs)
        metric.fit([item[:GENE_LENGTH] for item in respelt(items[:8])])
        rules: list[Any] = [rule]
        return Choice(metric, trials, accuracy, rules, np.ones(1))

    @cached_property
    def _reads(self) -> ReadClassifier | None:
        """The rule for reads, with an index of the references."""
        if not isinstance(rule := self._rules[0], ReadRule):
            return None
        references = References(encode_bases(self._items, _TRAINING, quiet=True))
        taxonomy = Taxonomy(self.classes_, self.taxonomy)
        return ReadClassifier(rule, self.metric_.costs_, references, self._labels, taxonomy)

    @cached_property
    def _prepared_rules(self) -> list[Scores]:
        """Each rule, with the training items that it needs encoded once for all predictions."""
        engine = engine_for({_TRAINING: self._items[:1]}, self._options)
        return [self._prepare(rule, engine) for rule in self._rules]

    def _prepare(self, rule: Vote | Linear, engine: Engine) -> Scores:
        if isinstance(rule, Linear):
            landmarks = engine.encode([self._items[row] for row in rule.landmarks], "Landmark {}")
            return partial(rule.scores, rule.view.against(engine, landmarks, self.n_jobs))
        metric, corpus = self.metric_, engine.encode(self._items, _TRAINING)
        labels, n_classes = self._labels, len(self.classes_)

        def scores(items: Encoded, n_jobs: int | None) -> Array:
            scorer = metric._scorer(engine, items, corpus)
            distances, voters = _find.nearest(scorer, VOTERS, n_jobs, reused=True)
            return rule.scores(distances, labels[voters], n_classes)

        return scores

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in super().__getstate__().items() if k not in _CACHES}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(EditDistance()).input_tags
        return tags
