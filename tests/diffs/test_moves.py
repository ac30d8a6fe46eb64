import math
from collections import Counter

import numpy as np
import pytest

import editlearn as el
from editlearn.diffs import _diff
from editlearn.trees._flat import grow
from tests.oracles import random_costs
from tests.trees.oracles import caterpillar, edited, from_parents, nested, random_tree

KINDS = "rename", "delete", "insert", "move", "move"
xml = el.Tree.from_xml


def kinds(script):
    return Counter(step.kind for step in script.edits)


def assert_replays(script, a, b, is_set=lambda label: False):
    """Delete in a and un-insert in b. Once the moved subtrees are cut off, the two must agree."""
    assert script.apply(a) == b
    steps = [step for step in script if step.kind != "move"]
    for side, tree in ("source_index", a), ("target_index", b):
        used = [index for step in steps if (index := getattr(step, side)) is not None]
        assert sorted(used) == list(range(len(tree)))
    partner = {s.source_index: s.target_index for s in steps if None not in (s.source, s.target)}
    moved = {step.target_index for step in script if step.kind == "move"}

    def families(tree, names):
        home, found = {-1: None}, {}
        for node, parent in enumerate(tree.parents):
            home[node] = names.get(node, home[parent])
            if node in names and names[node] not in moved:
                found.setdefault(home[parent], []).append(names[node])
        return found

    before, after = families(a, partner), families(b, {j: j for j in partner.values()})
    assert {k: sorted(v) for k, v in before.items()} == after
    if not any(map(is_set, a.labels + b.labels)):
        assert before == after


def shuffled(rng, tree, is_set):
    def expand(node):
        order = rng.permutation(len(node[1])) if is_set(node[0]) else range(len(node[1]))
        return node[0], 0, [node[1][k] for k in order]

    return el.Tree._from_flat(grow(nested(tree)[0], expand))


def catalogue(count, prices=None, order=None):
    records = (
        f'<item id="{k}"><name>Part {k}</name><price>{(prices or {}).get(k, k % 7)}</price></item>'
        for k in order or range(count)
    )
    return xml(f"<stock>{''.join(records)}</stock>")


@pytest.mark.parametrize("alphabet", ["ab", "abcdefghijklmnopqrstuvwxyz"])
@pytest.mark.parametrize("method", ["general", "selkow"])
def test_a_script_replays_and_costs_no_more_than_the_exact_one(rng, alphabet, method):
    for trial in range(60):
        a = random_tree(rng, rng.integers(1, 60), alphabet)
        b = edited(rng, a, rng.integers(8), alphabet, KINDS)
        b = b if trial % 5 else random_tree(rng, rng.integers(1, 30), alphabet)
        costs = random_costs(rng, alphabet) if trial % 2 else None
        script = el.diff(a, b, costs, moves=True, method=method)
        assert_replays(script, a, b)
        assert script.cost <= el.distance(a, b, costs, method=method) + 1e-9
        assert el.diff(a, b, costs, method=method) == el.edit_script(a, b, costs, method=method)


@pytest.mark.parametrize("most_nodes", [8, 600])
def test_anchoring_alone_gives_valid_and_short_scripts(rng, monkeypatch, most_nodes):
    monkeypatch.setattr(_diff, "_REACH_BESIDE_MOVES", 0)
    monkeypatch.setattr("editlearn.diffs._gaps._MOST_NODES", most_nodes)
    total, labels = 0, [f"n{k}" for k in range(40)]
    for _ in range(60):
        a = random_tree(rng, 150, labels)
        b = edited(rng, a, 5, labels, KINDS)
        assert_replays(script := el.diff(a, b, moves=True), a, b)
        total += script.cost
    assert total <= 60 * 5


def test_swapped_records_are_one_move_at_the_mean_of_its_gaps():
    a, b = catalogue(4), catalogue(4, order=[0, 2, 1, 3])
    assert kinds(el.diff(a, b, moves=True)) == {"move": 1}
    costs = el.EditCosts.from_dict({("item", None): 0.5, (None, "item"): 1.0})
    assert el.diff(a, b, costs, moves=True).cost == 0.75


def test_a_record_that_moves_and_changes():
    a, b = catalogue(9), catalogue(9, {0: 99}, [*range(1, 9), 0])
    assert kinds(el.diff(a, b, moves=True)) == {"move": 1, "substitute": 1}


def test_a_wrapper_is_one_insertion():
    a, b = xml("<r><a>1</a><b>2</b><c>3</c></r>"), xml("<r><w><b>2</b><a>1</a></w><c>3</c></r>")
    assert kinds(el.diff(a, b, moves=True)) == {"move": 1, "insert": 1}


@pytest.mark.parametrize(
    "record",
    [
        lambda key, n: xml(f'<item id="{key}"><n>{n}</n><m>{n}</m></item>'),
        lambda key, n: xml(f'<item xmlns="urn:x"><id>{key}</id><n>{n}</n><m>{n}</m></item>'),
        lambda key, n: el.Tree.from_json({"id": key, "n": n, "m": n}),
    ],
)
@pytest.mark.parametrize("key", ["id", None])
def test_keys_bind_records_that_look_like_others(record, key):
    a, b = (el.Tree("r", [record("x", i), record("y", j)]) for i, j in ((1, 2), (2, 1)))
    assert el.diff(a, b, exact=True).cost <= 4
    assert kinds(el.diff(a, b, key=key)) == {"substitute": 4}
    c, size = el.Tree("r", [record("x", 1), record("z", 2)]), len(record("z", 2))
    assert kinds(el.diff(a, c, key=key)) == {"delete": size, "insert": size}


def test_keys_need_be_unique_only_within_a_record():
    a, b = (
        xml(f'<r><g id="a"><v id="1">{x}</v></g><g id="b"><v id="1">{y}</v></g></r>')
        for x, y in ("pq", "qp")
    )
    assert kinds(el.diff(a, b, key="@id")) == {"substitute": 2}


@pytest.mark.parametrize("moves", [False, True])
@pytest.mark.parametrize("unordered", ["a", ["a", "b"]])
def test_order_is_free_where_it_is_named(rng, unordered, moves):
    is_set = lambda label: label in unordered  # noqa: E731
    for _ in range(30):
        a = el.Tree("a", [random_tree(rng, 40, "abcdef")])
        b = shuffled(rng, a, is_set)
        assert el.diff(a, b, unordered=unordered, moves=moves).cost == 0
        b = edited(rng, b, 3, "abcdef")
        assert_replays(script := el.diff(a, b, unordered=unordered, moves=moves), a, b, is_set)
        assert moves or "move" not in kinds(script)


def test_order_still_counts_elsewhere():
    a, b = (el.Tree.from_json({"tags": each, "steps": each}) for each in (["x", "y"], ["y", "x"]))
    [step] = el.diff(a, b, unordered="tags", moves=True).edits
    assert step.kind == "move"
    assert a.labels[step.source_index - 2 :][:1] in [("steps:",), ("[]",)]
    assert el.diff(a, b, unordered="tags", exact=True).cost == 2


def test_large_and_unlike_trees_get_moves_but_no_exact_script(rng):
    a, b = catalogue(12000), catalogue(12000, {5: "x"}, [*range(6000, 12000), *range(6000)])
    with pytest.raises(el.TooLargeError, match=r"too large for the cheapest.*exact=True"):
        el.diff(a, b, exact=True)
    assert_replays(script := el.diff(a, b), a, b)
    assert kinds(script)["move"] == 6000


def test_deep_trees_need_no_recursion(rng):
    a = from_parents(["a"] * 4999 + ["x"], list(range(-1, 4999)))
    assert el.diff(a, from_parents(["a"] * 4999 + ["y"], a.parents), moves=True).cost == 1
    a = caterpillar(rng, 1500, "zigzag")
    b = edited(rng, a, 3, kinds=KINDS)
    assert_replays(el.diff(a, b, moves=True), a, b)


def test_forbidden_edits_are_not_made(rng):
    costs = el.EditCosts.from_dict({('"1"', '"x"'): math.inf})
    a, b = catalogue(5), catalogue(5, {1: "x"}, [4, 1, 2, 3, 0])
    assert kinds(el.diff(a, b, costs, moves=True)) == {"move": 2, "delete": 1, "insert": 1}


def test_options_that_cannot_apply():
    a = catalogue(2)
    assert el.diff("kitten", "sitting") == el.edit_script("kitten", "sitting")
    with pytest.raises(el.InputError, match="for trees"):
        el.diff("ab", "ba", moves=True)
    with pytest.raises(el.InputError, match="method of its own"):
        el.diff(a, a, unordered=True, method="selkow")
    with pytest.raises(TypeError, match="name or a list of names"):
        el.diff(a, a, key=np.pi)
    with pytest.warns(UserWarning, match="has the key 'sku'"):
        el.diff(a, a, key="sku")
    with pytest.warns(UserWarning, match="is named 'list'"):
        el.diff(a, a, unordered="list")
