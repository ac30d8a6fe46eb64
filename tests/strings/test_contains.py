"""All of the target against the best stretch of the source, held to trying every stretch."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp

import editlearn as el
from editlearn._engines import encode_two
from editlearn.core._options import Options
from tests.oracles import alignments, price_list, random_costs, random_strings, textbook, words
from tests.strings.common import step_costs, with_gap_open

CONTAINS = {"method": "contains"}
REAL = random_costs(np.random.default_rng(0), "ACGT")
WHOLE = el.EditCosts("ACGT", np.ceil(3 * REAL.matrix) * (1 - np.eye(5)))
PLAIN = {"unit": el.EditCosts("ACGT", 1 - np.eye(5)), "whole": WHOLE, "real": REAL}
COSTS = PLAIN | {"affine": with_gap_open(REAL, 0.7), "whole affine": with_gap_open(WHOLE, 2)}
every_costs = pytest.mark.parametrize("costs", COSTS.values(), ids=list(COSTS))


def stretches(x):
    return [x[i:j] for i in range(len(x) + 1) for j in range(i, len(x) + 1)]


def other_strand(x):
    return x[::-1].translate(str.maketrans("ACGT", "TGCA"))


def every_cost(x, y, costs):
    """Price every alignment of every stretch."""
    prices = price_list(costs)
    found = (edits for part in stretches(x) for edits in alignments(part, y))
    return [sum(step_costs(edits, prices, costs.gap_open)) for edits in found]


def by_stretches(X, Y, costs, strand="forward"):
    """Take the least global distance of any stretch."""
    compare = el.pairwise_distances if costs.gap_open or costs.swap else textbook
    parts = (stretches(x) + (stretches(other_strand(x)) if strand == "both" else []) for x in X)
    return np.array([compare(sorted(set(own)), Y, costs).min(axis=0) for own in parts])


def reads_and_barcodes(reads, barcodes):
    rng = np.random.default_rng(1)
    X, Y = random_strings(rng, "ACGT", reads, 0, 22), random_strings(rng, "ACGT", barcodes, 0, 9)
    return X, Y


@every_costs
def test_distance_is_the_cheapest_alignment_of_any_stretch(costs):
    X, Y = words("AC", 4), words("AG", 2)
    expected = np.array([[min(every_cost(x, y, costs)) for y in Y] for x in X])
    single = [[el.distance(x, y, costs, **CONTAINS) for y in Y] for x in X]
    np.testing.assert_allclose(single, expected, atol=1e-12)
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs, **CONTAINS), single)


@every_costs
@pytest.mark.parametrize("strand", ["forward", "both"])
@pytest.mark.parametrize("shape", [(5, 150), (90, 4), (70, 70)])
def test_every_verb_agrees_with_brute_force(costs, strand, shape):
    (X, Y), options = reads_and_barcodes(*shape), CONTAINS | {"strand": strand}
    D = el.pairwise_distances(X, Y, costs, **options, n_jobs=2)
    np.testing.assert_allclose(D, by_stretches(X, Y, costs, strand), atol=1e-12)
    np.testing.assert_array_equal(
        el.paired_distances(X[:4], Y[:4], costs, **options), np.diag(D)[:4]
    )
    np.testing.assert_array_equal(el.EditDistance(costs, **options).fit(Y).pairwise(X, Y), D)

    order = np.argsort(D, axis=1, kind="stable")[:, :3]
    index = pickle.loads(pickle.dumps(el.Index(Y, costs, **options)))
    for values, indices in el.nearest(X, Y, costs, k=3, **options), index.nearest(X, 3):
        np.testing.assert_array_equal(indices, order)
        np.testing.assert_array_equal(values, np.take_along_axis(D, order, 1))
    near = el.within(X, Y, costs, radius=2, **options).tocoo()
    np.testing.assert_array_equal([near.row, near.col], np.nonzero(D <= 2))
    values, indices = index.nearest(X, shortlist=3)
    np.testing.assert_array_equal(values, np.take_along_axis(D, indices, 1))


@every_costs
@pytest.mark.parametrize("strand", ["forward", "both"])
def test_a_script_turns_its_source_span_into_the_whole_target(costs, strand):
    prices = price_list(costs)
    for x, y in zip(*reads_and_barcodes(40, 40), strict=True):
        script = el.edit_script(x, y, costs, strand=strand, **CONTAINS)
        read = other_strand(x) if script.strand == "-" else x
        kept = [step for step in script if step.source_index is not None]
        assert [step.source_index for step in kept] == [*range(*script.source_span)]
        assert all(step.source == read[step.source_index] for step in kept)
        assert "".join(step.target or "" for step in script) == y == script.apply(x)
        assert script.target_span == (0, len(y))
        edits = [(step.source, step.target) for step in script]
        assert [step.cost for step in script] == step_costs(edits, prices, costs.gap_open)
        assert script.cost == el.distance(x, y, costs, strand=strand, **CONTAINS)


def test_a_barcode_is_placed_on_the_reverse_strand_of_a_long_read():
    left, right, barcode = (
        *random_strings(np.random.default_rng(2), "ACGT", 2, 9000, 9999),
        "ACCGT" * 8,
    )
    read = other_strand(left + barcode + right)
    script = el.edit_script(read, barcode, strand="both", **CONTAINS)
    assert (script.cost, script.strand) == (0, "-")
    assert script.source_span == (len(left), len(left) + len(barcode))


@every_costs
def test_normalize_divides_by_the_cost_of_inserting_the_target(costs):
    X, Y = reads_and_barcodes(6, 20)
    inserted = el.pairwise_distances([""], Y, costs)
    expected = by_stretches(X, Y, costs) / np.where(inserted > 0, inserted, np.inf)
    found = el.pairwise_distances(X, Y, costs, normalize=True, **CONTAINS)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_job_of_many_tiles_equals_infix_the_other_way_round():
    X, Y = reads_and_barcodes(2100, 300)
    back = el.EditCosts("ACGT", REAL.matrix.T)
    expected = el.pairwise_distances(Y, X, back, method="infix").T
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, REAL, **CONTAINS), expected)
    np.testing.assert_array_equal(el.nearest(X, Y, REAL, **CONTAINS)[1][:, 0], expected.argmin(1))
    assert el.pairwise_distances([], Y, **CONTAINS).shape == (0, 300)


def test_rules_and_swaps_keep_their_direction():
    costs = el.EditCosts.from_dict({("A", "C"): 0.5}, rules={("GT", "A"): 0.25}, swap=0.75)
    X, Y = reads_and_barcodes(12, 12)
    found = el.pairwise_distances(X, Y, costs, **CONTAINS)
    np.testing.assert_array_equal(found, by_stretches(X, Y, costs))
    script = el.edit_script("TTCGTCTT", "CAC", costs, **CONTAINS)
    assert [(e.source, e.target, e.source_index) for e in script.edits] == [("GT", "A", 3)]
    assert script.source_span == (2, 6)


def test_sparse_costs_keep_their_direction():
    costs = el.EditCosts.from_dict(
        {(k, 7 * k % 1500): 0.25 for k in range(1, 1500)} | {(None, 5): 0.5}
    )
    X, Y = [[9, 1, 300, 9], [7, 600]], [[7, 600], [1, 300], [5]]
    expected = [[0.5, 0, 0.5], [0, 2, 0.5]]
    assert el.pairwise_distances(X, Y, costs, **CONTAINS).tolist() == expected


@pytest.mark.parametrize("costs", [REAL, COSTS["affine"]], ids=["real", "affine"])
def test_sums_and_counts_are_over_every_alignment_of_every_stretch(costs):
    X, Y, rows = ["ACGT", "TTA", "", "CA"], ["CG", "GAC", "A", ""], np.arange(4)

    def total(costs):
        return [-logsumexp(-np.array(every_cost(x, y, costs))) for x, y in zip(X, Y, strict=True)]

    engine, sources, targets = encode_two(X, Y, Options("contains"))
    scores, counts = engine.sums(sources, targets, costs, 0.0).expected_counts(rows, rows)
    np.testing.assert_allclose(scores, total(costs))
    for edit in (0, 3), (3, 0), (4, 3), (3, 4):
        moved = costs.matrix.copy()
        moved[edit] += 1e-6
        slope = (
            sum(total(el.EditCosts("ACGT", moved, gap_open=costs.gap_open))) - sum(scores)
        ) / 1e-6
        assert counts.edits[edit] == pytest.approx(slope, abs=1e-4)


def test_learners_get_the_edits_of_the_scripts():
    (X, Y), rows = reads_and_barcodes(20, 20), np.arange(20)
    engine, sources, targets = encode_two(X, Y, Options("contains"))
    scorer, codes = (
        engine.distances(sources, targets, REAL),
        {None: 0, "A": 1, "C": 2, "G": 3, "T": 4},
    )
    partners, edits = [], []
    for k, (x, y) in enumerate(zip(X, Y, strict=True)):
        script = el.edit_script(x, y, REAL, **CONTAINS)
        paired = {s.source_index: s.target_index for s in script if s.target is not None}
        partners += [paired.get(i, -1) for i in range(len(x))]
        edits += [(k, codes[step.source], codes[step.target]) for step in script]
    assert scorer.partners(rows, rows).tolist() == partners
    unit = (el.edit_script(x, y, **CONTAINS) for x, y in zip(X, Y, strict=True))
    priced = [sum(REAL[step.source, step.target] for step in script) for script in unit]
    np.testing.assert_allclose(
        engine.fixed_scripts(sources, targets, REAL).pairs(rows, rows), priced
    )
    assert sorted(zip(*scorer.frozen(REAL).operations(rows, rows), strict=True)) == sorted(edits)


def test_refusals_name_the_right_side_and_a_way_out():
    with pytest.raises(el.InputError, match=r"^a has 'x' at position 1"):
        el.distance("Ax", "A", REAL, **CONTAINS)
    with pytest.raises(el.InputError, match=r"^Y\[0\] has 'x'"):
        el.pairwise_distances(["A"], ["x"], REAL, **CONTAINS)
    with pytest.raises(el.InputError, match="Leave out method='contains'"):
        el.median(["AC", "AG"], **CONTAINS)
    in_context = el.EditCosts.from_dict({}, context={("A", "C", "after", "G"): 0.5})
    with pytest.raises(el.InputError, match="change by context"):
        el.distance("AC", "A", in_context, **CONTAINS)


@pytest.mark.parametrize("strand", ["forward", "both"])
def test_gesl_learns_from_reads_and_nca_refuses(strand):
    rng, options = np.random.default_rng(3), CONTAINS | {"strand": strand}
    barcodes, flanks = (random_strings(rng, "ACGT", 40, n, n) for n in (10, 20))
    reads = [f[:9] + b.replace("A", "G", 2) + f[9:] for b, f in zip(barcodes, flanks, strict=True)]
    pairs = list(zip(reads, barcodes, strict=True))
    metric = el.GESL(**options).fit_pairs(pairs)
    assert metric.costs_["G", "A"] < metric.costs_["A", "G"]
    assert el.nearest(reads, barcodes, metric)[1].ravel().tolist() == [*range(40)]
    with pytest.raises(el.InputError, match=r"contains, learn costs with Stoch"):
        el.EditNCA(**options).fit_pairs(pairs)


def test_match_says_where_in_the_read_the_barcode_lies(editlearn):
    Path("barcodes.fasta").write_text(">one\nACCGTTGACTGA\n>two\nGGATCATGCCAT\n")
    reads = "TTTTT" + "GGATCATGCCAT" + "TTT", "CCCCCCC" + other_strand("ACCGTTGACTGA") + "CC"
    Path("reads.fasta").write_text(">a\n{}\n>b\n{}\n".format(*reads))
    options = "--align", "contains", "--strand", "both", "--no-sequences"
    header, *rows = editlearn("match", "reads.fasta", "barcodes.fasta", *options)[1].splitlines()
    assert header.endswith("start\tend\tstrand\tidentity\tquery_start\tquery_end")
    assert [row.replace("\t", " ") for row in rows] == [
        "a 1 two 0 1 12 + 1 6 17",
        "b 1 one 0 1 12 - 1 8 19",
    ]
