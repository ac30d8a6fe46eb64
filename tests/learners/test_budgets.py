"""What a fit leaves out to keep to its budget."""

import numpy as np
import pytest

import editlearn as el
from editlearn.core._options import Options
from editlearn.learners._supervision import from_labels
from editlearn.learners.em._counted import count_costs
from editlearn.learners.em._transducer import pseudo_counts
from tests.oracles import SAMPLES, random_strings

LEARNERS = [el.EditClassifier, el.EditNCA, el.GESL, el.BEDL, el.StochasticEditDistance]


@pytest.fixture(scope="module")
def digits():
    data = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    return data.items[:150], data.labels[:150], data.items[150:450], data.labels[150:450]


def tried(model):
    return {trial.metric for trial in model.trials_ if trial.rule == "nearest"}


@pytest.mark.parametrize("make", LEARNERS)
@pytest.mark.parametrize("effort", [0, -1, np.nan, "high"])
def test_effort_is_positive(make, effort):
    with pytest.raises(el.InputError, match="effort"):
        make(effort=effort).fit(["ab", "abb", "c", "cc"], [0, 0, 1, 1])


def test_nothing_is_learned_where_unit_costs_make_no_error(rng):
    X = [*random_strings(rng, "ab", 20, 10, 15), *random_strings(rng, "cd", 20, 10, 15)]
    model = el.EditClassifier().fit(X, [0] * 20 + [1] * 20)
    assert tried(model) == {"unit costs"}
    assert model.predict(["abab", "cddc"]).tolist() == [0, 1]


def test_items_beyond_the_budget_get_counted_costs_that_still_help(digits):
    X, y, new, truth = digits
    models = [el.EditClassifier(effort=0.01, n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2)]
    assert tried(models[0]) == {"unit costs", "counted edits"}
    assert models[0].score(new, truth) > el.NeighborsClassifier().fit(X, y).score(new, truth)
    np.testing.assert_array_equal(*(model.predict_proba(new) for model in models))


def test_counted_costs_are_the_frequencies_in_the_scripts_of_the_kept_rows():
    X, y = ["aaab", "aaaa", "cccc", "cccb"], [0, 0, 1, 1]
    data, little = from_labels(X, y, Options(), None), pseudo_counts(3, 1e-9, 0.0)
    [costs] = count_costs(data, "abc", little, [np.array([False, False, True, True])])
    # Either way round, the first two give three copies of a, and one a that became b.
    assert np.exp(-costs["b", "a"]) == pytest.approx(1 / 7, abs=1e-6)
    assert np.exp(-costs["a", "a"]) == pytest.approx(6 / 7, abs=1e-6)


@pytest.mark.parametrize("make", [el.EditNCA, el.GESL, el.BEDL, el.StochasticEditDistance])
def test_the_least_effort_still_gives_fair_costs(make, digits):
    X, y, new, truth = digits
    model = el.NeighborsClassifier(make(effort=1e-9)).fit(X, y)
    unit = el.NeighborsClassifier().fit(X, y)
    assert model.score(new, truth) > unit.score(new, truth) - 0.03


def test_full_precision_is_kept_on_request(digits):
    for rounded in (True, False):
        costs = el.EditClassifier(effort=0.01, rounded=rounded).fit(*digits[:2]).metric_.costs_
        assert np.array_equal(costs.matrix, costs.rounded().matrix) == rounded
