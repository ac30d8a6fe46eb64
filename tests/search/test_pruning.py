"""Pruned search against the full matrix, to the last bit."""

import numpy as np
import pytest

import editlearn as el
from editlearn import _engines
from editlearn._engines import encode_two
from editlearn.core._costs import UNIT
from editlearn.core._options import Options
from editlearn.core._scorer import Scorer
from editlearn.core._wrappers import BothWays, Normalized, Rescaled, WithPriors
from editlearn.records._engine import RecordEngine
from editlearn.runtime import _tiling
from editlearn.search import _find, _pruning
from editlearn.strings.rules import _rule_bounds
from tests.oracles import random_costs, random_strings
from tests.strings.test_context import rich_costs


@pytest.fixture(autouse=True)
def always_prune(monkeypatch):
    """Make a scan look slow and forbid it, and let small data take the paths of large data."""
    monkeypatch.setattr(_find, "_PAIR_SECONDS", 1.0)
    monkeypatch.setattr(_pruning, "_HELD", 50)
    monkeypatch.delattr(_tiling, "nearest")
    monkeypatch.delattr(_tiling, "within")


def check(queries, corpus, scorer, method=None, strand="forward"):
    """Compare every kind of search under ``scorer(engine, sources, targets)`` with its matrix."""
    engine, *items = encode_two(queries, corpus, Options(method, strand))
    job = scorer(engine, *items)
    matrix = _tiling.pairwise(job, 1)
    finite = np.sort(matrix[np.isfinite(matrix)])
    radius = finite[len(finite) // 30] if len(finite) else 1.0  # some pair lies on the edge
    keys = np.arange(len(queries)) % 3, np.arange(len(corpus)) % 3
    for k, limit, unless_equal in [(1, np.inf, None), (7, radius, None), (4, np.inf, keys)]:
        allowed = np.where(matrix <= limit, matrix, np.inf)
        if unless_equal:
            allowed[keys[0][:, None] == keys[1]] = np.inf
        order = np.argsort(allowed, kind="stable")[:, :k]
        expected = np.take_along_axis(allowed, order, 1)
        found = _find.nearest(job, k, 1, max_distance=limit, unless_equal=unless_equal)
        np.testing.assert_array_equal(found[0], expected)
        np.testing.assert_array_equal(found[1], np.where(np.isfinite(expected), order, -1))
    for limit in (radius, np.inf):
        near = _find.within(job, limit, 1).tocoo()
        expected = np.nonzero((matrix <= limit) & np.isfinite(matrix))
        np.testing.assert_array_equal(near.coords, expected)
        np.testing.assert_array_equal(near.data, matrix[expected])


def distances(costs):
    return lambda engine, x, y: engine.distances(x, y, costs)


def sums(costs):
    return lambda engine, x, y: engine.sums(x, y, costs, 0.7)


def scaled(costs, factor, **options):
    return el.EditCosts(costs.alphabet, factor * costs.matrix, **options)


def mutants(rng, text, count):
    """Copies of a text with runs of symbols put in or left out, which strain a band."""
    copies = []
    for _ in range(count):
        copy = text
        for at, cut in rng.integers((len(text), 6), size=(rng.integers(6), 2)):
            copy = copy[:at] + random_strings(rng, "abcd", 1, 0, 5)[0] + copy[at + cut :]
        copies.append(copy)
    return copies


@pytest.mark.parametrize(("forbidden", "free"), [(0, 0), (0.3, 0), (0, 0.3), (0.3, 0.2), (0.9, 0)])
@pytest.mark.parametrize("size", [150, 600])
def test_random_asymmetric_costs_with_zeros_and_infinities(rng, forbidden, free, size):
    queries, corpus = (random_strings(rng, "abc", n, 0, 9) for n in (12, size))
    for _ in range(2):
        check(queries, corpus, distances(random_costs(rng, "abc", forbidden=forbidden, free=free)))


@pytest.mark.parametrize("factor", [0, 1e-300, 1e-9, 0.1, 1, 1e12])
def test_ties_at_any_scale(rng, factor):
    costs = el.EditCosts("ab", factor * rng.integers(1, 4, (3, 3)) * (1 - np.eye(3)))
    check(*(random_strings(rng, "ab", n, 0, 8) for n in (10, 400)), distances(costs))


@pytest.mark.parametrize("gap_open", [0, 1.5])
def test_bands_and_early_exits_on_long_similar_sequences(rng, gap_open):
    [text] = random_strings(rng, "abcd", 1, 110, 110)
    corpus = mutants(rng, text, 200) + random_strings(rng, "abcd", 300, 0, 130)
    for costs in (random_costs(rng, "abcd"), el.EditCosts("abcd", 1 - np.eye(5))):
        check(mutants(rng, text, 6), corpus, distances(scaled(costs, 1, gap_open=gap_open)))


def test_large_alphabets_and_unknown_symbols(rng):
    tokens = [rng.integers(90, size=n).tolist() for n in rng.integers(7, size=330)]
    known = scaled(random_costs(rng, range(70)), 1, unknown=0.8)
    sparse = el.EditCosts.from_dict({(k, k + 1): 0.1 for k in range(2000)}, default=0.9)
    for costs in (known, sparse, UNIT):
        check(tokens[:30], tokens[20:], distances(costs))


@pytest.mark.parametrize(("factor", "forbidden"), [(0.3, 0), (5, 0), (5, 0.3), (70, 0)])
def test_sums_over_alignments(rng, factor, forbidden):
    costs = scaled(random_costs(rng, "abc", forbidden=forbidden), factor)
    check(*(random_strings(rng, "abc", n, 0, 8) for n in (8, 300)), sums(costs))


def test_sums_over_long_alignments(rng):
    corpus = mutants(rng, "abdca" * 14, 140) + random_strings(rng, "abcd", 160, 30, 90)
    costs = el.EditCosts("abcd", 0.1 + 6 * (1 - np.eye(5)))
    check(corpus[:4], corpus[2:], sums(costs))


def test_frozen_scripts_and_wrapped_scores(rng):
    costs = random_costs(rng, "abc")
    even = el.EditCosts("abc", costs.matrix + costs.matrix.T)
    for scorer in (
        lambda engine, x, y: engine.fixed_scripts(x, y, costs),
        lambda engine, x, y: engine.best_paths(x, y, costs, 0.4),
        lambda engine, x, y: Rescaled(engine.sums(x, y, costs, 0.4), factor=0.3, shift=-9),
        lambda e, x, y: BothWays(e.fixed_scripts(x, y, even), e.fixed_scripts(y, x, even)),
    ):
        check(*(random_strings(rng, "abc", n, 0, 8) for n in (10, 300)), scorer)


@pytest.mark.parametrize(("factor", "free"), [(1, 0), (1, 0.5), (1e-300, 0), (1e12, 0), (0, 0)])
def test_normalised_scores(rng, factor, free):
    """Free gaps and empty items have no size, and sums and frozen scripts may be cut at 0 or 1."""
    costs = scaled(random_costs(rng, "abc", free=free), factor)
    queries, corpus = (random_strings(rng, "abc", n, 0, 8) for n in (12, 400))
    for inner in distances(costs), sums(costs), lambda e, x, y: e.fixed_scripts(x, y, costs):
        check(queries, corpus, lambda e, x, y, inner=inner: e.normalized(inner(e, x, y), costs))


@pytest.mark.parametrize("method", [None, "infix"])
def test_scores_divided_by_one_length_tie_often(rng, method):
    queries, corpus = (random_strings(rng, "ACGT", n, 0, 9) for n in (12, 400))
    for a, b in (1, 0), (0, 1):

        def scorer(engine, x, y, a=a, b=b):
            return Normalized(engine.distances(x, y, UNIT), a * x.sizes, b * y.sizes)

        check(queries, corpus, scorer, method, "both")


@pytest.mark.parametrize("spread", [0, 1, 50])
def test_priors(rng, spread):
    queries, corpus = (random_strings(rng, "abc", n, 0, 9) for n in (12, 500))
    costs, priors = random_costs(rng, "abc", forbidden=0.2), spread * rng.integers(7, size=500) / 3
    for inner in distances(UNIT), distances(costs), sums(scaled(costs, 5)):
        check(queries, corpus, lambda *job, inner=inner: WithPriors(inner(*job), priors))


@pytest.mark.parametrize("most_entries", [2**24, 100])  # with which queries share their costs
@pytest.mark.parametrize("method", [None, "suffix"])
def test_rules(rng, monkeypatch, method, most_entries):
    monkeypatch.setattr(_rule_bounds, "_MOST_ENTRIES", most_entries)
    queries, corpus = ["", *random_strings(rng, "abcz", 12, 0, 9)], mutants(rng, "abcab", 300)
    for options in {}, {"forbidden": 0.4}, {"free": 0.3}:
        costs = rich_costs(rng, "rules swap context", **options)[0]
        check(queries, corpus, distances(costs), method)
    check(queries, corpus, lambda e, x, y: e.normalized(e.distances(x, y, costs), costs), method)


@pytest.mark.portable
@pytest.mark.parametrize("strand", ["forward", "both"])
@pytest.mark.parametrize("method", [None, "infix", "prefix", "suffix"])
def test_stretches_and_strands(rng, method, strand):
    queries, corpus = random_strings(rng, "ACGT", 9, 0, 14), random_strings(rng, "ACGT", 300, 0, 45)
    costs = random_costs(rng, "ACGT")
    for scorer in (
        distances(UNIT),
        distances(costs),
        distances(scaled(costs, 1, gap_open=0.9)),
        distances(random_costs(rng, "ACGT", forbidden=0.3, free=0.2)),
        sums(scaled(costs, 5)),
        sums(random_costs(rng, "ACGT", free=0.5)),
        lambda engine, x, y: engine.fixed_scripts(x, y, costs),
        lambda engine, x, y: engine.best_paths(x, y, costs, 0.4),
    ):
        check(queries, corpus, scorer, method, strand)


@pytest.mark.parametrize("missing", ["none", "in targets", "in both", "as empty"])
@pytest.mark.parametrize("kinds", ["t", "ttt", "tnt"])
def test_records(rng, monkeypatch, kinds, missing):
    def records(count, shortest):
        texts = (random_strings(rng, "abc", count, low, 5) for low in (1, shortest, shortest))
        columns = [rng.integers(9, size=count) if kind == "n" else next(texts) for kind in kinds]
        return [*map(el.Record, *columns)]

    queries, corpus = (
        records(10, missing in ("none", "in targets")),
        records(300, missing == "none"),
    )
    monkeypatch.setattr(_engines, "RecordEngine", lambda _: RecordEngine(missing != "as empty"))
    own = [(k, s) for k in range(3) for s in (*"abc", "number")]
    for costs in UNIT, random_costs(rng, own), random_costs(rng, own, forbidden=0.2, free=0.2):
        check(queries, corpus, distances(costs))
    costs = random_costs(rng, own)
    check(queries, corpus, lambda e, x, y: e.normalized(e.fixed_scripts(x, y, costs), costs))
    if missing != "in both":  # or else there is no bound
        check(queries, corpus, sums(scaled(costs, 5)))


def random_tree(rng, size):
    nodes = [el.Tree(rng.choice(list("abc")).item())]
    for label in rng.choice(list("abc"), size - 1).tolist():
        keep = rng.integers(len(nodes) + 1)
        nodes[keep:] = [el.Tree(label, nodes[keep:])]
    return el.Tree("a", nodes)


@pytest.mark.parametrize("method", ["general", "selkow"])
def test_trees(rng, method):
    trees = [random_tree(rng, size) for size in rng.integers(1, 9, 220)]
    costs = random_costs(rng, "abc")
    scorers = [
        distances(UNIT),
        distances(random_costs(rng, "abc", forbidden=0.2, free=0.2)),
        lambda engine, x, y: engine.fixed_scripts(x, y, costs),
    ]
    for scorer in scorers + [sums(scaled(costs, 5))] * (method == "general"):
        check(trees[:8], trees[5:], scorer, method)


@pytest.mark.parametrize("options", [{}, {"normalize": True}, {"weights": np.arange(1, 3001) ** 3}])
def test_few_pairs_get_their_true_score(rng, monkeypatch, options):
    scored, rescore = [], Scorer.rescore
    monkeypatch.setattr(Scorer, "rescore", lambda *job: scored.extend(job[1]) or rescore(*job))
    queries, corpus = (random_strings(rng, "abcdefgh", n, 5, 12) for n in (20, 3000))
    el.nearest(queries, corpus, random_costs(rng, "abcdefgh"), k=3, **options)
    assert 3 * 20 <= len(scored) <= 20 * 20


@pytest.mark.oldest
@pytest.mark.portable
def test_every_entry_of_the_lanes_table_is_reached():
    alphabet = [chr(code) for code in range(65, 96)]
    corpus = [a + b for a in alphabet for b in alphabet]
    np.testing.assert_array_equal(el.nearest(corpus[::7], corpus)[1][:, 0], range(0, 961, 7))


def test_sums_of_a_few_short_queries_round_as_those_of_many(rng):
    alphabet = "abcdefghijklmnopqrstuvwxyz"
    queries, corpus = (random_strings(rng, alphabet, n, 2, 4) for n in (30, 300))
    check(queries, corpus, sums(scaled(random_costs(rng, alphabet), 5)))
