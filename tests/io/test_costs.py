import csv
import io

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices

import editlearn as el

pytestmark = pytest.mark.oldest


def table(text, **options):
    return el.io.read_costs(io.BytesIO(text.encode()), **options)


def words(rng, alphabet, count=12):
    return ["".join(rng.choice(list(alphabet), rng.integers(1, 9))) for _ in range(count)]


@pytest.mark.parametrize("name", ["costs.csv", "costs.tsv"])
def test_a_table_keeps_every_symbol_and_digit(name, rng, tmp_path):
    symbols = [*"aé7=+-@ ,;\t\n\"'(\\", "", "007", "=1+1", "<gap>", "'a'", 7, -0.5, (1, "a"), b"x"]
    symbols += [el.Edge("="), el.Edge((1, 2)), "Edge"]
    matrix = rng.random((len(symbols) + 1,) * 2) * 10.0 ** rng.integers(-20, 20, len(symbols) + 1)
    matrix[1, 2] = np.inf
    costs = el.EditCosts(symbols, matrix, gap_open=0.1, unknown=1 / 3)
    el.io.write_costs(costs, tmp_path / name)
    assert el.io.read_costs(tmp_path / name) == costs
    with open(tmp_path / name, encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file, delimiter="\t" if name.endswith("tsv") else ",")
        assert not any(cell.startswith(tuple("=+-@\t")) for row in rows for cell in row)


@pytest.mark.parametrize("count", [0, 2000])
def test_no_symbols_or_very_many(count, tmp_path):
    edits = {(f"w{k}", None): k / 7 for k in range(count)}
    costs = el.EditCosts.from_dict(edits, default=2, gap_open=1)
    el.io.write_costs(costs, tmp_path / "c")
    assert el.io.read_costs(tmp_path / "c") == costs
    assert (tmp_path / "c").stat().st_size < 100_000


@pytest.mark.parametrize(
    "text",
    [
        ",<gap>,a,b\n<gap>,0,1,2\na,3,0,0.5\nb,4,5,0\n",
        "My costs\r\n\r\nfrom/to;a;b;-;\r\nb;5;0;4;\r\na;0;0,5;3;\r\n-;1;2;;\r\n",
    ],
)
def test_a_matrix_as_people_write_it(text):
    assert table(text) == el.EditCosts("ab", [[0, 1, 2], [3, 0, 0.5], [4, 5, 0]])


def test_a_list_of_edits():
    expected = el.EditCosts.from_dict({("0", "O"): 0.25, ("-", None): 2, (None, "e"): 3})
    assert table("Cost,Source,Target\n0.25,0,O\n2,-,\n3,<gap>,e\n") == expected


BAD_TABLES = {
    "needs a row and a column <gap>": ",a,b\na,0,1\nb,1,0",
    "line 3: the cost of 'a' -> 'a' is -4.*from_substitution_matrix": ",-,a\n-,0,1\na,1,-4",
    "line 3: the cost of 'a' -> 'a' is empty": ",-,a\n-,0,1\na,1",
    "'a' has a column but no row": ",-,a\n-,0,1",
    "line 4: 'a' has a row already": ",-,a\n-,0,1\na,1,0\na,1,0",
    "'a' heads two columns": ",-,a,a\n",
    "line 3: .* another cost above": "source,target,cost\na,b,1\na,b,2",
    "decimal=": "source;target;cost\na;b;1,250",
}


@pytest.mark.parametrize("message", BAD_TABLES)
def test_bad_tables_are_named(message):
    with pytest.raises(el.InputError, match=message):
        table(BAD_TABLES[message])


@pytest.mark.parametrize("conversion", ["distance", "shift"])
def test_blosum62_gives_biopython_s_scores_by_the_stated_formula(conversion, rng):
    scores = substitution_matrices.load("BLOSUM62")
    aligner = PairwiseAligner(substitution_matrix=scores, open_gap_score=-12, extend_gap_score=-1)
    costs = el.io.from_substitution_matrix("blosum62", gap=1, gap_open=11, conversion=conversion)
    X, Y = words(rng, scores.alphabet), words(rng, scores.alphabet)
    for x, y, found in zip(X, Y, el.paired_distances(X, Y, costs), strict=True):
        own = sum(scores[a, a] if conversion == "distance" else 11 for a in x + y)
        assert found == pytest.approx(own / 2 - aligner.score(x, y))


@pytest.mark.parametrize("gap_open", [0, 1.5])
def test_the_aligner_scores_minus_the_distance(gap_open, rng):
    matrix = 3 * rng.random((4, 4))
    matrix[0], matrix[:, 0] = 0.7, 1.2
    costs = el.EditCosts("abc", matrix, gap_open=gap_open)
    X, Y = words(rng, "abc", 40), words(rng, "abc", 40)
    scores = list(map(el.io.to_aligner(costs).score, X, Y))
    assert scores == pytest.approx(-el.paired_distances(X, Y, costs))


def test_an_aligner_for_tokens():
    costs = el.EditCosts(["new", "york"], [[0, 1, 1], [2, 0, 9], [2, 9, 0]])
    assert el.io.to_aligner(costs).score(["new", "york"], ["york"]) == -2


def test_a_substitution_matrix_there_and_back_through_a_file(rng, tmp_path):
    matrix = rng.random((4, 4))
    matrix[0], matrix[:, 0], matrix[0, 0] = 2, 2, 0
    costs = el.EditCosts("abc", matrix)
    (tmp_path / "scores").write_text(format(el.io.to_substitution_matrix(costs), "%.17g"))
    assert el.io.from_substitution_matrix(tmp_path / "scores", gap=2, conversion="negate") == costs


def test_what_is_not_exact_is_refused():
    with pytest.raises(el.InputError, match=r"deletion of 'b' costs 1 and that of 'a' 2.*letter"):
        el.io.to_aligner(el.EditCosts.from_dict({("a", None): 2, ("a", "b"): 1}))
    with pytest.raises(el.InputError, match="forbid an edit"):
        el.io.to_aligner(el.EditCosts.from_dict({("a", "b"): np.inf}))
    with pytest.raises(el.InputError, match="symbol ' '"):
        el.io.to_substitution_matrix(el.EditCosts.from_dict({("a", " "): 1}))
    with pytest.raises(el.InputError, match=r"negative cost.*'shift'"):
        el.io.from_substitution_matrix("BLOSUM62", gap=1, conversion="negate")
    with pytest.raises(el.InputError, match="nor one of BENNER"):
        el.io.from_substitution_matrix("BLOSUM63", gap=1)
    with pytest.raises(el.InputError, match="a penalty"):
        el.io.from_substitution_matrix("BLOSUM62", gap=-1)


def test_only_the_costs_of_em_keep_their_scale_as_log_odds():
    pairs = [("night", "nite"), ("phone", "fone"), ("graph", "graf"), ("cat", "kat")] * 4
    for model, is_scaled in (el.ContextEditDistance(), True), (el.StochasticEditDistance(), False):
        own, plain = map(el.io.to_log_odds, (model.fit_pairs(pairs), model.costs_))
        assert (np.array_equal(own.matrix, plain.matrix) and own.gap == plain.gap) == is_scaled
