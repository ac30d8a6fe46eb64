"""A new edit model needs only a distance and a trace, as docs/architecture.md says."""

import numpy as np
import pytest

import editlearn as el
from editlearn import distances
from editlearn.strings import _engine
from editlearn.strings._script import Steps
from editlearn.strings.models._base import EditModel
from tests.oracles import random_strings


class Hamming(EditModel):
    """Substitutions alone, at a price that no bound from the costs would allow for."""

    def distance(self, x, y, code_count):
        return np.count_nonzero(x != y) / 8

    def trace(self, x, y, code_count):
        return Steps(np.arange(len(x)).repeat(2).reshape(-1, 2), (x != y) / 8, x != y, (0, len(y)))


def test_two_routes_serve_every_verb(rng, monkeypatch):
    monkeypatch.setattr(_engine, "model_for", Hamming)
    monkeypatch.setattr(
        distances, "add_word_route", lambda costs: Hamming(costs, None).word_route()
    )
    monkeypatch.setattr(distances, "word_routes", {})
    X = random_strings(rng, "ab", 80, 6, 6)
    expected = np.array([[sum(map(str.__ne__, a, b)) / 8 for b in X] for a in X])
    np.testing.assert_array_equal(el.pairwise_distances(X, n_jobs=2), expected)
    np.testing.assert_array_equal(el.paired_distances(X, X[::-1]), expected[:, ::-1].diagonal())
    np.testing.assert_array_equal(el.Index(X).nearest(X, 3)[0], np.sort(expected)[:, :3])
    assert el.within(X, radius=0.25).nnz == np.sum(expected <= 0.25)
    script = el.edit_script(X[0], X[1])
    assert (script.cost, script.apply(X[0])) == (el.distance(X[0], X[1]), X[1])
    with pytest.raises(el.InputError, match="no sum over alignments"):
        el.StochasticEditDistance().fit_pairs([X[:2]])
