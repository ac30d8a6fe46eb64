"""Classifiers given items that are like none of their training items."""

from pathlib import Path

import numpy as np
import pytest
from Bio.Seq import reverse_complement

import editlearn as el
from editlearn._measure import as_measure
from editlearn.classify._junk import JunkGate
from tests.cli.common import column, table, write
from tests.oracles import evolved, mutated, random_strings

LETTERS = "abcdefghijklmnopqrstuvwxyz"
SYLLABLES = {
    "north": ["sk", "ar", "en", "thor", "vik", "ul", "dal", "berg"],
    "south": ["ma", "lo", "ri", "que", "za", "no", "chi", "ta"],
}
MODELS = {
    "neighbors rule": el.EditClassifier("neighbors", effort=0.05),
    "dense rule": el.EditClassifier("dense", effort=0.05),
    "sparse": el.SparseSimilarityClassifier(),
    "neighbors": el.NeighborsClassifier(),
}


def words(rng, count):
    y = rng.choice([*SYLLABLES], count).tolist()
    return ["".join(rng.choice(SYLLABLES[name], rng.integers(3, 6))) for name in y], y


def junk(rng):
    repeats = [a * 20 for a in LETTERS] + ["ma" * 15, "ПРИВЕТ", ""]
    return repeats + random_strings(rng, LETTERS, 100, 8, 16)


@pytest.mark.parametrize("name", MODELS)
def test_junk_is_doubted_and_real_items_are_not(rng, name, tmp_path):
    model, (real, truth) = MODELS[name].fit(*words(rng, 120)), words(rng, 200)
    assert model.predict_confidence(junk(rng)).max() < 0.5
    assert np.mean(model.predict_confidence(iter(real)) > 0.8) > 0.9
    assert model.score(real, truth) > 0.95
    np.testing.assert_allclose(model.predict_proba(junk(rng)).sum(axis=1), 1)
    assert model.predict_confidence([]).shape == (0,)

    el.save(model, tmp_path / "m")
    mixed = real[:5] + junk(rng)[:5]
    alone = [el.load(tmp_path / "m").predict_confidence([item])[0] for item in mixed]
    np.testing.assert_allclose(alone, model.predict_confidence(mixed))


@pytest.mark.parametrize("method", ["auto", "sparse", "unit"])
def test_the_command_gives_junk_no_label(editlearn, rng, method):
    write("words.tsv", "sequence label", zip(*words(rng, 60), strict=True))
    editlearn("fit", "words.tsv", "--method", method, "-o", "m")
    new = ["thorvikdal", "z" * 20, "marilota", "qxjwpfgyb"]
    Path("new.txt").write_text("\n".join(new))
    result = editlearn("predict", "m", "new.txt", "--min-probability", 0.8)
    assert column(result, "label") == ["north", "", "south", ""]
    printed = [float(row["probability"]) for row in table(result)]
    np.testing.assert_allclose(printed, el.load("m").predict_confidence(new), atol=1e-5)


def test_trees_with_random_labels_are_junk(rng):
    def tree(kind, label=lambda name: name):
        rows = (
            el.Tree(label(kind), [el.Tree(label(c)) for c in ("id", "name", kind + "s")[: 1 + k]])
            for k in rng.integers(3, size=rng.integers(3, 7))
        )
        return el.Tree(label("list"), [*rows])

    y = ["book", "film"] * 20
    model = el.SparseSimilarityClassifier().fit([*map(tree, y)], y)
    names = ["id", "name", "list", "book", "books", "film", "films"]
    scrambled = [tree(kind, lambda _: str(rng.choice(names))) for kind in y]
    assert model.predict_confidence(scrambled).max() < 0.1
    assert np.median(model.predict_confidence([*map(tree, y)])) > 0.9


def test_few_real_items_are_lost_where_they_are_random_themselves(rng):
    X, new = (random_strings(rng, "ACGT", 1000, 30, 90) for _ in range(2))
    labels = np.arange(1000) % 2
    chances = JunkGate.fit(X, labels, as_measure(None)).chances(new, labels, as_measure(None))
    assert np.mean(chances < 0.8) < 0.04


def test_a_rare_class_may_look_like_junk(rng):
    X, y = words(rng, 300)
    model = el.NeighborsClassifier().fit([*X, "z" * 15, "z" * 18, "z" * 21], y + ["snore"] * 3)
    assert (model.predict_confidence(["z" * 20, "q" * 20]) > 0.8).tolist() == [True, False]


def test_an_empty_item_is_junk_unless_it_was_trained_on(rng):
    X, y = random_strings(rng, "ab", 100, 1, 4), np.arange(100) % 2
    for items, chance in (X, 0), (["", *X[1:]], 1):
        gate = JunkGate.fit(items, y, as_measure(None))
        assert gate.chances([""], y[:1], as_measure(None)) == chance


@pytest.mark.parametrize("missing", [0, 1])
def test_a_record_that_lacks_a_field_is_no_junk(rng, missing):
    X, new = ([*map(el.Record, words(rng, n)[0], words(rng, n)[0])] for n in (300, 100))
    new = [el.Record(*("" if k == missing else record[k] for k in (0, 1))) for record in new]
    labels, measure = np.arange(300) % 2, as_measure(None)
    assert JunkGate.fit(X, labels, measure).chances(new, labels[:100], measure).mean() > 0.95


def test_a_stretch_of_the_other_strand_is_no_junk(rng):
    genes, lineages = evolved(rng, 2, 2, 4)
    model = el.NeighborsClassifier(el.EditDistance(method="infix", strand="both"))
    reads = [reverse_complement(mutated(rng, gene[200:300], 0.01)) for gene in genes]
    chances = model.fit(genes, lineages).predict_confidence([*reads, "A" * 100])
    assert chances[:-1].min() > 0.5 > 1e-3 > chances[-1]


def test_the_confidence_of_neighbours_is_calibrated(rng):
    y = np.arange(2000) % 2
    X = rng.normal(size=(2000, 2)) + y[:, None]
    model = el.NeighborsClassifier(el.vectors.Minkowski()).fit(X[:1000], y[:1000])
    chances, is_right = model.predict_confidence(X[1000:]), model.predict(X[1000:]) == y[1000:]
    for part in chances < 0.7, chances >= 0.7:
        assert chances[part].mean() == pytest.approx(is_right[part].mean(), abs=0.07)


def test_a_model_from_an_earlier_release_doubts_nothing(rng):
    model = el.SparseSimilarityClassifier().fit(*words(rng, 40))
    del model._junk
    assert model.predict_confidence(["z" * 20]) == model.predict_proba(["z" * 20]).max()
