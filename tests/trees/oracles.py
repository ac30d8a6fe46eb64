"""Tree distances and sums by enumerating mappings, and trees to try them on."""

from itertools import combinations

import numpy as np

import editlearn as el
from editlearn.trees._flat import grow


def from_parents(labels, parents):
    """Build a tree whose node k > 0 is the next child of the earlier node parents[k]."""
    children = [[] for _ in labels]
    for node in range(len(labels) - 1, 0, -1):
        children[parents[node]].insert(0, el.Tree(labels[node], children[node]))
    return el.Tree(labels[0], children[0])


def random_tree(rng, size, alphabet="abc", reach=None):
    """Hang each node under one of the `reach` nodes before it; a short reach makes it deep."""
    parents = [-1, *(rng.integers(max(k - (reach or k), 0), k) for k in range(1, size))]
    return from_parents([alphabet[k] for k in rng.integers(len(alphabet), size=size)], parents)


def caterpillar(rng, levels, shape, alphabet="abc"):
    """A binary tree whose spine goes "left", "right" or "zigzag"."""
    head, tail = [], []
    for level in range(levels):
        label, leaf = rng.choice(list(alphabet), 2)
        spine_first = {"left": True, "right": False, "zigzag": level % 2}[shape]
        head.append("{" + label + ("" if spine_first else f"{{{leaf}}}"))
        tail.append((f"{{{leaf}}}" if spine_first else "") + "}")
    return el.Tree.from_brackets("".join([*head, "{a}", *reversed(tail)]))


def _ancestry(tree):
    above = np.zeros((len(tree), len(tree)), bool)
    for node, parent in enumerate(tree.parents[1:], 1):
        above[:, node] = above[:, parent]
        above[parent, node] = True
    return above


def is_mapping(a, b, pairs, method):
    """Tell whether pairs of nodes keep order and ancestry; for Selkow, also roots and parents."""
    i, j = np.array(pairs, int).reshape(-1, 2).T
    if method == "selkow":
        return (0, 0) in pairs and all((a.parents[v], b.parents[w]) in pairs for v, w in pairs[1:])
    ordered = np.all(np.diff(i) > 0) and np.all(np.diff(j) > 0)
    return ordered and np.array_equal(_ancestry(a)[np.ix_(i, i)], _ancestry(b)[np.ix_(j, j)])


def mappings(a, b, method="general"):
    """Yield the edits of every mapping, as (source label, target label) with None for a gap."""
    for size in range(min(len(a), len(b)) + 1):
        for left in combinations(range(len(a)), size):
            for right in combinations(range(len(b)), size):
                pairs = list(zip(left, right, strict=True))
                if is_mapping(a, b, pairs, method):
                    edits = [(a.labels[v], b.labels[w]) for v, w in pairs]
                    edits += [(s, None) for v, s in enumerate(a.labels) if v not in left]
                    yield edits + [(None, s) for w, s in enumerate(b.labels) if w not in right]


def derivations(output, given):
    """Yield every way for Selkow's transducer to write a list of trees on reading another."""
    if not output and not given:
        yield [(None, None)]
    if given:
        yield from ([(None, given[0].label), *rest] for rest in derivations(output, given[1:]))
    for read in [None, *given[:1]] if output else []:
        label, children = (read.label, read.children) if read else (None, ())
        for inner in derivations(output[0].children, children):
            for rest in derivations(output[1:], given[1:] if read else given):
                yield [(output[0].label, label), *inner, *rest]


def nested(tree):
    """Turn a tree into [label, children] lists, which can be edited."""
    nodes = [[label, []] for label in tree.labels]
    for node, parent in zip(nodes[1:], tree.parents[1:], strict=True):
        nodes[parent][1].append(node)
    return nodes


def edited(rng, tree, count, alphabet="abc", kinds=("rename", "delete", "insert")):
    """Make some random edits; "move" takes a subtree elsewhere."""
    root = nested(tree)[0]

    def walk():
        found, pending = [], [root]
        while pending:
            found.append(pending.pop())
            pending += reversed(found[-1][1])
        return found

    def pick(items):
        return items[rng.integers(len(items))]

    for _ in range(count):
        kind, node = pick(kinds), pick(walk())
        children = node[1]
        if kind == "rename":
            node[0] = pick(alphabet)
        elif kind == "insert":
            start, stop = sorted(rng.integers(len(children) + 1, size=2))
            children[start:stop] = [[pick(alphabet), children[start:stop]]]
        elif children and kind == "delete":
            k = rng.integers(len(children))
            children[k : k + 1] = children[k][1]
        elif children:
            child, home = children.pop(rng.integers(len(children))), pick(walk())[1]
            home.insert(rng.integers(len(home) + 1), child)
    return el.Tree._from_flat(grow(root, lambda node: (node[0], 0, node[1])))
