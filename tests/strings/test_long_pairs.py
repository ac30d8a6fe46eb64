"""Long pairs against the plain kernels, with thresholds so low that short pairs count as long."""

from itertools import cycle

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

import editlearn as el
from editlearn._engines import encode_two
from editlearn.strings.long import _long_pairs
from editlearn.strings.unit import _fixed_scorer as _fixed_scripts
from tests.oracles import random_costs, random_strings
from tests.strings.common import mutate, with_gap_open


def count_all_as_long(monkeypatch):
    for pair in (_long_pairs.LongPair, _long_pairs.LongUnitPair):
        for name, value in {"shortest": 1, "fewest_cells": 1, "first_reach": 2}.items():
            monkeypatch.setattr(pair, name, value)
    monkeypatch.setattr(_long_pairs, "_TABLE_CELLS", 1)
    monkeypatch.setattr(_long_pairs, "_KEPT_VALUES", 1)
    monkeypatch.setattr(_fixed_scripts, "_LONGEST_TRACED", 100)


def relatives(rng, length):
    """Pairs whose cheapest paths keep to the diagonal, leave it, or tie in many ways."""
    base, other = random_strings(rng, "abcd", 2, length, length + 50)
    near, third = mutate(rng, base, 0.03), length // 3
    pairs = [(base, base), (base, near), (base, other), (base, mutate(rng, base, 0.4))]
    pairs += [(base, near[third:] + near[:third]), (base, near[:third] + near[2 * third :])]
    pairs += [(other[:third] + base, near + other[:70]), (base, "c"), (base[:128], near[:64])]
    pairs += [("ab" * third, "ba" * third + "a"), ("a" * length, "a" * third), ("", base)]
    return [a for a, _ in pairs] + [b for _, b in pairs], [b for _, b in pairs] + [
        a for a, _ in pairs
    ]


KINDS = {
    "real": lambda rng: random_costs(rng, "abcd"),
    "forbidden": lambda rng: random_costs(rng, "abcd", forbidden=0.4),
    "free": lambda rng: random_costs(rng, "abcd", free=0.3),
    "ties": lambda rng: el.EditCosts("abcd", rng.integers(1, 4, (5, 5)) / 10 * (1 - np.eye(5))),
    "dear matches": lambda rng: el.EditCosts("abcd", rng.integers(2, 5, (5, 5)) / 3),
    "no gaps": lambda rng: el.EditCosts(
        "abcd", np.pad(1 - np.eye(4), (1, 0), constant_values=np.inf)
    ),
}


@pytest.mark.parametrize(
    ("kind", "gap_open"), [*zip(KINDS, cycle([0, 0.3])), ("real", 0.3), ("ties", 0)]
)
def test_waves_equal_the_whole_table_to_the_last_bit(rng, monkeypatch, kind, gap_open):
    costs = with_gap_open(KINDS[kind](rng), gap_open)
    X, Y = relatives(rng, 270)
    scripts = [el.edit_script(x, y, costs) for x, y in zip(X, Y, strict=True)]
    matrix = el.pairwise_distances(X[:4], Y[:4], costs)
    count_all_as_long(monkeypatch)
    for x, y, script in zip(X, Y, scripts, strict=True):
        assert el.edit_script(x, y, costs) == script
        assert el.distance(x, y, costs) == script.cost
    assert el.paired_distances(X, Y, costs).tolist() == [script.cost for script in scripts]
    np.testing.assert_array_equal(el.pairwise_distances(X[:4], Y[:4], costs), matrix)


def test_unit_waves_equal_rapidfuzz_and_the_bit_vector_scripts(rng, monkeypatch):
    X, Y = relatives(rng, 2300)
    engine, sources, targets = encode_two(X, Y)
    rows = np.arange(len(X))
    scorer = engine.fixed_scripts(sources, targets, with_gap_open(random_costs(rng, "abcd"), 0.5))
    prices, steps = scorer.pairs(rows, rows), np.array(scorer.operations(rows, rows))
    count_all_as_long(monkeypatch)
    assert el.paired_distances(X, Y).tolist() == list(map(Levenshtein.distance, X, Y))
    np.testing.assert_allclose(scorer.pairs(rows, rows), prices, rtol=1e-12)
    found = np.array(scorer.operations(rows, rows))
    for k in rows:  # bit vectors list a script from its end
        np.testing.assert_array_equal(found[:, found[0] == k], steps[:, steps[0] == k][:, ::-1])


def test_large_alphabets_and_sparse_costs(rng, monkeypatch):
    x = rng.permutation(3000)[:600].tolist()
    y = [*x[:100], *x[130:400], -1, -2, *x[401:]]
    sparse = el.EditCosts.from_dict({(k, None): 0.25 for k in range(3000)}, default=2)
    count_all_as_long(monkeypatch)
    assert (el.distance(x, y), el.distance(x, y, sparse)) == (32, 30 * 0.25 + 4)
    assert el.edit_script(x, y, sparse).apply(x) == y


def test_a_table_of_ten_billion_cells(rng):
    [x] = random_strings(rng, "abcd", 1, 100_000, 100_000)
    y = x[:30_000] + x[30_010:70_000] + "é" + x[70_001:]
    script = el.edit_script(x, y)
    assert (script.cost, script.apply(x)) == (11, y)
    assert el.distance(x, y, el.EditCosts.from_dict({}, gap_open=2)) == 13
    with pytest.raises(el.InputError, match="'é' at position 69990"):
        el.distance(x, y, random_costs(rng, "abcd"))
