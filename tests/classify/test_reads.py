"""Reads against genes that evolved along a known tree."""

import pickle
from itertools import cycle

import numpy as np
import pytest
from Bio.Seq import Seq, reverse_complement

import editlearn as el
from editlearn.classify.reads._costs import costs_from, plain_costs
from editlearn.classify.reads._references import PIECE, References, encode_bases
from tests.oracles import evolved, mutated, random_strings

GENES, LINEAGES = map(np.array, evolved(np.random.default_rng(0), 4, 5, 4))
IS_ABSENT = np.char.endswith(LINEAGES, "4")
IS_NEW = (np.arange(len(GENES)) % 4 == 3) & ~IS_ABSENT
IS_KNOWN = ~IS_ABSENT & ~IS_NEW


def reads_of(rng, genes, length):
    starts = rng.integers(500 - length + 1, size=len(genes))
    reads = [mutated(rng, g[k : k + length], 0.01) for g, k in zip(genes, starts, strict=True)]
    reads[::2] = map(reverse_complement, reads[::2])
    return reads


@pytest.fixture(scope="module")
def model():
    return el.EditClassifier(taxonomy=True).fit(GENES[IS_KNOWN], LINEAGES[IS_KNOWN])


def test_the_cost_in_a_window_is_the_infix_distance(rng):
    genes, costs = GENES[:4].tolist(), plain_costs()
    reads = [mutated(rng, gene[100:200] + "N" + gene[205:330], 0.03) for gene in genes]
    reads[::2] = map(reverse_complement, reads[::2])
    [found] = References(encode_bases(genes, "Y")).align(encode_bases(reads, "X"), 4, costs, 1)
    exact = el.pairwise_distances(reads, genes, costs, method="infix", strand="both")
    np.testing.assert_array_equal(found.costs, np.take_along_axis(exact, found.references, 1))
    assert (np.sort(found.references) == np.arange(4)).all()


def test_costs_are_those_of_the_counts():
    counts = np.ones((5, 5)) + 96 * np.diag([0, 1, 1, 1, 1])
    counts[[1, 3, 2, 4], [3, 1, 4, 2]] = 10  # transitions
    costs = costs_from(counts)
    assert costs["A", "G"] / costs["A", "C"] == pytest.approx(np.log(9.7) / np.log(97))
    assert costs["A", "A"] == costs["N", "C"] == costs["R", "G"] == costs["u", "T"] == 0
    assert 0 < costs["A", "R"] < costs["A", "N"] < costs["A", "G"]


def test_reads_of_new_species_get_their_genus(rng, model):
    labels, chances = model.predict_ranks(reads_of(rng, GENES[IS_NEW], 200))
    assert (model.rule_, labels.tolist()) == ("reads", LINEAGES[IS_NEW].tolist())
    assert np.median(chances[:, 2]) > 0.9
    assert (np.diff(chances) <= 0).all()


def test_an_absent_genus_gets_only_its_family(rng, model):
    labels, chances = model.predict_ranks(reads_of(rng, GENES[IS_ABSENT], 300))
    assert [name[:7] for name in labels] == [name[:7] for name in LINEAGES[IS_ABSENT]]
    assert chances[:, 2].max() < 0.5
    assert np.median(chances[:, 1]) > 0.8


def test_a_repeat_is_junk_though_a_reference_has_it():
    genes = [gene + tail for gene, tail in zip(GENES, cycle(["A" * 60, "GC" * 30]), strict=False)]
    model = el.EditClassifier("reads", taxonomy=True, effort=0.1).fit(genes, LINEAGES)
    masked = genes[0][:100] + "N" * 400
    chances = model.predict_ranks(["A" * 60, "GC" * 30, genes[0][-160:], masked]).probabilities
    assert chances[:2].max() < 0.01
    assert chances[2:, 0].min() > 0.5


def test_junk_gets_nothing(model):
    rng = np.random.default_rng(1)  # the seed of the genes would draw their ancestor
    junk = [*random_strings(rng, "ACGT", 30, 40, 900), "", "A", "N" * 200, "A" * 200, "AC" * 3000]
    chances = model.predict_ranks(junk).probabilities
    assert chances[:, 0].max() < 0.8
    assert chances[:, 2].max() < 0.2


@pytest.mark.parametrize("length", [20, 50, 150, 500])
def test_confidence_is_honest_at_any_length(rng, model, length):
    rows = np.repeat(np.flatnonzero(~IS_KNOWN), np.where(IS_ABSENT, 2, 10)[~IS_KNOWN])
    labels, chances = model.predict_ranks(reads_of(rng, GENES[rows], length))
    assert chances[:, 2].mean() == pytest.approx(np.mean(labels == LINEAGES[rows]), abs=0.1)


def barcodes(rng, twins):
    """Return species in pairs that share one sequence, or that each have their own, and copies."""
    genes, lineages = evolved(rng, 3, 4, 6, 200)
    names = [f"{lineage};S{row}" for row, lineage in enumerate(lineages)]
    genes = [mutated(rng, gene, 0.03) for gene in genes]
    return [genes[row - row % 2 * twins] for row in range(len(genes))] * 3, names * 3


@pytest.mark.parametrize("twins", [False, True])
def test_equal_sequences_with_different_labels_split_the_probability(rng, twins):
    X, y = barcodes(rng, twins)
    chances = el.EditClassifier(taxonomy=True).fit(X, y).predict_ranks(X[:72]).probabilities
    assert np.median(chances[:, 2]) > 0.9
    assert (np.median(chances[:, 3]) < 0.6) if twins else (np.median(chances[:, 3]) > 0.9)


def test_whole_genes_are_doubted_where_the_references_are_alone(rng):
    # In the first two families a species has four references. In the others, each has one.
    genes, lineages = evolved(rng, 4, 8, 5, 300)
    is_split, is_new = np.arange(160) >= 80, np.arange(160) % 5 == 0
    names = np.array([f"{name};S{row * is_split[row]}" for row, name in enumerate(lineages)])
    model = el.EditClassifier(taxonomy=True).fit(np.array(genes)[~is_new], names[~is_new])
    chances = model.predict_ranks(np.array(genes)[is_new]).probabilities
    assert np.median(chances[:, 2]) > 0.9
    assert np.median(chances[:16, 3]) > 0.8 > 0.2 > np.median(chances[16:, 3])


def test_a_whole_gene_of_an_absent_genus_gets_only_its_family(model):
    chances = model.predict_ranks(GENES[IS_ABSENT]).probabilities
    assert chances[:, 2].max() < 0.2
    assert model.predict_confidence(GENES[IS_NEW]).min() > 0.8


def test_affine_gaps_win_where_classmates_differ_by_long_gaps(rng):
    def with_gaps(gene):
        for start in rng.integers(len(gene) - 40, size=3):
            gene = gene[:start] + gene[start + rng.integers(15) :]
        return gene

    root = GENES[0][:200]
    X = [with_gaps(gene) for _ in range(30) for gene in [mutated(rng, root, 0.04)] * 3]
    model = el.EditClassifier("reads").fit(X, np.arange(90) // 3)
    assert model.metric_.costs_.gap_open > 0


def test_spelling_and_flanks_change_no_answer(rng, model):
    read, flank = GENES[3][:200], "".join(rng.choice([*"ACGT"], 2000))
    alike = [read, read.lower(), read.replace("T", "U"), Seq(read), list(read), "-".join(read)]
    assert np.ptp(model.predict_proba(alike), axis=0).max() == 0
    others = [read[:50] + "NNRYN" + read[55:], flank + GENES[3] + flank]
    labels, chances = model.predict_ranks(others)
    assert (set(labels), chances.min() > 0.8) == ({LINEAGES[3]}, True)
    with pytest.warns(UserWarning, match="'X', which is no nucleotide"):
        assert model.predict([read + "X"])[0] == LINEAGES[3]
    with pytest.raises(el.InputError, match=r"X\[1\] is .* takes DNA or RNA"):
        model.predict([read, el.Tree("a")])


def test_probabilities_agree_with_ranks(rng, model):
    reads = reads_of(rng, GENES, 40) + random_strings(rng, "ACGT", 9, 0, 90)
    (labels, chances), shares = model.predict_ranks(reads), model.predict_proba(reads)
    np.testing.assert_array_equal(model.classes_[shares.argmax(axis=1)], labels)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_allclose(shares.max(axis=1), chances[:, 2], atol=1 / len(model.classes_))
    assert (model.predict([]).shape, model.predict_proba([]).shape) == ((0,), (0, 16))


def test_an_explanation_aligns_the_read_with_a_reference(model):
    why = model.explain(reverse_complement(GENES[1][100:300]).lower())
    nearest = why.examples[0]
    assert (why.label, nearest.index, nearest.distance) == (LINEAGES[1], 1, 0)
    assert (nearest.script.strand, nearest.script.target_span) == ("-", (100, 300))


def test_threads_and_copies_give_the_same_model(rng, model, tmp_path):
    reads = reads_of(rng, GENES, 60)
    expected = model.predict_proba(reads)
    el.save(model, tmp_path / "m")
    again = el.EditClassifier(taxonomy=True, n_jobs=2).fit(GENES[IS_KNOWN], LINEAGES[IS_KNOWN])
    for copy in again, el.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(reads), expected)


@pytest.mark.parametrize("species", [1, 2])
def test_classes_may_be_small_and_few(rng, species):
    rows = [first + k for first in (0, 4, 40) for k in range(species)]
    model = el.EditClassifier().fit(GENES[rows], np.array(rows) // 4)
    labels, chances = model.predict_ranks(reads_of(rng, GENES[[3, 7, 43, 70]], 300))
    assert labels[:3].tolist() == [0, 1, 10]
    assert chances[:3].min() > 0.5 > chances[3, 0]


def test_reads_are_found_anywhere_in_a_genome(rng):
    genomes = random_strings(rng, "ACGT", 3, 3 * PIECE, 4 * PIECE)
    model = el.EditClassifier(effort=0.1).fit([*genomes, ""], [0, 1, 2, 2])
    reads = [genomes[1][start : start + 300] for start in range(0, 3 * PIECE, 1000)]
    labels, chances = model.predict_ranks([*reads, genomes[1]])
    assert (set(labels), chances.min() > 0.8) == ({1}, True)


def test_classmates_that_do_not_align_get_the_other_rules(rng):
    X = [*random_strings(rng, "AATTCG", 6, 400, 401), *random_strings(rng, "CCGGAT", 6, 400, 401)]
    assert el.EditClassifier(effort=0.1).fit(X, np.arange(12) // 6).rule_ != "reads"


def test_other_rules_sum_the_classes_of_a_taxon():
    X, y = ["aab", "aac", "abb", "abc", "zzy", "zyy"], ["a;x", "a;x", "a;y", "a;y", "z", "z"]
    model = el.EditClassifier(taxonomy=True).fit(X, y)
    shares, (labels, chances) = model.predict_proba(X[::4]), model.predict_ranks(X[::4])
    assert labels.tolist() == ["a;x", "z"]
    expected = [[shares[0, :2].sum(), shares[0, 0]], [shares[1, 2], np.nan]]
    np.testing.assert_allclose(chances, expected)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"rule": "reads"}, ["cat", "dog"], "takes DNA or RNA"),
        ({"rule": "reads", "method": "prefix"}, GENES[:2], "Leave out the method"),
        ({"taxonomy": True}, GENES[:2], "names joined by"),
    ],
)
def test_what_does_not_suit_is_refused(options, X, message):
    with pytest.raises(el.InputError, match=message):
        el.EditClassifier(**options).fit(X, [0, 1])
