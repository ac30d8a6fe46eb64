from collections import Counter
from itertools import product

import numpy as np
import pytest

import editlearn as el
from editlearn.learners.em import _affine
from editlearn.learners.em._transducer import maximise
from tests.oracles import random_strings


def test_the_joint_model_sums_to_one_and_has_the_counted_means():
    pairs = [("", "")] * 300 + [("a", "a")] * 30 + [("aaa", "a"), ("", "aa"), ("a", "")] * 3
    model = el.StochasticEditDistance(gap_open="learn", tol=1e-12, smoothing=1e-9).fit_pairs(pairs)
    m, n = np.array([*product(range(60), repeat=2)]).T
    p = np.exp(model.log_joint_probability(["a" * k for k in m], ["a" * k for k in n]))
    assert model.costs_.gap_open > 1
    assert p.sum() == pytest.approx(1, abs=1e-9)
    means = np.mean([[len(a), len(b)] for a, b in pairs], axis=0)
    np.testing.assert_allclose([p @ m, p @ n], means, rtol=1e-4)


def test_without_an_opening_the_conditional_model_is_the_plain_one(rng):
    joint = maximise(rng.random((4, 4)), "joint")
    np.testing.assert_allclose(_affine.conditional(joint, 0.0), maximise(joint, "conditional"))


def test_an_opening_is_learned_where_gaps_come_in_runs(rng, tmp_path):
    genes = random_strings(rng, "ACGT", 80, 60, 80)
    runs = [(gene[:20] + gene[26:45] + "TGCAT" + gene[45:], gene) for gene in genes]
    singles = [(g[:10] + g[11:30] + "T" + g[30:50] + g[51:], g) for g in genes]
    long, short = (
        el.StochasticEditDistance(gap_open="learn").fit_pairs(p) for p in (runs, singles)
    )
    assert long.costs_.gap_open > 3 > 0.5 > short.costs_.gap_open
    assert np.all(np.diff(long.history_) > -1e-6)
    reads = [read for read, _ in runs]
    plain = el.StochasticEditDistance().fit_pairs(runs)
    assert long.paired(reads, genes).sum() < 0.8 * plain.paired(reads, genes).sum()
    el.save(long, tmp_path / "model")
    np.testing.assert_array_equal(el.load(tmp_path / "model").pairwise(reads), long.pairwise(reads))
    assert long.set_params(warm_start=True).fit_pairs(runs).n_iter_ <= 3
    with pytest.raises(el.InputError, match="no samples of inputs"):
        long.sample_pairs(1)
    with pytest.raises(el.InputError, match="never read 'N'"):
        long.sample(["AN"])
    with pytest.raises(el.InputError, match="for sequences"):
        el.StochasticEditDistance(gap_open="learn").fit_pairs([(el.Tree("a"), el.Tree("b"))])


@pytest.fixture(scope="module")
def in_runs():
    """A model that drops runs of b far more often than of a."""
    pairs = [("abab", "abab")] * 40 + [("aa", "abbba"), ("a", "bba"), ("baab", "bb")] * 3
    return el.StochasticEditDistance(gap_open="learn", smoothing=0.3).fit_pairs(pairs)


@pytest.mark.parametrize("given", ["", "b", "abb", "bba"])
def test_the_conditional_model_sums_to_one_and_is_what_is_sampled(in_runs, given):
    every = ["".join(letters) for n in range(14) for letters in product("ab", repeat=n)]
    logs = in_runs.log_probability(every, [given] * len(every))
    assert in_runs.costs_.gap_open > 1
    assert np.exp(logs).sum() == pytest.approx(1, abs=5e-4)
    assert np.ptp(logs + in_runs.paired(every, [given] * len(every))) < 1e-9
    drawn = Counter(in_runs.sample([given] * 4000, random_state=0))
    expected = 4000 * np.exp(logs[:31])
    assert np.all(np.abs([drawn[x] for x in every[:31]] - expected) < 4 * np.sqrt(expected) + 2)
