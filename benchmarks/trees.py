"""Speed on trees, on one core: our real-valued costs against x-ted's unit costs.

Run ``python benchmarks/trees.py`` after ``pip install ".[bench]"``. Ratios are taken within one
run, after checking that the unit-cost distances agree.
"""

import copy
import sys
from functools import partial
from xml.etree import ElementTree

import common
import numpy as np
import xted

import editlearn as el

sys.path.insert(0, str(common.SAMPLES.parent))
from tests.trees.oracles import caterpillar, random_tree

LABELS = "abcdefgh"


def real_costs(rng, trees):
    alphabet = sorted({label for tree in trees for label in tree.labels})
    matrix = rng.uniform(0.2, 1.8, (len(alphabet) + 1,) * 2)
    matrix[0], matrix[:, 0] = rng.uniform(0.5, 1.5, (2, len(matrix)))
    np.fill_diagonal(matrix, 0)
    return el.EditCosts(alphabet, matrix)


def time_xted(X, Y):
    """Return x-ted's time for all pairs, once it agrees with us."""
    X_flat, Y_flat = ([(list(t.parents), list(t.labels)) for t in trees] for trees in (X, Y))
    seconds, theirs = common.best_time(
        lambda: [[xted.x_ted_compute(*a, *b) for b in Y_flat] for a in X_flat]
    )
    np.testing.assert_array_equal(el.pairwise_distances(X, Y), theirs)
    return seconds


def time_ours(rng, X, Y, **options):
    costs = real_costs(rng, X + Y)
    seconds, found = common.best_time(lambda: el.pairwise_distances(X, Y, costs, **options))
    np.testing.assert_array_equal(found.diagonal(), el.paired_distances(X, Y, costs, **options))
    return seconds


def collections(rng):
    for low, high, count in ((15, 40, 100), (100, 300, 16)):
        sizes = rng.integers(low, high + 1, (2, count))
        X, Y = ([random_tree(rng, size, LABELS) for size in row] for row in sizes)
        yield f"random, {low}-{high} nodes, {count} x {count}", X, Y
    if path := common.find_data("inex2005.trees.tsv"):
        trees = el.read_dataset(path).items[:400]
        yield "inex2005, 400 x 400", trees, trees


def compare_collections(rng):
    common.print_header("all pairs", "ours, ms", "x-ted, ms", "ratio", "ours by Selkow, ms")
    for name, X, Y in collections(rng):
        theirs, ours = time_xted(X, Y), time_ours(rng, X, Y)
        selkow = time_ours(rng, X, Y, method="selkow")
        common.print_row(
            name, *map(common.figure, (1e3 * ours, 1e3 * theirs, theirs / ours, 1e3 * selkow))
        )


def real_trees():
    """Yield the name, trees and classes of each real set."""
    if path := common.find_data("xml_osinfo.trees.tsv"):
        data = el.read_dataset(path)
        yield "xml_osinfo", data.items, data.labels
    if path := common.find_data("ast_commits.pairs.tsv"):
        data = el.read_dataset(path, columns={"item": "source", "label": "project"})
        yield "ast_commits", map(el.Tree.from_brackets, data.items), data.labels


def compare_learned():
    """Learn from half of the distinct trees of 100 to 300 nodes, and compare the rest with them."""
    columns = "rounded, ms", "unrounded, ms", "x-ted, ms", "ratio"
    common.print_header("real trees, learned costs", *columns)
    for name, trees, labels in real_trees():
        classes = {t: label for t, label in zip(trees, labels, strict=True) if 100 <= len(t) <= 300}
        X, Y = list(classes)[::2], list(classes)[1::2]
        costs = el.StochasticEditDistance(tol=1e-2).fit(Y, [classes[t] for t in Y]).costs_
        calls = [partial(el.pairwise_distances, X, Y, each) for each in (costs.rounded(), costs)]
        one_by_one = el.paired_distances(X[: len(Y)], Y, costs.rounded())
        np.testing.assert_array_equal(calls[0]().diagonal(), one_by_one)
        times = 1e3 * np.array([*common.race(*calls, rounds=3), time_xted(X, Y)])
        figures = map(common.figure, (*times, times[2] / times[0]))
        common.print_row(f"{name}, {len(X)} x {len(Y)}", *figures)


def compare_shapes(rng):
    """x-ted finishes only the right-branching shape in reasonable time."""
    common.print_header("one pair of binary trees", "nodes", "ours, ms", "against")
    pairs = {s: [[caterpillar(rng, 1000, s, LABELS)] for _ in range(2)] for s in ("left", "right")}
    best = time_xted(*pairs["right"])
    for shape, pair in pairs.items():
        ours = time_ours(rng, *pair)
        against = f"{ours / best:.2f} times x-ted's best shape"
        common.print_row(f"{shape}-branching", "2,001", common.figure(1e3 * ours), against)
    sizes, calls = (125, 250, 500), []
    for levels in sizes:
        pair = [caterpillar(rng, levels, "zigzag", LABELS) for _ in range(2)]
        calls.append(partial(el.distance, *pair, real_costs(rng, pair)))
    times = common.race(*calls)
    for k, levels in enumerate(sizes):
        against = f"{times[k] / times[k - 1]:.1f} times half the size" if k else ""
        common.print_row("zig-zag", f"{2 * levels + 1:,}", common.figure(1e3 * times[k]), against)


def time_a_diff():
    """A real BLAST report, against a copy with two texts changed and one element removed."""
    if not (path := common.find_data("formats/my_blast.xml")):
        return
    old = ElementTree.parse(path).getroot()
    new = copy.deepcopy(old)
    hits = list(new.iter("Hsp"))
    hits[3][1].text = hits[40][2].text = "changed"
    hits[70].remove(hits[70][4])
    a, b = (el.Tree.from_xml(ElementTree.tostring(root)) for root in (old, new))
    seconds, script = common.best_time(lambda: el.edit_script(a, b))
    assert [step.kind for step in script.edits] == ["substitute"] * 2 + ["delete"] * 2
    print(f"\nThe script of two XML documents of {len(a):,} nodes takes {seconds:.2f} s.")


if __name__ == "__main__":
    common.use_one_core()
    print(common.machine())
    generator = np.random.default_rng(0)
    compare_collections(generator)
    compare_learned()
    compare_shapes(generator)
    time_a_diff()
