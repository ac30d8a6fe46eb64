import numpy as np
import pytest

from editlearn.fitting._medoids import greedy_medoids
from editlearn.fitting._splits import Splitter, groups


def test_groups_skip_keys_that_no_row_has():
    assert [rows.tolist() for rows in groups(np.array([5, 0, 5, 2]))] == [[1], [3], [0, 2]]


def test_folds_part_the_rows_evenly_and_keep_copies_together(rng):
    originals = np.r_[np.arange(30), rng.integers(30, size=20)]
    strata = np.repeat([0, 1, 2], [15, 9, 6])[originals]
    folds = Splitter(strata, rng.permutation(30), originals).folds(3)
    assert sum(folds).tolist() == [1] * 50
    for held in folds:
        assert np.array_equal(held, held[originals])
        assert np.bincount(strata[:30][held[:30]]).tolist() == [5, 3, 2]


def test_no_fold_is_empty_and_only_listed_rows_are_held_out():
    folds = Splitter(np.zeros(4), np.array([3, 1])).folds(3)
    assert [np.flatnonzero(held).tolist() for held in folds] == [[3], [1]]
    assert Splitter(np.zeros(4), np.zeros(0, int)).folds(3) == []


def test_a_share_takes_the_first_of_each_stratum_or_draws_them(rng):
    strata = np.array([0, 0, 0, 0, 1, 1])
    splitter = Splitter(strata, np.array([5, 2, 0, 4, 3, 1]))
    assert np.flatnonzero(splitter.share(lambda n: n // 2)).tolist() == [0, 2, 5]
    drawn = np.array([splitter.share(lambda n: n // 2, rng) for _ in range(30)])
    assert drawn.any(axis=0).all()
    assert all(np.bincount(strata[held]).tolist() == [2, 1] for held in drawn)


@pytest.mark.parametrize("lazy", [False, True])
def test_each_medoid_is_the_best_addition(lazy, rng):
    D = rng.random((12, 12))
    chosen = greedy_medoids(D, 20, lazy=lazy).tolist()
    assert sorted(chosen) == list(range(12))
    for k, pick in enumerate(chosen):
        totals = [D[:, [*chosen[:k], j]].min(axis=1).sum() for j in range(12)]
        assert totals[pick] == pytest.approx(min(totals), rel=1e-12)
