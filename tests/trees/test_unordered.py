from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import editlearn as el
from tests.oracles import price_list, random_costs
from tests.trees.oracles import random_tree

UNORDERED = {"method": "unordered"}


def lineage(tree):
    """Return each node with its ancestors, as a set."""
    found = [{0}]
    for node, parent in enumerate(tree.parents[1:], 1):
        found.append(found[parent] | {node})
    return found


def is_constrained(x, y, pairs):
    """Zhang's definition: ancestry is kept, and so is lying under the common ancestor of two."""
    return all(
        (u in x[v]) == (p in y[q])
        and all(
            (max(x[u] & x[v]) in x[w] - {w}) == (max(y[p] & y[q]) in y[r] - {r}) for w, r in pairs
        )
        for (u, p), (v, q) in permutations(pairs, 2)
    )


def mappings(a, b):
    x, y = lineage(a), lineage(b)
    for size in range(min(len(a), len(b)) + 1):
        for left in combinations(range(len(a)), size):
            for right in permutations(range(len(b)), size):
                if is_constrained(x, y, pairs := list(zip(left, right, strict=True))):
                    edits = [(a.labels[v], b.labels[w]) for v, w in pairs]
                    edits += [(s, None) for v, s in enumerate(a.labels) if v not in left]
                    yield edits + [(None, s) for w, s in enumerate(b.labels) if w not in right]


def shuffled(rng, tree):
    children = tree.children
    return el.Tree(tree.label, [shuffled(rng, children[k]) for k in rng.permutation(len(children))])


def test_distances_and_scripts_equal_enumeration(rng):
    X, Y = ([random_tree(rng, size, "ab") for size in (1, 2, 3, 4, 5, 5, 6)] for _ in range(2))
    X += [el.Tree.from_brackets("{a{b}{a}{b{a}}}")]
    Y += [el.Tree.from_brackets("{b{a{a}{b}{b}}{a}}")]
    every = [[list(mappings(a, b)) for b in Y] for a in X]
    for options in {}, {}, {"forbidden": 0.3, "free": 0.2}, {"forbidden": 0.3}:
        costs = random_costs(rng, "ab", **options)
        price = price_list(costs).get
        expected = [[min(sum(map(price, e)) for e in cell) for cell in row] for row in every]
        np.testing.assert_allclose(el.pairwise_distances(X, Y, costs, **UNORDERED), expected)
        for (i, j), value in np.ndenumerate(expected):
            script = el.edit_script(X[i], Y[j], costs, **UNORDERED)
            assert script.cost == pytest.approx(value)
            assert script.apply(X[i]) == Y[j]
            kept = [(s.source_index, s.target_index) for s in script if s.source and s.target]
            assert is_constrained(lineage(X[i]), lineage(Y[j]), kept)


def test_wide_nodes_equal_scipys_assignment(rng):
    costs = random_costs(rng, "abcdefgh")
    costs = el.EditCosts(costs.alphabet, costs.matrix, unknown=100.0)
    for m, n in rng.integers(1, 14, (20, 2)):
        a, b = (rng.choice(list("abcdefgh"), size).tolist() for size in (m, n))
        square = [[costs[s, t] if s or t else 0 for t in b + [None] * m] for s in a + [None] * n]
        expected = np.array(square)[linear_sum_assignment(square)].sum()
        stars = (el.Tree("root", map(el.Tree, leaves)) for leaves in (a, b))
        assert el.distance(*stars, costs, **UNORDERED) == pytest.approx(expected)


def test_the_order_of_children_never_counts(rng):
    X = [random_tree(rng, size) for size in rng.integers(1, 60, 20)]
    plain = el.pairwise_distances(X, **UNORDERED)
    mixed = el.pairwise_distances([shuffled(rng, tree) for tree in X], X, **UNORDERED)
    np.testing.assert_array_equal(mixed, plain)
    assert not mixed.diagonal().any()
    assert np.all(plain <= el.pairwise_distances(X, method="selkow"))
    assert np.all(plain[:, :, None] <= plain[:, None] + plain.T[None])
    found = el.Index(X, **UNORDERED).nearest(X[:5], k=3)[0]
    np.testing.assert_array_equal(found, np.sort(plain[:5])[:, :3])


def test_learners_and_saved_models_ignore_order(rng, tmp_path):
    y = np.arange(40) % 2
    X = [el.Tree("r", [random_tree(rng, 8), el.Tree("xy"[k]), random_tree(rng, 3)]) for k in y]
    mixed = [shuffled(rng, tree) for tree in X]
    gesl = el.GESL(**UNORDERED).fit(X, y)
    assert el.NeighborsClassifier(gesl).fit(X[:20], y[:20]).score(mixed[20:], y[20:]) == 1
    el.save(el.EditClassifier(**UNORDERED).fit(X, y), tmp_path / "model")
    model = el.load(tmp_path / "model")
    np.testing.assert_allclose(model.predict_proba(mixed), model.predict_proba(X))
    with pytest.raises(el.InputError, match="GESL"):
        el.EditNCA(**UNORDERED).fit(X, y)


def test_diff_takes_a_document_of_any_size(rng):
    a = el.Tree("r", [el.Tree(f"k{k}", [random_tree(rng, 9)]) for k in range(900)])
    assert not el.diff(a.children[0], shuffled(rng, a.children[0]), unordered=True).edits
    b = shuffled(rng, el.Tree("s", a.children))
    script = el.diff(a, b, unordered=True)
    assert (script.cost, script.apply(a)) == (1, b)
