"""Columns and tables of pyarrow and polars give what plain lists give."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import editlearn as el

pytestmark = pytest.mark.oldest

WORDS, LABELS = ["rouge", "bleu", "vert", "red", "blue", "green"], ["fr"] * 3 + ["en"] * 3
TABLES = [pa.table, pa.record_batch, pl.DataFrame]
COLUMNS = {  # each takes an array of pyarrow
    "array": lambda values: values,
    "chunks": lambda values: pa.chunked_array([values[:1], values[1:]]),
    "table": lambda values: pa.table({"x": values}),
    "series": pl.Series,
    "frame": lambda values: pl.DataFrame({"x": pl.Series(values)}),
}


@pytest.fixture(params=COLUMNS.values(), ids=COLUMNS)
def column(request):
    return lambda values, kind=None: request.param(pa.array(values, kind))


@pytest.mark.parametrize(
    ("items", "kind"),
    [
        (["ab", "ac", ""], pa.string()),
        (["ab", "ac", ""], pa.large_string()),
        (["ab", "ac", ""], pa.dictionary(pa.int32(), pa.string())),
        ([b"ab", b"ac", b""], pa.binary()),
        ([["to", "be"], ["to", "go"], []], pa.list_(pa.string())),
        ([["to", "be"], ["to", "go"], ["we", "do"]], pa.list_(pa.string(), 2)),
        ([[0, 2**60], [0, 2**60 + 1], [3, 4]], pa.list_(pa.int64(), 2)),
    ],
    ids=str,
)
def test_each_row_is_an_item(column, items, kind):
    expected = [[0, 1, 2], [1, 0, 2], [2, 2, 0]]
    assert el.pairwise_distances(column(items, kind), items).tolist() == expected


@pytest.mark.parametrize("labels", [LABELS, [7, 7, 7, 2, 2, 2]])
def test_labels(column, labels):
    model = el.NeighborsClassifier().fit(column(WORDS), column(labels))
    assert model.predict(column(["rouges", "greens"])).tolist() == [labels[0], labels[-1]]


def test_a_null_is_located(column):
    with pytest.raises(el.InputError, match=r"X\[1\] is missing"):
        el.pairwise_distances(column(["a", None]))
    with pytest.raises(el.InputError, match=r"y\[1\] is missing \(None\)"):
        el.NeighborsClassifier().fit(["a", "b", "c"], column([1, None, 2]))


@pytest.mark.parametrize("table", TABLES)
def test_pairs_and_triplets(table):
    columns = {"a": WORDS[:3], "b": WORDS[3:], "c": WORDS[:2:-1]}
    triplets, signs = list(zip(*columns.values(), strict=True)), [1, 1, -1]
    expected = el.GESL(beta=0.1).fit_triplets(triplets).costs_
    assert el.GESL(beta=0.1).fit_triplets(table(columns)).costs_ == expected
    with pytest.raises(el.InputError, match=r"pairs\[0\] must be a tuple of 2 items"):
        el.GESL().fit_pairs(table(columns))
    by_field = sum(map(el.pairwise_distances, columns.values()))
    assert el.pairwise_distances(table(columns)).tolist() == by_field.tolist()

    del columns["c"]
    expected = el.GESL(beta=0.1).fit_pairs([row[:2] for row in triplets], signs).costs_
    assert el.GESL(beta=0.1).fit_pairs(table(columns), table({"y": signs})).costs_ == expected


@pytest.mark.parametrize("table", TABLES)
def test_a_table_of_numbers(table, rng):
    X = rng.normal(size=(6, 2))
    named, metric = table({"a": X[:, 0], "b": X[:, 1]}), el.vectors.Cosine()
    assert el.NeighborsClassifier(metric).fit(named, LABELS).predict(named).tolist() == LABELS
    margins = [el.bounds.goodness(metric.fit(each), each, LABELS).margins for each in (X, named)]
    np.testing.assert_allclose(*margins)


@pytest.mark.parametrize(
    "lazy", [pl.LazyFrame({"x": WORDS}), pa.table({"x": WORDS}).to_reader()], ids=["plan", "stream"]
)
def test_what_has_no_rows_yet_is_refused(lazy):
    with pytest.raises(el.InputError, match=type(lazy).__name__):
        el.pairwise_distances(lazy)
