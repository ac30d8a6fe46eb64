"""The list of estimators, and the small problems and oracles that the tests share."""

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from editlearn import vectors

METRICS = [getattr(vectors, name)() for name in vectors.__all__]
LEARNERS = [metric for metric in METRICS if "random_state" in metric.get_params()]
VARIANTS = [
    vectors.LMNN(diagonal=True),
    vectors.LMNN(n_components=1),
    vectors.MMC(diagonal=True),
    vectors.MMC(n_components=1),
    vectors.NCA(n_components=1),
    vectors.ITML(prior="covariance"),
    vectors.SchultzJoachims(diagonal=True),
    vectors.Chi2LMNN(n_components=1),
]


def rough(metric):
    """Return a clone that stops early, for the tests that do not need a good model."""
    options = {"tol": 0.5, "max_trees": 2, "n_anchors": 2}
    return clone(metric).set_params(**{k: options[k] for k in options.keys() & metric.get_params()})


def blobs(n=24, d=3, classes=2, gap=1.5, seed=0):
    """Overlapping classes with correlated features."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    X = rng.normal(size=(n, d)) + gap * rng.normal(size=(classes, d))[y] / np.sqrt(d)
    return X @ (np.eye(d) + 0.4 * rng.normal(size=(d, d))), y


def one_useful_feature(n, d=6, seed=0):
    """The first feature parts two classes, and louder noise hides it."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    X = 4 * rng.normal(size=(n, d))
    X[:, 0] = 2 * y + 0.3 * rng.normal(size=n)
    return X, y


def suited(metric, X):
    """Turn rows into histograms if the metric needs them."""
    if not get_tags(metric).input_tags.positive_only:
        return X
    X = X - X.min(axis=0) + 0.01
    if X.shape[1] == 1:
        return X
    return X / X.sum(axis=1, keepdims=True)


def accuracy(metric, X, y, queries, truth, k=3):
    votes = y[metric.nearest(queries, X, k)[1]]
    return np.mean([np.bincount(row).argmax() for row in votes] == truth)


def held_out_accuracy(metric, X, y):
    half = len(X) // 2
    return accuracy(clone(metric).fit(X[:half], y[:half]), X[:half], y[:half], X[half:], y[half:])


def squares(X):
    return ((X[:, None] - X) ** 2).sum(axis=2)


def nearest_of(X, i, allowed, k):
    order = np.argsort(((X - X[i]) ** 2).sum(axis=1), kind="stable")
    return [j for j in order if allowed[j] and j != i][:k]


def targets_of(X, y, k):
    return np.array([(i, j) for i in range(len(X)) for j in nearest_of(X, i, y == y[i], k)])


def triplets_of(X, y, near, far):
    return np.array(
        [(i, j, m) for i, j in targets_of(X, y, near) for m in nearest_of(X, i, y != y[i], far)]
    )


def labelled_pairs(X, y, count, seed=0):
    rng = np.random.default_rng(seed)
    indices = np.array([rng.choice(len(X), 2, replace=False) for _ in range(count)])
    return X[indices], np.where(y[indices[:, 0]] == y[indices[:, 1]], 1, -1)
