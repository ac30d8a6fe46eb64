"""Local alignment against Biopython, and against the list of all alignments."""

import math

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from Bio.Seq import reverse_complement
from scipy.special import logsumexp

import editlearn as el
from editlearn.runtime import _tiling
from editlearn.runtime._simd import VECTOR_BYTES
from editlearn.strings._encoding import encode
from editlearn.strings.local._scorers import BestInPieces, SumScores
from editlearn.strings.local._scores import Scores
from tests.oracles import local_scores, random_strings

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
pytestmark = pytest.mark.portable


def random_matrix(rng, alphabet, step):
    """Return an asymmetric matrix, on a grid unless the step is 0."""
    values = rng.uniform(-4, 1.5, (len(alphabet),) * 2) + 6 * np.eye(len(alphabet))
    return substitution_matrices.Array(
        alphabet, 2, np.rint(values / step) * step if step else values
    )


def by_biopython(X, Y, matrix, gap, gap_open):
    aligner = PairwiseAligner(
        mode="local",
        substitution_matrix=matrix,
        open_gap_score=-gap - gap_open,
        extend_gap_score=-gap,
    )
    return np.array([[aligner.score(a, b) if a and b else 0 for b in Y] for a in X])


def mutated(rng, text, alphabet, rate):
    edits = lambda symbol: ["", rng.choice(list(alphabet)), symbol + rng.choice(list(alphabet))]  # noqa: E731
    return "".join(rng.choice(edits(s)) if rng.random() < rate else s for s in text)


def sum_scorer(X, Y, scores):
    return SumScores(encode(X, "X[{}]"), encode(Y, "Y[{}]"), scores)


@pytest.mark.parametrize(("gap", "gap_open"), [(1, 2), (0.7, 0), (0, 1.5), (0, 0)])
@pytest.mark.parametrize("step", [1, 0])
def test_scores_and_sums_are_those_of_all_alignments(rng, step, gap, gap_open):
    matrix, X = random_matrix(rng, "abc", step), random_strings(rng, "abc", 20, 0, 5)
    every = [[list(local_scores(a, b, lambda *s: matrix[s], gap, gap_open)) for b in X] for a in X]
    metric = el.LocalAlignment(matrix, gap=gap, gap_open=gap_open)
    best, sums = (np.array([[*map(f, row)] for row in every]) for f in (max, logsumexp))
    np.testing.assert_allclose(-metric.pairwise(X), best, atol=1e-12)
    np.testing.assert_allclose([[metric.align(a, b).score for b in X] for a in X], best, atol=1e-12)
    scorer = sum_scorer(X, X, metric._model.scores)
    np.testing.assert_allclose(-_tiling.pairwise(scorer, 1), sums, atol=1e-12)
    np.testing.assert_allclose(-_tiling.paired(scorer, 1), sums.diagonal(), atol=1e-12)


@pytest.mark.parametrize("step", [1, 2**-3, 2**-9, 0], ids=["8 bits", "16", "overflow", "real"])
@pytest.mark.parametrize("relatives", [2, 40])
def test_every_route_gives_biopythons_scores(rng, step, relatives):
    matrix, [ancestor] = random_matrix(rng, "ACGT", step), random_strings(rng, "ACGT", 1, 150, 150)
    family = [mutated(rng, ancestor, "ACGT", rng.uniform(0, 0.6)) for _ in range(relatives)]
    Y = [*family, *random_strings(rng, "ACGT", 140, 0, 40)]
    X = [*family[:8], *Y[-6:], ""]
    metric = el.LocalAlignment(matrix, gap=1, gap_open=5)
    found = -metric.pairwise(X, Y)
    np.testing.assert_allclose(found, by_biopython(X, Y, matrix, 1, 5), rtol=1e-12)
    np.testing.assert_allclose(-metric.pairwise(Y, X), by_biopython(Y, X, matrix, 1, 5), rtol=1e-12)
    np.testing.assert_array_equal(-metric.paired(X[:1] * len(Y), Y), found[0])
    np.testing.assert_array_equal(-metric.nearest(X, Y, 3)[0], -np.sort(-found)[:, :3])


@pytest.mark.parametrize("step", [1, 2**-9, 0], ids=["8 bits", "16", "real"])
def test_long_items_in_pieces_give_the_scores_and_scripts_of_whole_ones(rng, monkeypatch, step):
    matrix, [genome] = random_matrix(rng, "ACGT", step), random_strings(rng, "ACGT", 1, 9000, 9000)
    genome += genome[100:130] + "A" * 40  # for ties
    reads = [mutated(rng, genome[k : k + 70], "ACGT", 0.1) for k in range(0, 9070, 1500)]
    reads += ["", "A" * 20, genome[:9], genome[100:130]]
    metric = el.LocalAlignment(matrix, gap=4, gap_open=1)
    for X, Y in (reads, ["", genome, "ACG", genome[::-2]]), ([genome], reads):
        cut = BestInPieces(encode(X, ""), encode(Y, ""), metric._model.scores)._cut
        assert cut or (not step and VECTOR_BYTES == 32)  # four lanes of floats do not repay it
        found = metric.pairwise(X, Y)
        np.testing.assert_allclose(-found, by_biopython(X, Y, matrix, 4, 1), rtol=1e-12)
        np.testing.assert_array_equal(found[0], metric.paired(X[:1] * len(Y), Y))
    pairs = [pair for read in reads for pair in [(read, genome), (genome, read)]]
    scripts = [list(metric.align(*pair)) for pair in pairs]
    monkeypatch.setattr(BestInPieces, "_cut", None)
    assert scripts == [list(metric.align(*pair)) for pair in pairs]


def test_pieces_overlap_by_the_longest_gap_that_can_pay():
    """The two halves of the read score 100 each, and the gap between them costs 95."""
    metric, halves = el.LocalAlignment((10, -30), gap=1, gap_open=0), ("ACCACAACCA", "GTTGTGGTTG")
    hit = ("N" * 95).join(halves)
    for start in range(5000, 5200, 7):
        genome = "N" * start + hit + "N" * (20_000 - start)
        assert metric.pairwise(["".join(halves)], [genome]).item() == -105


def test_scores_at_the_top_of_a_lane_are_exact():
    X = ["W" * n + "A" * k for n in range(17, 26) for k in range(8)]
    expected = by_biopython(X, X, substitution_matrices.load("BLOSUM62"), 1, 11)
    np.testing.assert_array_equal(-el.LocalAlignment().pairwise(X), expected)


@pytest.mark.parametrize("step", [1, 0])
def test_a_script_has_the_score_and_turns_one_span_into_the_other(rng, step):
    matrix = random_matrix(rng, AMINO_ACIDS, step)
    metric = el.LocalAlignment(matrix, gap=1, gap_open=3)
    for _ in range(30):
        domain, *flanks = random_strings(rng, AMINO_ACIDS, 5, 20, 60)
        a = flanks[0] + domain + flanks[1]
        b = flanks[2] + mutated(rng, domain, AMINO_ACIDS, 0.3) + flanks[3]
        script = metric.align(a, b)
        assert script.score == pytest.approx(by_biopython([a], [b], matrix, 1, 3).item())
        assert script.apply(a) == b[slice(*script.target_span)]
        assert "".join(step.source or "" for step in script) == a[slice(*script.source_span)]
        assert all(a[s.source_index] == s.source for s in script if s.source)
        assert all(s.cost == -matrix[s.source, s.target] for s in script if s.source and s.target)


def test_nothing_in_common_is_an_empty_script():
    script = el.LocalAlignment((2, -3)).align("aaa", "bb")
    assert (len(script), script.score, script.apply("aaa")) == (0, 0, "")
    assert script.source_span == script.target_span == (0, 0)


def test_a_match_and_a_mismatch_score_any_tokens():
    metric = el.LocalAlignment((2, -math.inf), gap=1, gap_open=0)
    a, b = ["we", "saw", "the", "big", "old", "cat"], ["then", "the", "big", "cat", "left"]
    assert metric.paired([a], [b]) == [-5]
    assert metric.align(a, b).apply(a) == ["the", "big", "cat"]
    np.testing.assert_array_equal(metric.pairwise([a] * 40, [b] * 40), -5)


def test_both_strands(rng):
    genes = random_strings(rng, "ACGT", 20, 200, 200)
    reads = [genes[3][50:90], reverse_complement(genes[7][10:60])]
    metric = el.LocalAlignment((2, -3), gap=2, gap_open=5, strand="both")
    np.testing.assert_array_equal(metric.nearest(reads, genes), [[[-80], [-100]], [[3], [7]]])
    script = metric.align(reads[1], genes[7])
    assert (script.strand, script.target_span) == ("-", (10, 60))
    assert script.apply(reads[1]) == genes[7][10:60]


def by_logarithms(x, y, scores):
    """Sum over alignments by the textbook's three states, a row at a time."""
    M = X = Y = np.full(len(y) + 1, -np.inf)
    (first, gap), total, columns = scores.gaps, 0.0, np.arange(len(y) + 1)
    for a in x:
        row = scores.matrix[scores.alphabet.index(a), [*map(scores.alphabet.index, y)]]
        pair = row + np.logaddexp(0, np.logaddexp(np.logaddexp(M, X), Y))[:-1]
        M, X = np.r_[-np.inf, pair], np.logaddexp(M - first, X - gap)
        opened = np.logaddexp.accumulate(np.logaddexp(M, X) + gap * columns) - gap * columns
        Y, total = np.r_[-np.inf, opened[:-1] - first], np.logaddexp(total, logsumexp(M))
    return total


@pytest.fixture
def swapped_domains(rng):
    """Two alignments far beyond a float, of which the later is the better."""
    short, long = "".join(rng.choice(list("ACGT"), 200)), "".join(rng.choice(list("ACGT"), 260))
    return short + long, mutated(rng, long, "ACGT", 0.05) + short


@pytest.mark.parametrize("gap_open", [4, 200])
def test_sums_beyond_the_range_of_floats(rng, swapped_domains, gap_open):
    scores = Scores.of(random_matrix(rng, "ACGT", 0), 2, gap_open, "error")
    a, b = swapped_domains
    Y = [b, a[:40], a, *random_strings(rng, "ACGT", 30, 1, 50)]
    expected = [by_logarithms(a, y, scores) for y in Y]
    assert expected[0] > 750 or gap_open > 4
    found = -_tiling.pairwise(sum_scorer([a] * 4, Y, scores), 1)
    np.testing.assert_allclose(found, [expected] * 4, rtol=1e-11)


@pytest.mark.parametrize("long", [False, True])
def test_counts_are_the_gradient_of_the_sum(rng, swapped_domains, long):
    X, Y = (random_strings(rng, "ACGTN", 6, 0, 70) for _ in range(2))
    X[0], Y[0] = swapped_domains if long else (X[0], Y[0])
    start = np.r_[3.0, 0.6, np.array(random_matrix(rng, "ACGT", 0)).ravel() / (1 if long else 3)]
    weights, rows = rng.normal(size=6), np.arange(6)

    def scorer(p):
        return sum_scorer(X, Y, Scores(tuple("ACGT"), p[2:].reshape(4, 4), p[1], p[0], (0.5, -1)))

    values, counts = scorer(start).expected_counts(rows, rows, weights)
    np.testing.assert_array_equal(values, scorer(start).pairs(rows, rows))
    slopes = [
        weights @ (scorer(start + h).pairs(rows, rows) - scorer(start - h).pairs(rows, rows)) / 2e-5
        for h in 1e-5 * np.eye(len(start))
    ]
    found = np.r_[counts.openings, counts.edits[0, 0], -counts.edits[1:, 1:].ravel()]
    np.testing.assert_allclose(found, slopes, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "item", "message"),
    [
        ({}, "MKU", r"X\[0\] has 'U' at position 2.*unknown=1"),
        ({}, "mk", "Letter case counts"),
        ({}, el.Tree("A"), "for sequences"),
        ({"gap": -1}, "MK", "gap, a penalty"),
        ({"matrix": (-1, 2)}, "MK", r"such as \(2, -3\)"),
        ({"matrix": "BLOSUM63"}, "MK", "is no file, nor one of"),
        ({"matrix": np.eye(2)}, "MK", "Biopython substitution matrix"),
        ({"strand": "both"}, "ME", "no nucleotide"),
    ],
)
def test_bad_input_is_named(options, item, message):
    with pytest.raises(el.InputError, match=message):
        el.LocalAlignment(**options).pairwise([item])


def test_unknown_symbols_align_at_a_penalty():
    assert el.LocalAlignment(unknown=2).paired(["WUW", "WUW"], ["WUW", "WAW"]).tolist() == [
        -20,
        -20,
    ]
