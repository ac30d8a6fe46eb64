"""What a matcher learns from pairs: costs of letters, costs of words, and how to weigh it all."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from ..._errors import InputError
from ...core._codebook import Codebook
from ...core._costs import EditCosts
from ...core._record import Record, record_of
from ...core._state import Axes, are_indices, is_number, is_vector, list_of, needed, require, stored
from ...fitting._regression_tree import RegressionTree
from ...fitting._splits import Splitter
from ...learners._base import fit_encoded
from ...learners._supervision import Matches
from ...learners.nca._estimator import rough_em
from ...runtime import _tiling
from ...runtime._arrays import Array
from ._candidates import candidates
from ._corpus import Corpus, Hashed
from ._features import TEXT, PairFeatures, likeness

_FOLDS = 5
_FEWEST = 20  # pairs of each kind, below which only the features are weighed
_RIVALS = 3  # near misses for each match, if none are given
_SLOPE, _EVEN = 17.0, 0.575  # rough log-odds of a likeness, which stored weights multiply
_RESEMBLING = 0.35  # a cosine of trigrams
_CHANGED = 0.3, 0.5  # the range of the share of its words in which a sibling differs
_SYMBOLS, _MOST_ALIGNED = 300, 10_000
_BOOSTING = {"learning_rate": 0.05, "max_leaf_nodes": 12, "max_depth": None, "subsample": 0.6}
_BOOSTING |= {"max_features": 0.3, "min_samples_leaf": 15, "n_estimators": 150}


@stored(costs=needed("costs", EditCosts), surprise=needed("surprise", is_vector, "s"))
class LetterCosts(NamedTuple):
    """The costs that EM finds between matches, and each letter's ``-ln`` frequency."""

    costs: EditCosts
    surprise: Array  # by code; the last is that of any other letter

    def _check_stored(self, axes: Axes) -> None:
        axes["s"] = len(self.costs.alphabet) + 2

    @classmethod
    def fit(cls, corpus: Corpus, first: Array, second: Array, n_jobs: int | None) -> LetterCosts:
        """Learn from matches, both ways round."""
        heads, (first, second) = corpus.heads, (side[:_MOST_ALIGNED] for side in (first, second))
        em = rough_em(min(len(heads.symbols), _SYMBOLS)).set_params(max_symbols=_SYMBOLS)
        sides = heads.take(np.r_[first, second]), heads.take(np.r_[second, first])
        fit_encoded(em, Matches(TEXT, *sides, n_jobs))
        size = len(em.costs_.alphabet) + 2
        codes = heads.translate(Codebook(em.costs_))[heads.codes]
        counts = np.r_[np.bincount(codes, minlength=size)[: size - 1], 0] + 1
        return cls(em.costs_, np.log(counts.sum() / counts))

    def features(self, corpus: Corpus, first: Array, second: Array, n_jobs: int | None) -> Array:
        """Return the log-odds of edits against chance: for each letter, and in all."""
        heads = corpus.heads
        sums = TEXT.sums(heads, heads, self.costs, 0.0)
        codes = np.minimum(heads.translate(Codebook(self.costs)), len(self.surprise) - 1)
        odds = sum(
            heads.totals(self.surprise[codes], a) - _tiling.paired(sums, n_jobs, (a, b))
            for a, b in ((first, second), (second, first))
        )
        return np.c_[odds / (heads.sizes[first] + heads.sizes[second] + 1), odds]


@stored(
    letters=needed("letters", LetterCosts | None),
    shared=needed("shared", Hashed),
    unshared=needed("unshared", Hashed),
    coef=needed("coef", is_vector, "f"),
    intercept=needed("intercept", is_number),
    trees=needed("trees", list_of(RegressionTree)),
)
class MatchModel(NamedTuple):
    """Log-odds of a match: a linear model of features and words, and trees that correct it."""

    letters: LetterCosts | None
    shared: Hashed  # what a word adds if both items have it
    unshared: Hashed  # and if only one has
    coef: Array
    intercept: float
    trees: list[RegressionTree]  # on the linear score, and then the features

    def _check_stored(self, axes: Axes) -> None:
        fits = all(are_indices(tree.features, len(self.coef) + 1) for tree in self.trees)
        require(fits, "the trees of a matcher do not fit its features")

    def on(self, comparison: PairFeatures) -> Callable[[Array, Array], Array]:
        """Prepare to give the log-odds of pairs of the items of a corpus."""
        corpus, letters = comparison.corpus, self.letters
        if_shared, if_not = self.shared.at(corpus.hashes), self.unshared.at(corpus.hashes)

        def odds(first: Array, second: Array) -> Array:
            features = comparison.features(first, second)
            X = _columns(features, letters and letters.features(corpus, first, second, 1))
            shared, unshared = _words(corpus, first, second)
            linear = X @ self.coef + self.intercept + shared @ if_shared + unshared @ if_not
            X = np.c_[linear, X].astype(np.float32)  # as the trees were grown
            return linear + sum(tree.predict(X)[:, 0] for tree in self.trees)

        return odds


def siblings(corpus: Corpus, shortlist: int, rng: Generator, n_jobs: int | None) -> list[Record]:
    """Make up a near miss of each second item, such as another model of the same product.

    Its rarest words are replaced: a number by a like one, and a word by one of the same field.
    If hardly any of these items resemble each other, they are taken to have no such siblings.
    """
    items = np.unique(corpus.rows[1])
    nearest = candidates(corpus, items, items, shortlist, n_jobs)[:, 0]
    ours, theirs = (corpus.trigrams(corpus.all_words[rows]) for rows in (items, nearest))
    cosines = (ours * theirs).sum(axis=1) * (nearest >= 0)
    if np.quantile(cosines, 0.9) < _RESEMBLING:
        return []
    pools = [[word for text in texts for word in text.split()] for texts in corpus.texts]
    weights = dict(zip(corpus.vocabulary, corpus.word_weights.tolist(), strict=False))

    def other(word: str, pool: list[str]) -> str:
        if not (digits := [k for k, letter in enumerate(word) if letter.isdecimal()]):
            return pool[rng.integers(len(pool))]
        k = rng.choice(digits)
        return f"{word[:k]}{(int(word[k]) + rng.integers(1, 10)) % 10}{word[k + 1 :]}"

    made = []
    for row in corpus.rows[1]:
        fields = [texts[row].split() for texts in corpus.texts]
        own = {word: pool for words, pool in zip(fields, pools, strict=True) for word in words}
        rarest = sorted(own, key=lambda word: -weights[word] * rng.uniform(0.7, 1))
        changes = {
            w: other(w, own[w]) for w in rarest[: math.ceil(rng.uniform(*_CHANGED) * len(own))]
        }
        made.append(
            record_of(
                (" ".join(changes.get(w, w) for w in words) for words in fields), corpus.names
            )
        )
    return made


def with_rivals(
    corpus: Corpus, shortlist: int, rng: Generator, n_jobs: int | None
) -> tuple[Array, Array, Array]:
    """Add to the matches of a corpus the nearest other references, one at random, and a sibling."""
    first, second, others, made = corpus.rows
    links = sparse.coo_array((np.ones(len(first)), (first, second)), (len(corpus),) * 2)
    entity, references = connected_components(links, directed=False)[1], np.union1d(second, others)
    found = candidates(corpus, first, references, shortlist, n_jobs)
    found = np.c_[rng.choice(references, len(first)), found]
    is_other = (found >= 0) & (entity[found] != entity[first, None])
    rows, places = np.nonzero(is_other & (is_other.cumsum(axis=1) <= _RIVALS + 1))
    if not len(rows):
        raise InputError(
            "Every item matches every reference, so there is nothing to tell apart. "
            "Give pairs with different references, or dissimilar pairs (y = -1)."
        )
    is_new = np.flatnonzero(entity[made] != entity[first[: len(made)]])
    rows, rivals = np.r_[rows, is_new], np.r_[found[rows, places], made[is_new]]
    similar = np.arange(len(first) + len(rows)) < len(first)
    return np.r_[first, first[rows]], np.r_[second, rivals], similar


def train(
    corpus: Corpus,
    pairs: tuple[Array, Array],
    features: Array,
    similar: Array,
    groups: Array | None,
    learns_costs: bool,
    rng: Generator,
    n_jobs: int | None,
) -> MatchModel:
    """Fit a model. The trees see each pair only through costs that were learned without it."""
    (first, second), masks = pairs, _folds(pairs, similar, groups, rng)
    learns_costs = learns_costs and bool(masks)
    letters = aligned = None
    if learns_costs and corpus.heads.symbols:
        letters = LetterCosts.fit(corpus, first[similar], second[similar], n_jobs)
        aligned = np.zeros((len(first), 2))
        for held in masks:
            part = LetterCosts.fit(corpus, first[similar & ~held], second[similar & ~held], n_jobs)
            aligned[held] = part.features(corpus, first[held], second[held], n_jobs)

    X = _columns(features, aligned)
    centre, spread = X.mean(axis=0), 2 * np.maximum(X.std(axis=0), 0.05)
    spread[0] = 1.0  # a weak penalty on the prior odds, so that few pairs mostly rescale them
    keys, buckets = np.unique(corpus.hashes, return_inverse=True)
    by_hash = sparse.eye_array(len(keys), format="csr")[buckets]
    if not learns_costs:
        by_hash.data[:] = 0.0
    shared, unshared = (words @ by_hash for words in _words(corpus, first, second))
    Z = sparse.csr_matrix(sparse.hstack([(X - centre) / spread, shared / 2, unshared]))
    linear, found = np.zeros(len(X)), []
    for held in masks or [np.zeros(len(X), bool)]:
        model = LogisticRegression(C=0.5, solver="newton-cg").fit(Z[~held], similar[~held])
        linear[held] = model.decision_function(Z)[held]
        found.append(np.r_[model.intercept_, model.coef_[0]])
    ends = np.cumsum([1, len(centre), len(keys)])
    [intercept], coef, if_shared, if_not = np.split(np.mean(found, axis=0), ends)
    both, one = (Hashed(keys[w != 0], w[w != 0]) for w in (if_shared / 2, if_not))
    coef, trees = coef / spread, _boost(np.c_[linear, X], similar, rng) if masks else []
    return MatchModel(letters, both, one, coef, float(intercept - centre @ coef), trees)


def _folds(
    pairs: tuple[Array, Array], similar: Array, groups: Array | None, rng: Generator
) -> list[Array]:
    """Return masks of pairs to hold out, with their groups or copies; or none if there are few."""
    ends = np.sort(pairs, axis=0)
    _, firsts, which = np.unique(ends, return_index=True, return_inverse=True, axis=1)
    if np.bincount(similar[firsts], minlength=2).min() < _FEWEST:
        return []
    if groups is not None:  # non-matches that we made come last, and go with their first item
        _, starts, items = np.unique(pairs[0], return_index=True, return_inverse=True)
        groups = np.r_[groups, groups[starts[items[len(groups) :]]]]
        masks = Splitter(similar, rng.permutation(np.unique(groups)), groups).folds(_FOLDS)
        if all(np.ptp(similar[~held].astype(int)) for held in masks):
            return masks
    return Splitter(similar, rng.permutation(firsts), firsts[which.ravel()]).folds(_FOLDS)


class _Offset(BaseEstimator):
    """Starts boosting from the log-odds in the first column."""

    def fit(self, X: Array, y: Any) -> _Offset:
        return self

    def predict_proba(self, X: Array) -> Array:
        return expit(X[:, :1].astype(float) * [-1, 1])


def _boost(X: Array, similar: Array, rng: Generator) -> list[RegressionTree]:
    seed = int(rng.integers(2**31))
    model = GradientBoostingClassifier(init=_Offset(), random_state=seed, **_BOOSTING)
    trees = [RegressionTree.of(grown.tree_) for [grown] in model.fit(X, similar).estimators_]
    return [tree._replace(values=model.learning_rate * tree.values) for tree in trees]


def _columns(features: Array, aligned: Any) -> Array:
    columns = [_SLOPE * (likeness(features) - _EVEN), features.reshape(len(features), -1)]
    return np.column_stack(columns if aligned is None else [*columns, aligned])


def _words(corpus: Corpus, first: Array, second: Array) -> tuple[Any, Any]:
    """Mark the words that both items of each pair have, and those that only one has."""
    a, b = corpus.all_words[first], corpus.all_words[second]
    return a * b, abs(a - b)
