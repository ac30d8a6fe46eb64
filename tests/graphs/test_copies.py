"""A graph is 0 from a copy of itself that was built in another order."""

import networkx as nx
import pytest

import editlearn as el

SHAPES = {
    "ring": nx.cycle_graph(6),
    "long ring": nx.cycle_graph(60),
    "directed ring": nx.cycle_graph(9, nx.DiGraph),
    "rings": nx.disjoint_union_all(map(nx.cycle_graph, [3, 3, 6, 3, 4, 5])),
    "grid": nx.grid_2d_graph(5, 6),
    "tree": nx.balanced_tree(3, 3),
    "petersen": nx.petersen_graph(),
    "cubic": nx.random_regular_graph(3, 30, seed=0),
    "strongly regular": nx.paley_graph(29).to_undirected(),
    "loops": nx.Graph([(0, 0), (3, 3), *nx.cycle_graph(8).edges]),
}


def rebuilt(graph, rng):
    nodes, copy = list(graph), type(graph)()
    copy.add_nodes_from((nodes[k] for k in rng.permutation(len(nodes))), label="C")
    copy.add_edges_from(graph.edges(data=True))
    return copy


@pytest.mark.parametrize("name", SHAPES)
def test_copies_are_no_distance_apart(rng, name):
    copies = [rebuilt(SHAPES[name], rng) for _ in range(4)]
    assert not el.pairwise_distances(copies).any()
    assert not el.edit_script(*copies[:2]).edits


def test_zero_means_isomorphic(rng):
    graphs = [rebuilt(nx.random_regular_graph(3, 8, seed=seed), rng) for seed in range(14)]
    for graph in graphs[7:]:
        nx.set_edge_attributes(graph, {next(iter(graph.edges)): "="}, "label")
    alike = nx.isomorphism.categorical_edge_match("label", "")
    same = [[nx.is_isomorphic(a, b, edge_match=alike) for b in graphs] for a in graphs]
    assert (el.pairwise_distances(graphs) == 0).tolist() == same
    assert len(graphs) < sum(map(sum, same)) < len(graphs) ** 2
