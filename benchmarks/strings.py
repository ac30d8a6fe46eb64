"""Speed on strings against other libraries, on one core, through the public functions.

Run ``python benchmarks/strings.py [WORKLOAD ...]`` after ``pip install ".[bench]"``.
Each ratio is taken within one run, after checking that the results agree.
"""

import contextlib
import io
import logging
import sys
import warnings
from functools import partial

import common
import numpy as np
import stringzilla as sz
import stringzillas as szs
from Bio.Align import PairwiseAligner
from Bio.Align.substitution_matrices import Array
from maxwell.sed import StochasticEditDistance as Maxwell
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.exceptions import ConvergenceWarning

import editlearn as el

# name: (symbols, shortest, longest, strings on each side)
WORKLOADS = {
    "handwriting": (8, 40, 120, 512),
    "DNA": (4, 300, 500, 256),
    "words": (26, 5, 12, 2048),
}


class Workload:
    """Random queries and references, and random costs of each kind."""

    def __init__(self, symbols, shortest, longest, count):
        self.rng = rng = np.random.default_rng(0)
        self.alphabet = "abcdefghijklmnopqrstuvwxyz"[:symbols]
        letters = list(self.alphabet)
        lengths = rng.integers(shortest, longest + 1, (2, count))
        self.X, self.Y = (["".join(rng.choice(letters, n)) for n in row] for row in lengths)
        self.cells = cells(self.X, self.Y)

        self.real = rng.uniform(0.2, 1.8, (symbols + 1, symbols + 1))
        self.real[0], self.real[:, 0] = rng.uniform(0.5, 1.5, (2, symbols + 1))
        whole = np.triu(rng.integers(1, 8, (symbols + 1, symbols + 1)), 1)
        self.whole = with_gap(whole + whole.T, 4)
        np.fill_diagonal(self.real, 0)

    def ours(self, matrix=None, **options):
        """Return a call that gives our distances."""
        costs = None if matrix is None else el.EditCosts(self.alphabet, matrix)
        return partial(el.pairwise_distances, self.X, self.Y, costs, **options)

    def rates(self, *calls):
        """Return the cells a second of calls that compare all pairs."""
        return [self.cells / seconds for seconds in common.race(*calls)]


def cells(X, Y):
    return sum(map(len, X)) * sum(map(len, Y))


def with_gap(matrix, gap):
    matrix = matrix.copy()
    matrix[0, 1:] = matrix[1:, 0] = gap
    return matrix


def against_biopython(work):
    """Biopython has one gap cost, so we agree on that, and then time per-symbol gap costs."""
    aligner = PairwiseAligner(mode="global")
    aligner.substitution_matrix = Array(work.alphabet, 2, -work.real[1:, 1:])
    aligner.gap_score = -1.1
    X, Y = work.X[: len(work.X) // 8], work.Y[: len(work.Y) // 8]

    def peer():
        return [[-aligner.score(a, b) for b in Y] for a in X]

    same_gaps = el.EditCosts(work.alphabet, with_gap(work.real, 1.1))
    for dtype, tolerance in (("float64", 1e-12), ("float32", 1e-4)):
        found = el.pairwise_distances(X, Y, same_gaps, dtype=dtype)
        np.testing.assert_allclose(found, peer(), rtol=tolerance)
        ours, theirs = common.race(work.ours(work.real, dtype=dtype), peer)
        yield (
            f"real per-symbol costs, {dtype}",
            "Biopython",
            work.cells / ours,
            cells(X, Y) / theirs,
        )


def affine_against_biopython(work):
    matrix = with_gap(work.real, 0.4)
    aligner = PairwiseAligner(mode="global", open_gap_score=-1.7, extend_gap_score=-0.4)
    aligner.substitution_matrix = Array(work.alphabet, 2, -matrix[1:, 1:])
    costs = el.EditCosts(work.alphabet, matrix, gap_open=1.3)
    X, Y = work.X[: len(work.X) // 8], work.Y[: len(work.Y) // 8]

    def peer():
        return [[-aligner.score(a, b) for b in Y] for a in X]

    np.testing.assert_allclose(el.pairwise_distances(X, Y, costs), peer(), rtol=1e-12)
    ours, theirs = common.race(partial(el.pairwise_distances, work.X, work.Y, costs), peer)
    yield "real costs, affine gaps", "Biopython", work.cells / ours, cells(X, Y) / theirs


def against_stringzilla(work):
    classes, scores = np.zeros(256, np.uint8), np.zeros((32, 32), np.int8)
    size = len(work.alphabet)
    classes[list(work.alphabet.encode())] = range(size)
    scores[:size, :size] = -work.whole[1:, 1:]
    engine, core = szs.NeedlemanWunschScores(classes, scores, -4, -4), szs.DeviceScope(cpu_cores=1)
    ours, peer = (
        work.ours(work.whole),
        partial(engine, sz.Strs(work.X), sz.Strs(work.Y), device=core),
    )
    np.testing.assert_array_equal(ours(), -peer())
    yield "integer matrix", "StringZilla", *work.rates(ours, peer)


def against_rapidfuzz(work):
    ours, peer = work.ours(), partial(process.cdist, work.X, work.Y, scorer=Levenshtein.distance)
    np.testing.assert_array_equal(ours(), peer())
    yield "unit costs", "RapidFuzz", *work.rates(ours, peer)


def against_maxwell(work):
    """Maxwell's M-step differs, so we agree on scores. Its time is that of one iteration."""
    pairs = list(zip(work.X, work.Y, strict=True))
    sizes = np.cumsum([len(a) * len(b) for a, b in pairs])
    few = np.searchsorted(sizes, 50_000) + 1
    peer = Maxwell.build_sed(work.alphabet, work.alphabet, None)
    with contextlib.redirect_stderr(io.StringIO()):
        seconds, _ = common.timed(lambda: peer.em(work.X[:few], work.Y[:few], 1))

    c, symbols = peer.params, work.alphabet
    logs = [[c.delta_eos, *(c.delta_ins[b] for b in symbols)]]
    logs += [[c.delta_del[a], *(c.delta_sub[a, b] for b in symbols)] for a in symbols]
    same = el.StochasticEditDistance.from_probabilities(symbols, np.exp(logs), model="joint")
    theirs = peer.forward_evaluate(work.X[0], work.Y[0])[-1, -1]
    np.testing.assert_allclose(same.log_joint_probability(work.Y[:1], work.X[:1]), theirs)

    model = el.StochasticEditDistance("joint", max_iter=1)
    ours, _ = common.best_time(lambda: model.fit_pairs(pairs))
    yield "EM, a whole fit of one iteration", "maxwell", sizes[-1] / ours, sizes[few - 1] / seconds
    ours, _ = common.best_time(lambda: model.set_params(max_iter=10, tol=0).fit_pairs(pairs))
    rate = model.n_iter_ * sizes[-1] / ours
    yield "EM, a whole fit of ten", "maxwell", rate, sizes[few - 1] / seconds


def against_ourselves(work):
    labels = work.rng.integers(2, size=64)
    em = el.StochasticEditDistance(max_iter=3).fit(work.X[:64], labels)
    gesl = el.GESL(scoring="fixed_script", beta=0.1).fit(work.X[:64], labels)
    calls = [partial(model.pairwise, work.X, work.Y) for model in (em, gesl)]
    for model, call in zip((em, gesl), calls, strict=True):
        np.testing.assert_allclose(call().diagonal(), model.paired(work.X, work.Y))
    forward, fixed, plain = work.rates(*calls, work.ours(work.real))
    yield "all-pairs forward score", "our float64 distance", forward, plain
    yield "all-pairs fixed-script cost", "our float64 distance", fixed, plain


def main(names):
    common.use_one_core()
    warnings.simplefilter("ignore", ConvergenceWarning)
    logging.disable()
    print(common.machine(), "- speeds in millions of cells a second")
    common.print_header("workload", "job", "against", "ours", "theirs", "ratio", text_columns=3)
    comparisons = (
        against_biopython,
        affine_against_biopython,
        against_stringzilla,
        against_rapidfuzz,
        against_maxwell,
        against_ourselves,
    )
    for name in names:
        work = Workload(*WORKLOADS[name])
        for compare in comparisons:
            for job, peer, ours, theirs in compare(work):
                figures = map(common.figure, (ours / 1e6, theirs / 1e6, ours / theirs))
                common.print_row(name, job, peer, *figures)


if __name__ == "__main__":
    main(sys.argv[1:] or WORKLOADS)
