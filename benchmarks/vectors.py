"""Fit time and accuracy of the vector learners against their peers, and their memory at scale.

    python benchmarks/vectors.py [peers] [nca] [mmc] [accuracy] [lrml] [daml] [multitask]
                                 [lmnn] [oasis]

`peers` and `mmc` need metric-learn. `lrml`, `daml` and `multitask` need `uci/` in the folder named
by EDITLEARN_DATA. `peers` and `lmnn` take several minutes. Everything runs on one core.
"""

import resource
import subprocess
import sys
import warnings
from functools import partial

import common
import jsl
import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from editlearn import NeighborsClassifier, vectors


def split(X, y, scaler=None):
    scaler = scaler or StandardScaler()
    X, test, y, truth = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
    return scaler.fit_transform(X), y, scaler.transform(test), truth


def percent(transform, X, y, test, truth):
    return f"{100 * KNeighborsClassifier(3).fit(transform(X), y).score(transform(test), truth):.1f}"


def import_metric_learn():
    """Import metric-learn, renaming the one keyword that scikit-learn 1.8 took away from it."""
    import metric_learn

    def renaming(check):
        def call(*args, force_all_finite=True, **options):
            return check(*args, ensure_all_finite=force_all_finite, **options)

        return call

    for name in ("check_array", "check_X_y"):
        setattr(metric_learn._util, name, renaming(getattr(metric_learn._util, name)))
    return metric_learn


def race(contests, time_peer):
    data = split(*load_digits(return_X_y=True))
    common.print_header("digits", "seconds", "peer's", "times faster", "3-NN %", "peer's")
    for ours, theirs in contests:
        seconds, _ = common.best_time(partial(ours.fit, *data[:2]))
        with warnings.catch_warnings(action="ignore"):
            slower, _ = time_peer(partial(theirs.fit, *data[:2]))
        times = map(common.figure, (seconds, slower, slower / seconds))
        scores = (percent(model.transform, *data) for model in (ours, theirs))
        common.print_row(type(ours).__name__, *times, *scores)


def peers():
    peer = import_metric_learn()
    contests = [
        (vectors.LMNN(), peer.LMNN(random_state=0)),
        (vectors.ITML(), peer.ITML_Supervised(random_state=0)),
        (vectors.MMC(), peer.MMC_Supervised(random_state=0)),
    ]
    race(contests, common.timed)


def nca():
    race([(vectors.NCA(), NeighborhoodComponentsAnalysis(random_state=0))], common.best_time)


def mmc():
    """Compare MMC's optimum with points on the way to it, within the training rows of digits."""
    X, y, _, _ = split(*load_digits(return_X_y=True))
    X, held, y, truth = train_test_split(X, y, test_size=0.3, stratify=y, random_state=1)
    first, second = np.triu_indices(len(X), 1)
    similar = y[first] == y[second]
    models = [vectors.MMC(), vectors.MMC(ridge=1e-9), vectors.MMC(max_iter=1)]
    models += [vectors.MMC(n_constraints=2000, random_state=seed) for seed in range(3)]
    common.print_header("held-out training rows", "converged", "objective", "rank", "3-NN %")
    for model in [*models, import_metric_learn().MMC_Supervised(random_state=0)]:
        with warnings.catch_warnings(action="ignore"):
            d = pdist(model.fit(X, y).transform(X))
        objective = d[~similar].mean() / np.sqrt(np.mean(d[similar] ** 2))
        rank = np.linalg.matrix_rank(model.components_, rtol=1e-3)
        score = percent(model.transform, X, y, held, truth)
        common.print_row(model, model.converged_, f"{objective:.2f}", rank, score)


def accuracy():
    sets = {"wine": load_wine, "breast cancer": load_breast_cancer, "digits": load_digits}
    common.print_header("3-NN %", *sets, "seconds on digits")
    apart = "DAML", "LRML", "MultiTaskLMNN"  # which are measured in their own settings
    metrics = [getattr(vectors, name)() for name in vectors.__all__ if name not in apart]
    for metric in [vectors.Minkowski(), *(m for m in metrics if hasattr(m, "random_state"))]:
        scaler = MinMaxScaler(clip=True) if isinstance(metric, vectors.Chi2LMNN) else None
        scores = []
        for load in sets.values():
            X, y, test, truth = split(*load(return_X_y=True), scaler)
            model = NeighborsClassifier(clone(metric), 3)
            seconds, _ = common.timed(partial(model.fit, X, y))
            scores.append(f"{100 * model.score(test, truth):.1f}")
        common.print_row(type(metric).__name__, *scores, common.figure(seconds))


def real_sets():
    """Return the UCI sets, standardised, and digits, whose pixels share a unit."""
    sets = {name: jsl.read(name) for name in jsl.SETS}
    sets = {name: (StandardScaler().fit_transform(X), y) for name, (X, y) in sets.items()}
    X, y = load_digits(return_X_y=True)
    return sets | {"digits": (X / X.std(), y)}


def styles(X, y, count):
    """Cut each class into equal parts, along the direction in which classmates differ most."""
    residuals = X - np.array([X[y == c].mean(axis=0) for c in range(y.max() + 1)])[y]
    places = residuals @ np.linalg.svd(residuals, full_matrices=False)[2][0]
    parts = np.empty(len(X), int)
    for c in np.unique(y):
        rows = np.flatnonzero(y == c)
        parts[rows[np.argsort(places[rows])]] = np.arange(len(rows)) * count // len(rows)
    return parts


def few_of_each(groups, count, rng):
    """Mark `count` random rows of each group."""
    chosen = [rng.permutation(np.flatnonzero(groups == g))[:count] for g in np.unique(groups)]
    return np.isin(np.arange(len(groups)), np.concatenate(chosen))


def three_nn(metric, X, y, test, truth, **options):
    return 100 * NeighborsClassifier(metric, 3).fit(X, y, **options).score(test, truth)


def compare(columns, trial, sets, repeats):
    """Print mean scores, and what the last column gains on the one before, with its error."""
    common.print_header("3-NN %", *columns, "gain")
    means = []
    for name, data in sets.items():
        scores = np.array([trial(*data, seed) for seed in range(repeats)])
        gains = scores[:, -1] - scores[:, -2]
        gain = f"{gains.mean():+.1f} ± {gains.std(ddof=1) / np.sqrt(repeats):.1f}"
        means.append(scores.mean(axis=0))
        common.print_row(name, *(f"{score:.1f}" for score in means[-1]), gain)
    mean = np.mean(means, axis=0)
    common.print_row("mean", *(f"{score:.1f}" for score in mean), f"{mean[-1] - mean[-2]:+.1f}")


def lrml():
    def trial(X, y, seed):
        X, test, y, truth = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        known = few_of_each(y, 5, np.random.default_rng(seed))
        score = partial(three_nn, X=X[known], y=y[known], test=test, truth=truth)
        plain = [score(metric) for metric in (vectors.Minkowski(), vectors.LRML())]
        return *plain, score(vectors.LRML(), unlabeled=X[~known])

    compare(["Euclidean", "`LRML`, labels only", "`LRML`"], trial, real_sets(), 20)


def daml():
    def trial(X, y, parts, seed):
        source = parts == seed % 2
        target, test, _, truth = train_test_split(
            X[~source], y[~source], test_size=0.5, stratify=y[~source], random_state=seed
        )
        score = partial(three_nn, X=X[source], y=y[source], test=test, truth=truth)
        plain = [score(metric) for metric in (vectors.Minkowski(), vectors.DAML())]
        return *plain, score(vectors.DAML(), target=target)

    sets = {name: (X, y, styles(X, y, 2)) for name, (X, y) in real_sets().items()}
    X, y, _ = sets["digits"]
    odd = np.arange(len(X)) % 2
    moved = np.roll(X.reshape(-1, 8, 8), 1, axis=2).reshape(X.shape)
    sets["digits, moved a pixel"] = np.where(odd[:, None], moved, X), y, odd
    compare(["Euclidean", "`DAML`, no target", "`DAML`"], trial, sets, 10)


def multitask():
    def trial(X, y, tasks, seed):
        known = few_of_each(tasks * (y.max() + 1) + y, 5, np.random.default_rng(seed))
        pooled = FrozenEstimator(vectors.LMNN().fit(X[known], y[known]))
        joint = vectors.MultiTaskLMNN().fit(X[known], y[known], tasks=tasks[known])
        scores = []
        for task in np.unique(tasks):
            train, test = known & (tasks == task), ~known & (tasks == task)
            own = FrozenEstimator(joint.for_task(task))
            metrics = vectors.Minkowski(), vectors.LMNN(), pooled, own
            scores.append([three_nn(m, X[train], y[train], X[test], y[test]) for m in metrics])
        return np.mean(scores, axis=0)

    sets = {name: (X, y, styles(X, y, 3)) for name, (X, y) in real_sets().items()}
    X, y, _ = sets["digits"]
    sets["digits, five pairs"] = X, y, y // 2
    compare(["Euclidean", "`LMNN` a task", "`LMNN` pooled", "`MultiTaskLMNN`"], trial, sets, 10)


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:,.0f}"


def lmnn(rows=50_000):
    X, y = make_classification(rows + 2000, 50, n_informative=15, n_classes=10, random_state=0)
    X = StandardScaler().fit(X[:rows]).transform(X)
    data = X[:rows], y[:rows], X[rows:], y[rows:]
    seconds, metric = common.timed(lambda: vectors.LMNN().fit(*data[:2]))
    common.print_header("LMNN on", "seconds", "converged", "peak MB", "3-NN %", "Euclidean")
    cells = common.figure(seconds), metric.converged_, peak_megabytes()
    scores = percent(metric.transform, *data), percent(np.asarray, *data)
    common.print_row(f"{rows:,} x 50, 10 classes", *cells, *scores)


def documents(rng, topics, width=2000, words=20):
    """Draw bags of words, in which one word in four comes from the topic's own forty."""
    columns = rng.integers(width, size=(len(topics), words))
    columns[:, : words // 4] = 40 * topics[:, None] + columns[:, : words // 4] % 40
    starts = np.arange(0, columns.size + 1, words)
    return sparse.csr_array((np.ones(columns.size), columns.ravel(), starts), (len(topics), width))


def oasis(batch=10_000):
    rng, metric, seconds = np.random.default_rng(0), vectors.OASIS(), 0.0
    common.print_header("OASIS triplets", "seconds", "peak MB", "next batch in order, %")
    for number in range(1, 101):
        topics = rng.integers(50, size=batch)
        others = (topics + rng.integers(1, 50, size=batch)) % 50
        x, near, far = triplets = [documents(rng, t) for t in (topics, topics, others)]
        if reported := number in (10, 50, 100):
            right = np.mean(metric.paired(x, near) < metric.paired(x, far))
        seconds += common.timed(partial(metric.partial_fit_triplets, triplets))[0]
        if reported:
            cells = common.figure(seconds), peak_megabytes(), f"{100 * right:.1f}"
            common.print_row(f"{metric.n_seen_:,}", *cells)


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (peers, nca, mmc, accuracy, lrml, daml, multitask, lmnn, oasis)
    }
    names = sys.argv[1:] or list(parts)
    if not set(names) <= set(parts):
        sys.exit(__doc__)
    common.use_one_core()
    if len(names) == 1:
        print(common.machine())
        parts[names[0]]()
    else:
        for name in names:  # a process each, so that each has its own peak memory
            subprocess.run([sys.executable, __file__, name], check=True)
