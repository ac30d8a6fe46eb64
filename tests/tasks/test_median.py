import itertools
import re

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from scipy.stats import entropy

import editlearn as el
from tests.learners.test_channels import noisy
from tests.oracles import random_strings
from tests.tasks.test_clustering import mutated


def test_the_median_of_noisy_copies_is_their_original(rng):
    [original] = random_strings(rng, "ACGT", 1, 80, 90)
    copies = [mutated(rng, original, 10) for _ in range(25)]
    assert original not in copies
    assert el.median(copies) == original
    assert el.median(list(map(tuple, copies))) == tuple(original)


@pytest.mark.parametrize("costs", [None, el.EditCosts.from_dict({("a", "b"): 0.2, (None, "a"): 3})])
def test_small_medians_are_nearly_always_the_best_of_all_strings(rng, costs):
    every = ["".join(letters) for n in range(7) for letters in itertools.product("ab", repeat=n)]
    best = 0
    for _ in range(30):
        X = random_strings(rng, "ab", 5, 0, 5)
        totals = dict(zip(every, el.pairwise_distances(X, every, costs).sum(axis=0), strict=True))
        found = totals[el.median(X, costs)]
        assert found <= min(totals[x] for x in X)
        best += found <= min(totals.values()) + 1e-9
    assert best >= 27


def test_the_median_of_trees_is_their_medoid():
    trees = list(map(el.Tree.from_brackets, ["{a}", "{a{b}}", "{a{b}{c}}"]))
    assert el.median(trees) is trees[1]
    assert el.median(["", ""]) == ""


@pytest.fixture(scope="module")
def pairs():
    rng = np.random.default_rng(1)
    return [(noisy(rng, text, 0.4), text) for text in random_strings(rng, "ACGT", 300, 20, 30)]


@pytest.mark.parametrize("gap_open", [None, "learn"])
def test_under_a_model_it_is_nearly_always_the_likeliest_of_all_strings(rng, gap_open):
    given = [("abab", "abab")] * 6 + [("aa", "abba"), ("ab", "bb"), ("baab", "bab"), ("b", "ab")]
    model = el.StochasticEditDistance(gap_open=gap_open, smoothing=0.2).fit_pairs(given)
    every = ["".join(letters) for n in range(8) for letters in itertools.product("ab", repeat=n)]
    best = 0
    for template in random_strings(rng, "ab", 30, 4, 5):
        X = model.sample([template] * 4, random_state=rng)
        prior = entropy(["".join(X).count(symbol) for symbol in "ab"]) * np.array(
            [*map(len, every)]
        )
        totals = model.pairwise(X, every).sum(axis=0) + prior
        best += totals[every.index(el.median(X, model))] <= totals.min() + 1e-9
    assert best >= 26


def test_a_model_of_the_errors_leaves_fewer_than_unit_costs(rng, pairs):
    templates = random_strings(rng, "ACGT", 40, 100, 100)
    groups = [[noisy(rng, template, 0.4) for _ in range(3)] for template in templates]

    def left(costs):
        found = (el.median(group, costs) for group in groups)
        return sum(map(Levenshtein.distance, found, templates))

    affine, unit = el.StochasticEditDistance(gap_open="learn").fit_pairs(pairs), left(None)
    assert left(affine) == left(affine.costs_) < 0.9 * unit
    assert left(el.StochasticEditDistance().fit_pairs(pairs)) < unit


@pytest.mark.parametrize("items", [["ACGT"], ["NN", "NN"], ["", ""], ["ANT", "ANT", ""]])
def test_a_model_keeps_what_the_items_agree_on(pairs, items):
    assert el.median(items, el.StochasticEditDistance().fit_pairs(pairs[:50])) == items[0]


def test_repeated_items_count_each_time():
    assert el.median(["abcd"] * 3 + ["abxd", "abxde"]) == "abcd"


def test_more_tokens_than_an_edit_may_bring_in():
    original = [*range(600)]
    copies = [[*original[:k], -k, *original[k + 1 :]] for k in (10, 100, 200)]
    assert el.median(copies) == original


def test_forbidden_edits_are_not_made():
    only_shorter = el.EditCosts.from_dict({(s, None): 1 for s in "abc"}, default=np.inf)
    assert el.median(["abc", "abc", "ac"], only_shorter) == "ac"


def test_rules_leave_fewer_edits_where_errors_depend_on_context(rng):
    def copy(text):
        text = re.sub("GAT", lambda _: "GT" if rng.random() < 0.45 else "GAT", text)
        return noisy(rng, text, 0)

    pairs = [(copy(text), text) for text in random_strings(rng, "ACGT", 3000, 8, 10)]
    templates = ["GAT".join(random_strings(rng, "ACGT", 4, 10, 14)) for _ in range(30)]
    groups = [[copy(template) for _ in range(5)] for template in templates]
    plain, rules = (
        sum(map(Levenshtein.distance, (el.median(group, model) for group in groups), templates))
        for model in (
            el.StochasticEditDistance().fit_pairs(pairs),
            el.ContextEditDistance().fit_pairs(pairs),
        )
    )
    assert rules < 0.8 * plain


def test_a_symbol_that_no_reference_had_does_not_outvote_the_rest():
    pairs = [("modern", "modern")] * 300 + [("mod~rn", "modern")] * 5
    model = el.StochasticEditDistance().fit_pairs(pairs)
    assert el.median(["modern", "modern", "m~dern"], model) == "modern"


def test_a_gap_that_few_pairs_did_not_show_does_not_outvote_the_rest():
    pairs = [("moern", "modern"), *[("modern", "modern")] * 30]
    model = el.StochasticEditDistance().fit_pairs(pairs)
    assert el.median(["moern", "moern", "modern"], model) == "moern"
