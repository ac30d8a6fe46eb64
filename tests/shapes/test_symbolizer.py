import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline

import editlearn as el


def waves(rng, count):
    """Return circles that run either way, at any speed, with channels in unlike units."""
    y, X = np.arange(count) % 2, []
    for way in y:
        t = np.linspace(0, 1, rng.integers(20, 60)) ** rng.uniform(0.6, 1.6) * 6 * (2 * way - 1)
        X.append((np.c_[np.cos(t), np.sin(t)] + rng.normal(0, 0.1, (len(t), 2))) * (1e4, 1e-3))
    return X, y


def test_symbols_are_the_nearest_centres_and_costs_their_distances(rng):
    X, _ = waves(rng, 20)
    model, spread = el.Symbolizer(60).fit(X), np.concatenate(X).std(axis=0)
    centres = model.centers_ / spread
    nearest = cdist(X[0] / spread, centres).argmin(axis=1)
    assert model.transform(X)[0] == "".join(model.costs_.alphabet[k] for k in nearest)
    d = cdist(centres, centres)
    np.testing.assert_allclose(model.costs_.matrix[1:, 1:], d / d[d > 0].mean(), atol=1e-9)


def test_it_works_in_a_saved_pipeline_and_as_a_prior(rng, tmp_path):
    (X, y), (new, truth) = waves(rng, 30), waves(rng, 20)
    el.save(make_pipeline(el.Symbolizer(8), el.NeighborsClassifier()).fit(X, y), tmp_path / "m")
    model = el.load(tmp_path / "m")
    assert model.score(new, truth) == 1
    learned = el.EditNCA(model[0].costs_).fit(model[0].transform(X), y)
    assert learned.score(model[0].transform(new), truth) == 1


def test_few_distinct_points_give_few_symbols():
    assert el.Symbolizer().fit_transform(np.array([[5, 5, 1], [1, 1, 5]])) == ["bba", "aab"]
    assert el.Symbolizer().fit_transform([[0.1], [0.1, 0.1]]) == ["a", "aa"]


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ([1, np.nan], "not finite at step 1"),
        ([], "Give a series"),
        ("ab", "Give a series"),
        ([[1, 2]], "2 channels"),
    ],
)
def test_a_bad_series_is_named(item, cause):
    with pytest.raises(el.InputError, match=rf"X\[1\] .*{cause}"):
        el.Symbolizer().fit([[1.0, 2.0], item])


def test_channels_before_time_give_a_letter_a_step_or_are_refused():
    rows = np.array([range(6), range(5, -1, -1)], float)
    for X in rows[:, None], list(rows[:, None]), [rows[:1], rows[1:]]:
        assert el.Symbolizer().fit_transform(X) == ["abcdef", "fedcba"]
    assert el.Symbolizer().fit(rows).transform([rows[:1], rows[1:, :2]]) == ["abcdef", "fe"]
    wide = np.stack([rows, rows + 1])
    with pytest.raises(el.InputError, match="swapaxes"):
        el.Symbolizer().fit(wide)
    assert list(map(len, el.Symbolizer().fit_transform(wide.swapaxes(1, 2)))) == [6, 6]
    assert list(map(len, el.Symbolizer().fit_transform([rows[:1], rows]))) == [1, 2]
