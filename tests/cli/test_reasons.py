import json
import shutil
from pathlib import Path

import pytest

import editlearn as el
from tests.oracles import SAMPLES

OLD = Path(__file__).parents[1] / "io" / "models_v2" / "SparseSimilarityClassifier.model"
STEMS = "walk", "talk", "jump", "bang", "look", "call"
ROWS = [(f"<i>{stem[0]}{end}", f"<u>{end}", stem + end) for stem in STEMS for end in ("ed", "ing")]


def fit(editlearn, method="sparse"):
    Path("t.tsv").write_text("\n".join(map("\t".join, [("id", "label", "word"), *ROWS])))
    assert editlearn("fit", "t.tsv", "-o", "m", "--method", method)[0] == 0


def test_show_gives_every_landmark_with_its_id_class_and_weight(editlearn):
    fit(editlearn)
    model, printed = el.load("m"), editlearn("show", "m", "--report", "m.html")[1]
    listed = json.loads(editlearn("show", "m", "--json")[1])["landmarks"]
    page = Path("m.html").read_text(encoding="utf-8")
    weights = dict(zip(model.landmarks_, model.coef_[0], strict=True))
    assert sorted(each["item"] for each in listed) == sorted(weights)
    for id, label, item, (first, second) in map(dict.values, listed):
        assert (id, label, item) in ROWS
        assert -first == second == weights[item]
        assert f"{abs(second):+.2f} {id} {item}" in " ".join(printed.split())
        assert f"{abs(second):+.2f}</b><div>{item}" in page
    assert "<i>" not in page
    assert "<u>" not in page
    assert f"holds {len(ROWS)} training items" in " ".join(printed.split())  # to know junk


def test_an_old_model_is_shown_and_explained_without_classes(editlearn):
    shutil.copy(OLD, "m")
    assert "no known class" in " ".join(editlearn("show", "m")[1].split())
    [row] = json.loads(editlearn("predict", "m", "-", "--explain", "--json", stdin="walked")[1])
    assert {part["class"] for part in row["landmarks"]} == {None}


@pytest.mark.parametrize("method", ["sparse", "unit", "auto", "lmnn"])
def test_a_page_explains_the_first_items_and_leaves_the_table_alone(editlearn, method):
    fit(editlearn, method)
    words = "\n".join(["w<b>ing", *["ringing"] * 50])
    printed = editlearn("predict", "m", "-", "--report", "why.html", stdin=words)[1]
    assert printed == editlearn("predict", "m", "-", stdin=words)[1]
    page = Path("why.html").read_text(encoding="utf-8")
    assert "The first 50 of 51 items" in page
    assert page.count("Class &#x27;&lt;u&gt;ing") == 50
    assert not any(raw in page for raw in ("<i>", "<u>", "<b>ing"))


@pytest.mark.parametrize(
    ("name", "drawn"), [("digits_freeman.tsv", "<polyline"), ("glycans_kingdom.trees.tsv", "└ ")]
)
def test_contours_and_trees_are_drawn(editlearn, name, drawn):
    Path("t.tsv").write_text("\n".join((SAMPLES / name).read_text().splitlines()[:61]))
    editlearn("fit", "t.tsv", "-o", "m", "--method", "sparse")
    editlearn("show", "m", "--report", "m.html")
    editlearn("predict", "m", "t.tsv", "--report", "why.html")
    assert drawn in Path("m.html").read_text(encoding="utf-8")
    assert drawn.replace("└ ", 'class="sides') in Path("why.html").read_text(encoding="utf-8")


def test_a_page_needs_landmarks_and_replaces_no_input(editlearn):
    fit(editlearn, "unit")
    assert "has no landmarks" in editlearn("show", "m", "--report", "m.html")[2]
    assert editlearn("predict", "m", "t.tsv", "--report", "t.tsv")[0] != 0
    assert Path("t.tsv").read_text().startswith("id")
