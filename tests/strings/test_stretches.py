"""Infix, prefix and suffix alignment, against edlib and against every stretch in turn."""

from itertools import product

import edlib
import numpy as np
import pytest
from scipy.special import logsumexp

import editlearn as el
from editlearn._engines import encode_two
from editlearn.core._options import Options
from editlearn.core._prices import parameters_of, with_parameters
from editlearn.core._table import lookup_all
from editlearn.runtime import _tiling
from editlearn.strings.sums import _long_sums
from editlearn.strings.sums import _scorer as _sums
from editlearn.strings.weighted import _stretch_lanes
from tests.oracles import price_list, random_costs, random_strings
from tests.strings.common import mutate, step_costs, with_gap_open
from tests.strings.test_long_pairs import count_all_as_long

each_method = pytest.mark.parametrize("method", ["infix", "prefix", "suffix"])


def spans(length, method):
    starts = [0] if method == "prefix" else range(length + 1)
    ends = [length] if method == "suffix" else range(length + 1)
    return [(start, end) for start, end in product(starts, ends) if start <= end]


def over_stretches(X, Y, method, whole, combine):
    """Combine the scores of `whole`, which compares whole items, over all stretches of each y."""
    stretches = ([y[start:end] for start, end in spans(len(y), method)] for y in Y)
    return np.transpose([combine(whole(X, each), axis=1) for each in stretches])


def brute_force(X, Y, costs, method):
    return over_stretches(X, Y, method, lambda X, Y: el.pairwise_distances(X, Y, costs), np.min)


def by_edlib(x, y, method):
    if not x or not y:  # which edlib does not align
        return len(x)
    x, y = (x[::-1], y[::-1]) if method == "suffix" else (x, y)
    return edlib.align(x, y, mode="HW" if method == "infix" else "SHW")["editDistance"]


def job(X, Y, method):
    return encode_two(X, Y, Options(method))


def every_pair(X, Y):
    return tuple(index.ravel() for index in np.indices((len(X), len(Y))))


@pytest.mark.portable
@each_method
@pytest.mark.parametrize(("rows", "columns"), [(9, 300), (150, 4), (2, 5)])
@pytest.mark.parametrize("longest", [0, 16, 17, 150])
def test_unit_costs_equal_edlib(rng, method, rows, columns, longest):
    Y = ["", *random_strings(rng, "abc", columns, 0, 2 * longest)]
    X = ["", "a" * longest, *random_strings(rng, "abx", rows, 0, longest)]
    X += [mutate(rng, y[len(y) // 3 :][:longest], 0.1) for y in Y[1:4]]
    expected = np.array([[by_edlib(x, y, method) for y in Y] for x in X])
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, method=method), expected)
    engine, *items = job(X, Y, method)
    scorer = engine.distances(*items, el.EditCosts.from_dict({}))
    np.testing.assert_array_equal(scorer.pairs(*every_pair(X, Y)), expected.ravel())


def whole_costs(rng, step, most):
    matrix = rng.integers(0, most, (4, 4)) * step
    matrix[2, 3] = np.inf
    return el.EditCosts("abc", matrix)


KINDS = {
    "real": (lambda rng: random_costs(rng, "abc"), "f8"),
    "forbidden": (lambda rng: random_costs(rng, "abc", forbidden=0.4, free=0.1), None),
    "tenths": (lambda rng: whole_costs(rng, 0.1, 4), "f8"),
    "narrow": (lambda rng: whole_costs(rng, 0.5, 120), "u1"),
    "wide": (lambda rng: whole_costs(rng, 1.0, 9000), "u2"),
}


@pytest.mark.portable
@each_method
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("gap_open", [0, 0.7, 2])
@pytest.mark.parametrize(("rows", "columns"), [(6, 40), (40, 3)])
def test_any_costs_equal_the_best_stretch_to_the_last_bit(
    rng, monkeypatch, method, kind, gap_open, rows, columns
):
    make, dtype = KINDS[kind]
    costs = with_gap_open(make(rng), gap_open)
    X = ["", *random_strings(rng, "abc", rows, 0, 12)]
    Y = ["", *random_strings(rng, "abc", columns, 0, 19)]
    expected = brute_force(X, Y, costs, method)
    engine, *items = job(X, Y, method)
    scorer = engine.distances(*items, costs)
    np.testing.assert_array_equal(scorer.pairs(*every_pair(X, Y)), expected.ravel())
    assert gap_open or dtype is None or scorer._lanes.dtype == dtype
    monkeypatch.setattr(type(scorer), "pairs", None)  # so the lanes must answer
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs, method=method), expected)
    single = el.pairwise_distances(X, Y, costs, method=method, dtype="f4")
    np.testing.assert_allclose(single, expected, rtol=1e-5)


@each_method
@pytest.mark.parametrize("kind", ["real", "tenths", "narrow"])
@pytest.mark.parametrize("gap_open", [0, 0.7])
def test_scripts_make_the_cheapest_stretch_that_ends_first(rng, method, kind, gap_open):
    costs = with_gap_open(KINDS[kind][0](rng), gap_open)
    X, Y = (["", *random_strings(rng, "abc", 6, 0, n)] for n in (6, 12))
    prices, partners = price_list(costs), []
    for x, y in product(X, Y):
        script = el.edit_script(x, y, costs, method=method)
        found = {span: el.distance(x, y[slice(*span)], costs) for span in spans(len(y), method)}
        start, end = script.target_span
        assert script.cost == el.distance(x, y, costs, method=method) == min(found.values())
        assert end == min(span[1] for span, cost in found.items() if cost == script.cost)
        assert (script.apply(x), found[start, end]) == (y[start:end], script.cost)
        assert [s.target_index for s in script if s.target] == list(range(start, end))
        edits = [(step.source, step.target) for step in script]
        assert [step.cost for step in script] == step_costs(edits, prices, gap_open)
        partners += [step.target_index if step.target else -1 for step in script if step.source]
    engine, *items = job(X, Y, method)
    assert engine.distances(*items, costs).partners(*every_pair(X, Y)).tolist() == partners


@each_method
@pytest.mark.parametrize("kind", ["unit", "real", "affine", "forbidden"])
def test_long_pairs_equal_the_whole_table(rng, monkeypatch, method, kind):
    costs = {
        "unit": None,
        "real": random_costs(rng, "abcd"),
        "affine": with_gap_open(random_costs(rng, "abcd"), 0.8),
        "forbidden": random_costs(rng, "abcd", forbidden=0.3, free=0.1),
    }[kind]
    gene, other = random_strings(rng, "abcd", 2, 1500, 1500)
    reads = [mutate(rng, gene[a:b], 0.05) for a, b in [(0, 200), (300, 1450), (1400, 1500)]]
    pairs = [*((read, gene) for read in [*reads, other[:300], "a"]), (gene, reads[0])]
    monkeypatch.setattr("editlearn.strings.long._long_pairs.LongPair.fewest_cells", 10**9)
    scripts = [el.edit_script(x, y, costs, method=method) for x, y in pairs]
    count_all_as_long(monkeypatch)
    for (x, y), script in zip(pairs, scripts, strict=True):
        assert el.edit_script(x, y, costs, method=method) == script
        assert el.distance(x, y, costs, method=method) == script.cost


def test_a_read_is_found_in_a_genome(rng):
    [genome] = random_strings(rng, "ACGT", 1, 300_000, 300_000)
    reads = [genome[k : k + 90] + "N" + genome[k + 91 : k + 200] for k in range(0, 280_000, 40_000)]
    assert el.pairwise_distances(reads, [genome], method="infix").tolist() == [[1]] * 7
    assert el.edit_script(reads[3], genome, method="infix").target_span == (120_000, 120_200)
    for method in ("prefix", "suffix"):  # whose running values outgrow 16 bits
        expected = [by_edlib(read, genome, method) for read in reads]
        assert el.pairwise_distances(reads, [genome], method=method)[:, 0].tolist() == expected


def test_rows_too_long_for_the_lanes_go_a_pair_at_a_time(rng, monkeypatch):
    X, Y = random_strings(rng, "ab", 20, 0, 9), random_strings(rng, "ab", 2, 30, 30)
    monkeypatch.setattr(_stretch_lanes, "PROFILE_BYTES", 100)
    found = el.pairwise_distances(X, Y, method="infix")
    np.testing.assert_array_equal(found, brute_force(X, Y, None, "infix"))


@each_method
@pytest.mark.parametrize("long", [False, True])
def test_frozen_scripts_are_those_of_edit_script(rng, monkeypatch, method, long):
    costs = random_costs(rng, "abc")
    X, Y = (["", *random_strings(rng, "abc", 5, 0, n)] for n in (90, 170))
    prices, (engine, *items) = price_list(costs), job(X, Y, method)
    if long:
        count_all_as_long(monkeypatch)
    other = random_costs(rng, "abc")
    for chooser, scorer in [
        (None, engine.fixed_scripts(*items, costs)),
        (other, engine.distances(*items, other).frozen(costs)),
    ]:
        scripts = (el.edit_script(x, y, chooser, method=method) for x, y in product(X, Y))
        expected = [sum(prices[s.source, s.target] for s in script) for script in scripts]
        np.testing.assert_allclose(scorer.pairs(*every_pair(X, Y)), expected, rtol=1e-12)
        steps = scorer.operations(*every_pair(X, Y))
        listed = np.bincount(steps.pair, lookup_all(costs._table, *steps[1:]), len(expected))
        np.testing.assert_allclose(listed, expected, rtol=1e-12)


def dear_gaps(rng, gap):
    matrix = random_costs(rng, "abc").matrix.copy()
    matrix[0, 1:] += gap
    matrix[1:, 0] += gap
    return el.EditCosts("abc", matrix)


@pytest.fixture(params=["short", "slabs", "logarithms"])
def route(request, monkeypatch):
    if request.param != "short":
        monkeypatch.setattr(_sums.Sums, "_longest_short", 3)
        monkeypatch.setattr(_long_sums, "_TABLE_CELLS", 1)
    if request.param == "logarithms":
        monkeypatch.setattr(_sums, "_LARGEST_GAP", -1)


@pytest.mark.portable
@each_method
@pytest.mark.parametrize(("gap", "gap_open"), [(0, 0), (4, 0), (60, 0), (0, 0.8), (np.inf, 0)])
def test_sums_add_up_all_stretches(rng, route, method, gap, gap_open):
    costs = with_gap_open(dear_gaps(rng, gap), gap_open)
    X, Y = (["", *random_strings(rng, "abc", 4, 0, n)] for n in (20, 37))

    def log_sums(X, Y, method=None):
        engine, *items = job(X, Y, method)
        return -_tiling.pairwise(engine.sums(*items, costs, 0.5), 1)

    expected = over_stretches(X, Y, method, log_sums, logsumexp)
    np.testing.assert_allclose(log_sums(X, Y, method), expected, rtol=1e-10, atol=1e-10)
    engine, *items = job(X, Y, method)
    single = -engine.sums(*items, costs, 0.5).pairs(*every_pair(X, Y))
    np.testing.assert_allclose(single, expected.ravel(), rtol=1e-10, atol=1e-10)


@each_method
@pytest.mark.parametrize(("gap", "gap_open"), [(0, 0), (0, 0.8), (45, 0.8)])
def test_counts_are_the_gradient_of_the_sums(rng, route, method, gap, gap_open):
    costs, weights = with_gap_open(dear_gaps(rng, gap), gap_open), rng.normal(size=5)
    X, Y = ["", *random_strings(rng, "abc", 4, 1, 25)], [*random_strings(rng, "abc", 4, 1, 50), ""]
    (engine, *items), rows = job(X, Y, method), np.arange(5)
    counts = engine.sums(*items, costs, 0.0).expected_counts(rows, rows, weights)[1]
    for place in range(not gap_open, 17):
        step = 1e-5 * (np.arange(17) == place)
        moved = (with_parameters(costs, parameters_of(costs) + s) for s in (step, -step))
        up, down = (engine.sums(*items, each, 0.0).pairs(rows, rows) for each in moved)
        assert weights @ (up - down) / 2e-5 == pytest.approx(counts.flat()[place], abs=1e-6)


def test_a_sum_stays_exact_far_along_a_long_target(rng):
    """In the scale of the kernels, the last column is thousands of nats above the best."""
    costs = el.EditCosts("abcd", 0.05 + 6 * (1 - np.eye(5)))
    Y = random_strings(rng, "abcd", 3, 3000, 3000)
    engine, *items = job([y[40:200] for y in Y], Y, "infix")
    scorer = engine.sums(*items, costs, 0.0)
    matrix, best = _tiling.pairwise(scorer, 1), _tiling.pairwise(engine.distances(*items, costs), 1)
    np.testing.assert_allclose(matrix.ravel(), scorer.pairs(*every_pair(Y, Y)), atol=1e-8)
    assert np.all((matrix.diagonal() < best.diagonal()) & (matrix.diagonal() > best.diagonal() - 1))


def test_normalize_divides_by_deleting_the_source():
    assert el.distance("abxd", "....abcd....", method="infix", normalize=True) == 0.25


def test_a_matrix_of_stretches_is_not_mirrored():
    assert el.pairwise_distances(["ab", "xaby"], method="infix").tolist() == [[0, 0], [2, 0]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: el.distance("a", "b", method="local?"), "'global', 'infix', 'prefix', 'suffix'"),
        (lambda: el.distance(el.Tree("a"), el.Tree("b"), method="infix"), "For trees, method"),
        (lambda: el.Index(["a"], el.EditDistance(), method="infix"), "leave out method"),
    ],
)
def test_methods_that_do_not_suit(call, message):
    with pytest.raises(el.InputError, match=message):
        call()
