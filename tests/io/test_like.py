"""A model carries the reading of its training file into Python."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import editlearn as el
from tests.shapes.glyphs import write_folder

RELEASED = Path(__file__).parents[1] / "released" / "files"
WORDS = "text,label\nred hat,a\nred cap,a\nblue sky,b\nblue sea,b\n"
TREES = "tree\tlabel\n" + "".join(f'<p k="{k}">{k}</p>\t{k}\n' for k in "aabb")


@pytest.mark.parametrize(
    ("content", "flags", "options"),
    [
        (WORDS, ["--tokens"], {}),
        (WORDS, ["--ignore-case"], {}),
        (WORDS, [], {"ignore_case": True}),
        (WORDS, [], {"tokens": True}),
        (TREES, ["--xml-attributes"], {}),
        ("sequence,label\n" + "ACGTACGT,a\nacgtacgt,b\n" * 2, ["--keep-case"], {}),
        ("sequence,label\n" + "ACGTACGT,a\nACGUACGU,b\n" * 2, ["--keep-u"], {}),
        ("sequence,label\n" + "ACGTACGT,a\nACGT--ACGT,b\n" * 2, ["--keep-gaps"], {}),
    ],
    ids=range(8),
)
def test_items_are_read_like_the_models_or_refused(editlearn, content, flags, options):
    Path("data").write_text(content)
    assert editlearn("fit", "data", "-o", "m", "--method", "unit", *flags)[0] == 0
    el.save(el.load("m"), "again")
    for model in el.load("m"), el.load("again"), pickle.loads(pickle.dumps(el.load("m"))):
        data = el.read_dataset("data", like=model)
        assert model.predict(data.items).tolist() == data.labels
        assert el.read_dataset("data", like="m") == el.read_dataset("data", like=data) == data
        with pytest.raises(el.InputError, match="like=model"):
            model.predict(el.read_dataset("data", **options).items)


@pytest.mark.parametrize("method", ["auto", "unit", "lmnn"])
def test_reordered_columns(editlearn, rng, method):
    rows = [(k % 2 * 9 + rng.random(), rng.random(), "xy"[k % 2]) for k in range(40)]
    Path("ab.csv").write_text("a,b,label\n" + "".join(f"{a},{b},{y}\n" for a, b, y in rows))
    Path("ba.csv").write_text("b,a,label\n" + "".join(f"{b},{a},{y}\n" for a, b, y in rows))
    assert editlearn("fit", "ab.csv", "-o", "m", "--method", method)[0] == 0
    el.save(el.load("m"), "again")
    data = el.read_dataset("ba.csv", like=(model := el.load("again")))
    assert model.score(data.items, data.labels) == 1
    with pytest.raises(el.InputError, match=r"features=\['b', 'a'\].*like=model"):
        model.predict(el.read_dataset("ba.csv").items)


def test_glyphs_of_a_new_model_need_no_option(editlearn):
    write_folder("known", [-4, 0, 4])
    editlearn("fit", "known", "-o", "m", "--method", "unit")
    data = el.read_dataset("known")
    assert el.load("m").score(data.items, data.labels) == 1


def test_a_released_model_keeps_the_largest_outline(tmp_path):
    el.save(el.load(RELEASED / "glyphs.model"), tmp_path / "again")
    for model in el.load(RELEASED / "glyphs.model"), el.load(tmp_path / "again"):
        data = el.read_dataset(RELEASED / "glyphs.zip", like=model)
        assert data == el.read_dataset(RELEASED / "glyphs.zip", outlines="largest")
        assert len(model.predict(data.items)) == len(data)
        with pytest.raises(el.InputError, match="outlines='largest'"):
            model.predict(el.read_dataset(RELEASED / "glyphs.zip").items)


def test_a_fit_in_python_notes_the_reading_and_a_second_forgets_it(read, tmp_path):
    data = read(WORDS, tokens=True, ignore_case=True)
    model = el.NeighborsClassifier(n_neighbors=1).fit(data.items, data.labels)
    el.save(model, tmp_path / "m")
    for like in model, tmp_path / "m":
        assert read("blue  sun", like=like).items == [["BLUE", "SUN"]]
    assert read("blue  sun", like=model, keep_case=True).items == [["blue", "sun"]]
    model.fit(["red", "blue"], ["a", "b"])
    assert model.predict(read("blue  sun", like=model).items) == np.array(["b"])


def test_like_is_checked(read):
    with pytest.raises(el.InputError, match="like must be a model"):
        read(WORDS, like={"tokens": True})
