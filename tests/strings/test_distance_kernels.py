"""Every fast path against a plain reference."""

import numpy as np
import pytest
from Bio.Align import PairwiseAligner
from Bio.Align.substitution_matrices import Array
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import editlearn as el
from editlearn._engines import encode_two
from editlearn.runtime import _tiling
from editlearn.strings.unit import _unit_lanes
from tests.oracles import alignments, price_list, random_costs, random_strings, textbook, words
from tests.strings.common import mutate


def lanes_for(X, Y, costs):
    engine, sources, targets = encode_two(X, Y)
    return engine.distances(sources, targets, costs)._lanes


@pytest.mark.parametrize("steps", [2, 3, 1024])
def test_script_is_the_first_cheapest_alignment(rng, steps):
    costs = el.EditCosts("ab", rng.integers(0, steps, (3, 3)) / 64)  # sums are exact
    prices = price_list(costs)
    for x in words("ab", 4):
        for y in words("ab", 3):
            best = min(alignments(x, y), key=lambda edits: sum(map(prices.get, edits)))
            script = el.edit_script(x, y, costs)
            assert [(step.source, step.target) for step in script] == best
            assert [step.cost for step in script] == list(map(prices.get, best))
            assert script.cost == el.distance(x, y, costs)
            assert [s.source_index for s in script if s.source] == list(range(len(x)))
            assert [s.target_index for s in script if s.target] == list(range(len(y)))


@pytest.mark.oldest
@pytest.mark.portable
@pytest.mark.parametrize(("forbidden", "free"), [(0, 0), (0.3, 0), (0, 0.3), (0.3, 0.3), (0.8, 0)])
@pytest.mark.parametrize(("rows", "columns"), [(21, 70), (40, 5), (1, 33)])
def test_real_costs_equal_the_textbook_to_the_last_bit(rng, forbidden, free, rows, columns):
    costs = random_costs(rng, "abcd", forbidden=forbidden, free=free)
    X, Y = ([*random_strings(rng, "abcd", n - 1, 0, 64), ""][::-1] for n in (rows + 1, columns))
    expected = textbook(X, Y, costs)
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs), expected)
    np.testing.assert_allclose(el.pairwise_distances(X, Y, costs, dtype="f4"), expected, rtol=1e-5)
    count = min(rows, columns)
    paired = el.paired_distances(X[:count], Y[:count], costs)
    np.testing.assert_array_equal(paired, expected.diagonal()[:count])


@pytest.mark.parametrize("seed", range(6))
def test_the_band_never_cuts_off_the_best_path(seed):
    """Close relatives make the band narrow; shifted copies and strangers then lie outside it."""
    rng = np.random.default_rng(seed)
    costs = random_costs(rng, "abcd", forbidden=0.1 * (seed % 3), free=0.1 * (seed % 2))
    [base] = random_strings(rng, "abcd", 1, 200, 200)
    Y = [mutate(rng, base, 0.03) for _ in range(40)]
    X = [*Y[:5], base[40:] + base[:40], base, base[-70:] + base[:-70], base[:90], base * 2, base]
    X += [mutate(rng, base, rate) for rate in np.linspace(0, 0.6, 12)]
    expected = el.paired_distances(np.repeat(X, len(Y)), Y * len(X), costs).reshape(len(X), -1)
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs), expected)
    np.testing.assert_allclose(el.pairwise_distances(X, Y, costs, dtype="f4"), expected, rtol=1e-4)


@pytest.mark.oldest
@pytest.mark.portable
@pytest.mark.parametrize(
    ("largest", "step", "dtype"),
    [
        *((7, 1, "u1"), (127, 1, "u1"), (128, 1, "u2"), (9, 0.25, "u1"), (9, 1024, "u1")),
        *((32767, 1, "u2"), (32768, 1, "f8")),
    ],
)
def test_whole_costs_take_the_narrowest_lanes_that_cannot_overflow(rng, largest, step, dtype):
    matrix = rng.integers(0, largest, (4, 4)).astype(float)
    matrix[0, 1] = matrix[1, 0] = largest
    matrix[1, 1], matrix[2, 3] = 0, np.inf
    costs = el.EditCosts("abc", matrix * step)
    X, Y = (["", "a" * 90, *random_strings(rng, "abc", n, 0, 40)] for n in (4, 70))
    assert lanes_for(X, Y, costs).dtype == dtype
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs), textbook(X, Y, costs))


@pytest.mark.oldest
@pytest.mark.portable
@pytest.mark.parametrize("planes", [False, True])
@pytest.mark.parametrize("longest", [0, 1, 16, 17, 140])
def test_both_unit_kernels_equal_rapidfuzz(rng, monkeypatch, planes, longest):
    monkeypatch.setattr(_unit_lanes.UnitLanes, "_planes_win", lambda *_: planes)
    X, Y = random_strings(rng, "abx", 25, 0, longest), random_strings(rng, "abc", 600, 0, longest)
    X += [max(Y, key=len), ""]
    expected = process.cdist(X, Y, scorer=Levenshtein.distance)
    np.testing.assert_array_equal(el.pairwise_distances(X, Y), expected)
    np.testing.assert_array_equal(el.pairwise_distances(Y, X[:5]), expected[:5].T)
    np.testing.assert_array_equal(el.paired_distances(X, Y[: len(X)]), expected.diagonal())


def test_unit_distances_beyond_16_bits():
    found = el.pairwise_distances(["a" * 70_000, "ab"], ["", "b", "aa"] * 6)
    assert found[:, :3].tolist() == [[70_000, 70_000, 69_998], [2, 1, 1]]
    assert el.pairwise_distances(["a" * 33_000], ["a" * 33_000, "", "a"])[0, 0] == 0


def test_agrees_with_biopython(rng):
    matrix = rng.uniform(0.2, 1.8, (5, 5))
    matrix[0], matrix[:, 0] = 0.9, 0.9
    aligner = PairwiseAligner(mode="global", gap_score=-0.9)
    aligner.substitution_matrix = Array("ACGT", 2, -matrix[1:, 1:])
    X = random_strings(rng, "ACGT", 20, 100, 400)
    found = el.pairwise_distances(X, costs=el.EditCosts("ACGT", matrix))
    np.testing.assert_allclose(found, [[-aligner.score(a, b) for b in X] for a in X], rtol=1e-12)


@pytest.mark.parametrize("listed", [50, 1500])
def test_sparse_costs_equal_their_matrix(rng, listed):
    edits = {(k, None): 0.7 for k in range(listed)} | {(None, k): 0.4 for k in range(0, listed, 2)}
    edits |= {tuple(edit): rng.random() for edit in rng.integers(0, 12, (80, 2)).tolist()}
    costs = el.EditCosts.from_dict(edits, default=1.3)
    X = [rng.integers(0, 14, rng.integers(0, 20)).tolist() for _ in range(30)]
    expected = textbook(X, X, costs)
    np.testing.assert_array_equal(el.pairwise_distances(X, costs=costs), expected)
    np.testing.assert_array_equal(
        el.paired_distances(X, X[::-1], costs), expected[:, ::-1].diagonal()
    )


def test_100000_symbols(rng):
    X = rng.permutation(100_000).reshape(2000, 50).tolist()
    Y = [[*x[:20], *x[21:40], -1, *x[41:]] for x in X[:20]]
    cheap = el.EditCosts.from_dict({(k, None): 0.25 for k in range(100_000)}, default=2)
    for costs, expected in ((None, 2), (cheap, 2.25)):
        distances, indices = el.nearest(X, Y, costs)
        assert indices[:20, 0].tolist() == list(range(20))
        assert set(distances[:20, 0]) == {expected}


def test_fixed_script_prices_the_unit_script_of_the_tie_rule(rng):
    costs = random_costs(rng, "abc")
    prices = price_list(costs)
    X, Y = (["", *random_strings(rng, "abc", 12, 0, 150)] for _ in range(2))
    engine, sources, targets = encode_two(X, Y)
    found = _tiling.pairwise(engine.fixed_scripts(sources, targets, costs), 1)
    expected = [
        [sum(prices[step.source, step.target] for step in el.edit_script(x, y)) for y in Y]
        for x in X
    ]
    np.testing.assert_allclose(found, expected, rtol=1e-12)
    assert np.all(found >= el.pairwise_distances(X, Y, costs) - 1e-9)
    unit = engine.fixed_scripts(sources, targets, el.EditCosts.from_dict({}))
    np.testing.assert_array_equal(_tiling.pairwise(unit, 1), el.pairwise_distances(X, Y))


def test_the_fixed_script_is_not_the_optimal_one():
    costs = el.EditCosts.from_dict({("a", None): 0.1, ("b", None): 2}, symmetric=True)
    engine, sources, targets = encode_two(["ab"], ["ba"])
    assert _tiling.paired(engine.fixed_scripts(sources, targets, costs), 1).tolist() == [2]
    assert el.distance("ab", "ba", costs) == 0.2


def test_partners_are_those_of_the_scripts(rng):
    costs = random_costs(rng, "abc")
    X, Y = (["", *random_strings(rng, "abc", 8, 0, 20)] for _ in range(2))
    engine, sources, targets = encode_two(X, Y[::-1])
    steps = [s for x, y in zip(X, Y[::-1], strict=True) for s in el.edit_script(x, y, costs)]
    expected = [s.target_index if s.target else -1 for s in steps if s.source]
    rows = np.arange(len(X))
    assert engine.distances(sources, targets, costs).partners(rows, rows).tolist() == expected
