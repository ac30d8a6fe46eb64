import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict

import editlearn as el
from editlearn.tasks.matching import _estimator, _training
from editlearn.tasks.matching._joins import merge
from tests.oracles import random_strings
from tests.tasks.common import people, retyped, signed_pairs


@pytest.fixture(scope="module")
def fitted():
    return el.EditMatcher().fit_pairs(*signed_pairs(np.random.default_rng(1), 100))


@pytest.mark.parametrize(
    ("query", "right"),
    [
        ("ltd ZYXEL", "Zyxel Ltd"),  # the rare word, in another order
        ("Intl. Business Mach.", "International Business Machines Ltd"),
        ("IBM Ltd", "International Business Machines Ltd"),
        ("Societe Generale", "Société Générale"),
        ("walmart ltd", "Wal-Mart Ltd"),
        ("ООО Яндекс", "яндекс"),  # noqa: RUF001
    ],
)
def test_words_may_be_reordered_abbreviated_or_joined(query, right):
    others = [f"{name} Ltd" for name in ("Acme", "Apex", "Bolt", "Mart", "Business", "General")]
    references = [*others, right]
    assert el.EditMatcher().link([query], references, min_probability=0).j.tolist() == [6]


def test_a_rare_word_counts_more_than_a_common_one(rng):
    pairs = [("zyxel holdings", "zyxel qwertyui"), ("zyxel holdings", "abcde holdings")]
    table = [f"{word} holdings" for word in random_strings(rng, "abcdef", 50, 6, 8)]
    rare, common = el.EditMatcher().predict_proba(pairs, unlabeled=table)[:, 1]
    assert logit(rare) > logit(common) + 1


@pytest.mark.oldest
@pytest.mark.parametrize("is_fitted", [False, True])
def test_link_and_dedupe_find_the_copies(rng, fitted, is_fitted):
    matcher, known = fitted if is_fitted else el.EditMatcher(), people(rng, 300)
    copies = [retyped(rng, person) for person in known[:100]]
    i, j, chances = matcher.link(copies + people(rng, 50), known, min_probability=0.5)
    assert np.sum(i == j) >= 98 >= len(i) - 5
    assert chances.min() >= 0.5
    found = matcher.dedupe(known + copies)
    assert adjusted_rand_score(np.r_[:300, :100], found) > 0.95
    assert found[:3].tolist() == [0, 1, 2]


def test_one_to_one_uses_each_row_once_and_copies_in_turn():
    left, right = (
        ["acme corp", "acme corp", "ACME corp.", "", "bolt"],
        ["Acme Corp"] * 2 + ["", "Bolt"],
    )
    assert el.EditMatcher().link(left, right, min_probability=0.05).j.tolist() == [0, 0, 0, 3]
    i, j, chances = el.EditMatcher().link(left, right, one_to_one=True, min_probability=0.05)
    assert chances[:2] == pytest.approx(1 / 3, abs=0.02)
    assert (i.tolist(), j.tolist()) == ([0, 1, 4], [0, 1, 3])
    assert el.EditMatcher().dedupe([*left, None]).tolist() == [0, 0, 0, 1, 2, 3]
    assert not len(el.EditMatcher().link([], right).i) + len(el.EditMatcher().dedupe([]))


@pytest.mark.parametrize(
    "texts", [("Flat 2, 1 High St", "Flat 1, 2 High St"), ("C", "C++", "C#"), ("5.1 kg", "1.5 kg")]
)
def test_the_very_same_text_wins(texts):
    i, j, _ = el.EditMatcher().link(texts, texts, min_probability=0.8)
    assert i.tolist() == j.tolist() == [*range(len(texts))]


def test_a_chain_of_matches_is_not_one_group():
    first, second = np.triu_indices(6, 1)
    odds = np.where(second - first == 1, np.where(first % 2, 1, 3), -5)
    assert np.unique(merge(7, first, second, odds, 0.5), return_inverse=True)[1].tolist() == [
        *(0, 0, 1, 1, 2, 2, 3)
    ]
    assert len({*merge(6, first, second, np.where(odds > 0, 9, -0.5), 0.5)}) == 1


def test_only_candidates_are_judged(rng, monkeypatch):
    judged, features = [], _estimator.Evidence.__call__

    def counting(self, first, second):
        judged.append(len(first))
        return features(self, first, second)

    monkeypatch.setattr(_estimator.Evidence, "__call__", counting)
    el.EditMatcher().link(people(rng, 200), people(rng, 400))
    assert sum(judged) == 12 * 200


def test_probabilities_follow_noisy_labels(rng):
    pairs, y = signed_pairs(rng, 400)
    model = el.EditMatcher().fit_pairs(pairs, np.where(rng.random(800) < 0.2, -y, y))
    pairs, y = signed_pairs(rng, 200)
    chances = model.predict_proba(pairs)[:, 1]
    assert [chances[y == sign].mean() for sign in (1, -1)] == pytest.approx([0.8, 0.2], abs=0.07)


@pytest.mark.parametrize("is_fitted", [False, True])
def test_a_probability_depends_on_its_pair_alone_either_way_round(rng, fitted, is_fitted):
    matcher, (pairs, _) = fitted if is_fitted else el.EditMatcher(), signed_pairs(rng, 5)
    days = ("03/04/1991", "1991-04-03"), ("03/04/1991", "1991-03-04"), ("12/30/1991", "30 Dec 91")
    pairs += [tuple(el.Record(name="Ann", town=None, born=day) for day in pair) for pair in days]
    alone = [matcher.predict_proba([pair[::-1]])[0] for pair in pairs]
    np.testing.assert_allclose(matcher.predict_proba(pairs), alone, atol=1e-6)
    np.testing.assert_allclose(alone[-3:], [alone[-1]] * 3, atol=1e-6)


def test_the_trees_are_those_that_were_grown(rng, monkeypatch):
    X, grown = rng.normal(size=(300, 4)).astype(np.float32), []
    fit = _training.GradientBoostingClassifier.fit
    monkeypatch.setattr(
        _training.GradientBoostingClassifier, "fit", lambda *a: grown.append(fit(*a)) or grown[0]
    )
    trees = _training._boost(X, X[:, 1] * X[:, 2] > 0, rng)
    ours = X[:, 0] + sum(tree.predict(X)[:, 0] for tree in trees)
    np.testing.assert_allclose(ours, grown[0].decision_function(X), atol=1e-5)


def test_costs_of_letters_are_learned_from_matches_alone(rng):
    names = random_strings(rng, "abcdefgh", 300, 6, 10)
    spelt = [name.translate(str.maketrans("abcdefgh", "αβγδεζηθ")) for name in names]
    pairs = [*zip(names, spelt, strict=True)]
    tested = [*pairs[200:], *zip(names[200:], spelt[199:], strict=False)]
    models = (el.EditMatcher(learn_costs=learns).fit_pairs(pairs[:200]) for learns in (True, False))
    learned, plain = (model.score(tested, np.repeat([1, -1], 100)) for model in models)
    assert learned > 0.97 > plain + 0.15


def test_costs_of_words_are_learned(rng):
    names = random_strings(rng, "abcdefgh", 300, 6, 10)
    y = rng.choice([-1, 1], 300)
    pairs = [
        (n, n + " " + ("upgrade", "edition")[k > 0]) for n, k in zip(names, y.tolist(), strict=True)
    ]
    assert el.EditMatcher().fit_pairs(pairs[:200], y[:200]).score(pairs[200:], y[200:]) == 1


def test_an_explanation_blames_the_field_that_differs(fitted):
    a = el.Record(name="anna lindt", town="York", born=1950)
    b = el.Record(name="lindt boris", town=None, born=1950)
    why = fitted.explain(a, b)
    name, town, born = why.fields
    assert why.probability == pytest.approx(fitted.predict_proba([(a, b)])[0, 1])
    assert (name.field, sorted(name.unmatched), town.similarity) == (
        "name",
        ["anna", "boris"],
        None,
    )
    assert name.cost > 1 > born.cost == 0
    assert name.script.apply("anna lindt") == "lindt boris"
    assert "town: missing" in str(why)


def test_it_is_an_estimator(rng, fitted, tmp_path):
    pairs, y = signed_pairs(np.random.default_rng(1), 100)
    expected = fitted.predict_proba(pairs)
    el.save(fitted, tmp_path / "model")
    again = clone(fitted).set_params(n_jobs=2).fit(pd.DataFrame(pairs), y)
    for model in again, el.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted)):
        np.testing.assert_array_equal(model.predict_proba(pairs), expected)
    search = GridSearchCV(el.EditMatcher(), {"threshold": [0.5, 0]}, cv=2).fit(
        pairs[80:120], y[80:120]
    )
    assert search.best_params_ == {"threshold": 0.5}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit_pairs([("a", "b")]), "nothing to tell apart"),
        (lambda m: m.fit_pairs([("a", "b")], [-1]), "Every pair is dissimilar"),
        (
            lambda m: m.fit([("a", "b"), ("c", "d")]).predict_proba([("a", "b")], unlabeled=["a"]),
            "Leave out",
        ),
        (lambda m: m.link(["a", 7], ["b"]), r"left\[1\] is 7"),
        (lambda m: m.link(["a"], [el.Record("a", "b")]), "has 1 field but"),
        (lambda m: m.link(["a"], ["b"], min_probability=50), "from 0 to 1"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(el.InputError, match=message):
        call(el.EditMatcher())


def test_cross_validation_gives_the_probabilities_of_each_folds_fit(rng):
    pairs, signs = signed_pairs(rng, 15)
    signs, folds = np.array(signs), StratifiedKFold(2)
    found = cross_val_predict(el.EditMatcher(), pairs, signs, cv=folds, method="predict_proba")
    for train, test in folds.split(signs, signs):
        matcher = el.EditMatcher().fit([pairs[k] for k in train], signs[train])
        np.testing.assert_array_equal(found[test], matcher.predict_proba([pairs[k] for k in test]))


def test_a_matcher_answers_in_the_labels_that_it_was_given(rng, tmp_path):
    pairs, signs = signed_pairs(rng, 15)
    labels = np.maximum(signs, 0)
    el.save(el.EditMatcher().fit(pairs, labels), tmp_path / "zeros.model")
    matcher = el.load(tmp_path / "zeros.model")
    found, score = matcher.predict(pairs), matcher.score(pairs, labels)
    assert matcher.classes_.tolist() == np.unique(found).tolist() == [0, 1]
    np.testing.assert_array_equal(matcher.fit(pairs, signs).predict(pairs), 2 * found - 1)
    assert matcher.score(pairs, signs) == score
    with pytest.raises(el.InputError, match=r"y\[0\] is 0"):
        matcher.fit(pairs, [0, *signs[1:]])
