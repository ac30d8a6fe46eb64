"""The manual's table of what combines is what the code accepts.

`python -m tests.test_combinations` prints the tables.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import networkx as nx

import editlearn as el
from editlearn._combinations import METHODS

PAGE = Path(__file__).parents[1] / "docs" / "combinations.md"
TEXTS, CLASSES = ["ACGT", "ACGA", "TTGC", "TTGG"], [0, 0, 1, 1]


def as_graph(text):
    graph = nx.path_graph(len(text))
    nx.set_node_attributes(graph, dict(enumerate(text)), "label")
    return graph


ITEMS = {
    "sequence": TEXTS,
    "record": [el.Record(text[:2], text[2:]) for text in TEXTS],
    "tree": [el.Tree(text[0], map(el.Tree, text[1:])) for text in TEXTS],
    "graph": [as_graph(text) for text in TEXTS],
}


def compares(**options):
    return lambda X, method: el.pairwise_distances(X, method=method, **options)


def learns(learner, **options):
    def fit(X, method):
        if "method" in learner().get_params():
            return learner(method=method, **options).fit(X, CLASSES)
        # A learner without the option has one method, which it names by refusing the others.
        metric = learner(**options).fit(X, CLASSES)
        return el.distance(*X[:2], metric, method=None if method == "global" else method)

    return fit


costs = partial(el.EditCosts.from_dict, {})
OPTIONS = {
    "`costs`": compares(costs=costs(default=2)),
    "`gap_open`": compares(costs=costs(gap_open=1)),
    "rules, swaps": compares(costs=costs(swap=1)),
    "context": compares(costs=costs(context={("A", "C", "after", "G"): 0.5})),
    '`strand="both"`': compares(strand="both"),
    "`normalize`": compares(normalize=True),
    "`edge_costs`": compares(edge_costs=costs()),
    "`time_limit`": compares(time_limit=10),
    "`weights`": lambda X, method: el.nearest(X, X, method=method, weights=[1, 2, 3, 4]),
    "`shortlist`": lambda X, method: el.nearest(X, X, method=method, shortlist=2),
    "`median`": lambda X, method: el.median(X, method=method),
}
LEARNERS = {
    "`StochasticEditDistance`": learns(el.StochasticEditDistance, max_iter=1),
    "`GESL`": learns(el.GESL, beta=1.0),
    "`EditNCA`": learns(el.EditNCA, max_iter=1),
    "with `gap_open`": learns(el.EditNCA, max_iter=1, gap_open="learn"),
    "with `true_metric`": learns(el.EditNCA, max_iter=1, true_metric=True),
    "`BEDL`": learns(el.BEDL, max_iter=1),
    "`ContextEditDistance`": learns(el.ContextEditDistance),
}


def verdict(call, X, method):
    try:
        with warnings.catch_warnings(action="ignore"):  # that one iteration does not converge
            call(X, method)
    except el.InputError:
        return "no"
    return "yes"


def table(columns):
    lines = [f"| items | `method` | {' | '.join(columns)} |", "|---" * (len(columns) + 2) + "|"]
    for kind, methods in METHODS.items():
        for method in filter(None, methods):
            cells = [verdict(call, ITEMS[kind], method) for call in columns.values()]
            lines.append(f"| {kind}s | `{method}` | {' | '.join(cells)} |")
    return "\n".join(lines)


def test_the_manual_says_which_options_combine():
    assert table(OPTIONS) in PAGE.read_text(encoding="utf-8")


def test_the_manual_says_what_each_learner_takes():
    assert table(LEARNERS) in PAGE.read_text(encoding="utf-8")


if __name__ == "__main__":
    sys.stdout.write(f"{table(OPTIONS)}\n\n{table(LEARNERS)}\n")
