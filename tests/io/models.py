"""A small fitted model of every kind, and the script that makes the fixture of the model format.

    python -m tests.io.models

writes the models, and what each gave, to ``models_v<version>``. Once a release has shipped, its
folder must never be written again: it shows that later releases still read that release's files.
"""

import json
import shutil
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import editlearn as el
from editlearn.io._model import VERSION

LABELS = ["a", "b"] * 6
WORDS = ["aab", "bba", "aaab", "bbb", "aac", "bcb", "aaa", "bbab", "caa", "bbc", "abaa", "cbb"]
ITEMS = {
    "words": WORDS,
    "trees": [el.Tree(word[0], map(el.Tree, word[1:])) for word in WORDS],
    "graphs": [nx.path_graph(len(word)) for word in WORDS],
    "vectors": np.array(
        [[word.count(letter) + 0.1 * k for letter in "abc"] for k, word in enumerate(WORDS, 1)]
    ),
}
ITEMS["vectors"] /= ITEMS["vectors"].sum(axis=1, keepdims=True)
for graph, word in zip(ITEMS["graphs"], WORDS, strict=True):
    nx.set_node_attributes(graph, dict(enumerate(word)), "label")
    graph.edges[0, 1]["label"] = "double"

QUICK = {"max_iter": 2, "max_trees": 2, "validation_fraction": None}


def public_estimators():
    """Yield the stored name and the class of every public estimator."""
    for prefix, home in (("", el), ("vectors.", el.vectors)):
        for name in home.__all__:
            found = getattr(home, name)
            if isinstance(found, type) and issubclass(found, BaseEstimator):
                yield prefix + name, found


def recipes():
    """Return an unfitted model for each name, and the kind of item that it takes."""
    found = {}
    for name, cls in public_estimators():
        model = cls(el.EditDistance()) if cls is el.SimilarityMap else cls()
        model.set_params(**{key: QUICK[key] for key in QUICK.keys() & model.get_params()})
        found[name] = model, "vectors" if name.startswith("vectors.") else "words"
    costs = el.EditCosts.from_dict({("a", "b"): 0.5, (el.Edge("double"), None): 2})
    frozen = FrozenEstimator(el.EditDistance(costs).fit(WORDS))
    affine = el.EditCosts.from_dict({("a", None): 0.5}, gap_open=0.25)
    similarities = el.SimilarityMap(el.EditDistance(), 4)
    return found | {
        "affine": (el.EditDistance(affine), "words"),
        "frozen": (el.NeighborsClassifier(frozen), "words"),
        "trees": (el.NeighborsClassifier(), "trees"),
        "graphs": (el.NeighborsClassifier(el.EditDistance(costs)), "graphs"),
        "linear": (make_pipeline(similarities, StandardScaler(), LogisticRegression()), "words"),
        "knn": (make_pipeline(el.vectors.NCA(max_iter=2), KNeighborsClassifier(3)), "vectors"),
    }


def fit(model, kind):
    with warnings.catch_warnings(action="ignore"):  # two iterations do not converge
        return model.fit(ITEMS[kind], LABELS)


def outputs(model, kind):
    """Return all that a model says about a few items, as lists."""
    queries, found = ITEMS[kind][:3], {}
    methods = ["decision_function", "predict", "predict_proba"] if is_classifier(model) else []
    for method in [*methods, "transform", "pairwise", "similarity"]:
        if hasattr(model, method):
            result = getattr(model, method)(queries)
            found[method] = (result.toarray() if sparse.issparse(result) else result).tolist()
    return found


def write_fixture(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    lines = []
    for name, (model, kind) in recipes().items():
        el.save(fit(model, kind), folder / f"{name}.model")
        lines.append(json.dumps({"name": name, "kind": kind, "outputs": outputs(model, kind)}))
    (folder / "outputs.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write_fixture(Path(__file__).with_name(f"models_v{VERSION}"))
