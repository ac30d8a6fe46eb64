"""The table of Nicolae et al. (2015): ten methods with few labels, on seven UCI sets.

Each of ten stratified splits is 70% training, 15% validation and 15% test rows. A few training
rows of each class keep their labels, and the rest are unlabelled. Every method takes the setting
of its grid that is best on the validation rows, the first if several are, and is then scored once
on the test rows. The sets are read from `uci/` in the folder named by EDITLEARN_DATA.
"""

import argparse
import sys
import warnings

from common import find_data, print_header, print_row

# isort: split
import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import ParameterGrid, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from editlearn import InputError, NeighborsClassifier, SparseSimilarityClassifier
from editlearn.vectors import ITML, JSL, LMNN, LRML, SLLC, Bilinear, Minkowski

SETS = ["balance", "ionosphere", "iris", "liver", "pima", "sonar", "wine"]
LABELS = [5, 10, 20]
PUBLISHED = {
    "3-NN": (64.6, 68.5, 70.4),
    "LMNN, diagonal": (65.1, 68.2, 71.5),
    "LMNN": (69.4, 70.9, 73.2),
    "ITML": (75.8, 76.5, 76.3),
    "Linear SVM": (76.4, 76.2, 77.7),
    "BBS": (77.2, 77.0, 77.3),
    "SLLC": (70.5, 75.9, 75.8),
    "LRML": (74.7, 75.3, 75.8),
    "JSL-15": (78.9, 77.6, 77.7),
    "JSL-all": (78.2, 76.6, 78.4),
}


def grid(model, **values):
    return [clone(model).set_params(**options) for options in ParameterGrid(values)]


GAMMAS = [0.03, 0.1, 0.01, 0.001]
JSL_GRID = {
    "form": ["bilinear", "mahalanobis"],
    "fit_intercept": [True, False],
    "gamma": GAMMAS,
    "max_iter": [50],
    "norm": ["l1", "l2"],
    "prior": ["identity", "kl"],
}
METHODS = {
    "3-NN": [Minkowski()],
    "LMNN, diagonal": [LMNN(diagonal=True)],
    "LMNN": [LMNN()],
    "ITML": grid(ITML(), gamma=[1, 0.1, 10, 0.01, 100]),
    "Linear SVM": grid(LinearSVC(), C=[10, 1, 100, 0.1, 1000]),
    "BBS": grid(SparseSimilarityClassifier(Bilinear()), fit_intercept=[True, False], gamma=GAMMAS),
    "SLLC": grid(SLLC(), beta=[0.01, 0.1, 0.001, 1], fit_intercept=[True, False]),
    "LRML": grid(LRML(), similar_weight=[1, 0.01, 100], dissimilar_weight=[None, 0.01, 1]),
    "JSL-15": grid(JSL(n_landmarks=15), **JSL_GRID),
    "JSL-all": grid(JSL(), **JSL_GRID),
    "JSL(), untuned": [JSL()],
}


def read(name):
    path = find_data(f"uci/{name}.csv")
    if path is None:
        sys.exit(f"Set EDITLEARN_DATA to a folder that holds uci/{name}.csv.")
    table = np.loadtxt(path, str, delimiter=",", skiprows=1)
    return table[:, :-1].astype(float), np.unique(table[:, -1], return_inverse=True)[1]


def fit(model, X, y, unlabeled):
    """Return a classifier, or None if the setting has no optimum on these rows."""
    takes_unlabeled = isinstance(model, JSL | LRML | SparseSimilarityClassifier)
    try:
        model = clone(model).fit(X, y, **({"unlabeled": unlabeled} if takes_unlabeled else {}))
    except InputError:
        if isinstance(model, LRML):  # unbounded, if dissimilar pairs weigh too much
            return None
        raise
    if hasattr(model, "predict"):
        return model
    return NeighborsClassifier(FrozenEstimator(model), 3).fit(X, y)


def run_split(X, y, seed, methods):
    """Return the test accuracy of each method at each number of labels, and the fits cut short."""
    train, rest = train_test_split(np.arange(len(y)), train_size=0.7, stratify=y, random_state=seed)
    valid, test = train_test_split(rest, train_size=0.5, stratify=y[rest], random_state=seed)
    X = StandardScaler().fit(X[train]).transform(X)
    X /= np.linalg.norm(X[train], axis=1).max()
    scores = np.zeros((len(methods), len(LABELS)))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        for column, count in enumerate(LABELS):
            known = np.concatenate([train[y[train] == label][:count] for label in np.unique(y)])
            data = X[known], y[known], X[np.setdiff1d(train, known)]
            for row, name in enumerate(methods):
                models = filter(None, (fit(model, *data) for model in METHODS[name]))
                best = max(models, key=lambda model: model.score(X[valid], y[valid]))
                scores[row, column] = 100 * best.score(X[test], y[test])
    return scores, sum(warning.category is ConvergenceWarning for warning in caught)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--method", action="append", choices=METHODS)
    options = parser.parse_args()
    methods = options.method or list(METHODS)
    results = Parallel(options.jobs)(
        delayed(run_split)(X, y, seed, methods)
        for X, y in [read(name) for name in SETS]
        for seed in range(options.splits)
    )
    scores = np.reshape([s for s, _ in results], (len(SETS), options.splits, len(methods), -1))
    errors = np.sqrt(scores.var(axis=1, ddof=1).sum(axis=0) / options.splits) / len(SETS)

    print_header("method", *(title for n in LABELS for title in (f"{n} labels", "published")))
    for name, means, spreads in zip(methods, scores.mean(axis=(0, 1)), errors, strict=True):
        cells = zip(means, spreads, PUBLISHED.get(name, [""] * 3), strict=True)
        print_row(name, *(f"{mean:.1f} ± {error:.1f} | {paper}" for mean, error, paper in cells))
    print_header(f"{LABELS[0]} labels", *SETS)
    for name, means in zip(methods, scores[..., 0].mean(axis=1).T, strict=True):
        print_row(name, *(f"{mean:.1f}" for mean in means))
    fits = len(results) * len(LABELS) * sum(len(METHODS[name]) for name in methods)
    print(f"\n± is one standard error. {sum(n for _, n in results)} of {fits:,} fits hit max_iter.")


if __name__ == "__main__":
    main()
