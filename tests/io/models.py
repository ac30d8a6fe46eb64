"""A small fitted model of every kind, and the script that makes the fixture of the model format.

    python -m tests.io.models

adds the models that ``models_v<version>`` lacks, and what each gave. It never changes one that is
there: those show that later releases still read the files of the release that wrote them.
"""

import json
import warnings
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import editlearn as el
from editlearn.io.model_file._migrations import VERSION

LABELS = ["a", "b"] * 6
WORDS = ["aab", "bba", "aaab", "bbb", "aac", "bcb", "aaa", "bbab", "caa", "bbc", "abaa", "cbb"]


def motifs(seed):
    """Return 72 words, every other one with a mark at an offset, anywhere, or at its end."""
    rng, words = np.random.default_rng(seed), []
    for k in range(72):
        word = list(rng.choice(list("abc"), rng.integers(8, 13)))
        if k % 6 == 1:
            word[1] = "c"
        elif k % 6 == 3:
            start = rng.integers(len(word) - 2)
            word[start : start + 3] = "cac"
        elif k % 6 == 5:
            word[-2:] = "bb"
        words.append("".join(word))
    return words


def as_tree(word):
    return el.Tree(word[0], map(el.Tree, word[1:]))


def as_graph(word):
    graph = nx.path_graph(len(word))
    nx.set_node_attributes(graph, dict(enumerate(word)), "label")
    graph.edges[0, 1]["label"] = "double"
    return graph


def as_drawing(word):
    moves = [{"a": (3, 1), "b": (0, 4), "c": (-2, 1)}[letter] for letter in word]
    return el.stroke_record(np.cumsum([(0, 0), *moves], axis=0))


# With these seeds, the classifiers that are fitted on them keep every kind of rule and view.
MOTIFS = {f"motifs{seed}": motifs(seed) for seed in (0, 2, 4, 6)}
ITEMS = MOTIFS | {
    "words": WORDS,
    "genes": [
        "".join({"a": "ACGTTGCA", "b": "GGATCCTA", "c": "TCAGACTC"}[letter] for letter in word * 3)
        for word in WORDS
    ],
    "trees": list(map(as_tree, WORDS)),
    "records": [el.Record(word=w, rest=w[3:] or None, size=len(w) / 2) for w in WORDS],
    "pairs": [(w, (MOTIFS["motifs2"][k], w[1:])[k % 2]) for k, w in enumerate(MOTIFS["motifs0"])],
    "graphs": list(map(as_graph, WORDS)),
    "drawings": list(map(as_drawing, WORDS)),
    "motif trees": list(map(as_tree, MOTIFS["motifs0"])),
    "motif graphs": list(map(as_graph, MOTIFS["motifs0"][:24])),
    "vectors": np.array(
        [[word.count(letter) + 0.1 * k for letter in "abc"] for k, word in enumerate(WORDS, 1)]
    ),
}
ITEMS["pairs of 0 and 1"] = ITEMS["pairs"]
ITEMS["vectors"] /= ITEMS["vectors"].sum(axis=1, keepdims=True)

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
        needs = {el.SimilarityMap: [el.EditDistance()], el.EditCorrector: [WORDS[4:]]}
        model = cls(*needs.get(cls, ()))
        model.set_params(**{key: QUICK[key] for key in QUICK.keys() & model.get_params()})
        is_numeric = name.startswith("vectors.") or cls is el.Symbolizer
        found[name] = model, "vectors" if is_numeric else "words"
    found["LocalAlignment"][0].set_params(matrix=(2, -3), gap_open=2)
    found["EditClustering"][0].set_params(n_clusters=2)
    found["EditMatcher"] = el.EditMatcher(), "pairs"
    found["EditRegressor"] = el.EditRegressor(), "motifs0"
    costs = el.EditCosts.from_dict({("a", "b"): 0.5, (el.Edge("double"), None): 2})
    frozen = FrozenEstimator(el.EditDistance(costs).fit(WORDS))
    affine = el.EditCosts.from_dict({("a", None): 0.5}, gap_open=0.25)
    rich = {"rules": {("aa", "b", "end"): 0.5}, "context": {("a", "b", "after", None): 0.5}}
    in_context = el.EditCosts.from_dict({}, swap=0.75, **rich)
    similarities = el.SimilarityMap(el.EditDistance(), 4)
    found |= {f"auto.{kind}": (el.EditClassifier(), kind) for kind in MOTIFS}
    return found | {
        "records": (el.NeighborsClassifier(el.StochasticEditDistance(max_iter=2)), "records"),
        "barcodes": (el.EditCorrector(["ACGTTGCAACGTTGCA", "GGATCCTAGGATCCTA"]), "genes"),
        "no_match": (el.EditMatcher(), "pairs of 0 and 1"),
        "greedy": (el.SparseSimilarityClassifier(), "words"),
        "junk": (el.SparseSimilarityClassifier(), "words"),
        "whitened": (
            el.SimilarityMap([el.EditDistance(), frozen], normalize=True, whiten=3),
            "words",
        ),
        "auto.reads": (el.EditClassifier("reads"), "genes"),
        "auto.sparse": (el.EditClassifier("sparse"), "motifs0"),
        "auto.strands": (el.EditClassifier("neighbors"), "genes"),
        "auto.trees": (el.EditClassifier("dense"), "motif trees"),
        "auto.graphs": (el.EditClassifier("dense"), "motif graphs"),
        "auto.drawings": (el.EditClassifier(), "drawings"),
        "joint": (el.StochasticEditDistance("joint", "viterbi", max_iter=2), "words"),
        "context": (el.EditDistance(in_context), "words"),
        "opening": (el.StochasticEditDistance(gap_open="learn", max_iter=2), "words"),
        "unordered": (el.GESL(method="unordered"), "trees"),
        "selkow": (el.StochasticEditDistance(method="selkow", max_iter=2), "trees"),
        "paper": (el.GESL("absolute", "fixed_script", beta=0.1, symmetric=True), "words"),
        "affine": (el.EditDistance(affine), "words"),
        "frozen": (el.NeighborsClassifier(frozen), "words"),
        "trees": (el.NeighborsClassifier(), "trees"),
        "graphs": (el.NeighborsClassifier(el.EditDistance(costs)), "graphs"),
        "linear": (make_pipeline(similarities, StandardScaler(), LogisticRegression()), "words"),
        "knn": (make_pipeline(el.vectors.NCA(max_iter=2), KNeighborsClassifier(3)), "vectors"),
    }


def fit(model, kind):
    with warnings.catch_warnings(action="ignore"):  # two iterations do not converge
        if isinstance(model, el.EditCorrector):
            return model.fit(ITEMS[kind])
        labels = [-1, 1] if kind == "pairs" or is_regressor(model) else ["a", "b"]
        if kind == "pairs of 0 and 1":
            labels = [0, 1]
        return model.fit(ITEMS[kind], labels * (len(ITEMS[kind]) // 2))


def outputs(model, kind):
    """Return all that a model says about a few items, as lists."""
    queries, found = ITEMS[kind][:3], {}
    methods = ["decision_function", "predict", "predict_proba"] if is_classifier(model) else []
    if is_regressor(model) or hasattr(model, "medoids_"):
        methods.append("predict")
    if isinstance(model, el.EditCorrector):
        methods += ["predict", "nearest"]
    for method in [*methods, "transform", "pairwise", "similarity"]:
        if hasattr(model, method):
            result = getattr(model, method)(queries)
            found[method] = np.asarray(
                result.toarray() if sparse.issparse(result) else result
            ).tolist()
    return found


def undeclared(path):
    """Return the names of the attributes that a file holds beyond what its estimators declare."""
    objects = []
    with zipfile.ZipFile(path) as archive:
        json.loads(archive.read("model.json"), object_hook=lambda o: objects.append(o) or o)
    return {name for each in objects for name in each.get("extras", ())}


def add_to_fixture(folder):
    folder.mkdir(exist_ok=True)
    for name, (model, kind) in recipes().items():
        if not (path := folder / f"{name}.model").exists():
            el.save(fit(model, kind), path)
            entry = {"name": name, "kind": kind, "outputs": outputs(model, kind)}
            with open(folder / "outputs.jsonl", "a") as lines:
                lines.write(json.dumps(entry) + "\n")


if __name__ == "__main__":
    add_to_fixture(Path(__file__).with_name(f"models_v{VERSION}"))
