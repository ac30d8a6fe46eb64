import numpy as np
import pytest

import editlearn as el
from editlearn.display._text import alignment_lines, sketch
from tests.oracles import SAMPLES


@pytest.fixture(scope="module")
def glycans():
    data = el.read_dataset(SAMPLES / "glycans_kingdom.trees.tsv")
    X, y, ids = data.items[:150], data.labels[:150], [f"g{k}" for k in range(150)]
    return el.SparseSimilarityClassifier().fit(X, y, ids=ids), X, y, data.items[150:160]


def test_landmarks_keep_their_ids_and_classes_in_a_file(glycans, tmp_path):
    model, X, y, new = glycans
    el.save(model, tmp_path / "m")
    loaded = el.load(tmp_path / "m")
    for part in loaded.explain(new[0]).contributions:
        assert (part.id, part.item, part.label) == (f"g{part.index}", X[part.index], y[part.index])
    assert str(loaded.explain(new[0])) == str(model.explain(new[0]))
    loaded.landmark_labels_[0] = "no such class"
    with pytest.raises(el.InputError, match="misnamed"):
        el.save(loaded, tmp_path / "m")


def test_the_figures_of_an_explanation_are_those_of_the_model(glycans):
    model, X, _, new = glycans
    usual, scores = model.decision_function(X).mean(axis=0), model.decision_function(new)
    for x, row, sure in zip(new, scores, model.predict_confidence(new), strict=True):
        why = model.explain(x)
        expected = row.max(), usual[row.argmax()], sure
        assert (why.score, why.baseline, why.probability) == pytest.approx(expected)
        pro = sorted(max(part.contribution, 0) for part in why.contributions)
        assert why.share == pytest.approx(sum(pro[-5:]) / (sum(pro) + max(why.baseline, 0)))
        assert f"carry {why.share:.0%}" in str(why)
        for part in why.examples:
            assert part.distance == pytest.approx(model.metric_.paired([x], [part.item])[0])
            assert (part.relation == "like") == (part.distance < part.typical)
        assert all(line.count("{") == line.count("}") for line in str(why).splitlines())


def test_being_far_from_every_landmark_makes_no_large_opposite_parts(glycans):
    model, X, *_ = glycans
    odd = el.Tree.from_brackets("{odd" * 60 + "}" * 60)
    why = model.explain(odd)
    distances = model.metric_.pairwise([odd, *X], model.landmarks_)
    K = 2 * np.exp(-distances / model.scale_) - 1
    plain = model.coef_[list(model.classes_).index(why.label)] * (K[0] - K[1:].mean(axis=0))
    parts = np.array([part.contribution for part in why.contributions])
    assert parts.sum() == pytest.approx(plain.sum())
    assert np.abs(parts).sum() < np.abs(plain).sum() / 2


def test_a_landmark_without_a_label_has_no_class_and_ids_must_fit():
    X, y = ["walking", "talking", "walked", "talked"], ["ing", "ing", "ed", "ed"]
    model = el.SparseSimilarityClassifier(landmarks=["ing", "ed"]).fit(X, y, ids="abcd")
    assert set(model.landmark_labels_) == {None}
    assert model.landmark_ids_ == [str(place + 1) for place in model.landmark_indices_]
    with pytest.raises(el.InputError, match="3 ids for 4 items"):
        model.fit(X, y, ids="abc")


@pytest.mark.parametrize(
    ("limit", "expected"),
    [(18, "{a{b{c}{d}}{e{f}}}"), (12, "{a{b{c}…}{e…}}"), (9, "{a{b…}{e…}}"), (1, "{a…}")],
)
def test_a_tree_loses_its_deepest_nodes_first(limit, expected):
    assert sketch(el.Tree.from_brackets("{a{b{c}{d}}{e{f}}}"), limit) == expected


def test_edits_of_tokens_are_counted_and_never_cut():
    script = el.edit_script(["aa", "aa", "bb", "cc", "dd"], [])
    assert alignment_lines(script) == ["edits: 2 aa>gap, bb>gap, cc>gap, dd>gap"]
    assert alignment_lines(script, 36) == ["edits: 2 aa>gap, and 3 more"]
