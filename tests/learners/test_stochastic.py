from collections import Counter

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import editlearn as el
from tests.oracles import random_strings, words

known = el.StochasticEditDistance.from_probabilities
JOINT = [[0.3, 0.1], [0.1, 0.5]]  # stop, insert; delete, copy
CONDITIONAL = [[0.8, 0.1, 0.1], [0.1, 0.6, 0.1], [0.1, 0.2, 0.5]]
SKEWED = [[0.9, 0.07, 0.03], [0.02, 0.83, 0.05], [0.12, 0.18, 0.6]]


def one_step(model, pairs):
    with pytest.warns(ConvergenceWarning, match="1 iterations"):
        model.set_params(smoothing=0, max_iter=1, warm_start=True).fit_pairs(pairs)
    return model.probabilities_


def test_the_joint_total_is_more_than_its_best_path():
    model = known("a", JOINT, model="joint")
    found = np.exp(model.log_joint_probability(["a", ""], ["a", ""]))
    np.testing.assert_allclose(found, [0.156, 0.3])
    p_input = 0.3 / 0.9**2 * 0.6
    assert np.exp(-model.paired(["a"], ["a"])) * p_input == pytest.approx(0.156)
    model.set_params(scoring="viterbi")
    assert np.exp(-model.paired(["a"], ["a"])) * p_input == pytest.approx(0.15)


def test_long_strings_do_not_underflow():
    model = known("a", JOINT, model="joint")
    text = ["a" * 3000]
    assert model.log_joint_probability(text, text) == pytest.approx(-1239.07526556, abs=1e-7)


def test_10000_symbols(rng):
    model = known("ab", SKEWED)
    references = random_strings(rng, "ab", 1, 10_000, 10_000)
    observed = model.sample(references, random_state=0)
    [forward] = model.paired(observed, references)
    assert model.pairwise(observed, [*references, "a", ""])[0, 0] == pytest.approx(forward)
    assert (
        5000 < forward < model.set_params(scoring="viterbi").paired(observed, references) < 10_000
    )
    np.testing.assert_allclose(one_step(model, [(*observed, *references)]), SKEWED, atol=0.02)


def test_one_unsmoothed_joint_step():
    found = one_step(known("a", JOINT, model="joint"), [("a", "a")])
    np.testing.assert_allclose(found, np.array([[26, 1], [1, 25]]) / 53)


def test_one_unsmoothed_conditional_step():
    model = known("ab", CONDITIONAL)
    found = np.exp(model.log_probability(["a", "aa"], given=["a", "abb"]))
    np.testing.assert_allclose(found, [0.496, 0.02568])
    counts = np.array([[1, 0.130841, 0], [0.177570, 0.822430, 0], [0.953271, 1.046729, 0]])
    c = one_step(model, [("aa", "abb")])
    assert c[0, 0] == pytest.approx(0.968326, abs=1e-6)
    np.testing.assert_allclose(c[0, 1:], counts[0, 1:] / counts.sum(), atol=1e-6)
    np.testing.assert_allclose(c[1:], c[0, 0] * counts[1:] / [[1], [2]], atol=1e-6)


def test_conditional_probabilities_sum_to_one():
    model = known("a", [[0.9, 0.1], [0.1, 0.8]])
    outputs = words("a", 30)
    p = np.exp(model.log_probability(outputs, given=["a"] * len(outputs)))
    assert (p[1], p.sum()) == pytest.approx((0.738, 1))


@pytest.mark.parametrize("kind", ["conditional", "joint"])
def test_fitted_probabilities_sum_to_one(kind):
    pairs = [("ab", "ab"), ("b", "ab"), ("bab", "ba"), ("aa", "ab")] + [("abab", "abab")] * 4
    model = el.StochasticEditDistance(kind).fit_pairs(pairs)
    assert np.exp(-model.pairwise(words("ab", 10), ["", "ab"])).sum(axis=0) == pytest.approx(1)


def test_joint_probabilities_sum_to_one():
    outputs, inputs = np.meshgrid(words("a", 60), words("a", 60))
    logs = known("a", JOINT, model="joint").log_joint_probability(outputs.ravel(), inputs.ravel())
    assert np.exp(logs).sum() == pytest.approx(1)


def test_samples_follow_the_probabilities():
    model = known("ab", SKEWED)
    tally = Counter(model.sample(["ab"] * 20_000, random_state=0))
    outputs = words("ab", 3)
    expected = np.exp(model.log_probability(outputs, ["ab"] * len(outputs)))
    np.testing.assert_allclose([tally[y] / 20_000 for y in outputs], expected, atol=0.01)


@pytest.mark.parametrize("kind", ["conditional", "joint"])
def test_em_recovers_a_known_transducer_and_never_falls(rng, kind):
    if kind == "joint":
        truth = np.array([[0.08, 0.05, 0.02], [0.01, 0.45, 0.03], [0.05, 0.07, 0.24]])
        pairs = known("ab", truth, model=kind).sample_pairs(4000, random_state=rng)
    else:
        truth, inputs = SKEWED, random_strings(rng, "ab", 4000, 0, 16)
        pairs = list(zip(known("ab", truth).sample(inputs, random_state=rng), inputs, strict=True))
    model = el.StochasticEditDistance(kind, tol=1e-8).fit_pairs(pairs)
    np.testing.assert_allclose(model.probabilities_, truth, atol=0.01)
    assert model.converged_
    assert len(model.history_) == model.n_iter_ > 5
    assert np.diff(model.history_).min() > 0


@pytest.mark.parametrize("options", [{"smoothing": 0}, {"smoothing": 2}, {"max_symbols": 2}])
def test_em_never_falls_on_awkward_data(rng, options):
    X = ["", *random_strings(rng, "abcde", 30, 0, 8)]
    model = el.StochasticEditDistance(**options).fit(X, np.arange(31) % 3)
    assert np.diff(model.history_).min() > -1e-9


@pytest.mark.parametrize("kind", ["conditional", "joint"])
def test_costs_turn_observed_into_reference(rng, kind):
    references = random_strings(rng, "ab", 50, 3, 8)
    observed = [text.replace("a", "x") for text in references]
    model = el.StochasticEditDistance(kind, "viterbi")
    model.fit_pairs(zip(observed, references, strict=True))
    assert model.costs_["x", "a"] < 0.1 < 1 < model.costs_["a", "x"]
    viterbi = model.pairwise(observed, references)
    assert np.ptp(viterbi - el.pairwise_distances(observed, references, model.costs_)) < 1e-12
    forward = model.set_params(scoring="forward").pairwise(observed, references)
    assert np.all(forward <= viterbi + 1e-12)
    np.testing.assert_allclose(forward.diagonal(), -model.log_probability(observed, references))


def test_dissimilar_pairs_are_left_out_with_a_warning():
    pairs = [("ab", "ab"), ("b", "ab"), ("aa", "bb")]
    with pytest.warns(UserWarning, match="1 were left out"):
        model = el.StochasticEditDistance().fit_pairs(pairs, [1, 1, -1])
    assert model.costs_ == el.StochasticEditDistance().fit_pairs(pairs[:2]).costs_


def test_misuse_is_named():
    with pytest.raises(el.InputError, match="row 0 must sum to 1"):
        known("a", JOINT)
    with pytest.raises(el.InputError, match="model='joint'"):
        known("ab", SKEWED).sample_pairs(1)
    with pytest.raises(el.InputError, match="never read 'z'"):
        known("ab", SKEWED).sample(["az"])
    with pytest.raises(el.InputError, match="impossible"):
        known("a", [[1, 0], [0, 1]], warm_start=True).fit_pairs([("a", "aa")])


def test_an_unseen_symbol_is_no_cheaper_than_a_typical_edit():
    model = el.StochasticEditDistance().fit_pairs([("fone", "phone"), ("cat", "cot"), ("ah", "ah")])
    assert model.costs_["a", "@"] >= model.costs_["a", "e"] - 1 > model.costs_["a", "o"]
    assert model.pairwise(["zzzz"]) > 0


def test_match_smoothing_lets_a_rare_symbol_match_itself():
    pairs = [("ab", "ab")] * 20 + [("aab", "aabz")]
    plain, smoothed = (
        el.StochasticEditDistance(match_smoothing=n).fit_pairs(pairs) for n in (0, 1)
    )
    assert plain.costs_["z", "z"] > 5 > 1 > smoothed.costs_["z", "z"]
    assert np.all(np.diff(smoothed.history_) >= 0)
