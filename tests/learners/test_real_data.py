"""Default settings must keep their accuracy on real data."""

import pytest

import editlearn as el
from tests.oracles import SAMPLES


def accuracy(metric, data, count):
    rows = range(len(data))
    split = data.split or ["train", "test"] * len(data)
    train, test = ([k for k in rows if split[k] == side] for side in ("train", "test"))
    X, y, X_test, y_test = (
        [column[k] for k in chosen]
        for chosen in (train[:count], test[:800])
        for column in (data.items, data.labels)
    )
    return 100 * el.NeighborsClassifier(metric).fit(X, y).score(X_test, y_test)


@pytest.mark.parametrize(
    ("metric", "least"), [(el.StochasticEditDistance(), 95.5), (el.GESL(), 94.5)]
)
def test_digits(metric, least):
    assert accuracy(metric, el.read_dataset(SAMPLES / "digits_freeman.tsv"), 1000) >= least


@pytest.mark.parametrize(
    ("metric", "least"), [(el.StochasticEditDistance(), 87.5), (el.GESL(), 86)]
)
def test_chromosomes(extra_data, metric, least):
    assert accuracy(metric, el.read_dataset(extra_data / "chromosomes.tsv"), 440) >= least


def test_misspellings(extra_data):
    pairs = el.read_dataset(extra_data / "misspellings_codespell.pairs.tsv.gz").pairs
    references, test = sorted({right for _, right in pairs}), pairs[1::2][:1000]
    model = el.StochasticEditDistance().fit_pairs(pairs[::2])
    found = model.nearest([wrong for wrong, _ in test], references)[1][:, 0]
    assert sum(references[k] == right for k, (_, right) in zip(found, test, strict=True)) >= 940
