import csv

import pytest
from rapidfuzz.distance import Levenshtein

import editlearn as el

TABLE = "<table><tr>{}</tr></table>"


def test_texts_and_values_cost_their_normalised_distance(rng):
    words = ["".join(rng.choice(list("abc"), size)) for size in rng.integers(1, 9, 12)]
    trees = [el.Tree.from_xml(f"<p x='{word}' y='{word}'>{word}</p>") for word in words]
    costs = el.text_costs(trees)
    for a, b in zip(words, words[::-1], strict=True):
        expected = pytest.approx(Levenshtein.normalized_distance(a, b))
        assert costs[f'"{a}"', f'"{b}"'] == costs[f"@x={a}", f"@x={b}"] == expected
        assert costs[f"@x={a}", f"@y={a}"] == costs[f'"{a}"', "p"] == costs[f'"{a}"', None] == 1


def test_a_near_miss_draws_the_right_records_together():
    a, b = map(el.Tree.from_json, [["Amsterdam", "Berlin"], ["Berlim"]])
    letters = el.EditCosts.from_dict({("n", "m"): 0.5})
    script = el.edit_script(a, b, el.text_costs([a, b], letters))
    assert [(edit.source, edit.cost) for edit in script.edits] == [
        ('"Amsterdam"', 1),
        ('"Berlin"', 0.5 / 6),
    ]


def test_bad_input_is_named():
    with pytest.raises(el.InputError, match="list of Trees"):
        el.text_costs(["<p/>"])
    with pytest.raises(el.TooLargeError, match="9,000 distinct texts"):
        el.text_costs([el.Tree.from_json([str(k) for k in range(9000)])])
    with pytest.raises(el.InputError, match="true has no <table>"):
        el.teds(TABLE, "table.html")


@pytest.mark.parametrize(
    ("cells", "expected", "structure"),
    [
        ("<td>ab</td><td><b>c</b></td>", 1, 1),
        ("<td>a<!-- note -->b</td><td colspan='1'><b>c</b></td>", 1, 1),
        ("<td>ab</td><td>c</td>", 1 - (2 / 3) / 4, 1),
        ("<td colspan=2>ab</td><td><b>c</b></td>", 3 / 4, 3 / 4),
        ("<td></td>", 2 / 4, 3 / 4),
    ],
)
def test_teds_of_small_tables(cells, expected, structure):
    true = f"<html><body>{TABLE.format('<td>ab</td><td><b>c</b></td>')}</body></html>"
    assert el.teds(TABLE.format(cells), true) == pytest.approx(expected)
    assert el.teds(TABLE.format(cells), true, structure_only=True) == structure
    assert el.teds("", true) == 0


def test_teds_gives_the_scores_of_pubtabnet(extra_data):
    with open(extra_data / "teds_pubtabnet.pairs.tsv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert len(rows) == 20
    for row in rows:
        assert el.teds(row["source"], row["target"]) == pytest.approx(float(row["label"]), abs=1e-6)
