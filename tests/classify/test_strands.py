"""Nucleotides of either strand, in either case, and with U for T."""

import numpy as np
import pytest
from Bio.Seq import Seq, reverse_complement
from sklearn.base import clone

import editlearn as el
from tests.oracles import SAMPLES, random_strings

DATA = el.read_dataset(SAMPLES / "rrna16s_v3.tsv")
X, Y, TEST, TRUTH = DATA.items[:200], DATA.labels[:200], DATA.items[-200:], DATA.labels[-200:]


def turned(items, every=1):
    return [x if k % every else reverse_complement(x) for k, x in enumerate(items)]


@pytest.fixture(scope="module")
def model():
    return el.EditClassifier(effort=0.05).fit(X, Y)


def test_reversed_amplicons_get_the_answers_of_forward_ones(model, tmp_path):
    el.save(model, tmp_path / "model")
    expected = model.predict_proba(TEST)
    for items in (turned(TEST), [*map(Seq, turned(TEST, 2))]):
        assert np.allclose(el.load(tmp_path / "model").predict_proba(items), expected)
    assert model.score(TEST, TRUTH) > 0.85
    assert model.explain(reverse_complement(X[3])).examples[0].distance == pytest.approx(
        model.explain(X[3]).examples[0].distance
    )


@pytest.mark.parametrize("every", [1, 2, 3, 20])
def test_training_rows_may_be_of_mixed_strands(model, every):
    mixed = clone(model).fit(turned(X, every), Y)
    for items in (TEST, turned(TEST)):
        assert mixed.score(items, TRUTH) >= model.score(TEST, TRUTH) - 0.01


def test_the_forward_strand_can_be_asked_for(model):
    forward = clone(model).set_params(strand="forward").fit(X, Y)
    assert np.array_equal(forward.predict_proba(TEST), model.predict_proba(TEST))
    assert forward.score(turned(TEST), TRUTH) < 0.3


def test_classes_that_are_strands_are_kept_apart(model):
    fitted = clone(model).fit(turned(X, 2), ["-", "+"] * 100)
    assert fitted.score(turned(TEST, 2), ["-", "+"] * 100) == 1


def test_a_few_inverted_repeats_among_unrelated_items_turn_nothing(rng):
    items = random_strings(rng, "ACGT", 300, 60, 60)
    items[:12] = [items[0][:k] + "N" + items[0][k + 1 :] for k in range(12)]
    items[:3] = turned(items[:3])
    labels = [x[30] in "AC" for x in items]
    fitted = el.EditClassifier("neighbors", effort=0.05).fit(items, labels)
    for item in (items[0], items[11]):
        assert fitted.explain(item).examples[0].item == item


def test_a_regressor_takes_either_strand():
    fitted = el.EditRegressor(effort=0.05).fit(X[:60], [x.count("A") for x in X[:60]])
    assert np.allclose(fitted.predict([x.lower() for x in turned(TEST)]), fitted.predict(TEST))


@pytest.mark.parametrize("written", [str.upper, str.lower, lambda x: x.replace("T", "U")])
@pytest.mark.parametrize(
    "estimator",
    [
        el.EditClassifier("neighbors", effort=0.05),
        el.NeighborsClassifier(el.GESL(effort=0.05)),
        el.SparseSimilarityClassifier(el.EditDistance(), penalty=0.001),
    ],
)
def test_case_gaps_and_u_do_not_matter(estimator, written):
    fitted = clone(estimator).fit([*map(written, X[:60])], Y[:60])
    expected = fitted.predict([*map(written, TEST[:30])])
    assert len(set(expected)) > 5
    for respell in (str.upper, str.lower, lambda x: x.lower().replace("t", "u"), "-".join):
        assert np.array_equal(fitted.predict([*map(respell, TEST[:30])]), expected)


def test_a_fitted_metric_respells_but_the_verbs_stay_literal():
    metric = el.EditDistance().fit(X)
    assert metric.paired([X[0].lower()], X[:1]) == [0]
    assert el.distance(X[0].lower(), X[0]) == len(X[0])
    both_cases = el.EditDistance().fit([*X, X[0].lower()])
    assert both_cases.paired([X[0].lower()], X[:1]) == [len(X[0])]
