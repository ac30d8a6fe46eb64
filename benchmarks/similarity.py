"""The sparse classifier: accuracy against landmarks, speed, and memory.

Name the parts to run: words, digits, solver, defaults, scale. Run `scale` alone, as it reports
the peak memory of the process. Training rows are the even ones of a file, and test rows the odd.
"""

import resource
import sys

from common import figure, find_data, print_header, print_row, timed, use_one_core

# isort: split
import numpy as np
from scipy import optimize, sparse
from sklearn.frozen import FrozenEstimator

import editlearn as el
from editlearn.similarity._programme import Programme

METRICS = {
    "unit costs": el.EditDistance(),
    "EM": el.StochasticEditDistance(),
    "`GESL()`": el.GESL(),
    "the paper's GESL": el.GESL("absolute", "fixed_script"),
}
DIGIT_PAIRS = ["06", "17", "28", "35", "49"]


def read(name):
    path = find_data(f"{name}.tsv")
    if path is None:
        sys.exit(f"Set EDITLEARN_DATA to a folder that holds {name}.tsv.")
    data = el.read_dataset(path)
    return np.array(data.items, object), np.array(data.labels, str)


def curve(metric, X, y, test, truth, budgets):
    """Return the accuracy within each budget, and the default model's accuracy and landmarks."""
    default = el.SparseSimilarityClassifier(metric).fit(X, y)
    features = el.SimilarityMap(FrozenEstimator(default.metric_)).fit(X)
    K, tested = features.transform(X), features.transform(test)
    programme = Programme(K, np.where(y == y[0], 1.0, -1.0), intercept=True)
    scores, penalty = np.zeros(len(budgets)), programme.largest_penalty()
    while True:  # each budget keeps the last model that fits it
        found = programme.penalised(penalty)
        size = np.count_nonzero(found.coef)
        right = (tested @ found.coef + found.intercept > 0) == (truth == y[0])
        scores[size <= np.array(budgets)] = 100 * right.mean()
        if size > 1.2 * max(budgets) or found.loss < 1e-6:
            return [*scores, 100 * default.score(test, truth), len(default.landmarks_)]
        penalty *= 0.95


def compare(title, tasks, budgets):
    print_header(title, *(f"≤ {budget}" for budget in budgets), "default", "its landmarks")
    for name, metric in METRICS.items():
        *scores, size = np.mean([curve(metric, *task, budgets) for task in tasks], axis=0)
        print_row(name, *(f"{score:.1f}" for score in scores), round(size))


def words():
    X, y = read("words_en_fr")
    compare("words", [(X[:2000:2], y[:2000:2], X[1::2], y[1::2])], [5, 10, 25, 50, 100, 200])


def digits():
    X, y = read("digits_freeman")
    even = np.arange(len(y)) % 2 == 0
    masks = [np.isin(y, list(pair)) for pair in DIGIT_PAIRS]
    tasks = [(X[m & even], y[m & even], X[m & ~even], y[m & ~even]) for m in masks]
    compare("pairs of digits", tasks, [2, 5, 10, 25, 50])


def whole_programme(K, signs, penalty):
    """Give SciPy's HiGHS the textbook form, with every landmark at once."""
    G = signs[:, None] * K
    costs = np.r_[np.full(2 * K.shape[1], penalty), np.ones(len(K))]
    rows = sparse.hstack([-G, G, -sparse.eye_array(len(K))])
    return optimize.linprog(costs, rows, -np.ones(len(K)), bounds=(0, None)).fun


def solver():
    X, y = read("digits_freeman")
    K = el.SimilarityMap(el.EditDistance()).fit_transform(X[:1000])
    signs = np.where(y[:1000].astype(int) % 2, 1.0, -1.0)
    print_header("penalty", "landmarks", "seconds", "`linprog`", "times faster", text_columns=0)
    for penalty in (5, 1):
        ours, found = timed(lambda p=penalty: Programme(K, signs).penalised(p))
        theirs, value = timed(lambda p=penalty: whole_programme(K, signs, p))
        np.testing.assert_allclose(found.loss + penalty * np.abs(found.coef).sum(), value, 1e-6)
        times = map(figure, (ours, theirs, theirs / ours))
        print_row(penalty, np.count_nonzero(found.coef), *times)


def defaults():
    print_header("1,000 strings", "seconds", "landmarks", "accuracy", "1-NN")
    for name in ("digits_freeman", "words_en_fr", "splice"):
        X, y = read(name)
        training = X[:2000:2], y[:2000:2]
        nearest = el.NeighborsClassifier().fit(*training)
        nearest.metric_.pairwise(training[0])  # compiles
        seconds, model = timed(lambda data=training: el.SparseSimilarityClassifier().fit(*data))
        scores = (f"{100 * m.score(X[1::2], y[1::2]):.1f}" for m in (model, nearest))
        print_row(f"`{name}`", figure(seconds), len(model.landmarks_), *scores)


def scale():
    X, y = read("digits_freeman")
    print_header("5,000 by 5,000", "seconds", "landmarks", "peak MB")
    for name, labels, options in [
        ("odd or even, `penalty=1`", y.astype(int) % 2, {"penalty": 1}),
        ("ten digits, defaults", y, {}),
    ]:
        model = el.SparseSimilarityClassifier(**options)
        seconds, _ = timed(lambda m=model, labels=labels: m.fit(X, labels))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print_row(name, figure(seconds), len(model.landmarks_), peak)


if __name__ == "__main__":
    use_one_core()
    parts = {part.__name__: part for part in (words, digits, solver, defaults, scale)}
    if not set(sys.argv[1:]) <= set(parts) or not sys.argv[1:]:
        sys.exit(__doc__)
    for name in sys.argv[1:]:
        parts[name]()
