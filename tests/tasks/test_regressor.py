import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV

import editlearn as el
from editlearn.similarity._ridge import Basis, nystrom_ridge
from tests.io.models import as_graph, as_tree
from tests.oracles import random_strings


@pytest.mark.oldest
def test_it_sees_effects_motifs_and_places(rng, tmp_path):
    X = random_strings(rng, "abcd", 500, 8, 14)
    y = np.array([x.count("a") + 3 * ("bc" in x) + 3 * (x[1] == "d") for x in X], float)
    model = el.EditRegressor().fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.85
    assert model.validation_score_ == pytest.approx(model.score(X[400:], y[400:]), abs=0.1)
    assert {"short runs", "offsets"} <= model.weights_.keys()
    el.save(model, tmp_path / "model")
    np.testing.assert_array_equal(el.load(tmp_path / "model").predict(X), model.predict(X))
    threaded = el.EditRegressor(n_jobs=2).fit(X[:400], y[:400])
    np.testing.assert_array_equal(threaded.predict(X), model.predict(X))


@pytest.mark.parametrize("make", [as_tree, as_graph, lambda x: el.Record(x[:1], x[1:], len(x) / 2)])
def test_every_kind_of_item_in_a_search(rng, make):
    words = random_strings(rng, "abc", 40, 3, 7)
    y = [2 * word.count("a") - len(word) for word in words]
    search = GridSearchCV(el.EditRegressor(), {"effort": [1, 2]}, cv=2)
    assert search.fit(list(map(make, words)), y).best_score_ > 0.95


def test_with_every_row_a_landmark_it_is_kernel_ridge_regression(rng):
    points, y = rng.normal(size=(20, 3)), rng.normal(size=20)
    K = rbf_kernel(points)
    coef = nystrom_ridge(Basis.of(K), y, [], 0.0, 0.3)
    np.testing.assert_allclose(coef, KernelRidge(0.3, kernel="precomputed").fit(K, y).dual_coef_)
    coef = nystrom_ridge(Basis.of(K[:8, :8]), y[:8], [(K[8:, :8], y[8:])], 0.0, 0.3)
    np.testing.assert_allclose((K[:8] @ K[:, :8] + 0.3 * K[:8, :8]) @ coef, K[:8] @ y)


@pytest.mark.parametrize(
    ("y", "message"), [([1, "2", 3], "finite number"), ([1, np.nan, 3], "missing"), ([1], "labels")]
)
def test_bad_numbers_are_refused(y, message):
    with pytest.raises(el.InputError, match=message):
        el.EditRegressor().fit(["a", "b", "c"], y)
