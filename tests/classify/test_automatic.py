import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score

import editlearn as el
from editlearn._engines import encode_two
from editlearn._measure import as_measure
from editlearn.classify._taxonomy import Taxonomy
from editlearn.classify.auto import _choice as choice
from editlearn.classify.rules import _linear
from editlearn.classify.rules._base import TrainingSet
from editlearn.classify.rules._grams import RunCounts
from editlearn.classify.rules._vote import Vote
from editlearn.learners._partners import sample_of_classes
from editlearn.similarity._ridge import Basis, cholesky_ridge, left_out_scores, nystrom_ridge
from tests.io.models import as_tree
from tests.oracles import SAMPLES, random_strings


@pytest.fixture(scope="module")
def digits():
    data = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    return data.items[:150], data.labels[:150], data.items[150:650], np.array(data.labels[150:650])


@pytest.fixture(scope="module")
def fitted(digits):
    return el.EditClassifier().fit(*digits[:2])


def easy(rng, count=30):
    X = [*random_strings(rng, "aaab", count, 5, 10), *random_strings(rng, "abcc", count, 5, 10)]
    return X, ["left"] * count + ["right"] * count


def test_it_beats_unit_costs_and_knows_how_sure_it_is(fitted, digits):
    X, y, new, truth = digits
    accuracy, p = fitted.score(new, truth), fitted.predict_proba(new)
    assert accuracy > el.NeighborsClassifier().fit(X, y).score(new, truth) + 0.03
    np.testing.assert_allclose(p.sum(axis=1), 1)
    assert p.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


def test_held_out_scores_do_not_flatter_random_labels(rng):
    X = random_strings(rng, "abcdefghij", 200, 8, 8)
    model = el.EditClassifier().fit(X, np.arange(200) % 2)
    assert max(trial.accuracy for trial in model.trials_) < 0.64
    assert model.predict_proba(random_strings(rng, "abcdefghij", 99, 8, 8)).max(1).mean() < 0.62


def test_it_finds_a_class_that_one_place_decides(rng):
    X = random_strings(rng, "acgt", 300, 30, 30)
    y = [x[11] for x in X]
    assert el.EditClassifier("dense").fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.95


def test_the_account_and_the_explanation(fitted, digits):
    X, y, new, _ = digits
    assert {trial.rule for trial in fitted.trials_} == {"nearest", "neighbors", "dense", "sparse"}
    assert len(fitted.summary().splitlines()) == len(fitted.trials_) + 2
    for x in new[:5]:
        label, probability, examples = fitted.explain(x, 2)
        assert (label, probability) == (fitted.predict([x])[0], fitted.predict_proba([x]).max())
        assert [e.index for e in examples[:2]] == fitted.metric_.nearest([x], X, 2)[1][0].tolist()
        assert label in [e.label for e in examples]
        for example in examples:
            assert example.script.apply(x) == example.item == X[example.index]
            assert example.label == y[example.index]


def test_threads_batches_and_copies_change_nothing(fitted, digits, tmp_path, monkeypatch, capsys):
    X, y, new, _ = digits
    new = [*new[:30], "", "never seen"]
    expected = fitted.predict_proba(new)
    el.save(fitted, tmp_path / "model")
    again = clone(fitted).set_params(n_jobs=2).fit(pd.Series(X, range(150, 0, -1)), np.array(y))
    for model in (again, pickle.loads(pickle.dumps(fitted)), el.load(tmp_path / "model")):
        np.testing.assert_array_equal(model.predict_proba(new), expected)
    monkeypatch.setattr(_linear, "_BATCH", 7)
    np.testing.assert_allclose(fitted.predict_proba(new[::-1])[::-1], expected, atol=1e-9)
    assert fitted.predict([]).shape == (0,)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["auto.motifs0", "auto.motifs4", "auto.trees", "auto.graphs"])
def test_later_predictions_encode_no_training_item_and_may_share_a_model(name, monkeypatch):
    model = el.load(Path(__file__).parents[1] / "io" / "models_v1" / f"{name}.model")
    make = {"auto.trees": as_tree, "auto.graphs": as_graph}.get(name, str)
    batches = [[make(f"ca{chr(200 + k)}bb"), make("abcabc" + chr(300 + k))] for k in range(12)]
    expected = [pickle.loads(pickle.dumps(model)).predict_proba(batch) for batch in batches]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(model.predict_proba, batches)), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(batches[0]), expected[0])

    engine, sizes = type(encode_two(batches[0], None)[0]), []
    encode = engine.encode
    monkeypatch.setattr(engine, "encode", lambda *args: sizes.append(len(args[1])) or encode(*args))
    model.predict_proba(batches[0])
    assert [size for size in sizes if size > 1] == [2]  # the queries, once


def test_a_vote_by_sums_on_a_shortlist_agrees_with_the_full_search(digits):
    X, y, new, _ = digits
    measure = as_measure(el.StochasticEditDistance(tol=1e-2).fit(X, y))
    classes, labels = np.unique(y, return_inverse=True)
    known = TrainingSet(X, labels, Taxonomy(classes, False), measure)
    queries = Vote(1.0).encode(known, new[:60])
    exact, quick = (Vote(1.0, shortlists).scores(known, queries) for shortlists in (False, True))
    np.testing.assert_allclose(quick, exact, atol=1e-3)


@pytest.mark.parametrize("symbols", [7, 200])  # whose costs are just few enough, and many
def test_costs_do_not_flatter_the_rows_that_they_saw(rng, symbols):
    alphabet, accuracies = [chr(0x4E00 + k) for k in range(symbols)], []
    for _ in range(4):
        X = random_strings(rng, alphabet, 200, 6, 6)
        trials = el.EditClassifier("dense").fit(X, np.arange(200) % 2).trials_
        accuracies += [trial.accuracy for trial in trials if trial[:2] == ("EM", "dense")]
    assert np.mean(accuracies) < 0.56


def test_a_refit_forgets_the_old_items(rng):
    model = el.EditClassifier("neighbors").fit(["aa", "aa", "b"], [0, 0, 1])
    assert model.predict(["b"]) == [1]
    assert model.fit(["b", "aa", "aa"], [5, 7, 7]).predict(["b"]) == [5]


@pytest.mark.oldest
@pytest.mark.parametrize("rule", ["neighbors", "dense", "sparse"])
def test_each_rule_alone(rule, rng):
    X, y = easy(rng)
    assert el.EditClassifier(rule).fit(X, y).rule_ == rule
    assert cross_val_score(el.EditClassifier(rule), X, y, cv=2).mean() > 0.85


@pytest.mark.parametrize("rule", ["auto", "sparse"])
def test_classes_of_copies_are_told_apart(rule):
    model = el.EditClassifier(rule).fit(["ab"] * 20 + ["cd"] * 20, [0] * 20 + [1] * 20)
    assert model.predict_proba(["ab"])[0, 0] > 0.9


def as_graph(word):
    graph = nx.path_graph(len(word))
    nx.set_node_attributes(graph, dict(enumerate(word)), "label")
    return graph


@pytest.mark.parametrize(
    ("make", "method"),
    [
        (lambda word: [(letter, 1) for letter in word], None),
        (lambda word: el.Tree("r", map(el.Tree, word)), None),
        (lambda word: el.Tree("r", map(el.Tree, word)), "selkow"),
        (as_graph, None),
    ],
)
def test_every_kind_of_item(make, method, rng):
    (X, y), (new, truth) = easy(rng, 10), easy(rng, 10)
    model = el.EditClassifier(method=method).fit(list(map(make, X)), y)
    assert model.score(list(map(make, new)), truth) >= 0.8
    assert model.explain(make("aaaaa")).label == "left"


@pytest.mark.parametrize("rule", ["auto", "sparse"])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (["a", "ab", "c"], [0, 0, 1]),
        (["", "", "", ""], [0, 0, 1, 1]),
        (["a", "a", "a", "a"], [True, False, True, False]),
        (["a" * n for n in range(14)], [0] * 12 + [1, 2]),
    ],
)
@pytest.mark.filterwarnings("ignore:Equal items have different labels")
def test_tiny_and_degenerate_data(rule, X, y):
    p = el.EditClassifier(rule).fit(X, y).predict_proba([*X, "z"])
    np.testing.assert_allclose(p.sum(axis=1), 1)


def test_many_rows_and_rare_classes_beyond_the_sample(rng, monkeypatch):
    monkeypatch.setattr(choice, "SAMPLE", 40)
    monkeypatch.setattr(choice, "CHECKED", 100)
    (X, y), (new, truth) = easy(rng, 500), easy(rng, 50)
    rare = [letter * 7 for letter in "defghijklm"]
    model = el.EditClassifier().fit(X + 2 * rare, y + 2 * rare)
    assert model.score(new, truth) > 0.9
    assert model.predict([word[1:] for word in rare]).tolist() == rare


def test_classes_of_one_item_are_left_to_the_neighbours(rng):
    X, y = easy(rng, 5)
    alone = [letter * 7 for letter in "defgh"]
    model = el.EditClassifier().fit(X + alone, y + alone)
    assert model.rule_ == "neighbors"
    assert model.predict([word[1:] for word in alone]).tolist() == alone


def test_samples_keep_classmates_together(rng):
    labels = rng.permutation(np.r_[np.zeros(5000, int), np.arange(1, 11).repeat(3)])
    assert np.bincount(labels[sample_of_classes(labels, 200, rng)]).tolist() == [170] + [3] * 10
    assert len(set(labels[sample_of_classes(labels, 10, rng)])) >= 2
    labels = np.arange(3000) // 3
    assert np.sum(np.bincount(labels[sample_of_classes(labels, 100, rng)]) == 1) <= 1


def test_bad_input_is_named(fitted):
    with pytest.raises(NotFittedError):
        el.EditClassifier().predict(["a"])
    with pytest.raises(el.InputError, match=r"^rule"):
        el.EditClassifier("forest").fit(["a", "a", "b"], [0, 0, 1])
    with pytest.raises(el.InputError, match=r"X\[1\] is missing"):
        fitted.predict(["0", None])
    with pytest.raises(el.InputError, match="is a tree but Training item 0 is a sequence"):
        fitted.predict([el.Tree("a")])


def test_short_runs_agree_with_scikit_learn(rng):
    def runs(text):
        marked = f"^{text}$"
        found = [marked[i : i + k] for k in range(1, 5) for i in range(len(marked) - k + 1)]
        return [run for run in found if run.strip("^$")]

    known, new = random_strings(rng, "abc", 20, 0, 8), random_strings(rng, "dcba", 9, 0, 8)
    peer = TfidfVectorizer(analyzer=runs, sublinear_tf=True).fit(known)
    _, items, landmarks = encode_two(new, known)
    expected = (peer.transform(new) @ peer.transform(known).T).toarray()
    np.testing.assert_allclose(RunCounts(landmarks, 4).cosines(items), expected, atol=1e-12)


def test_runs_of_trees_see_parents_and_siblings():
    trees = [*map(el.Tree.from_brackets, ["{r{a}{b}}", "{r{b}{a}}", "{r{a{b}}}", "{r{a}{b}}"])]
    forest = encode_two(trees, None)[1]
    cosines = RunCounts(forest, 5).cosines(forest)[0]
    assert (cosines > 1 - 1e-12).tolist() == [True, False, False, True]


def test_ridge_scores_are_those_of_a_fit_without_the_row(rng):
    points, labels = rng.normal(size=(15, 3)), np.arange(15) % 3
    K, shares = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 4), np.full(3, 1 / 3)
    targets = np.eye(3)[labels] - shares
    peer = KernelRidge(alpha=0.1 * (1 - K.mean()), kernel="precomputed")
    left_out = next(left_out_scores(Basis.of(K), np.eye(3)[labels], np.array([0]), [0.1]))
    np.testing.assert_allclose(
        left_out - shares, peer.fit(K[1:, 1:], targets[1:]).predict(K[:1, 1:])
    )
    coef = nystrom_ridge(Basis.of(K), sparse.csr_array(np.eye(3)[labels]), [], shares, peer.alpha)
    np.testing.assert_allclose(coef, peer.fit(K, targets).dual_coef_, atol=1e-8)


@pytest.mark.parametrize("solver", ["spectrum", "cholesky"])
def test_a_ridge_on_landmarks_is_the_regression_on_their_features(rng, solver):
    points, y = rng.normal(size=(700, 12)), rng.normal(size=(700, 2))
    points[300:310] = points[:10]  # the basis stands for these by their originals
    K = rbf_kernel(points, points[:310], gamma=0.1)
    features = K[:, :300] @ np.linalg.inv(np.linalg.cholesky(K[:300, :300])).T
    expected = Ridge(0.3, fit_intercept=False).fit(features, y - 0.2).predict(features)
    if solver == "spectrum":
        basis = Basis.of(K[:310], np.arange(310) % 300)
        coef = nystrom_ridge(basis, y[:310], [(K[310:, :300], y[310:])], np.full(2, 0.2), 0.3, 2)
    else:
        more = [(K[rows, :300], y[rows]) for rows in (slice(300, 400), slice(400, 700))]
        coef = cholesky_ridge(K[:300, :300], y[:300], more, np.full(2, 0.2), 0.3, 2)
    np.testing.assert_allclose(K[:, :300] @ coef, expected, atol=1e-4)


def test_threads_that_are_set_after_a_prediction_are_used(rng):
    X, y = easy(rng, 5)
    model = el.EditClassifier("neighbors").fit(X, y)
    expected = model.predict_proba(X)
    np.testing.assert_array_equal(model.set_params(n_jobs=2).predict_proba(X), expected)
    with pytest.raises(el.InputError, match="n_jobs"):
        model.set_params(n_jobs=0).predict(X)
