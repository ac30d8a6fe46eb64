"""Held-out accuracy of unit and learned costs on real data, with default settings.

Sets that are not in `data/` are looked for in the folder that EDITLEARN_DATA names. A set with no
split of its own trains on rows 0, 2, 4, ... and tests on rows 1, 3, 5, ...
"""

import json
import sys

import common
import networkx as nx
import numpy as np

import editlearn as el

# file: how many of the training rows to use
SETS = {
    "digits_freeman.tsv": 1000,
    "letters_freeman.tsv": 520,
    "chromosomes.tsv": 440,
    "words_en_fr.tsv": 1000,
    "splice.tsv": 1000,
    "trna_isotype.tsv": 400,
    "rrna16s_v3.tsv": 200,
    "tcr_cdr3.tsv": 1000,
    "misspellings_codespell.pairs.tsv": None,
    "misspellings_birkbeck.pairs.tsv": None,
    "company_names.pairs.tsv": None,
    "glycans_kingdom.trees.tsv": 600,
    "inex2005.trees.tsv": 200,
    "xml_mime.trees.tsv": 398,
    "sentiment.trees.tsv": 1000,
    "graphs/mutag.jsonl": 94,
}
METRICS = {"unit": el.EditDistance, "EM": el.StochasticEditDistance, "GESL": el.GESL}


def read_graphs(path):
    """Read lines of {"label", "nodes", "edges"}, where an edge is [i, j, label]."""
    records = [json.loads(line) for line in path.read_text().splitlines()]
    graphs = [nx.Graph() for _ in records]
    for graph, record in zip(graphs, records, strict=True):
        graph.add_nodes_from((k, {"label": label}) for k, label in enumerate(record["nodes"]))
        graph.add_weighted_edges_from(record["edges"], "label")
    return el.Dataset(items=graphs, ids=[], labels=[record["label"] for record in records])


def variants(data):
    """Yield a suffix for each row of the table, its options, and the metrics that apply."""
    yield "", {}, ["unit", "GESL"] if isinstance(data.items[0], nx.Graph) else METRICS
    if isinstance(data.items[0], el.Tree):
        yield ", Selkow", {"method": "selkow"}, METRICS


def rows(values, chosen):
    return [values[row] for row in chosen]


def classify(metric, data, train, test):
    """1-NN accuracy on the first 800 test rows."""
    model = el.NeighborsClassifier(metric).fit(rows(data.items, train), rows(data.labels, train))
    return model.score(rows(data.items, test[:800]), rows(data.labels, test[:800]))


def match(metric, data, train, test):
    """How often the nearest of all distinct references is right, on the first 1,000 test rows."""
    references = sorted({reference for _, reference in data.pairs})
    observed, right = zip(*rows(data.pairs, test[:1000]), strict=True)
    found = metric.fit_pairs(rows(data.pairs, train)).nearest(observed, references)[1][:, 0]
    return np.mean(np.array(references)[found] == right)


def main(wanted):
    common.print_header("set", "training rows", *METRICS)
    for file, count in SETS.items():
        name, path = file.split(".")[0].split("/")[-1], common.find_data(file)
        if wanted and name not in wanted:
            continue
        if path is None:
            print(f"{name} was not found; set EDITLEARN_DATA", file=sys.stderr)
            continue
        data = read_graphs(path) if path.suffix == ".jsonl" else el.read_dataset(path)
        split = np.array(data.split or np.resize(["train", "test"], len(data)))
        train, test = np.flatnonzero(split == "train")[:count], np.flatnonzero(split == "test")
        score = match if data.pairs else classify
        for suffix, options, usable in variants(data):
            scores = {m: score(METRICS[m](n_jobs=-1, **options), data, train, test) for m in usable}
            cells = [f"{100 * scores[m]:.1f}" if m in scores else "" for m in METRICS]
            common.print_row(name + suffix, f"{len(train):,}", *cells)


if __name__ == "__main__":
    main(sys.argv[1:])
