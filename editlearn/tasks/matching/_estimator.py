"""The probability that two items are the same, and joining and grouping by it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY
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
from ...records._encoding import check_fields
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._blas import one_thread
from ...runtime._progress import show_progress, stage
from ...runtime._threads import TILE_SECONDS, run
from ._candidates import LINK_BAR, candidates, likeness, prior_odds, score_all, unrelated
from ._corpus import Corpus, Rarity
from ._explanation import FieldEvidence, PairExplanation
from ._features import FEATURES, PairFeatures
from ._joins import Links, assign, merge
from ._training import MatchModel, train, with_rivals

_BATCH = 4096  # pairs


def _check_probability(name: str, value: Any) -> None:
    if check_number(name, value) > 1:
        raise InputError(f"{name} is a probability, from 0 to 1, and not {value}.")


Probability = Annotated[float, _check_probability]


@stored(
    judge=needed("_model", MatchModel),
    rarity=needed("_rarity", Rarity),
    n_fields=needed("n_fields_", whole(1)),
    field_names="field_names_",
    no_match=needed("_no_match", whole(-1, 0)),
)
@estimator
class EditMatcher(ClassifierMixin, BaseEstimator):
    """Tell how likely it is that two names, titles or records stand for the same thing.

    Case, accents and punctuation are ignored. Each word is aligned anywhere in the other item, so
    words may be reordered, misspelt, joined or abbreviated, and rare ones count most.

    Unfitted, it judges by that likeness, against the likeness of each item's other neighbours.
    Fitted, it also compares field with field, learns what edits of letters cost and what it costs
    for each word to be in one item only, and weighs it all by boosted trees. Its probabilities are
    then calibrated for pairs like those that it was trained on.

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
    >>> i, j, probability = EditMatcher().link(ours, theirs, min_probability=0.5)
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

    def fit_pairs(self, pairs: Any, y: Any = None, *, unlabeled: Any = None) -> Self:
        """Learn from pairs. `fit` is the same, for scikit-learn's searches.

        Parameters
        ----------
        pairs : collection of (item, item), or a table of two columns
            Text or records.
        y : array-like of shape (len(pairs),), optional
            +1 for a match, and -1 or 0 for none. By default all are matches, and the second items
            that are nearest to each first one, but not paired with it, are taken for non-matches.
        unlabeled : collection of items, optional
            More items like the second ones, such as the whole table to link to. They tell how
            rare words are and, without `y`, supply nearer non-matches.

        Returns
        -------
        self
        """
        others = [] if unlabeled is None else as_list(unlabeled, "unlabeled")
        corpus = self._corpus(_sides(pairs) | {"unlabeled[{}]": others}, refit=True)
        (first, second, _), rng = corpus.rows, as_generator(self.random_state)
        similar, has_zeros = _matches(y, len(first))
        if not similar.any():
            raise InputError("Every pair is dissimilar (y = -1). Give similar pairs (y = +1) too.")
        with show_progress(self.verbose), one_thread():
            if similar.all():
                first, second, similar = with_rivals(corpus, self.shortlist, rng, self.n_jobs)
            features = self._in_batches(PairFeatures(corpus).features, first, second)
            with stage("Learning costs"):
                data = corpus, (first, second), features, similar
                self._model = train(*data, self.learn_costs, rng, self.n_jobs)
        self._rarity, self.n_fields_, self.field_names_ = corpus.rarity, corpus.width, corpus.names
        self._no_match = 0 if has_zeros else -1
        return self

    def fit(self, X: Any, y: Any = None, *, unlabeled: Any = None) -> Self:
        """Learn from the pairs `X`, as `fit_pairs` does.

        Parameters
        ----------
        X, y, unlabeled
            As for `fit_pairs`.

        Returns
        -------
        self
        """
        return self.fit_pairs(X, y, unlabeled=unlabeled)

    def predict_proba(self, pairs: Any) -> Array:
        """Return the probabilities that each pair is no match, and that it is one.

        Unfitted, the rarity of words is taken from these pairs themselves, so pass many at once.

        Parameters
        ----------
        pairs : collection of (item, item), or a table of two columns

        Returns
        -------
        ndarray of shape (len(pairs), 2)
        """
        if hasattr(pairs, "__len__") and not len(pairs):
            return np.zeros((0, 2))
        corpus = self._corpus(_sides(pairs))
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
        self, left: Any, right: Any, *, one_to_one: bool = False, min_probability: float = 0.05
    ) -> Links:
        """Find for each item on the left its likeliest partner on the right.

        Parameters
        ----------
        left, right : collection of items
        one_to_one : bool, default=False
            Use no item on the right twice. The likeliest links are made first.
        min_probability : float, default=0.05
            Leave out less likely links. The default keeps doubtful ones, for review; 0.5 keeps
            those that are more likely right than wrong.

        Returns
        -------
        i, j, probability : ndarray
            By rising `i`. Of equal items on the right, `j` is the first that is free.
        """
        check_choice("one_to_one", one_to_one, (False, True))
        _check_probability("min_probability", min_probability)
        corpus = self._corpus(
            {"left[{}]": as_list(left, "left"), "right[{}]": as_list(right, "right")}
        )
        ours, theirs = corpus.rows
        queries, references = corpus.filled(ours), corpus.filled(theirs)
        if not (len(queries) and len(references)):
            return Links.of([])
        found, odds = self._search(corpus, queries, references)
        if not self._is_fitted:
            odds = prior_odds(odds, LINK_BAR, unrelated(odds)[:, None])
        rows = np.flatnonzero(np.isin(ours, queries))
        found, odds = (values[np.searchsorted(queries, ours[rows])] for values in (found, odds))
        rules = {"one_to_one": one_to_one, "compete": not self._is_fitted}
        links = assign(found, odds, theirs, min_probability, **rules)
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
        [rows], labels = corpus.rows, np.arange(len(corpus))
        if len(distinct := corpus.filled(rows)) > 1:
            found, odds = self._search(corpus, distinct, distinct)
            if not self._is_fitted:
                levels = np.zeros(len(corpus))
                levels[distinct] = unrelated(odds)
                odds = prior_odds(odds, level=(levels[distinct, None] + levels[found]) / 2)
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
        corpus = self._corpus({"a": [a], "b": [b]})
        (i, j), comparison = corpus.rows, PairFeatures(corpus)
        features = comparison.features(i, j)[0, -corpus.width :]
        lacking = comparison.unmatched(i, j) + comparison.unmatched(j, i)
        ours, theirs = ([column[row[0]] for column in corpus.originals] for row in (i, j))
        agreed = [x or y for x, y in zip(ours, theirs, strict=True)]
        variants = {"a": _with_each(ours, agreed), "b": _with_each(theirs, agreed)}
        mended = Corpus(variants, corpus.rarity)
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

    def _corpus(self, collections: dict[str, list[Any]], *, refit: bool = False) -> Corpus:
        check_parameters(self)
        if refit or not self._is_fitted:
            return Corpus(collections)
        corpus = Corpus(collections, self._rarity)
        if len(corpus):
            shapes = (corpus.width, corpus.names), (self.n_fields_, self.field_names_)
            check_fields("An item", "the training data", *shapes)
        return corpus

    def _in_batches(
        self, work: Callable[[Array, Array], Array], first: Array, second: Array
    ) -> Array:
        batches = _tiling.slices(len(first), _BATCH)
        seconds = [TILE_SECONDS] * len(batches)
        found = run(lambda b: work(first[b], second[b]), batches, seconds, self.n_jobs, "Judging")
        return np.concatenate(list(found) or [np.zeros(0)])

    def _scores(self, corpus: Corpus, first: Array, second: Array) -> Array:
        """Return the log-odds of some pairs or, if unfitted, their likeness."""
        comparison = PairFeatures(corpus, by_field=self._is_fitted)
        if self._is_fitted:
            return self._in_batches(self._model.on(comparison), first, second)
        return self._in_batches(lambda i, j: likeness(comparison.features(i, j)), first, second)

    def _odds(self, corpus: Corpus, first: Array, second: Array) -> Array:
        scores = self._scores(corpus, first, second)
        return scores if self._is_fitted else prior_odds(scores)

    def _search(self, corpus: Corpus, queries: Array, references: Array) -> tuple[Array, Array]:
        with show_progress(self.verbose):
            found = candidates(corpus, queries, references, self.shortlist, self.n_jobs)
            return found, score_all(lambda i, j: self._scores(corpus, i, j), queries, found)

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
