import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.text import Text
from sklearn.model_selection import cross_val_score

import editlearn as el
from editlearn import plot
from editlearn.plot._style import FILLS
from tests.oracles import SAMPLES
from tests.plot.common import AWKWARD_LABELS

pytestmark = pytest.mark.oldest

BAD_FORMULA = r"$\nonsense$"  # matplotlib raises if it tries to typeset this


@pytest.fixture(autouse=True)
def no_screen():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def digits():
    data = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    rows = [k for k, label in enumerate(data.labels) if label in "017"][:48]
    return [data.items[k] for k in rows], [data.labels[k] for k in rows]


def test_the_heat_map_has_sources_as_rows():
    ax = plot.costs(el.EditCosts("ab", [[0, 1, 2], [3, 0, np.inf], [5, 6, 0.5]]))
    assert ax.images[0].get_array().tolist() == [[None, 1, 2], [3, None, None], [5, 6, None]]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["gap", "a", "b"]
    assert [text.get_position() for text in ax.texts if text.get_text() == "∞"] == [(2, 1)]


def test_a_huge_alphabet_shows_its_cheapest_edits():
    costs = el.EditCosts.from_dict({(k, k + 1): 1 / k for k in range(1, 20_000)})
    assert plot.costs(costs).get_xticklabels()[-1].get_text() == "20000"
    assert "19999" in costs._repr_html_()


def test_the_alignment_spells_both_sequences():
    ax = plot.alignment("kitten", "sitting", width=4)
    texts = [text.get_text() for text in ax.texts]
    assert ("".join(texts[::2]), "".join(texts[1::2])) == ("kitten-", "sitting")
    fills = [to_hex(bar.get_facecolor()) for bar in ax.patches]
    assert fills == [FILLS[step.kind] for step in el.edit_script("kitten", "sitting")]
    assert plot.alignment("", "").get_title("left") == "distance 0"


def test_the_tree_mapping_joins_the_nodes_that_stay():
    ax = plot.tree_mapping(*map(el.Tree.from_brackets, ["{f{g{a}}{b}}", "{f{a}{c}}"]))
    labels = {text.get_position(): text.get_text() for text in ax.texts}
    joined = [[labels[tuple(end)] for end in line] for line in ax.collections[0].get_segments()]
    assert joined == [["f", "f"], ["a", "a"], ["b", "c"]]


def test_the_contour_is_the_outline_of_the_image():
    image = np.pad([[1, 0, 0], [1, 0, 0], [1, 1, 1]], 1)
    corners = plot.contour(el.chain_code(image, outlines="largest")).lines[0].get_xydata()
    assert {(1 - y, 1 + x) for x, y in corners} == set(map(tuple, np.argwhere(image)))


def test_the_curves_show_the_models_own_figures(digits):
    em = el.StochasticEditDistance().fit(*digits)
    assert plot.history(em).lines[0].get_ydata() == pytest.approx(em.history_)
    curve = plot.goodness_curve(em, *digits).lines[0]
    assert curve.get_ydata() == pytest.approx(el.bounds.goodness(em, *digits).epsilon)
    sparse = el.SparseSimilarityClassifier().fit(*digits)
    points = plot.landmark_curve(sparse).lines[0].get_xydata()
    assert set(map(tuple, points)) == set(zip(*sparse.path_[1:3], strict=True))
    metric = el.EditDistance(em.costs_)  # real costs leave no ties to the order of the items
    size, accuracy = plot.learning_curve(metric, *digits).lines[0].get_xydata()[-1]
    scores = cross_val_score(el.NeighborsClassifier(metric), *digits, cv=3)
    assert (size, accuracy) == (32, pytest.approx(scores.mean()))


@pytest.mark.parametrize("table", [pa.record_batch, pa.table, pl.DataFrame])
def test_a_learning_curve_takes_arrow_tables(table, rng):
    X, y = rng.normal(size=(30, 2)), np.arange(30) % 2
    words = [f"{number:b}" for number in range(30)]
    for metric, items, columns in [
        (el.EditDistance(), words, {"word": words}),
        (el.vectors.Minkowski(), X, {"a": X[:, 0], "b": X[:, 1]}),
    ]:
        expected = plot.learning_curve(metric, items, y, train_sizes=[0.5, 1.0])
        found = plot.learning_curve(metric, table(columns), table({"y": y}), train_sizes=[0.5, 1.0])
        np.testing.assert_array_equal(found.lines[0].get_xydata(), expected.lines[0].get_xydata())


def test_the_embedding_shows_what_was_learned(rng):
    y = np.arange(30) % 2
    X = np.c_[y + rng.normal(0, 0.05, 30), rng.normal(0, 100, 30)]
    metric = el.vectors.Mahalanobis(np.diag([1.0, 0])).fit(X)
    before, after = plot.embedding(metric, X, np.array(["_a", BAD_FORMULA])[y])
    assert ("100.0%" in before.get_title(), "100.0%" in after.get_title()) == (False, True)
    first, second = (group.get_offsets() for group in after.collections)
    assert np.linalg.norm(first.mean(0) - second.mean(0)) > 2 * first.std(0).max()
    assert [text.get_text() for text in after.get_legend().get_texts()] == [BAD_FORMULA, "_a"]
    after.figure.draw_without_rendering()


def test_labels_stay_text():
    labels = [*AWKWARD_LABELS, BAD_FORMULA]
    tree = el.Tree("r", map(el.Tree, labels))
    for ax in (
        plot.costs(el.EditCosts.from_dict({(label, None): 2 for label in labels})),
        plot.alignment(labels, labels[1:]),
        plot.tree_mapping(tree, tree),
    ):
        ax.figure.draw_without_rendering()
        shown = {text.get_text() for text in ax.findobj(Text) if not text.get_parse_math()}
        assert shown >= set(labels)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.costs(el.GESL()), "has been fitted"),
        (lambda: plot.costs(None), "symbols="),
        (lambda: plot.contour("018"), "'8' at position 2"),
        (lambda: plot.alignment(el.Tree("a"), el.Tree("a")), "tree_mapping"),
        (lambda: plot.alignment("a" * 3001, ""), "limit is 3,000"),
        (lambda: plot.tree_mapping("a", "b"), "alignment"),
        (lambda: plot.history(el.GESL()), "not fitted"),
        (lambda: plot.history([]), "in a dict"),
        (lambda: plot.landmark_curve(el.GESL()), "no path"),
        (lambda: plot.embedding(el.EditDistance(), ["a", "b"], [0, 1]), "at least 4"),
    ],
)
def test_a_refusal_leaves_no_figure(draw, message):
    with pytest.raises(el.InputError, match=message):
        draw()
    assert not pyplot.get_fignums()
