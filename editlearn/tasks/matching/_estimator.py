"""The probability that two items are the same, and joining and grouping by it."""

from __future__ import annotations

from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import f1_score
from sklearn.utils import Tags

from ..._errors import InputError, check_choice, check_number
from ...core._items import as_columns, as_list, as_signs, as_values
from ...core._record import Record
from ...core._state import Axes, needed, stored, whole
from ...distances import edit_script
from ...fitting._estimator import Count, check_parameters, estimator
from ...fitting._metric import as_generator
from ...fitting._splits import WITH_GROUPS, as_groups
from ...records._encoding import check_fields
from ...runtime._arrays import Array
from ...runtime._blas import one_thread
from ...runtime._progress import show_progress, stage
from ._candidates import candidates, in_batches, of_candidates
from ._corpus import UNCOUNTED, Corpus, Rarity
from ._evidence import Evidence
from ._explanation import FieldEvidence, PairExplanation
from ._features import FEATURES, PairFeatures, likeness
from ._joins import Links, assign, merge
from ._mixture import link_odds
from ._training import MatchModel, siblings, train, with_rivals


def _check_probability(name: str, value: Any) -> None:
    if check_number(name, value) > 1:
        raise InputError(f"{name} is a probability, from 0 to 1, and not {value}.")


Probability = Annotated[float, _check_probability]


@stored(
    judge=needed("_model", MatchModel),
    rarity=needed("_rarity", Rarity),
    n_fields=needed("n_fields_", whole(1)),
    field_names="field_names_",
    respells="_respells",
    no_match=needed("_no_match", whole(-1, 0)),
)
@estimator
class EditMatcher(ClassifierMixin, BaseEstimator):
    """Tell how likely it is that two names, titles or records stand for the same thing.

    Case, accents and punctuation count little, but numbers and signs count much, and dates are read
    as dates. Each word is aligned anywhere in the other item, so words may be reordered, misspelt,
    joined or abbreviated, and rare ones count most. A missing field is no evidence.

    It works unfitted: `link` then learns from its two tables what each kind of evidence is worth.
    Fitted, it also learns what edits of letters cost and what it costs for each word to be in one
    item only, and weighs it all by boosted trees. The probability of a pair is then calibrated for
    pairs like those that it was trained on.

    Parameters
    ----------
    threshold : float, default=0.5
        The least probability of a match, for `predict` and `dedupe`. Where matches are hard to
        find, F1 is highest at about half of that F1.
    learn_costs : bool, default=True
        Learn the costs of letters and words. That takes 20 pairs of each kind.
    shortlist : int, default=128
        `link` and `dedupe` take so many items that share most k-mers with each, and judge the
        twelve of them that share most rare trigrams.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator, RandomState or None, default=0
    verbose : bool, default=False
        Draw progress bars on standard error.

    Attributes
    ----------
    classes_ : ndarray
        -1 and +1; or 0 and 1, if it was fitted with those.
    costs_ : EditCosts or None
        Those of the letters.
    n_fields_ : int
    field_names_ : tuple of str or None

    Examples
    --------
    >>> ours = ["Cafe Rouge, Leeds", "The Ivy (York)", "Wagamama Hull"]
    >>> theirs = ["york ivy", "leeds cafe rogue", "nandos hull"]
    >>> i, j, probability = EditMatcher().link(ours, theirs)
    >>> i.tolist(), j.tolist()
    ([0, 1], [1, 0])
    """

    _: KW_ONLY
    threshold: Probability = 0.5
    learn_costs: bool = True
    shortlist: Count = 128
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False

    def _check_stored(self, axes: Axes) -> None:
        parts = self.n_fields_ + 1 if self.n_fields_ > 1 else 1  # the whole item, and each field
        axes["f"] = 1 + parts * len(FEATURES) + (2 if self._model.letters else 0)
        axes.check("the weights of a matcher", self._model.coef, "f")

    @property
    def classes_(self) -> Array:
        """The labels of a dissimilar pair and of a match."""
        return np.array([self._no_match if self._is_fitted else -1, 1])

    @property
    def costs_(self) -> Any:
        """The learned costs of letters, if there are any."""
        return self._model.letters and self._model.letters.costs

    __metadata_request__fit = WITH_GROUPS

    def fit_pairs(
        self, pairs: Any, y: Any = None, *, unlabeled: Any = None, groups: Any = None
    ) -> Self:
        """Learn from pairs. `fit` is the same, for scikit-learn's searches.

        Parameters
        ----------
        pairs : collection of (item, item), or a table of two columns
            Text or records.
        y : array-like of shape (len(pairs),), optional
            +1 for a match, and -1 or 0 for none. By default all are matches, and the second items
            that are nearest to each first one, but not paired with it, are taken for non-matches.
            So, unless there is `unlabeled`, is a copy of its partner with the rarest words changed.
        unlabeled : collection of items, optional
            More items like the second ones, such as the whole table to link to. They tell how
            rare words are and, without `y`, supply nearer non-matches.
        groups : array-like of shape (len(pairs),), optional
            The source of each pair. Validation holds groups out whole.

        Returns
        -------
        self
        """
        others = [] if unlabeled is None else as_list(unlabeled, "unlabeled")
        check_parameters(self)
        corpus = Corpus(given := _sides(pairs) | {"unlabeled[{}]": others})
        (first, second, _), rng = corpus.rows, as_generator(self.random_state)
        similar, has_zeros = _matches(y, len(first))
        groups = as_groups(groups, len(first))
        if not similar.any():
            raise InputError("Every pair is dissimilar (y = -1). Give similar pairs (y = +1) too.")
        with show_progress(self.verbose), one_thread():
            if similar.all():
                made = [] if others else siblings(corpus, self.shortlist, rng, self.n_jobs)
                corpus = Corpus(given | {"Sibling {}": made}, corpus.rarity)
                first, second, similar = with_rivals(corpus, self.shortlist, rng, self.n_jobs)
            features = in_batches(PairFeatures(corpus).features, corpus, first, second, self.n_jobs)
            with stage("Learning costs"):
                data = corpus, (first, second), features, similar, groups
                self._model = train(*data, self.learn_costs, rng, self.n_jobs)
        self._rarity, self.n_fields_, self.field_names_ = corpus.rarity, corpus.width, corpus.names
        self._no_match, self._respells = 0 if has_zeros else -1, True
        return self

    def fit(self, X: Any, y: Any = None, *, unlabeled: Any = None, groups: Any = None) -> Self:
        """Learn from the pairs `X`, as `fit_pairs` does.

        Parameters
        ----------
        X, y, unlabeled, groups
            As for `fit_pairs`.

        Returns
        -------
        self
        """
        return self.fit_pairs(X, y, unlabeled=unlabeled, groups=groups)

    def predict_proba(self, pairs: Any, *, unlabeled: Any = None) -> Array:
        """Return the probabilities that each pair is no match, and that it is one.

        No pair affects another's. Unfitted, they are only a rough guide; `link` knows more.

        Parameters
        ----------
        pairs : collection of (item, item), or a table of two columns
        unlabeled : collection of items, optional
            A table that tells an unfitted matcher how rare words are. Otherwise all weigh alike.

        Returns
        -------
        ndarray of shape (len(pairs), 2)
        """
        if hasattr(pairs, "__len__") and not len(pairs):
            return np.zeros((0, 2))
        rarity = UNCOUNTED
        if unlabeled is not None:
            if self._is_fitted:
                raise InputError("A fitted matcher knows how rare words are. Leave out unlabeled.")
            rarity = Corpus({"unlabeled[{}]": as_list(unlabeled, "unlabeled")}).rarity
        corpus = self._corpus(_sides(pairs), rarity)
        with show_progress(self.verbose):
            return expit(self._odds(corpus, *corpus.rows)[:, None] * [-1, 1])

    def predict(self, pairs: Any) -> Array:
        """Return +1 for each pair whose probability reaches `threshold`, and else ``classes_[0]``.

        Parameters
        ----------
        pairs : collection of (item, item), or a table of two columns

        Returns
        -------
        ndarray of shape (len(pairs),)
        """
        return np.where(self.predict_proba(pairs)[:, 1] >= self.threshold, 1, self.classes_[0])

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the F1 of `predict`, since matches are mostly too rare for accuracy to tell.

        Parameters
        ----------
        X, y
            As for `fit_pairs`.
        sample_weight : array-like of shape (len(X),), optional

        Returns
        -------
        float
        """
        if y is None:
            raise InputError("A score needs non-matches too. Give y, with +1 and -1.")
        found = self.predict(X) > 0
        truth = _matches(y, len(found))[0]
        return float(f1_score(truth, found, sample_weight=sample_weight, zero_division=1.0))

    def link(
        self, left: Any, right: Any, *, one_to_one: bool = False, min_probability: float = 0.5
    ) -> Links:
        """Find for each item on the left its partner on the right, if one is likelier than not.

        An item's candidates and "no partner" share one unit of probability, so ties split it.

        Parameters
        ----------
        left, right : collection of items
        one_to_one : bool, default=False
            Use no item on the right twice. Items that claim the same one share it, and the
            likeliest links are made first.
        min_probability : float, default=0.5
            Leave out less likely links. 0.05 keeps doubtful ones too, for review.

        Returns
        -------
        i, j, probability : ndarray
            By rising `i`. Of equal items on the right, `j` is the first that is free.
        """
        check_choice("one_to_one", one_to_one, (False, True))
        _check_probability("min_probability", min_probability)
        sides = {"left[{}]": as_list(left, "left"), "right[{}]": as_list(right, "right")}
        known = self._corpus(sides)  # a fitted model keeps the rarity that it was trained with
        corpus = Corpus(sides, literal=self._is_literal) if self._is_fitted else known
        ours, theirs = corpus.rows
        queries, references = corpus.filled(ours), corpus.filled(theirs)
        if not (len(queries) and len(references)):
            return Links.of([])
        with show_progress(self.verbose), one_thread():
            found = candidates(corpus, queries, references, self.shortlist, self.n_jobs)
            judged = self._judge(known, queries, found) if self._is_fitted else None
            odds = link_odds(corpus, queries, found, judged, self.n_jobs)
        rows = np.flatnonzero(np.isin(ours, queries))
        found, odds = (values[np.searchsorted(queries, ours[rows])] for values in (found, odds))
        links = assign(found, odds, theirs, min_probability, one_to_one=one_to_one)
        return links._replace(i=rows[links.i])

    def dedupe(self, items: Any) -> Array:
        """Group the items that are the same thing, by average linkage. An empty one stays alone.

        Parameters
        ----------
        items : collection of items

        Returns
        -------
        ndarray of shape (len(items),)
            A cluster number for each item, from 0 in the order of first appearance.
        """
        corpus = self._corpus({"items[{}]": as_list(items, "items")})
        rows, labels = corpus.alike[corpus.rows[0]], np.arange(len(corpus))
        distinct = corpus.filled(rows)
        # Copies are one thing, unless the fields that they have say too little.
        copied = np.intersect1d(corpus.incomplete, distinct[np.bincount(rows)[distinct] > 1])
        vague = copied[expit(self._odds(corpus, copied, copied)) < self.threshold]
        if len(distinct := np.setdiff1d(distinct, vague)) > 1:
            with show_progress(self.verbose):
                found = candidates(corpus, distinct, distinct, self.shortlist, self.n_jobs)
                odds = self._judge(corpus, distinct, found)
            i, places = np.nonzero(found >= 0)
            pairs = distinct[i], found[i, places], odds[i, places]
            labels = merge(len(corpus), *pairs, self.threshold)
        labels = np.where(np.isin(rows, distinct), labels[rows], -1 - np.arange(len(rows)))
        _, firsts, numbers = np.unique(labels, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(firsts))[numbers]

    def explain(self, a: Any, b: Any) -> PairExplanation:
        """Judge one pair, field by field. The result prints as a table, with alignments.

        Parameters
        ----------
        a, b : text or Record

        Returns
        -------
        named tuple
            The `probability`, and `fields`. Each has its name or number as `field`; a `similarity`
            from 0 to 1, or None if it is missing; its `cost`, which is the log-odds that the pair
            would gain if it agreed; its `unmatched` words; and the `script` between its texts.
        """
        corpus = self._corpus({"a": [a], "b": [b]}, UNCOUNTED)
        (i, j), comparison = corpus.rows, PairFeatures(corpus)
        features = comparison.features(i, j)[0, -corpus.width :]
        lacking = comparison.unmatched(i, j) + comparison.unmatched(j, i)
        ours, theirs = ([column[row[0]] for column in corpus.originals] for row in (i, j))
        agreed = [x or y for x, y in zip(ours, theirs, strict=True)]
        variants = {"a": _with_each(ours, agreed), "b": _with_each(theirs, agreed)}
        mended = self._corpus(variants, UNCOUNTED)
        *gains, odds = self._odds(mended, *mended.rows)
        fields = []
        for k, texts in enumerate(corpus.texts):
            x, y = texts[i[0]], texts[j[0]]
            similarity = min(float(likeness(features[None, k:])[0]), 1.0) if x and y else None
            words = [word for word in lacking if word in (*x.split(), *y.split())]
            script = edit_script(x, y, getattr(self, "costs_", None))
            name = corpus.names[k] if corpus.names else k
            fields.append(FieldEvidence(name, similarity, float(gains[k] - odds), words, script))
        return PairExplanation(float(expit(odds)), fields)

    @property
    def _is_fitted(self) -> bool:
        return hasattr(self, "_model")

    @property
    def _is_literal(self) -> bool:
        return not hasattr(self, "_respells")  # as a model of an earlier format

    def _corpus(self, collections: dict[str, list[Any]], pairs_by: Rarity | None = None) -> Corpus:
        """Read tables; or pairs, if there is a rarity by which to judge them while unfitted."""
        check_parameters(self)
        paired = pairs_by is not None
        if not self._is_fitted:
            return Corpus(collections, pairs_by, paired=paired)
        corpus = Corpus(collections, self._rarity, paired=paired, literal=self._is_literal)
        if len(corpus):
            shapes = (corpus.width, corpus.names), (self.n_fields_, self.field_names_)
            check_fields("An item", "the training data", *shapes)
        return corpus

    def _odds(self, corpus: Corpus, first: Array, second: Array) -> Array:
        if not len(first):
            return np.zeros(0)
        judge = self._model.on(PairFeatures(corpus)) if self._is_fitted else Evidence(corpus).odds
        return in_batches(judge, corpus, first, second, self.n_jobs)

    def _judge(self, corpus: Corpus, queries: Array, found: Array) -> Array:
        """Return the log-odds of each query with each of its candidates, taken alone."""
        if self._is_fitted:
            return of_candidates(partial(self._odds, corpus), queries, found)
        evidence = Evidence(corpus)
        return evidence.of_candidates(queries, found, self.n_jobs) @ evidence.alone

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.target_tags.required = tags.classifier_tags.multi_class = False
        tags.input_tags.string = True
        return tags


def _sides(pairs: Any) -> dict[str, list[Any]]:
    return dict(zip(("pairs[{}][0]", "pairs[{}][1]"), as_columns(pairs, 2, "pairs"), strict=True))


def _matches(y: Any, count: int) -> tuple[Array, bool]:
    """Mark the matches, and tell whether the others have the 0 that scikit-learn gives them."""
    labels = None if y is None else as_values(y, count, "pairs")
    if labels and all(label in (0, 1) for label in labels):
        return np.array(labels) == 1, 0 in labels
    return as_signs(labels, count), False


def _with_each(fields: list[str], others: list[str]) -> list[Record]:
    """Return a record with each field in turn replaced, and then as it is."""
    changed = (Record(*fields[:k], other, *fields[k + 1 :]) for k, other in enumerate(others))
    return [*changed, Record(*fields)]
