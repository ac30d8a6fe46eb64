"""Clusters, medians and regression, with default settings, each beside its usual tool.

    python benchmarks/tasks.py [otus] [contours] [medians] [regression]

`otus` needs vsearch. Sets that are not in `data/` are looked for in the folder EDITLEARN_DATA.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import common
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeCV
from sklearn.metrics import adjusted_rand_score, mean_absolute_error, r2_score
from sklearn.pipeline import make_pipeline

import editlearn as el


def read(name):
    if (path := common.find_data(f"{name}.tsv")) is None:
        sys.exit(f"Set EDITLEARN_DATA to a folder that holds {name}.tsv.")
    data = el.read_dataset(path)
    return np.array(data.items, object), np.array(data.labels)


def vsearch(X, identity):
    with tempfile.TemporaryDirectory() as scratch:
        reads, table = Path(scratch, "reads.fa"), Path(scratch, "clusters.uc")
        reads.write_text("".join(f">{k:06}\n{read}\n" for k, read in enumerate(X)))
        options = "--id", str(identity), "--uc", table, "--threads", "1", "--quiet"
        subprocess.run(["vsearch", "--cluster_fast", reads, *options], check=True)
        rows = [line.split("\t") for line in table.read_text().splitlines() if line[0] != "C"]
    return [int(row[1]) for row in sorted(rows, key=lambda row: row[8])]


def otus():
    X, _ = read("rrna16s_v3")
    columns = "our clusters", "vsearch's", "adjusted Rand index", "of vsearch, reordered"
    common.print_header("identity", *columns, "times as fast", text_columns=0)
    for identity in (0.99, 0.97, 0.9):
        model = el.EditClustering(min_identity=identity)
        ours, found = common.best_time(lambda m=model: m.fit_predict(X))
        theirs, expected = common.best_time(lambda i=identity: vsearch(X, i))
        others = found, vsearch(X[::-1], identity)[::-1]
        agreement = (f"{adjusted_rand_score(expected, labels):.3f}" for labels in others)
        sizes = found.max() + 1, max(expected) + 1
        common.print_row(identity, *sizes, *agreement, common.figure(theirs / ours))


def contours():
    """Learn on 600 items of half the classes, and find as many medoids as the other half has."""
    learners = {"unit": el.EditDistance, "EM": el.StochasticEditDistance, "EditNCA": el.EditNCA}
    common.print_header("adjusted Rand index", *learners)
    for name in ("digits_freeman", "letters_freeman"):
        (X, y), rng, scores = read(name), np.random.default_rng(0), []
        for classes in (rng.permutation(np.unique(y)) for _ in range(3)):
            for known in np.array_split(classes, 2):
                train, test = np.flatnonzero(np.isin(y, known)), np.flatnonzero(~np.isin(y, known))
                train, test, k = train[:600], test[:800], len(classes) - len(known)
                metrics = (make().fit(X[train], y[train]) for make in learners.values())
                found = (el.EditClustering(metric, k).fit_predict(X[test]) for metric in metrics)
                scores.append([adjusted_rand_score(y[test], labels) for labels in found])
        wins = np.sum(np.array(scores) > np.array(scores)[:, :1], axis=0)
        means = [f"{mean:.3f}" for mean in np.mean(scores, axis=0)]
        cells = (f"{mean} (better in {won} of 6)" for mean, won in zip(means, wins, strict=True))
        common.print_row(f"`{name}`", means[0], *list(cells)[1:])


def medians():
    from rapidfuzz.distance import Levenshtein

    common.print_header("mean distance to 50 of a class", "medoid", "`median`")
    for name in ("digits_freeman", "chromosomes", "rrna16s_v3"):
        (X, y), found = read(name), []
        for group in (X[y == label][:50] for label in np.unique(y)):
            consensus = el.median(group)
            total = np.mean([Levenshtein.distance(item, consensus) for item in group])
            found.append([el.pairwise_distances(group).mean(axis=0).min(), total])
        common.print_row(f"`{name}`", *(f"{mean:.1f}" for mean in np.mean(found, axis=0)))


def regression():
    X, y = read("retention_unmod")
    y = y.astype(float)
    counts = CountVectorizer(analyzer="char", ngram_range=(1, 2), lowercase=False)
    models = {
        "ridge on residues and pairs": make_pipeline(counts, RidgeCV(np.geomspace(0.01, 1e4, 25))),
        "`EditRegressor`": el.EditRegressor(),
    }
    common.print_header("`retention_unmod`", "R²", "mean absolute error", "fit, s")
    for name, model in models.items():
        model.fit(X[:200], y[:200])  # compiles
        seconds, _ = common.timed(lambda m=model: m.fit(X[:6000:2], y[:6000:2]))
        scores = y[1::2], model.predict(X[1::2])
        cells = f"{r2_score(*scores):.3f}", f"{mean_absolute_error(*scores):,.0f}"
        common.print_row(name, *cells, f"{seconds:.1f}")


if __name__ == "__main__":
    common.use_one_core()
    parts = {part.__name__: part for part in (otus, contours, medians, regression)}
    for part in sys.argv[1:] or parts:
        parts[part]()
