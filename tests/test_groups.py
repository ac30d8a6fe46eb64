"""Estimators that validate on held-out rows keep each group on one side."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import editlearn as el
from editlearn.fitting._splits import Splitter, as_groups, group_options
from editlearn.similarity._ridge import Basis, left_out_scores, variance


def patients(count=30, each=4, alphabet="bdfhkl", size=16):
    """Return near copies of each patient's own text, a random label for each patient, and whose."""
    rng = np.random.default_rng(0)
    owners = rng.permutation(np.arange(count).repeat(each))
    letters = rng.choice(list(alphabet), (count, size))[owners]
    letters[np.arange(len(owners)), rng.integers(size, size=len(owners))] = alphabet[0]
    return ["".join(row) for row in letters], owners % 2, [f"p{owner}" for owner in owners]


@pytest.mark.parametrize("rule", ["auto", "neighbors", "dense", "sparse"])
def test_a_classifier_does_not_take_a_patient_for_a_class(rule):
    X, y, groups = patients(60, 3)
    model = el.EditClassifier(rule).fit(X, y, groups=groups)
    assert max(model.validation_score_, *(trial.accuracy for trial in model.trials_)) < 0.75


def test_without_groups_the_same_rows_flatter_it():
    assert el.EditClassifier("neighbors").fit(*patients()[:2]).validation_score_ > 0.9


def test_nor_do_the_sparse_classifier_and_the_regressor():
    X, y, groups = patients(60, 3)
    sparse, regressor = el.SparseSimilarityClassifier(max_landmarks=90), el.EditRegressor()
    assert sparse.fit(X, y).path_.accuracy.max() > 0.85
    assert sparse.fit(X, y, groups=groups).path_.accuracy.max() < 0.72
    assert regressor.fit(X, y).validation_score_ > 0.6
    assert regressor.fit(X, y, groups=groups).validation_score_ < 0.3


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (el.EditNCA(max_iter=1), "items"),
        (el.GESL(), "items"),
        (el.NeighborsClassifier(el.LocalAlignment(max_iter=2, unknown=1)), "items"),
        (el.SimilarityMap(el.GESL()), "items"),
        (el.GESL(), "pairs"),
        (el.ContextEditDistance(), "pairs"),
        (make_pipeline(StandardScaler(), el.NeighborsClassifier(el.vectors.MMLMNN())), "vectors"),
        (el.vectors.GBLMNN(max_trees=2), "vectors"),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_no_mask_of_held_out_rows_splits_a_group(model, form, monkeypatch):
    X, y, groups = patients(12)
    masks, mask = [], Splitter._mask
    monkeypatch.setattr(Splitter, "_mask", lambda *args: masks.append(mask(*args)) or masks[-1])
    if form == "pairs":
        model.fit_pairs([(x, x.replace("d", "b")) for x in X], groups=groups)
    else:
        rows = X if form == "items" else np.random.default_rng(0).normal(size=(len(X), 3))
        model.fit(rows, y, **group_options(model, groups))
    assert any(held.any() for held in masks)
    assert not any({*np.array(groups)[held]} & {*np.array(groups)[~held]} for held in masks)


@pytest.mark.parametrize("is_signed", [True, False])
def test_nor_does_the_matcher(is_signed, monkeypatch):
    X, _, groups = patients(16)
    masks, mask, y = [], Splitter._mask, np.arange(len(X)) % 2 if is_signed else None
    monkeypatch.setattr(Splitter, "_mask", lambda *args: masks.append(mask(*args)) or masks[-1])
    el.EditMatcher(learn_costs=False).fit([(x, x[1:]) for x in X], y, groups=groups)
    given = np.array(masks)[:, : len(X)]
    assert np.array(masks).sum(axis=0).tolist() == [1] * len(masks[0])
    assert len({*zip(groups, given.argmax(axis=0), strict=True)}) == 16


def test_leaving_a_group_out_equals_fitting_without_it():
    rng = np.random.default_rng(0)
    points, targets = rng.normal(size=(12, 20)), rng.normal(size=(12, 2))
    K, groups, mean = points @ points.T, np.arange(12) % 4, targets.mean(axis=0)
    [scores] = left_out_scores(Basis.of(K), targets, groups < 3, [0.1], groups)
    for row, found in zip(np.flatnonzero(groups < 3), scores, strict=True):
        kept = groups != groups[row]
        ridged = K[np.ix_(kept, kept)] + 0.1 * variance(K) * np.eye(9)
        assert found == pytest.approx(
            K[row, kept] @ np.linalg.solve(ridged, (targets - mean)[kept]) + mean
        )


@pytest.mark.parametrize("model", [el.EditClassifier(), el.SparseSimilarityClassifier()])
@pytest.mark.parametrize("groups", ["a" * 12, "ab" * 6, "a" * 11 + "b"])
def test_few_groups_still_give_a_model(model, groups):
    X = [
        stem + end
        for end in ("ing", "ed")
        for stem in ("walk", "talk", "jump", "look", "pull", "ask")
    ]
    model.fit(X, ["ing"] * 6 + ["ed"] * 6, groups=list(groups))
    assert model.predict(["pushing", "pushed"]).tolist() == ["ing", "ed"]


@pytest.mark.parametrize("model", [el.EditClassifier("dense"), el.SparseSimilarityClassifier()])
def test_groups_that_are_the_classes_are_set_aside_with_a_warning(model):
    X, y, _ = patients(6)
    with pytest.warns(UserWarning, match="Most classes lie within one group"):
        found = model.fit(X, y, groups=y).predict_proba(X)
    assert np.array_equal(found, model.fit(X, y).predict_proba(X))


def test_the_rule_for_reads_holds_a_patient_out_too():
    genes, y, groups = patients(40, 3, "ACGT", 200)
    assert el.EditClassifier("reads").fit(genes, y).validation_score_ > 0.8
    assert el.EditClassifier("reads").fit(genes, y, groups=groups).validation_score_ < 0.7


@pytest.mark.parametrize(
    "model", [el.EditClassifier("neighbors"), el.NeighborsClassifier(el.EditDistance())]
)
def test_routing_gives_groups_to_the_splitter_and_the_model_unasked(model):
    X, y, groups = patients(9)
    with config_context(enable_metadata_routing=True):
        scores = cross_val_score(model, X, y, cv=GroupKFold(3), params={"groups": groups})
    assert np.isfinite(scores).all()


@pytest.mark.parametrize(
    ("groups", "message"),
    [([1, 2], "3 rows but 2 groups"), ([1, None, 2], "missing"), ([[1], [2], [3]], "a name or")],
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(el.InputError, match=message):
        as_groups(groups, 3)
