from pathlib import Path

import numpy as np
import pytest

import editlearn as el
from editlearn.core._context import Context
from editlearn.core._options import Options
from editlearn.learners._supervision import from_labels, from_pairs
from editlearn.learners.context import _changes
from editlearn.learners.context._windows import Windows
from editlearn.learners.nca._soft_neighbors import Batch
from tests.oracles import random_costs, random_strings


def misread(rng, count):
    """Return words in which "m" is mostly read as "rn", and a last "e" is lost."""
    words = random_strings(rng, "aemnr", count, 3, 6)
    return [(w.replace("m", "rn", 2 * (rng.random() < 0.8)).removesuffix("e"), w) for w in words]


def marked(rng, count):
    """Return noise whose class shows only at two places."""
    y = np.arange(count) % 2
    X = random_strings(rng, "ab", count, 32, 32)
    return [x[:7] + "ab"[k] + x[8:15] + "ba"[k] + x[16:] for x, k in zip(X, y, strict=True)], y


def test_a_rule_has_the_discounted_share_of_its_reference_side():
    pairs = [("fa", "pha")] * 30 + [("pha", "pha")] * 10 + [("pa", "pa")]
    data = from_pairs(pairs, None, Options(), 1)
    plain = el.EditCosts("afhp", 9 * (1 - np.eye(5)), unknown=9)
    costs, counts = Windows(data, plain).costs(np.ones(41, bool))
    assert (
        costs.rules["f", "ph"]
        == costs.rules["fa", "pha", "end"]
        == pytest.approx(np.log(55 / 29.1))
    )
    assert {*counts.values()} == {30}


def test_rules_beat_em_on_new_words_and_are_shown(rng, editlearn):
    pairs, new = misread(rng, 1500), misread(rng, 400)
    model, em = (m().fit_pairs(pairs) for m in (el.ContextEditDistance, el.StochasticEditDistance))
    observed, words = map(np.array, zip(*new, strict=True))
    ours, theirs = (
        np.mean(words[m.nearest(observed, words)[1][:, 0]] == words) for m in (model, em)
    )
    assert ours > theirs + 0.02
    assert {("rn", "m"), ("", "e", "end")} <= {rule for rule, *_ in model.strongest_rules(4)}
    Path("p.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    _, out, error = editlearn("fit", "p.csv", "-o", "m")
    assert "ContextEditDistance" in out, error
    assert "rn m anywhere" in " ".join(editlearn("show", "m", "--save-costs", "c.csv")[1].split())
    found = [
        editlearn("distance", "--text", "rna", "mae", *o)[1]
        for o in (["--model", "m"], ["--costs", "c.csv"])
    ]
    assert found[0] == found[1]
    assert editlearn("match", "--text", "rna", "p.csv", "--model", "m", "--align", "infix")[0] == 0


def test_with_no_gain_it_is_the_plain_learner(rng):
    words = random_strings(rng, "abcdefgh", 60, 6, 9)
    pairs = [
        (word[:k] + word[k + 1 :], word)
        for word, k in zip(words, rng.integers(6, size=60), strict=True)
    ]
    for some in pairs, pairs[:1]:
        ours, em = (
            m().fit_pairs(some) for m in (el.ContextEditDistance, el.StochasticEditDistance)
        )
        np.testing.assert_array_equal(ours.pairwise(words), em.pairwise(words))
        assert ours.strongest_rules() == []


def test_long_pairs_teach_only_em(rng, monkeypatch):
    monkeypatch.setattr("editlearn.learners.context._estimator.Windows", None)
    genes = random_strings(rng, "ACGT", 4, 300, 400)
    pairs = [(gene[:50] + gene[53:], gene) for gene in genes]
    ours, em = (m().fit_pairs(pairs) for m in (el.ContextEditDistance, el.StochasticEditDistance))
    np.testing.assert_array_equal(ours.pairwise(genes), em.pairwise(genes))


def test_the_gradient_equals_finite_differences(rng):
    X = random_strings(rng, "aabbz", 12, 3, 9)
    data, plain = from_labels(X, np.arange(12) % 2, Options(), 1), random_costs(rng, "ab")
    plain = el.EditCosts("ab", plain.matrix + 2, unknown=2.3)
    changes, slopes = rng.normal(0, 0.1, (3, 3, 9)), rng.normal(size=(12, 1))
    first, second = np.arange(12)[:, None], np.roll(np.arange(12), 1)[:, None]

    def costs(step=0):
        return plain._in_context(Context(changes=changes + step))

    def loss(step):
        return slopes[:, 0] @ el.paired_distances(X, np.roll(X, 1), costs(step))

    steps = 1e-7 * np.eye(changes.size).reshape(-1, *changes.shape)
    found = _changes.gradient(
        data, Batch(first, second, None, None), slopes, costs(), changes.shape
    )
    np.testing.assert_allclose(found, [(loss(s) - loss(-s)) / 2e-7 for s in steps], atol=1e-5)


def test_classes_teach_which_positions_matter(rng, tmp_path):
    (X, y), (new, truth) = marked(rng, 200), marked(rng, 200)
    one, two = (el.NeighborsClassifier(el.ContextEditDistance(n_jobs=n)).fit(X, y) for n in (1, 2))
    assert one.metric_.costs_ == two.metric_.costs_
    el.save(one, tmp_path / "m")
    plain = el.NeighborsClassifier(el.EditNCA()).fit(X, y)
    assert el.load(tmp_path / "m").score(new, truth) > 0.95 > 0.9 > plain.score(new, truth)
    auto = el.EditClassifier("neighbors").fit(X, y)
    assert auto.metric_.costs_.context
    assert auto.explain(new[0]).label == truth[0]


def test_trees_are_refused():
    with pytest.raises(el.InputError, match="use EditNCA"):
        el.ContextEditDistance().fit([el.Tree("a"), el.Tree("b")] * 2, [0, 1] * 2)
