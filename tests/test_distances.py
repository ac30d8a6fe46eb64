"""The five verbs: worked examples, known traps, and bad input."""

import math
import pickle
import unicodedata

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import editlearn as el
from tests.oracles import random_costs, random_strings

priced = el.EditCosts.from_dict
INF = math.inf

EXAMPLES = {
    "unit costs": ("abb", "aa", None, 2),
    "dear deletion": (
        "abb", "aa", priced({("a", None): 2, ("b", None): 10, ("a", "b"): 4}, symmetric=True), 10,
    ),
    "left border sums deletions": ("xab", "ab", priced({("x", None): 0.25}), 0.25),
    "top border sums insertions": ("", "ab", priced({(None, "a"): 0.5, (None, "b"): 2}), 2.5),
    "fractions survive": ("a", "b", priced({("a", "b"): 0.5}), 0.5),
    "dear substitution": ("cat", "bat", priced({("c", "b"): 9}), 2),
    "a symbol is edited once": ("", "c", priced({(None, "c"): 4, ("a", "c"): 1}), 4),
    "chains on request": ("", "c", priced({(None, "c"): 4, ("a", "c"): 1}).closure(), 2),
    "matches may cost": ("aa", "aa", priced({("a", "a"): 0.25}), 0.5),
    "dear match": ("a", "a", priced({("a", "a"): 3}), 2),
    "forbidden substitution": ("a", "b", priced({("a", "b"): INF}), 2),
    "forbidden deletion": ("a", "", priced({("a", None): INF}), INF),
    "characters, not bytes": ("né", "nè", None, 1),
    "beyond the basic plane": ("a😀", "a", None, 1),
    "no normalisation unasked": ("\u00e9", "e\u0301", None, 2),
    "normalised by the user": ("\u00e9", unicodedata.normalize("NFC", "e\u0301"), None, 0),
    "lone surrogate": ("a\ud800", "a", None, 1),
    "no symbol is a gap": ("a-$", "a", None, 2),
    "NUL is a symbol": ("a\0", "a", None, 1),
    "tokens stay apart": (["ab", "c"], ["a", "bc"], None, 2),
    "a letter is not its code": (["a"], [97], None, 1),
    "no wrap at 256": ("a" * 300, "", None, 300),
    "no wrap with whole costs": ("a" * 300, "b" * 300, priced({("a", "b"): 2}), 600),
    "empty": ("", "", None, 0),
    "bytes": (b"kitten", b"sitting", priced({("k", "s"): 0.5}), 2.5),
    "tuples": ((1, (2, 3)), (1,), None, 1),
    "price for unknown symbols": ("ANN", "AN", el.EditCosts("A", [[0, 1], [1, 0]], unknown=7), 7),
}  # fmt: skip


@pytest.mark.parametrize(("a", "b", "costs", "expected"), EXAMPLES.values(), ids=EXAMPLES)
def test_every_verb_gives_the_worked_result(a, b, costs, expected):
    assert el.distance(a, b, costs) == expected
    script = el.edit_script(a, b, costs)
    assert (script.cost, script.apply(a)) == (expected, b)
    assert el.paired_distances([a], [b], costs).tolist() == [expected]
    for rows, columns in [(1, 1), (20, 20), (40, 2), (2, 300)]:
        for dtype in (np.float64, np.float32):
            found = el.pairwise_distances([a] * rows, [b] * columns, costs, dtype=dtype)
            assert found.dtype == dtype
            assert found.tolist() == [[expected] * columns] * rows
    distances, indices = el.nearest([a], [b, b], costs)
    assert (distances.item(), indices.item()) == (expected, 0 if expected < INF else -1)


def test_asymmetric_costs_are_not_mirrored():
    costs = priced({("a", None): 3, ("b", None): 3})
    assert el.pairwise_distances(["a", "ab"], costs=costs).tolist() == [[0, 1], [3, 0]]


def test_a_dear_substitution_shows_as_two_edits():
    script = el.edit_script("cat", "bat", priced({("c", "b"): 9}))
    assert sorted(step.kind for step in script.edits) == ["delete", "insert"]


def test_a_script_refuses_another_source():
    with pytest.raises(el.InputError, match="not made for 'cut'"):
        el.edit_script("cat", "bat").apply("cut")


def test_normalised_distance():
    assert el.distance("", "", normalize=True) == 0
    assert el.distance("ab", "", normalize=True) == 1
    assert el.distance("ab", "ac", priced({("b", None): 2}), normalize=True) == 1 / 5
    with pytest.raises(el.InputError, match="forbid"):
        el.distance("a", "a", priced({("a", None): INF}), normalize=True)


def test_every_kind_of_sequence_and_collection():
    kinds = ["ACG", b"ACG", Seq("ACG"), SeqRecord(Seq("ACG")), list("ACG"), np.array(list("ACG"))]
    assert el.pairwise_distances(kinds, ["AG"]).ravel().tolist() == [1] * len(kinds)
    items = ["007", "010"]
    frozen = np.array(items, object)
    frozen.flags.writeable = False
    series, frame = pd.Series(items, index=[5, 3]), pd.DataFrame({"code": items})
    for collection in (tuple(items), np.array(items), frozen, series, frame, iter(items)):
        assert el.pairwise_distances(collection).tolist() == [[0, 2], [2, 0]]


def test_empty_collections():
    assert el.pairwise_distances([], ["a"]).shape == (0, 1)
    assert el.pairwise_distances(["a"], []).shape == (1, 0)
    assert el.paired_distances([], []).shape == (0,)
    assert [part.tolist() for part in el.nearest(["a"], [])] == [[[INF]], [[-1]]]


def test_the_cutoff_uses_the_real_costs():
    costs = priced({("x", None): 0.125})
    distances, indices = el.nearest(["abxxxx"], ["ab"], costs, max_distance=1)
    assert (distances.item(), indices.item()) == (0.5, 0)


@pytest.mark.parametrize("copies", [1, 50])
def test_the_cutoff_is_on_the_computed_float(copies):
    queries, corpus, costs = ["aaa"] * copies, ["bbb"] * copies, priced({}, default=0.1)
    assert el.nearest(queries, corpus, costs, max_distance=0.3)[1].max() == -1
    assert el.nearest(queries, corpus, costs, max_distance=0.1 + 0.1 + 0.1)[1].min() == 0


@pytest.mark.parametrize(("k", "limit"), [(1, None), (7, None), (40, 1.5), (5000, 2.0)])
@pytest.mark.parametrize("unit", [True, False])
def test_nearest_is_the_filtered_and_sorted_matrix(rng, k, limit, unit):
    costs = None if unit else random_costs(rng, "abc", forbidden=0.2, free=0.2)
    queries, corpus = random_strings(rng, "abc", 30, 0, 6), random_strings(rng, "abc", 4500, 0, 6)
    full = el.pairwise_distances(queries, corpus, costs)
    full = np.pad(full, ((0, 0), (0, k)), constant_values=INF)
    full[full > (limit or INF)] = INF
    order = np.argsort(full, kind="stable")[:, :k]
    expected = np.take_along_axis(full, order, 1)
    distances, indices = el.nearest(queries, corpus, costs, k=k, max_distance=limit, n_jobs=2)
    np.testing.assert_array_equal(distances, expected)
    np.testing.assert_array_equal(indices, np.where(expected < INF, order, -1))


DNA = el.EditCosts("ACGT", 1 - np.eye(5))
BAD_CALLS = {
    r"X\[1\] has 'N' at position 2": lambda: el.pairwise_distances(["AC", "ACNT"], costs=DNA),
    r"corpus\[0\] has 'a'.*case counts": lambda: el.nearest(["AC"], ["acgt"], DNA),
    r"b has 'N' at position 2.*unknown=": lambda: el.distance("A", "ACNT", DNA),
    r"a has 'N'": lambda: el.edit_script("N", "A", DNA),
    r"X\[1\] is missing \(nan\)": lambda: el.pairwise_distances(["a", math.nan]),
    r"Y\[1\] is missing": lambda: el.pairwise_distances(["a"], pd.array(["a", None], "string")),
    r"a is missing \(None\)": lambda: el.distance(None, "a"),
    r"X\[0\] has a missing value, None, at position 1": lambda: el.pairwise_distances([[1, None]]),
    r"X\[1\] is 7, of type int": lambda: el.pairwise_distances(["a", 7]),
    r"X\[0\] is text.*X\[1\] is a list": lambda: el.pairwise_distances(["to be", ["to", "be"]]),
    r"a has \[1\] at position 0, which is not hashable": lambda: el.distance([[1]], [1]),
    r"X is a single string": lambda: el.pairwise_distances("abc"),
    r"queries is a single string": lambda: el.nearest(Seq("AC"), ["AC"]),
    r"ordered collection": lambda: el.pairwise_distances({"a", "b"}),
    r"shape \(1, 2\)": lambda: el.pairwise_distances(np.array([["x", "y"]])),
    r"X has 2 items and Y has 1": lambda: el.paired_distances(["a", "b"], ["a"]),
    r"must be an EditCosts": lambda: el.distance("a", "b", {("a", "b"): 1}),
    r"costs=costs": lambda: el.pairwise_distances(["A"], DNA),
    r"For sequences, method .* not 'selkow'": lambda: el.distance("a", "b", method="selkow"),
    r"k must be": lambda: el.nearest(["a"], ["b"], k=0),
    r"max_distance must be": lambda: el.nearest(["a"], ["b"], max_distance=math.nan),
    r"n_jobs must be": lambda: el.pairwise_distances(["a"], n_jobs=0),
    r"dtype must be": lambda: el.pairwise_distances(["a"], dtype=int),
    r"GiB.*Use nearest": lambda: el.pairwise_distances([""] * 1_000_000),
}  # fmt: skip


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_input_is_named(message):
    with pytest.raises(el.InputError, match=message):
        BAD_CALLS[message]()


def test_progress_is_drawn_only_on_request(capsys):
    el.pairwise_distances(["a", "b"])
    assert capsys.readouterr() == ("", "")
    el.pairwise_distances(["a", "b"], progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "100%" in err


@pytest.mark.parametrize(
    ("b", "edits", "message"),
    [(["to", "be"], {}, "token 'to'"), ("be", {("t", ""): 0.1}, "symbol ''.*None for a gap")],
)
def test_text_beside_symbols_that_no_character_can_equal_warns(b, edits, message):
    with pytest.warns(UserWarning, match=message):
        el.distance("to be", b, priced(edits))
    with pytest.warns(UserWarning, match=message):
        el.nearest(["to be"], [b], priced(edits))


@pytest.mark.parametrize(
    ("call", "argument", "index"),
    [
        (lambda: el.pairwise_distances(["a"], ["b", None]), "Y", 1),
        (lambda: el.nearest([["a"], ["b"], ["X[7]", {}]], [["a"]]), "queries", 2),
        (lambda: el.Index(["a", "ab"], el.EditCosts("a", np.ones((2, 2)))), "corpus", 1),
        (lambda: el.GESL().fit_pairs([("a", "b"), ("c", 5)]), "pairs", 1),
        (lambda: el.GESL().fit(["a", "b", "c"], [0, 1, None]), "y", 2),
        (lambda: el.distance("a", 5), "b", None),
        (lambda: el.nearest(["a"], ["a"], k=0), None, None),
    ],
)
def test_errors_carry_the_argument_and_the_index(call, argument, index):
    with pytest.raises(el.InputError) as caught:
        call()
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.argument, error.index, str(error)) == (argument, index, str(caught.value))
