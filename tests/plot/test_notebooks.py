import pytest
from lxml import html

import editlearn as el
from editlearn.display._text import fold
from tests.plot.common import AWKWARD_LABELS, texts


def shown(value):
    return html.fromstring(value._repr_html_())


def test_costs_are_a_table():
    view = shown(el.EditCosts(["<b>", " "], [[0, 1, 2], [3, 0, float("inf")], [5, 6, 0]]))
    assert [texts(row, "*") for row in view.iter("tr")] == [
        ["", "gap", "<b>", "' '"],
        ["gap", "", "1.00", "2.00"],
        ["<b>", "3.00", "0.00", "inf"],
        ["' '", "5.00", "6.00", "0.00"],
    ]


@pytest.mark.parametrize("make", [list, lambda labels: el.Tree("r", map(el.Tree, labels))])
def test_scripts_keep_labels_as_text(make):
    view = shown(el.edit_script(make([*AWKWARD_LABELS, "z"]), make(["z"])))
    deleted = view.xpath("//*[@class='delete']")
    assert [part.text for part in deleted] == AWKWARD_LABELS
    assert "mathjax_ignore" in view.classes


def test_a_long_script_stays_short():
    view = shown(el.edit_script("a" * 500 + "b", "a" * 500))
    assert texts(view, "//*[@class='skipped']") == ["480 matches"]
    view = shown(el.edit_script("a" * 2000, ""))
    assert texts(view, "//*[@class='skipped']") == ["and 500 more steps"]


def test_folding_loses_no_row_and_hides_nothing_near_a_change(rng):
    for size in range(60):
        changed = rng.random(size) < 0.1
        runs = fold(changed, 2)
        assert [row for _, rows in runs for row in rows] == list(range(size))
        hidden = [row for is_hidden, rows in runs if is_hidden for row in rows]
        assert not any(changed[max(row - 2, 0) : row + 3].any() for row in hidden)
