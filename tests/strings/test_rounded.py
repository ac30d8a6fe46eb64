"""Rounded costs: how near they stay, and that the 8-bit kernel gives the very same distances."""

import numpy as np
import pytest

import editlearn as el
from editlearn._engines import encode_two
from editlearn.core._options import Options
from tests.oracles import random_costs, random_strings, textbook

ALPHABET = "abcde"
METHODS = ["global", "infix", "prefix", "suffix"]


def costs_like_learned(rng, gap_open=0.0, symmetric=False):
    matrix = rng.uniform(1, 9, (len(ALPHABET) + 1,) * 2)
    np.fill_diagonal(matrix, rng.uniform(0, 0.7, len(matrix)))
    matrix[0, 0], matrix[1, 2], matrix[3, 4] = 0, np.inf, 40
    matrix = np.maximum(matrix, matrix.T) if symmetric else matrix
    scale = 10 ** rng.uniform(-3, 3)
    return el.EditCosts(ALPHABET, scale * matrix, gap_open=scale * gap_open, unknown=4.3 * scale)


def bits_a_lane(X, Y, costs, method="global"):
    engine, sources, targets = encode_two(X, Y, Options(method))
    return 8 * engine.distances(sources, targets, costs)._lanes.dtype.itemsize


@pytest.mark.parametrize("seed", range(20))
def test_costs_move_little_and_keep_their_form(seed):
    costs = costs_like_learned(np.random.default_rng(seed), seed % 3 / 2, symmetric=seed % 2)
    rounded = costs.rounded()
    before, after = costs.matrix, rounded.matrix
    savings = before[1:, :1] + before[0, 1:] - before[1:, 1:]
    step = (max(savings.max(), 2 * costs.unknown) + 3 * costs.gap_open) / 120
    np.testing.assert_allclose(after, before, rtol=0, atol=step / 2)
    np.testing.assert_allclose(after.diagonal(), before.diagonal(), rtol=0, atol=step / 256)
    assert rounded.gap_open == pytest.approx(costs.gap_open, abs=step / 2)
    assert np.array_equal(after, after.T) == bool(seed % 2)
    assert rounded.rounded() == rounded


def test_what_is_free_stays_free_and_nothing_else_becomes_so():
    costs = el.EditCosts.from_dict(
        {("a", "b"): 1e-9, ("b", "a"): 0, ("c", None): 1e-9}, gap_open=1e-9
    )
    rounded = costs.rounded()
    np.testing.assert_array_equal(rounded.matrix == 0, costs.matrix == 0)
    assert rounded.gap_open > 0


@pytest.mark.parametrize(
    "costs",
    [
        el.EditCosts.from_dict({}),
        el.EditCosts.from_dict({("a", "b"): 7, ("a", None): 30}, gap_open=11),
        el.EditCosts.from_dict({("a", "b"): 0.123, ("a", None): np.inf}),
        el.EditCosts("ab", np.zeros((3, 3))),
    ],
)
def test_costs_that_fit_already_or_never_can_stay_as_they_are(costs):
    assert costs.rounded() == costs


def test_a_large_alphabet_stays_sparse():
    costs = el.EditCosts.from_dict({(k, k + 1): 0.3 for k in range(50_000)} | {(7, None): 2.7})
    rounded = costs.rounded()
    assert (rounded[5, 6], rounded[7, None], rounded[6, 5]) == (0.296875, 2.703125, 1)
    assert bits_a_lane([[5, 7, 6]] * 9, [[6, 7, 8]] * 20, rounded) == 8


def test_closure_makes_a_rounded_metric_a_metric_on_the_same_kernel():
    matrix = np.random.default_rng(0).uniform(0.1, 3, (9, 9)) * (1 - np.eye(9))
    mended = el.EditCosts("abcdefgh", matrix + matrix.T).closure().rounded().closure()
    assert mended.is_metric()
    assert mended.rounded() == mended


@pytest.mark.portable
def test_rounded_distances_equal_the_textbook():
    rng = np.random.default_rng(0)
    costs = costs_like_learned(rng).rounded()
    X, Y = (random_strings(rng, ALPHABET, count, 0, 30) for count in (9, 140))
    assert bits_a_lane(X, Y, costs) == 8
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs), textbook(X, Y, costs))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("gap_open", [0, 0.2, 3, 30])
@pytest.mark.parametrize("counts", [(7, 140), (140, 4)], ids=["targets in lanes", "sources"])
def test_lanes_give_the_bits_of_single_pairs(method, gap_open, counts):
    rng = np.random.default_rng(int(10 * gap_open))
    for unseen in ("", "", "", "z"):
        costs = costs_like_learned(rng, gap_open).rounded()
        X, Y = (["", *random_strings(rng, ALPHABET + unseen, n, 0, 40)] for n in counts)
        assert bits_a_lane(X, Y, costs, method) <= (16 if unseen else 8)
        pairs = [x for x in X for _ in Y], Y * len(X)
        np.testing.assert_array_equal(
            el.pairwise_distances(X, Y, costs, method=method).ravel(),
            el.paired_distances(*pairs, costs, method=method),
        )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("top", [255, 256, 65535, 65536])
def test_lanes_are_exact_when_full(method, top):
    rng = np.random.default_rng(top)
    for opening in (0, 1, 40):
        gap = (top - 3 * opening) // 2
        matrix = rng.integers(0, 2 * top, (4, 4)) * (1 - np.eye(4))
        matrix[0, 1:], matrix[1:, 0] = gap, top - 3 * opening - gap
        costs = el.EditCosts("abc", matrix, gap_open=opening)
        X, Y = (random_strings(rng, "abc", 20, 0, 25) for _ in range(2))
        for few in (20, 4):
            found = el.pairwise_distances(X, Y[:few], costs, method=method)
            wanted = [[el.distance(x, y, costs, method=method) for y in Y[:few]] for x in X]
            np.testing.assert_array_equal(found, wanted)


def noisy_copies(rng, alphabet, count):
    """Items of three classes, each a copy of its class's word with many errors."""
    words = random_strings(rng, alphabet, 3, 12, 12)
    labels = np.arange(count) % 3
    spoil = lambda word: "".join(rng.choice([a, *alphabet[:2], ""]) for a in word)  # noqa: E731
    return [spoil(words[label]) for label in labels], labels


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: el.EditNCA(random_costs(np.random.default_rng(0), ALPHABET), **options),
        lambda **options: el.EditNCA(gap_open="learn", true_metric=True, **options),
        el.GESL,
    ],
)
def test_learners_end_on_rounded_costs_unless_told_not_to(make):
    X, y = noisy_copies(np.random.default_rng(1), ALPHABET, 150)
    model, exact = make().fit(X, y), make(rounded=False).fit(X, y)
    assert (
        model.costs_ == model.costs_.rounded() != el.EditCosts(ALPHABET, 1 - np.eye(6), unknown=1)
    )
    assert exact.costs_ != exact.costs_.rounded()
    np.testing.assert_array_equal(model.pairwise(X), el.pairwise_distances(X, X, model.costs_))


def test_costs_that_rounding_would_ruin_keep_their_precision():
    """One huge gap makes the grid too coarse to tell the cheap substitution from the dear one."""
    rng = np.random.default_rng(0)
    X = ["".join(rng.choice(["c", "d"], 9)) + "ab"[k % 2] for k in range(120)]
    cheap = {("c", "d"): 0.01, ("c", None): 0.5, ("d", None): 0.5, ("e", None): 1e6}
    prior = el.EditCosts.from_dict(cheap, symmetric=True)
    model = el.EditNCA(prior, n_iter_no_change=1, learning_rate=1e-6).fit(X, np.arange(120) % 2)
    assert model.costs_ != model.costs_.rounded()
    assert not np.any(model.nearest(X[:20], X[20:])[1].ravel() % 2 - np.arange(20) % 2)


@pytest.mark.parametrize("dear", [5, 300])
def test_one_dear_symbol_leaves_the_others_their_precision(dear, rng):
    edits = {("a", "b"): 0.31, ("b", "c"): 0.57, ("N", None): dear, (None, "N"): dear}
    costs = el.EditCosts.from_dict(edits).rounded()
    assert costs["a", "b"] == pytest.approx(0.31, abs=0.01)
    X = random_strings(rng, "abcN", 70, 20, 40)
    expected = [el.distance(X[0], x, costs) for x in X]
    np.testing.assert_array_equal(el.pairwise_distances(X, X, costs)[0], expected)
