"""Search among a million references, threads, growth, and the cost of a tile.

Usage: python benchmarks/scale.py [words] [search] [threads] [growth] [tiles]

All but `tiles` need data in the folder named by EDITLEARN_DATA: `words` needs lexicon_en.txt and
typos_aspell_bm.pairs.tsv, and the others misspellings_codespell.pairs.tsv.
"""

import resource
import sys
import tracemalloc
import warnings
from functools import cache, partial
from itertools import pairwise

from common import SAMPLES, figure, find_data, machine, print_header, print_row, race, timed

# isort: split
import numpy as np
from context import aspell
from sklearn.exceptions import ConvergenceWarning

import editlearn as el
from editlearn._measure import as_measure
from editlearn.core._wrappers import WithPriors
from editlearn.runtime import _tiling

REFERENCES, QUERIES, K = 1_000_000, 2_000, 5
SCANNED = 256  # queries: the height of a tile, so that more would take as long each


@cache
def misspellings():
    """Return pairs to train on, other misspellings to look up, and all the corrections."""
    path = find_data("misspellings_codespell.pairs.tsv")
    if path is None:
        sys.exit(__doc__)
    pairs = list(el.read_dataset(path).pairs)
    return pairs[0::2], [a for a, _ in pairs[1::2]], sorted({b for _, b in pairs})


@cache
def references():
    """Fill the corrections up with distinct words that have their lengths and letter trigrams."""
    real, rng = misspellings()[2], np.random.default_rng(0)
    counts = np.full((27, 27, 27), 0.01)
    for word in real:
        codes = [0, 0, *(ord(letter) - 96 for letter in word)]
        np.add.at(counts, (codes[:-2], codes[1:-1], codes[2:]), 1)
    counts[..., 0] = 0
    thresholds = counts.cumsum(axis=2) / counts.sum(axis=2, keepdims=True)
    words = dict.fromkeys(real)
    while len(words) < REFERENCES:
        lengths = rng.choice([len(word) for word in real], 50_000)
        codes = np.zeros((len(lengths), 2 + lengths.max()), np.uint8)
        for j in range(lengths.max()):
            rows = np.flatnonzero(lengths > j)
            draws = rng.random((len(rows), 1))
            following = thresholds[codes[rows, j], codes[rows, j + 1], :-1] <= draws
            codes[rows, j + 2] = following.sum(axis=1)
        letters = np.where(codes > 0, codes + 96, 0)[:, 2:].copy()
        words.update(dict.fromkeys(letters.view(f"S{lengths.max()}").ravel().astype(str).tolist()))
    return list(words)[:REFERENCES]


@cache
def metrics():
    pairs = misspellings()[0][:4000]
    transducer = el.StochasticEditDistance().fit_pairs(pairs)
    return {
        "GESL's costs": el.GESL().fit_pairs(pairs),
        "EM's costs": el.EditDistance(transducer.costs_),
        "EM's forward score": transducer,
        "unit costs": el.EditDistance(),
    }


def full_scan(metric, queries, corpus):
    measure = as_measure(metric)
    return _tiling.nearest(measure.scorer(*measure.encode(queries, corpus)), K, 1)


def rapidfuzz_seconds(queries, corpus, expected):
    """Time its fastest way to the distances, and leave out the choice of the best five."""
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    matrix = partial(process.cdist, scorer=Levenshtein.distance, dtype=np.uint8)
    extract = partial(process.extract, scorer=Levenshtein.distance, limit=K)
    one_by_one, found = timed(lambda: [extract(query, corpus) for query in queries[:10]])
    assert [[hit[1] for hit in hits] for hits in found] == expected[:10].tolist()
    ways = [matrix, partial(matrix, score_cutoff=int(expected.max()))]
    trials = race(*(partial(way, queries, corpus[-20_000:]) for way in ways), rounds=2)
    best = ways[np.argmin(trials)]
    blocks = (corpus[start : start + 20_000] for start in range(0, len(corpus), 20_000))
    return sum(timed(partial(best, queries, block))[0] for block in blocks), one_by_one / 10


def words():
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    splits, corpus = aspell()
    queries, train = [a for a, _ in splits["dev"]], splits["train"]
    zipf = 1 / (1 + np.random.default_rng(0).permutation(len(corpus)))
    peer = partial(process.cdist, queries, corpus, scorer=Levenshtein.distance, dtype=np.uint8)
    transducer = el.StochasticEditDistance().fit_pairs(train)
    print_header("score", "top 5, times `cdist`", "top 20 with weights, times `cdist`")
    for name, metric, normalize, make in [
        ("unit costs", None, False, str),
        ("EM's costs", transducer.costs_, False, str),
        ("EM's costs, normalised", transducer.costs_, True, str),
        ("EM's costs, on records of one field", transducer.costs_, False, el.Record),
        ("EM's forward score", transducer, False, str),
        ("rules", el.ContextEditDistance().fit_pairs(train), False, str),
    ]:
        X, Y, cells = [*map(make, queries)], [*map(make, corpus)], []
        index, measure = (
            el.Index(Y, metric, normalize=normalize),
            as_measure(metric, normalize=normalize),
        )
        scorer = measure.scorer(*measure.encode(X[::20], Y))
        jobs = [(K, None, scorer), (20, zipf, WithPriors(scorer, -measure.nat * np.log(zipf)))]
        for k, weights, scanned in jobs[:1] if normalize else jobs:
            ours = partial(index.nearest, X, k, weights=weights)
            expected = _tiling.nearest(scanned, k, 1)
            np.testing.assert_equal([part[::20] for part in ours()], list(expected))
            seconds = race(ours, peer, rounds=3)
            cells.append(figure(seconds[1] / seconds[0]))
        print_row(name, *[*cells, ""][:2])


def search():
    queries, corpus, results = misspellings()[1][:QUERIES], references(), {}
    for name, metric in metrics().items():
        el.Index(corpus[:20_000], metric).nearest(queries[:20], K)
        full_scan(metric, queries[:20], corpus[:2000])
        build, index = timed(partial(el.Index, corpus, metric))
        seconds, found = timed(partial(index.nearest, queries, K))
        single = np.median([timed(partial(index.nearest, [q], K))[0] for q in queries[:100]])
        results[name] = build, build + seconds, single, found
        del index
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e3 if sys.platform == "linux" else 1e6
    )
    peer, peer_single = rapidfuzz_seconds(queries, corpus, results["unit costs"][3][0])

    print_header(
        "score", "index, s", "index and search, s", "times a full scan", "times RapidFuzz",
        "one query, ms",
    )  # fmt: skip
    for name, (build, total, single, found) in results.items():
        seconds, expected = timed(partial(full_scan, metrics()[name], queries[:SCANNED], corpus))
        np.testing.assert_equal([part[:SCANNED] for part in found], list(expected))
        scan = seconds * QUERIES / SCANNED
        print_row(name, *map(figure, (build, total, scan / total, peer / total, 1e3 * single)))
    print(f"\nRapidFuzz: cdist {figure(peer)} s, extract {figure(1e3 * peer_single)} ms a query")
    print(f"Peak memory of the process, with its data and fits: {figure(peak)} MB")


def threads():
    digits = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    contours, queries = list(digits.items), misspellings()[1][:QUERIES]
    costs, corpus = metrics()["EM's costs"].costs, references()
    model = partial(el.StochasticEditDistance, max_iter=10, tol=0)
    learned = model().fit(contours[:300], digits.labels[:300]).costs_
    pairs = list(pairwise(contours))
    indexes = {n: el.Index(corpus, costs, n_jobs=n) for n in (1, 2)}
    jobs = {
        "all pairs of 1,500 contours": lambda n: el.pairwise_distances(
            contours[:1500], costs=learned, n_jobs=n
        ),
        "1,000 queries of the index above": lambda n: indexes[n].nearest(queries[:1000], K),
        "10 steps of EM on 5,000 pairs of contours": lambda n: model(n_jobs=n).fit_pairs(pairs),
    }
    print_header("job", "one thread, s", "two threads, times faster")
    for name, job in jobs.items():
        one, two = race(partial(job, 1), partial(job, 2), rounds=3)
        print_row(name, figure(one), figure(one / two))


def growth():
    digits = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    X, y = list(digits.items), np.asarray(digits.labels)
    (pairs, queries, _), corpus = misspellings(), references()
    transducer = partial(el.StochasticEditDistance, max_iter=10, tol=0)
    classifier = el.NeighborsClassifier(transducer(scoring="viterbi")).fit(X[:1000], y[:1000])
    costs = metrics()["EM's costs"].costs
    jobs = [
        ("EM, 10 steps", "pairs", 2_000, 10, lambda n: transducer().fit_pairs(pairs[:n])),
        ("GESL, one penalty", "contours", 400, 100, lambda n: el.GESL(beta=0.01).fit(X[:n], y[:n])),
        ("predict from 1,000 contours", "queries", 400, 10, lambda n: classifier.predict(X[-n:])),
        ("search, 500 queries", "references", 100_000, 10,
         lambda n: el.nearest(queries[:500], corpus[:n], costs, k=K)),
        ("search, 100,000 references", "queries", 1_000, 10,
         lambda n: el.nearest(queries[:n], corpus[:100_000], costs, k=K)),
    ]  # fmt: skip
    print_header(
        "job", "n", "s at n", "s at 10 n", "pairs grow by", "MB at n", "MB at 10 n", text_columns=2
    )
    for name, unit, n, need, job in jobs:
        job(n)
        seconds = [figure(timed(partial(job, size))[0]) for size in (n, 10 * n)]
        peaks = [figure(allocated(partial(job, size)) / 1e6) for size in (n, 10 * n)]
        print_row(name, f"{n:,} {unit}", *seconds, need, *peaks)


def allocated(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def tiles():
    """Time a full scan, and scale it to 10^12 pairs on 100 cores."""
    rng = np.random.default_rng(0)
    costs = el.EditCosts("ACGT", rng.uniform(0.5, 1.5, (5, 5)) * (1 - np.eye(5)))
    print_header(
        "length", "unit costs, ns a pair", "real costs, ns a pair",
        "estimate, unit costs", "estimate, real costs",
    )  # fmt: skip
    for length, rows, columns in (10, 1024, 8192), (100, 256, 2048), (1000, 32, 256):
        X, Y = (
            ["".join(s) for s in rng.choice(list("ACGT"), (n, length))] for n in (rows, columns)
        )
        scans = [partial(full_scan, el.EditDistance(each), X, Y) for each in (None, costs)]
        each = np.array(race(*scans, rounds=3)) / (rows * columns)
        print_row(f"{length:,}", *map(figure, 1e9 * each), *map(order_of_size, 1e12 * each / 100))


def order_of_size(seconds):
    spans = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60}
    return next((name for name, span in spans.items() if seconds >= span), "under a minute")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # some fits take a set number of steps
    parts = {part.__name__: part for part in (words, search, threads, growth, tiles)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    print(machine())
    for name in sys.argv[1:] or parts:
        parts[name]()
