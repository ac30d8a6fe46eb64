"""Both strands, against Biopython's reverse complement."""

from itertools import product

import numpy as np
import pytest
from Bio.Seq import Seq, reverse_complement, reverse_complement_rna

import editlearn as el
from editlearn._engines import encode_two
from editlearn.core._options import Options
from editlearn.core._prices import parameters_of, with_parameters
from editlearn.core._table import lookup_all
from tests.oracles import price_list, random_costs, random_strings
from tests.strings.common import with_gap_open

CODES = "ACGTRYSWKMBDHVNacgtryn-"


@pytest.mark.parametrize("method", [None, "infix", "prefix"])
@pytest.mark.parametrize("gap_open", [0, 0.5])
def test_every_verb_takes_the_better_strand(rng, method, gap_open):
    costs = with_gap_open(random_costs(rng, CODES), gap_open)
    X, Y = (["", *random_strings(rng, CODES, 20, 0, 14)] for _ in range(2))
    forward, reverse = (
        el.pairwise_distances(each, Y, costs, method=method)
        for each in (X, list(map(reverse_complement, X)))
    )
    expected, both = np.minimum(forward, reverse), {"method": method, "strand": "both"}
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs, **both), expected)
    np.testing.assert_array_equal(el.paired_distances(X, Y, costs, **both), expected.diagonal())
    np.testing.assert_array_equal(el.nearest(X, Y, costs, **both)[0][:, 0], expected.min(axis=1))
    np.testing.assert_array_equal(el.EditDistance(costs, **both).pairwise(X, Y), expected)
    assert el.Index(Y, costs, **both).within(X, 3).nnz == np.sum(expected <= 3)
    for k, (x, y) in enumerate(zip(X, Y, strict=True)):
        script = el.edit_script(x, y, costs, **both)
        assert script.cost == el.distance(x, y, costs, **both) == expected[k, k]
        assert script.strand == "+-"[int(reverse[k, k] < forward[k, k])]
        assert script.apply(x) == y[slice(*script.target_span)]


def test_a_script_of_the_reverse_strand_applies_to_the_read_as_given():
    script = el.edit_script(Seq("AACGN"), "GGNCGTTGG", method="infix", strand="both")
    assert (script.strand, script.target_span, script.cost) == ("-", (2, 7), 0)
    assert "".join(step.source for step in script) == script.apply("AACGN") == "NCGTT"
    with pytest.raises(el.InputError, match="not made for"):
        script.apply("NCGTT")
    assert el.edit_script(list("AAC"), list("GTT"), strand="both").apply(list("AAC")) == list("GTT")


def test_rna_keeps_its_letters():
    reads = ["AAGU", "aagu", "AAGT", "AAGG"]
    found = el.paired_distances(reads, ["ACUU", "acuu", "ACTT", "CCTT"], strand="both")
    assert found.tolist() == [0] * 4
    assert el.distance("AAGG", reverse_complement_rna("AAGG"), strand="both") == 0


def test_scripts_and_counts_are_those_of_the_better_strand(rng):
    costs, other = random_costs(rng, "ACGT"), random_costs(rng, "ACGT")
    X, Y = random_strings(rng, "ACGT", 30, 0, 9), random_strings(rng, "ACGT", 30, 0, 20)
    engine, *items = encode_two(X, Y, Options("infix", "both"))
    rows, prices = np.arange(30), price_list(costs)
    mappings = engine.distances(*items, other)
    for chooser, scorer in [
        (None, engine.fixed_scripts(*items, costs)),
        (other, mappings.frozen(costs)),
    ]:
        scripts = [
            el.edit_script(*p, chooser, method="infix", strand="both")
            for p in zip(X, Y, strict=True)
        ]
        expected = [sum(prices[s.source, s.target] for s in script) for script in scripts]
        np.testing.assert_allclose(scorer.pairs(rows, rows), expected)
        steps = scorer.operations(rows, rows)
        listed = np.bincount(steps.pair, lookup_all(costs._table, *steps[1:]), 30)
        np.testing.assert_allclose(listed, expected)
    partners = [
        step.target_index if step.target else -1
        for script in scripts
        for step in script[:: int(script.strand + "1")]
        if step.source
    ]
    assert mappings.partners(rows, rows).tolist() == partners

    weights = rng.normal(size=30)
    counts = engine.sums(*items, costs, 0.0).expected_counts(rows, rows, weights)[1]
    for step in 1e-6 * np.eye(26)[1:]:
        moved = (with_parameters(costs, parameters_of(costs) + s) for s in (step, -step))
        up, down = (engine.sums(*items, each, 0.0).pairs(rows, rows) for each in moved)
        assert weights @ (up - down) / 2 == pytest.approx(step @ counts.flat(), abs=1e-11)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: el.nearest(["AC", "MKVL"], ["A"], strand="both"), r"queries\[1\] has 'L' at pos"),
        (lambda: el.Index(["ACE"], strand="both"), r"corpus\[0\] has 'E'.*no nucleotide"),
        (lambda: el.distance([1], [2], strand="both"), "no nucleotide"),
        (lambda: el.distance(el.Tree("A"), el.Tree("A"), strand="both"), "these items are trees"),
        (lambda: el.distance("A", "A", strand="reverse"), "'forward', 'both'"),
        (
            lambda: el.distance("A", "A", el.EditCosts("A", np.ones((2, 2))), strand="both"),
            "a, reversed and complemented, has 'T'",
        ),
    ],
)
def test_other_alphabets_are_refused(call, message):
    with pytest.raises(el.InputError, match=message):
        call()


def test_empty_collections():
    for X, Y in product([[], [""], ["A"]], repeat=2):
        found = el.pairwise_distances(X, Y, method="infix", strand="both")
        assert found.shape == (len(X), len(Y))
        assert el.Index(Y, method="infix", strand="both").nearest(X)[0].shape == (len(X), 1)
