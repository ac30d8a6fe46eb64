import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import editlearn as el
from editlearn import Record
from editlearn._engines import encode_two
from tests.io.test_model import FOLDERS
from tests.oracles import random_strings


@pytest.fixture
def records(rng):
    first, second = (random_strings(rng, "abc", 40, 0, 8) for _ in range(2))
    numbers = [None if n < 0 else n for n in rng.integers(-5, 30, 40).tolist()]
    return [Record(a, b or None, n) for a, b, n in zip(first, second, numbers, strict=True)]


def by_hand(a, b, costs=(None, None), weight=1):
    total = 0
    for k, (x, y) in enumerate(zip(a, b, strict=True)):
        if x in (None, ""):
            total += 0.1 * (y not in (None, ""))
        elif k == 2:
            total += weight * (1 if y is None else math.log1p(abs(x - y)))
        else:
            total += el.distance(x, y or "", costs[k]) / (1 if y else 2)
    return total


PLAIN = el.EditCosts.from_dict({("a", "b"): 0.3, (None, "c"): 0.6})
OWN = el.EditCosts.from_dict(
    {((1, "a"), (1, "b")): 0.3, (None, (1, "c")): 0.6}
    | {((2, "number"), None): 3, (None, (2, "number")): 3}
)


@pytest.mark.parametrize(
    ("costs", "parts"), [(None, ()), (PLAIN, [(PLAIN, PLAIN)]), (OWN, [(None, PLAIN), 3])]
)
def test_every_verb_adds_up_the_fields(records, costs, parts):
    X = records[:12]
    D = el.pairwise_distances(X, records, costs)
    np.testing.assert_allclose(D, [[by_hand(a, b, *parts) for b in records] for a in X])
    np.testing.assert_array_equal(el.pairwise_distances(X, costs=costs), D[:, :12])
    np.testing.assert_array_equal(el.Index(records, costs).nearest(X, 3)[0], np.sort(D)[:, :3])
    assert el.within(X, records, costs, radius=7).nnz == np.sum(D <= 7)
    assert el.pairwise_distances(X, costs=costs, normalize=True).max() < 1.0001
    assert el.pairwise_distances([], X, costs).shape == (0, 12)
    for a, b, expected in zip(X, records[20:], D[:, 20:].diagonal(), strict=False):
        script = el.edit_script(a, b, costs)
        assert script.cost == el.distance(a, b, costs) == expected
        assert script.apply(a) == b


@pytest.mark.parametrize(
    "metric", [None, el.EditDistance(), el.StochasticEditDistance(), el.GESL()]
)
def test_a_missing_field_is_no_evidence(metric):
    ada, bo = Record("Ada Lindqvist", "Southampton", 1984), Record("Bo Marsh", "Ely", 0)
    if metric is not None:
        metric = clone(metric).fit([ada, bo] * 4, [0, 1] * 4)
    lone = Record("Ada Lindqvist", None, None)
    assert el.distance(lone, ada, metric) == el.distance(lone, Record(ada[0], "Ely", 0), metric)
    assert el.distance(lone, ada, metric) > el.distance(lone, lone, metric)
    others = [Record("Bo Marsh", "Ely", None), Record(None, None, None)]
    assert el.nearest([lone], [*others, ada], metric)[1].item() == 2
    assert el.nearest([ada], [*others, lone], metric)[1].item() == 2


def test_a_stored_model_keeps_its_distances_to_missing_fields():
    metric = el.load(FOLDERS[2] / "records.model").metric_
    a, b = Record(word="abca", rest="a", size=2), Record(word="abca", rest=None, size=None)
    assert metric.paired([b], [a]) == pytest.approx(12.8300279)  # as its release gave


def test_a_script_names_its_fields():
    script = el.edit_script(Record("Rouge", "Leeds", 7), Record("Rouge", "Leds", 8))
    assert [(step.field, step.source, step.target) for step in script.edits] == [
        (1, "e", None),
        (2, 7, 8),
    ]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_the_rows_of_a_table_are_records(table):
    columns = {"name": ["Ann", "Anne", None], "city": ["York", None, "Hull"], "age": [30, None, 31]}
    records = [Record(*row) for row in zip(*columns.values(), strict=True)]
    D = el.pairwise_distances(table(columns))
    np.testing.assert_array_equal(D, el.pairwise_distances(records))
    assert D[0, 2] == 3 / 2 + Levenshtein.distance("York", "Hull") + math.log(2)
    assert el.distance(pd.DataFrame(columns).iloc[0], records[2]) == D[0, 2]
    assert np.array(records, object)[[2]].tolist() == records[2:]
    with pytest.raises(el.InputError, match="same order"):
        el.pairwise_distances(table(columns), table(columns)[["city", "name", "age"]])


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([Record("a", "b"), Record("a")], r"X\[1\] has 1 field but X\[0\] has 2"),
        ([Record("a", 1), Record("a", "1")], r"Field 1 is text in X\[1\] but a number in X\[0\]"),
        ([Record("a", math.inf)], "finite number"),
        ([Record("a"), "a"], "one kind"),
    ],
)
def test_records_that_do_not_fit_are_refused(items, message):
    with pytest.raises(el.InputError, match=message):
        el.pairwise_distances(items)


def test_a_date_is_the_same_in_any_container():
    day = pd.Timestamp("2020-01-02")
    assert Record(day, day.date(), np.datetime64(day, "ns")) == Record(*["2020-01-02"] * 3)


def test_expected_counts_are_the_gradient(records, rng):
    engine, items, _ = encode_two(records, None)
    size = len(items.symbols) + 1
    matrix, direction = rng.uniform(1, 3, (2, size, size))
    pairs, weights = (np.arange(20), np.arange(20, 40)), rng.normal(size=20)

    def sums(step):
        return engine.sums(
            items, items, el.EditCosts(items.symbols, matrix + step * direction), 0.0
        )

    direction[0, 0] = 0
    slope = weights @ (sums(1e-6).pairs(*pairs) - sums(-1e-6).pairs(*pairs)) / 2e-6
    counts = sums(0).expected_counts(*pairs, weights)[1]
    assert np.sum(counts.edits * direction) == pytest.approx(slope, rel=1e-5)


def noisy_fields(rng, count):
    """The class shows in a short field, beside a long one and a number that are noise."""
    y = rng.integers(3, size=count)
    noise = random_strings(rng, "abcd", count, 10, 20)
    signal = [["abc", "bca", "cab"][k] + rng.choice([*"abc"]) for k in y]
    return pd.DataFrame(
        {"noise": noise, "signal": signal, "size": rng.integers(500, size=count)}
    ), y


@pytest.mark.parametrize(
    "model",
    [
        *map(el.NeighborsClassifier, [el.StochasticEditDistance(), el.EditNCA(), el.GESL()]),
        el.EditClassifier(),
        el.SparseSimilarityClassifier(el.StochasticEditDistance()),
    ],
    ids=["EM", "EditNCA", "GESL", "auto", "sparse"],
)
def test_learners_weigh_the_fields_and_are_saved(model, rng, tmp_path):
    (X, y), (new, truth) = noisy_fields(rng, 120), noisy_fields(rng, 150)
    model = clone(model).fit(X, y)
    assert el.NeighborsClassifier().fit(X, y).score(new, truth) + 0.1 < model.score(new, truth)
    el.save(model, tmp_path / "model")
    np.testing.assert_array_equal(el.load(tmp_path / "model").predict(new), model.predict(new))
    el.io.write_costs(model.metric_.costs_, tmp_path / "costs.csv")
    assert el.io.read_costs(tmp_path / "costs.csv") == model.metric_.costs_
    with pytest.raises(el.InputError, match="same order"):
        model.predict(new[["signal", "noise", "size"]])
    if hasattr(model, "explain"):
        assert model.explain(new.iloc[0]).label == model.predict(new[:1])[0]


def test_a_table_goes_through_cross_validation(rng):
    assert (
        cross_val_score(el.NeighborsClassifier(el.BEDL()), *noisy_fields(rng, 60), cv=2).min() > 0.3
    )


def test_numbers_that_may_not_fall_cannot_be_normalised():
    costs = el.EditCosts.from_dict({((0, "number"), None): np.inf})
    with pytest.raises(el.InputError, match="Use finite gap costs"):
        el.distance(el.Record(0), el.Record(0), costs, normalize=True)
