import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import editlearn as el
from editlearn.tasks._ngram_svm import NgramSVM
from editlearn.tasks._scores import Reliability
from editlearn.tasks._test_rows import copies_of, effective_size, hold_out, wilson
from tests.oracles import SAMPLES, random_strings


@pytest.mark.parametrize("right", [0, 7, 20])
@pytest.mark.parametrize("times", [1, 10])
def test_the_interval_is_wilsons_however_often_each_row_is_copied(right, times):
    rows = np.arange(20).repeat(times)
    expected = binomtest(right, 20).proportion_ci(method="wilson")
    found = wilson(right / 20, effective_size(rows < right, rows, None))
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("count", [5, 30])
@pytest.mark.parametrize("evenness", [0.2, 10, 10_000])
def test_the_interval_of_groups_covers_the_true_accuracy(rng, count, evenness):
    groups, covered, widths = np.arange(count).repeat(20), [], []
    for chances in rng.beta(0.8 * evenness, 0.2 * evenness, (150, count)):
        correct = rng.random(len(groups)) < chances[groups]
        low, high = wilson(correct.mean(), effective_size(correct, np.arange(len(groups)), groups))
        covered.append(low <= 0.8 <= high)
        widths.append(high - low)
    assert np.mean(covered) > 0.88
    if (evenness, count) == (10_000, 30):  # many groups that do not differ cost little
        assert np.mean(widths) < 1.2 * np.ptp(wilson(0.8, len(groups)))


def test_the_split_is_seeded_and_keeps_copies_on_one_side(rng):
    items = [*random_strings(rng, "ab", 400, 3, 7), "alone"]
    copies, labels = copies_of(items), np.r_[rng.integers(2, size=400), 2]
    held = hold_out(copies, labels, 0.25, seed=1)
    train, test = (set(np.array(items)[side]) for side in (~held, held))
    assert not train & test
    assert "alone" in train
    assert len(test) / len(set(items)) == pytest.approx(0.25, abs=0.02)
    assert np.array_equal(held, hold_out(copies, labels, 0.25, seed=1))
    assert not np.array_equal(held, hold_out(copies, labels, 0.25, seed=2))


def test_a_reverse_complement_is_a_copy_on_both_strands():
    items = ["AACG", "CGTT", "CGUU", "GCAA"]
    assert copies_of(items).tolist() == [0, 1, 2, 3]
    assert copies_of(items, both_strands=True).tolist() == [0, 0, 0, 3]


def test_reliability_agrees_with_scikit_learn(rng):
    claimed = np.r_[rng.uniform(0.3, 1, 2000), 1.0]
    is_right = rng.random(len(claimed)) < claimed - 0.2
    found = Reliability.of(claimed, is_right)
    assert np.allclose(
        [found.right, found.claimed], calibration_curve(is_right, claimed, n_bins=10)
    )
    assert found.error == pytest.approx(0.2, abs=0.02)


def test_the_svm_is_as_good_as_one_from_scikit_learn():
    digits = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    (X, new), (y, truth) = ((each[:200], each[200:600]) for each in (digits.items, digits.labels))
    grams = TfidfVectorizer(analyzer="char", ngram_range=(1, 5), sublinear_tf=True)
    theirs = make_pipeline(grams, LinearSVC()).fit(X, y).score(new, truth)
    assert np.mean(NgramSVM().fit(X, y).predict(new) == truth) > theirs - 0.05


def test_the_svm_sees_the_shape_of_trees():
    shapes = ("{{r{{a{{b}}}}{}}}", "{{r{{b{{a}}}}{}}}")  # which have the same nodes
    X = [el.Tree.from_brackets(shape.format(k * "{c}")) for k in range(8) for shape in shapes]
    assert NgramSVM().fit(X[:12], [0, 1] * 6).predict(X[12:]).tolist() == [0, 1] * 2
