"""The sparse classifier: accuracy against landmarks, speed, and memory.

Name the parts to run: budgets, evidence, words, digits, solver, defaults, scale. Run `scale` alone,
as it reports the peak memory of the process. Training rows are the even ones of a file.
"""

import resource
import sys
from functools import cache

from common import figure, find_data, print_header, print_row, timed, use_one_core

# isort: split
import numpy as np
from accuracy import GROUPS, ngram_svm, rows, split
from scipy import optimize, sparse
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVC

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
    """Return the programme's accuracy within each budget, and its validated model's size too."""
    default = el.SparseSimilarityClassifier(metric, solver="l1").fit(X, y)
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
    print_header(title, *(f"≤ {budget}" for budget in budgets), "validated", "its landmarks")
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


def svm(metric, X, y, new, truth):
    """Return the accuracy of a tuned SVM on the same similarities, and its support vectors."""
    K = metric.similarity(X)
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": [0.3, 1, 3, 10, 30, 100]}, cv=KFold(3))
    model = search.fit((K + K.T) / 2, y).best_estimator_
    return model.score(metric.similarity(new, X), truth), len(model.support_)


def task(file):
    """Return a set's training items and labels, and the first 800 of its test rows."""
    data, train, test = split(file, (GROUPS["strings"] | GROUPS["trees"])[file])
    return [
        rows(column, part) for part in (train, test[:800]) for column in (data.items, data.labels)
    ]


@cache
def grams(file):
    X, y, new, truth = task(file)
    return ngram_svm().set_params(n_jobs=1).fit(X, y).score(new, truth)


def budgets():
    for name in ("EM", "unit costs"):
        columns = "unit 1-NN", "≤ n/16", "default", "≤ n/4", "SVM", "n-gram SVM", "confidence"
        print_header(name, "n", *columns)
        removed, sizes = [], []
        for file, count in GROUPS["strings"].items():
            X, y, new, truth = task(file)
            unit = el.NeighborsClassifier().fit(X, y).score(new, truth)
            metric = FrozenEstimator(METRICS[name].fit(X, y))
            models = [
                el.SparseSimilarityClassifier(metric, max_landmarks=most).fit(X, y)
                for most in (count // 16, None, count // 4)
            ]
            found = [(model.score(new, truth), len(model.landmarks_)) for model in models]
            kernel = el.SimilarityMap(metric, normalize=True).fit(X, y).metric_
            found.append(svm(kernel, X, y, new, truth))
            scores = np.array([*(score for score, _ in found), grams(file)])
            removed.append(100 * (scores - unit) / (1 - unit))
            sizes.append([size for _, size in found])
            cells = [f"{100 * score:.1f} ({size})" for score, size in found]
            sure = models[1].predict_proba(new).max(axis=1).mean()
            ends = f"{100 * grams(file):.1f}", f"{100 * sure:.1f}"
            print_row(f"`{file[:-4]}`", f"{count:,}", f"{100 * unit:.1f}", *cells, *ends)
        print_row("errors removed, mean", "", "", *map("{:.1f}".format, np.mean(removed, 0)), "")
        print_row("comparisons, mean", "", "", *map("{:.1f}".format, np.mean(sizes, 0)), "", "")


def evidence():
    columns = "landmarks", "accuracy", "share of five", "against", "for their own class"
    print_header("set", "costs", *columns, text_columns=2)
    for file, name in [
        ("words_en_fr.tsv", "EM"),
        ("words_en_fr.tsv", "`GESL()`"),
        ("words_en_fr.tsv", "the paper's GESL"),
        ("digits_freeman.tsv", "EM"),
        ("glycans_kingdom.trees.tsv", "EM"),
    ]:
        X, y, new, truth = task(file)
        model = el.SparseSimilarityClassifier(METRICS[name]).fit(X, y)
        whys = [model.explain(item) for item in new]
        against = [1 - (why.score - min(why.baseline, 0)) / why.evidence for why in whys]
        weights = np.r_[-model.coef_, model.coef_] if len(model.coef_) == 1 else model.coef_
        own = np.mean(model.classes_[weights.argmax(axis=0)] == model.landmark_labels_)
        shares = np.median([why.share for why in whys]), np.median(against), own
        cells = f"{100 * model.score(new, truth):.1f}", *map("{:.0%}".format, shares)
        print_row(f"`{file.split('.')[0]}`", name, len(model.landmarks_), *cells)


def defaults():
    print_header("1,000 strings", "solver", "seconds", "landmarks", "accuracy", text_columns=2)
    for name in ("digits_freeman", "words_en_fr", "splice"):
        X, y = read(name)
        training = X[:2000:2], y[:2000:2]
        el.SparseSimilarityClassifier().fit(X[:400], y[:400])  # compiles
        for solver in ("greedy", "l1"):
            model = el.SparseSimilarityClassifier(solver=solver)
            seconds, _ = timed(lambda m=model, data=training: m.fit(*data))
            score = f"{100 * model.score(X[1::2], y[1::2]):.1f}"
            print_row(f"`{name}`", solver, figure(seconds), len(model.landmarks_), score)


def scale():
    X, y = read("digits_freeman")
    print_header("5,000 digits", "seconds", "landmarks", "peak MB")
    for name, labels, options in [
        ("odd or even, `penalty=1`", y.astype(int) % 2, {"solver": "l1", "penalty": 1}),
        ("ten digits, defaults", y, {}),
    ]:
        model = el.SparseSimilarityClassifier(**options)
        seconds, _ = timed(lambda m=model, labels=labels: m.fit(X, labels))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print_row(name, figure(seconds), len(model.landmarks_), peak)


if __name__ == "__main__":
    use_one_core()
    parts = {
        part.__name__: part for part in (budgets, evidence, words, digits, solver, defaults, scale)
    }
    if not set(sys.argv[1:]) <= set(parts) or not sys.argv[1:]:
        sys.exit(__doc__)
    for name in sys.argv[1:]:
        parts[name]()
