"""Fit time and accuracy of the vector learners against their peers, and their memory at scale.

    python benchmarks/vectors.py [peers] [nca] [accuracy] [lmnn] [oasis]

`peers` needs metric-learn. It and `lmnn` take several minutes. Everything runs on one core.
"""

import resource
import subprocess
import sys
import warnings
from functools import partial

import common
import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_classification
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


def accuracy():
    sets = {"wine": load_wine, "breast cancer": load_breast_cancer, "digits": load_digits}
    common.print_header("3-NN %", *sets, "seconds on digits")
    metrics = [getattr(vectors, name)() for name in vectors.__all__]
    for metric in [vectors.Minkowski(), *(m for m in metrics if hasattr(m, "random_state"))]:
        scaler = MinMaxScaler(clip=True) if isinstance(metric, vectors.Chi2LMNN) else None
        scores = []
        for load in sets.values():
            X, y, test, truth = split(*load(return_X_y=True), scaler)
            model = NeighborsClassifier(clone(metric), 3)
            seconds, _ = common.timed(partial(model.fit, X, y))
            scores.append(f"{100 * model.score(test, truth):.1f}")
        common.print_row(type(metric).__name__, *scores, common.figure(seconds))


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
    parts = {part.__name__: part for part in (peers, nca, accuracy, lmnn, oasis)}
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
