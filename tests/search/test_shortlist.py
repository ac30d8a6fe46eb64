"""The approximate search: exact distances, to the items that share most k-mers with a query."""

import networkx as nx
import numpy as np
import pytest
from Bio.Seq import reverse_complement

import editlearn as el
from editlearn._engines import encode_two
from editlearn.search._kmers import Kmers
from tests.oracles import mutated, random_costs, random_strings


@pytest.fixture(scope="module")
def genes():
    return random_strings(np.random.default_rng(1), "ACGT", 120, 500, 700)


def test_votes_are_the_shared_k_mers(rng, genes, monkeypatch):
    monkeypatch.setattr("editlearn.search._kmers._POSTED_AT_ONCE", 2000)
    reads = [mutated(rng, gene[100:250], 0.05) for gene in genes[:10]]
    _, sources, targets = encode_two(reads, genes)
    index = Kmers(targets)
    votes, listed = index.best(sources, 5)
    for read, counts, rows in zip(reads, np.ceil(votes), listed, strict=True):
        words = [read[i : i + index.k] for i in range(len(read) - index.k + 1)]
        shared = np.array([sum(word in gene for word in words) for gene in genes])
        shared += [sum(gene[:n] == read[:n] for n in range(1, index.k)) for gene in genes]
        assert rows[0] == shared.argmax()
        assert np.all((shared[rows] <= counts) & (counts <= shared[rows] + 4))  # hashes collide


def test_targets_with_the_key_of_a_source_are_left_out(genes):
    _, sources, targets = encode_two(genes[:2], genes[:4])
    _, listed = Kmers(targets).best(sources, 4, (np.array([0, 7]), np.array([0, 0, 0, 1])))
    assert listed[0].tolist() == [3, -1, -1, -1]
    assert (listed[1, 0], sorted(listed[1])) == (1, [0, 1, 2, 3])


@pytest.mark.parametrize("shortlist", [3, 40])  # by pairs, and in blocks
@pytest.mark.parametrize("weighted", [False, True])
def test_reads_find_their_genes_at_the_exact_distance(rng, genes, shortlist, weighted):
    reads = [mutated(rng, gene[50:400], 0.05) for gene in genes[:12]]
    reads[::2] = map(reverse_complement, reads[::2])
    options = {"method": "infix", "strand": "both"}
    options["costs"] = el.dna_costs(gap=1.3, gap_open=0.7) if weighted else None
    distances, found = el.nearest(reads, genes, k=2, shortlist=shortlist, **options)
    assert found[:, 0].tolist() == list(range(12))
    matrix = el.pairwise_distances(reads, genes, **options)
    np.testing.assert_array_equal(distances, np.take_along_axis(matrix, found, 1))
    again = el.Index(genes, n_jobs=2, **options).nearest(reads, 2, shortlist=shortlist)
    np.testing.assert_array_equal(again, (distances, found))


def test_a_shortlist_of_the_whole_corpus_is_exact(rng):
    words, costs = random_strings(rng, "abc", 30, 0, 6), random_costs(rng, "abc")
    exact = el.nearest(words[:9], words, costs, k=3)
    np.testing.assert_array_equal(el.nearest(words[:9], words, costs, k=3, shortlist=30), exact)


def test_a_metric_scores_its_own_shortlist(rng):
    words = sorted(set(random_strings(rng, "abcdef", 200, 8, 12)))
    metric = el.StochasticEditDistance().fit_pairs([(word[1:], word) for word in words[:40]])
    distances, found = metric.nearest([word[1:] for word in words[:9]], words, shortlist=5)
    assert found.ravel().tolist() == list(range(9))
    np.testing.assert_allclose(
        distances.ravel(), metric.paired([word[1:] for word in words[:9]], words[:9])
    )


def test_trees_and_graphs_go_by_their_labels():
    trees = [el.Tree.from_brackets(text) for text in ("{a{b}{c}}", "{d{e}{f}}", "{g{h{i}}}")]
    graphs = [nx.path_graph(3) for _ in range(3)]
    for graph, label in zip(graphs, "abc", strict=True):
        nx.set_node_attributes(graph, label, "label")
    for items in trees, graphs:
        distances, found = el.nearest(items, items, shortlist=1)
        assert (found.ravel().tolist(), distances.max()) == ([0, 1, 2], 0)


def test_queries_that_share_nothing_still_get_neighbours():
    corpus = ["abcdef", "ab", "", "abcd"]
    distances, found = el.nearest(["", "xy"], corpus, shortlist=1)
    assert (found.ravel().tolist(), distances.ravel().tolist()) == ([0, 0], [6, 6])
    assert el.nearest(["xy"], corpus, shortlist=2, max_distance=1)[1].tolist() == [[-1]]
    assert el.nearest([], corpus, shortlist=2)[1].shape == (0, 1)
    assert el.nearest(["a"], ["", "", ""], shortlist=2)[0].tolist() == [[1]]


@pytest.mark.parametrize("shortlist", [0, 2, 3.5])
def test_a_shortlist_must_hold_k(shortlist):
    with pytest.raises(el.InputError, match="shortlist"):
        el.nearest(["a"], ["a", "b"], k=3, shortlist=shortlist)


def test_recall_on_real_genes(extra_data):
    folder = extra_data / "reads16s"
    reads, genes = (el.read_dataset(folder / f"{name}.fasta").items for name in ("reads", "refs"))
    index = el.Index(genes, method="infix", strand="both")
    exact, listed = (index.nearest(reads[:150], shortlist=size)[0] for size in (None, 32))
    is_real = exact.ravel() < 0.3 * np.array([len(read) for read in reads[:150]])
    assert np.mean((listed == exact)[is_real]) > 0.97
