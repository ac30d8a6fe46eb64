from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import editlearn as el
from editlearn.graphs import _kernels
from editlearn.runtime._jit import kernel
from editlearn.runtime._threads import stop_flag
from tests.oracles import price_list, random_costs


def random_graph(rng, order, kind=nx.Graph, density=0.4, loops=0.0):
    graph = kind()
    graph.add_nodes_from((f"n{k}", {"label": "ab"[rng.integers(2)]}) for k in range(order))
    for u in graph:
        for v in graph:
            if rng.random() < (loops if u == v else density / (1 if graph.is_directed() else 2)):
                graph.add_edge(u, v, label="xy"[rng.integers(2)])
    return graph


def shuffled(rng, graph):
    copy = type(graph)()
    nodes = list(graph.nodes(data=True))
    copy.add_nodes_from(nodes[k] for k in rng.permutation(len(nodes)))
    copy.add_edges_from(graph.edges(data=True))
    return copy


def by_enumeration(a, b, node, edge):
    def total(image):
        cost = sum(node[a.nodes[u]["label"], p and b.nodes[p]["label"]] for u, p in image.items())
        cost += sum(node[None, b.nodes[p]["label"]] for p in b if p not in image.values())
        rest = b.copy()
        for u, v, label in a.edges(data="label"):
            kept = rest.has_edge(image[u], image[v])
            cost += edge[label, b.edges[image[u], image[v]]["label"] if kept else None]
            rest.remove_edges_from([(image[u], image[v])])
        return cost + sum(edge[None, label] for *_, label in rest.edges(data="label"))

    images = set(permutations([*b, *[None] * len(a)], len(a)))
    return min(total(dict(zip(a, image, strict=True))) for image in images)


def test_assignment_equals_scipy(rng):
    assign = kernel(_kernels.assign)
    for _ in range(300):
        m, n = rng.integers(0, 7, 2)
        prices = rng.integers(0, 6, (m + 1, n + 1)) + rng.choice(
            [0, np.inf], (m + 1, n + 1), p=[0.9, 0.1]
        )
        square = np.full((m + n, m + n), 1e6)
        square[:m, :n], square[m:, n:] = prices[:m, :n], 0
        square[range(m), range(n, n + m)], square[range(m, m + n), range(n)] = (
            prices[:m, n],
            prices[m, :n],
        )
        square = np.minimum(square, 1e6)
        expected = square[linear_sum_assignment(square)].sum()
        found = assign(prices, m, n, np.inf, stop_flag())[0]
        assert found == (expected if expected < 1e6 else np.inf)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("forbidden", [0, 0.2])
def test_exact_equals_enumeration_and_bipartite_bounds_it(rng, kind, forbidden):
    for _ in range(25):
        a, b = (random_graph(rng, rng.integers(5), kind, loops=0.2) for _ in range(2))
        costs, edge_costs = (random_costs(rng, s, forbidden=forbidden) for s in ("ab", "xy"))
        expected = by_enumeration(a, b, price_list(costs), price_list(edge_costs))
        for method in ("exact", "bipartite"):
            found = el.distance(a, b, costs, edge_costs=edge_costs, method=method)
            assert found == pytest.approx(expected) or (method != "exact" and found > expected)
            script = el.edit_script(a, b, costs, edge_costs=edge_costs, method=method)
            assert script.cost == pytest.approx(found)
            assert nx.utils.graphs_equal(script.apply(a), b)


def test_exact_equals_networkx(rng):
    X, Y = ([random_graph(rng, rng.integers(3, 7)) for _ in range(4)] for _ in range(2))
    same = {"node_match": dict.__eq__, "edge_match": dict.__eq__}
    expected = [[nx.graph_edit_distance(a, b, **same) for b in Y] for a in X]
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, method="exact", n_jobs=2), expected)
    assert np.all(el.pairwise_distances(X, Y) >= expected)


def test_copies_are_at_distance_zero(rng):
    X = [random_graph(rng, 12, density=0.25) for _ in range(20)]
    assert not el.paired_distances(X, X).any()
    assert not el.paired_distances(X, [shuffled(rng, x) for x in X], method="exact").any()


def test_edges_are_priced_by_edge_costs_or_edge_symbols_or_at_one():
    a, b = nx.Graph([(0, 1)]), nx.Graph([(0, 1, {"label": "a"})])
    for graph in (a, b):
        nx.set_node_attributes(graph, "a", "label")
    priced = el.EditCosts.from_dict
    assert el.distance(a, b, priced({}, default=5)) == 1
    assert el.distance(a, b, edge_costs=priced({("", "a"): 0.25})) == 0.25
    assert el.distance(a, b, priced({(el.Edge(), el.Edge("a")): 0.5})) == 0.5
    assert el.distance(a, b, edge_costs=priced({(el.Edge(), el.Edge("a")): 0.5})) == 0.5
    assert el.distance(a, b, normalize=True) == 1 / 6


def test_a_vast_cost_does_not_round_the_others_away():
    a, b = nx.empty_graph(1), nx.empty_graph(2)
    nx.set_node_attributes(a, "a", "label")
    nx.set_node_attributes(b, {0: "b", 1: "a"}, "label")
    assert el.distance(a, b, el.EditCosts.from_dict({("a", None): 1e18}), method="exact") == 1


def test_running_out_of_time_is_an_error(rng):
    a, b = random_graph(rng, 40), random_graph(rng, 40)
    with pytest.raises(el.TimeLimitError, match=r"X\[0\] to Y\[0\].*0.05 s; it is at most"):
        el.pairwise_distances([a], [b], method="exact", time_limit=0.05)


def test_gesl_learns_the_costs_of_nodes_and_edges(rng):
    X, y = [random_graph(rng, 6, density=0.3) for _ in range(40)], np.arange(40) % 2
    for graph, label in zip(X, y, strict=True):
        nx.set_edge_attributes(graph, "xy"[label], "label")
    model = el.GESL(beta=0.01).fit(X, y)
    assert model.costs_[el.Edge("x"), el.Edge("y")] > 1 > model.costs_["a", "b"]
    np.testing.assert_array_equal(model.pairwise(X), el.pairwise_distances(X, costs=model.costs_))
    script = el.edit_script(X[0], X[1])
    fixed = model.set_params(scoring="fixed_script").paired(X[:1], X[1:2])
    assert fixed == pytest.approx(sum(model.costs_[s.source, s.target] for s in script))
    with pytest.raises(el.InputError, match="GESL"):
        el.StochasticEditDistance().fit(X, y)


def test_bad_graphs_are_named(rng):
    good = random_graph(rng, 3)
    listed = nx.Graph()
    listed.add_node(7, label=[0.5, 1.5])
    calls = {
        "Node 0 of b has no 'label'": lambda: el.distance(good, nx.path_graph(2)),
        "Node 7 of b has the label.*not hashable": lambda: el.distance(good, listed),
        "b is a multigraph": lambda: el.distance(good, nx.MultiGraph(good)),
        "Only one of a and b is directed": lambda: el.distance(good, nx.DiGraph(good)),
        "a has '.' at node or edge 0": lambda: el.distance(
            good, good, el.EditCosts("z", np.eye(2))
        ),
        "ordered collection": lambda: el.pairwise_distances(good),
        "time_limit is for": lambda: el.distance(good, good, time_limit=1),
        "edge_costs is for": lambda: el.distance("a", "b", edge_costs=el.EditCosts.from_dict({})),
        "not made for": lambda: el.edit_script(good, good).apply(random_graph(rng, 2)),
    }
    for message, call in calls.items():
        with pytest.raises(el.InputError, match=message):
            call()
