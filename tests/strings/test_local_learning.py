"""Learned local scores, and their way out to other aligners."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from Bio.Seq import reverse_complement

import editlearn as el
from editlearn.learners.local._model import LocalModel, ScoreForm, gradient
from editlearn.runtime import _tiling
from editlearn.strings._encoding import encode
from editlearn.strings.local._chance import Chance
from editlearn.strings.local._scores import Scores
from tests.oracles import random_costs, random_strings

LETTERS = "DEFHIKLM"
SMALL = {"matrix": (2, -3), "gap": 2, "gap_open": 5}


def families(rng, count, size=5):
    """Hide a motif of each class in noise, with each letter swapped for its twin half the time."""
    X = []
    for motif in rng.integers(8, size=(count, 24)):
        for _ in range(size):
            copy = "".join(LETTERS[k] for k in motif ^ rng.integers(2, size=24))
            X.append(copy.join(random_strings(rng, LETTERS, 2, 0, 30)))
    return X, np.arange(count).repeat(size)


@pytest.fixture(scope="module")
def learned():
    return el.LocalAlignment(**SMALL).fit(*families(np.random.default_rng(1), 30))


def test_the_gradient_equals_finite_differences(rng):
    X, Y = (encode(random_strings(rng, "ABC", 6, 3, 14), "X[{}]") for _ in range(2))
    scores = Scores(tuple("ABC"), rng.normal(-0.5, 1, (3, 3)), 0.6, 1.5, None)
    form = ScoreForm(LocalModel(scores, 1.0, True, Chance(rng.normal(size=4), 8.0)), np.ones(3) / 3)
    weights, start = rng.normal(size=6), form.start

    def loss(parameters):
        return weights @ _tiling.paired(form.model(parameters).scorer(X, Y, False), 1)

    steps = 1e-6 * np.eye(len(start))
    expected = [(loss(start + step) - loss(start - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(gradient(form.like, X, Y, weights, 1), expected, atol=1e-6)


def test_learning_finds_the_twins_and_serves_new_classes(learned, rng):
    X, y = families(rng, 30)
    assert learned.score(X, y) > el.LocalAlignment(**SMALL).score(X, y) + 0.2
    assert learned.matrix_["D", "E"] > 0 > learned.matrix_["D", "F"]
    d = learned.pairwise(X)
    np.testing.assert_allclose(learned.paired(X, X[::-1]), np.fliplr(d).diagonal(), atol=1e-9)
    near = learned.within(X, radius=-40)
    assert 0 < near.nnz == np.sum(d <= -40) < d.size


@pytest.mark.parametrize("options", [{"scoring": "best", "correct": False}, {}])
def test_pairs_teach_it_too_at_any_number_of_threads(rng, options):
    X, _ = families(rng, 60, 2)
    one, two = (
        el.LocalAlignment(**SMALL, **options, max_iter=8, n_jobs=n).fit_pairs(
            zip(X[::2], X[1::2], strict=True)
        )
        for n in (1, 2)
    )
    assert one.matrix_["D", "E"] > one.matrix_["D", "F"]
    np.testing.assert_array_equal(one.pairwise(X), two.pairwise(X))


def test_it_serves_classifiers_maps_and_files(learned, rng, tmp_path):
    from sklearn.frozen import FrozenEstimator
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    (X, y), metric = families(rng, 3, 24), el.LocalAlignment(**SMALL, max_iter=5)
    for model in (
        el.NeighborsClassifier(FrozenEstimator(learned)),
        el.SparseSimilarityClassifier(metric),
        make_pipeline(el.SimilarityMap(metric), LogisticRegression()),
    ):
        el.save(model.fit(X[::2], y[::2]), tmp_path / "model")
        assert el.load(tmp_path / "model").score(X[1::2], y[1::2]) > 0.9
    with pytest.raises(el.InputError, match="LocalAlignment"):
        el.EditClassifier(method="local").fit(X, y)


def test_an_exported_matrix_gives_our_scores_in_biopython(learned, rng, tmp_path):
    scores = el.io.to_log_odds(learned)
    scores.write(tmp_path / "matrix")
    aligner = PairwiseAligner(
        mode="local",
        substitution_matrix=substitution_matrices.read(str(tmp_path / "matrix")),
        open_gap_score=-scores.gap_open - scores.gap,
        extend_gap_score=-scores.gap,
    )
    X, _ = families(rng, 3)
    again = el.LocalAlignment(tmp_path / "matrix", gap=scores.gap, gap_open=scores.gap_open)
    for a, b in pairwise(X):
        assert aligner.score(a, b) == learned.align(a, b).score == again.align(a, b).score
    assert ["length" in scores.losses[0], "sums" in scores.losses[1]] == [True, True]


def test_exported_costs_keep_the_best_global_alignments(rng):
    costs = el.io.from_substitution_matrix("BLOSUM62", gap=1, gap_open=11)
    scores = el.io.to_log_odds(costs)
    values = np.array(scores.matrix)
    assert np.array_equal(values, values.T.round())
    assert np.mean(2 ** (values / 5)) == pytest.approx(1, abs=0.15)
    X = random_strings(rng, "ACDEFGHIKW", 12, 20, 30)
    for a, b in pairwise(X):
        top, bottom = scores.aligner("global").align(a, b)[0]
        edits = [
            (s.strip("-") or None, t.strip("-") or None) for s, t in zip(top, bottom, strict=True)
        ]
        runs = sum(len(row.replace("-", " ").join("xx").split()) - 1 for row in (top, bottom))
        total = sum(costs[edit] for edit in edits) + 11 * runs
        assert total == pytest.approx(el.distance(a, b, costs), abs=2)
    with pytest.raises(el.InputError, match=r"to_log_odds.*conversion='shift'"):
        el.io.to_aligner(costs)


def test_an_export_says_what_it_lost(rng):
    matrix = random_costs(rng, "ACG").matrix.copy()
    matrix[1, 2] = np.inf
    losses = el.io.to_log_odds(el.EditCosts("ACG", matrix, unknown=1)).losses
    assert [loss.split()[0] for loss in losses] == ["1", "Averaging", "Rounding", "Other"]
    with pytest.raises(el.InputError, match="no place for the symbol 'ab'"):
        el.io.to_log_odds(el.EditCosts(["ab"], [[0, 1], [1, 0]]))


def test_the_commands_find_a_domain_on_either_strand(editlearn, rng):
    domain, left, right, other = random_strings(rng, "ACGT", 4, 60, 61)
    Path("genes.fasta").write_text(f">g\nGGGGGGGGGG{domain}GGGGG\n>h\n{other}\n")
    Path("q.fasta").write_text(f">q\nAAAAAAA{reverse_complement(domain)}AAA\n>r\n{left}{right}\n")
    options = "--align", "local", "--strand", "both", "--no-sequences", "--max-distance", "-60"
    header, hit, miss = editlearn("match", "q.fasta", "genes.fasta", *options)[1].splitlines()
    n = len(domain)
    assert header.endswith("start\tend\tstrand\tidentity\tquery_start\tquery_end")
    assert hit.split("\t") == [*map(str, ["q", 1, "g", -2 * n, 11, 10 + n, "-", 1, 8, 7 + n])]
    assert miss.split() == ["r"]
    local = "distance", "--text", "HEAGAWGHEE", "PAWHEAE", "--align", "local"
    assert editlearn(*local)[1] == "-17\n"
    assert editlearn(*local, "--costs", "BLOSUM50", "--gap", "8", "--gap-open", "0")[1] == "-28\n"


def test_the_commands_learn_and_export(editlearn, rng):
    X, y = families(rng, 12)
    Path("d.tsv").write_text("item\tlabel\n" + "".join(map("{}\tc{}\n".format, X, y)))
    options = "--align", "local", "--effort", "0.002"
    assert "the given scores" in editlearn("evaluate", "d.tsv", *options, "--report", "r.html")[1]
    assert "LocalAlignment" in editlearn("fit", "d.tsv", "-o", "m", *options)[1]
    assert editlearn("predict", "m", "d.tsv")[1].count("\tc11") >= 5
    assert "query_start" in editlearn("match", "d.tsv", "d.tsv", "--model", "m", *options[:2])[1]
    assert "do not serve" in editlearn("distance", "d.tsv", "--model", "m", "--align", "infix")[2]
    status, _, notes = editlearn("show", "m", "--save-matrix", "scores.txt")
    assert (status, "to open" in notes) == (0, True)
    assert (
        substitution_matrices.read("scores.txt")["D", "E"] == el.load("m").metric_.matrix_["D", "E"]
    )
