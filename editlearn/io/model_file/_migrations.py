"""From each version of the model format to the next.

A migration rewrites one ``{kind: content}`` of the JSON, and is called again for each one inside.
It knows nothing of today's classes, so once released it never changes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Node = dict[str, Any]

# What each estimator of version 1 set on itself. Anything else in its state was set by a user.
_EDIT = "costs_ scale_ history_ n_iter_ converged_"
_WRAPPER = "n_features_in_ feature_names_in_ metric_"
_MAP = f"{_WRAPPER} landmarks_ landmark_indices_ scale_"
_FIXED = "n_features_in_ feature_names_in_ scale_ threshold_"
_LEARNER = f"{_FIXED} history_ objective_ n_iter_ converged_"
_LINEAR = f"{_LEARNER} components_"
_KERNEL = f"{_LEARNER} _landmarks gamma_ eigenvalues_ _projection _origin"
_LOCAL = f"{_LEARNER} local_components_ weights_ _rows"
_LANDMARKS = f"{_LEARNER} classes_ mean_ scaling_ landmarks_ coef_ intercept_ matrices_"
_ATTRIBUTES_1 = {
    "BEDL": f"{_EDIT} embedding_ prototypes_",
    "EditClassifier": "classes_ metric_ _items _labels trials_ validation_score_ rule_ _rules "
    "_weights",
    "EditDistance": _EDIT,
    "EditNCA": f"{_EDIT} best_iteration_",
    "GESL": f"{_EDIT} beta_ validation_scores_ objective_ thresholds_",
    "NeighborsClassifier": "classes_ metric_ _items _labels",
    "NeighborsTransformer": f"{_WRAPPER} _items n_samples_fit_",
    "SimilarityMap": _MAP,
    "SparseSimilarityClassifier": f"{_MAP} classes_ coef_ intercept_ _means penalty_ path_ "
    "objective_",
    "StochasticEditDistance": f"{_EDIT} probabilities_ _conditional _is_joint",
    "vectors.Bilinear": _FIXED,
    "vectors.Chi2LMNN": f"{_LINEAR} margin_",
    "vectors.ChiSquared": _FIXED,
    "vectors.Cosine": _FIXED,
    "vectors.DAML": f"{_KERNEL} kernel_components_ discrepancy_",
    "vectors.EarthMovers": _FIXED,
    "vectors.GBLMNN": f"{_LEARNER} linear_components_ _trees n_trees_ validation_scores_",
    "vectors.ITML": f"{_LINEAR} bounds_",
    "vectors.JSL": _LANDMARKS,
    "vectors.KernelizedMetric": f"{_KERNEL} learner_",
    "vectors.LEGO": f"{_LINEAR} n_seen_ _earlier_ bounds_ eta_",
    "vectors.LMNN": _LINEAR,
    "vectors.LRML": f"{_LINEAR} dissimilar_weight_",
    "vectors.MLR": _LINEAR,
    "vectors.MMC": _LINEAR,
    "vectors.MMLMNN": f"{_LOCAL} validation_scores_",
    "vectors.Mahalanobis": f"{_FIXED} components_",
    "vectors.Minkowski": _FIXED,
    "vectors.MultiTaskLMNN": f"{_LINEAR} tasks_ task_components_ _task_scales",
    "vectors.NCA": _LINEAR,
    "vectors.OASIS": f"{_LEARNER} n_seen_ _earlier_ matrix_",
    "vectors.PLML": f"{_LOCAL} anchors_",
    "vectors.SLLC": f"{_LANDMARKS} reasonable_",
    "vectors.SchultzJoachims": _LINEAR,
}


def _from_1(node: Node) -> Node:
    """Give the attributes of our estimators plain names, and set a user's own apart."""
    [(kind, content)] = node.items()
    if kind == "estimator" and content["class"] in _ATTRIBUTES_1:
        ours, old = _ATTRIBUTES_1[content["class"]].split(), content["state"]
        state = {key.strip("_"): value for key, value in old.items() if key in ours}
        extras = {key: value for key, value in old.items() if key not in ours}
        return {kind: content | {"state": state, "extras": extras}}
    if kind == "record" and content["class"] == "Transducer":
        old = content["fields"]
        fields = {"probabilities" if key == "c" else key: value for key, value in old.items()}
        return {kind: content | {"fields": fields}}
    return node


def _from_2(node: Node) -> Node:
    """Give all rules one form, and say outright what estimators took a missing field to mean."""
    [(kind, content)] = node.items()
    if kind != "estimator":
        return node
    name, parameters, state = content["class"], dict(content["parameters"]), dict(content["state"])
    if name == "SparseSimilarityClassifier":
        if (
            parameters.get("solver", "auto") == "auto"
            and parameters.get("penalty", "auto") != "auto"
        ):
            parameters["solver"] = "l1"  # which a penalty then chose
        if state:
            state.setdefault("sharpness", None)
    elif name == "SimilarityMap" and state:
        state.setdefault("others", [])
    elif name == "EditMatcher" and state:
        state["no_match"] = -1
    elif name == "EditClassifier" and state:
        state["decision"] = _decision_3(state.pop("rules"), state.pop("weights"), state["rule"])
    elif name == "EditRegressor" and state:
        terms = [term["record"]["fields"] for term in state.pop("terms")]
        state["model"] = _kernel_model_3(terms, state.pop("coef"), 0.0)
        state["weights"] = {"dict": [[term["name"], term["weight"]] for term in terms]}
    return {kind: content | {"parameters": parameters, "state": state}}


def _decision_3(rules: list[Node], weights: Node, kinds: str) -> Node:
    members = []
    for rule in rules:
        name, old = rule["record"]["class"], rule["record"]["fields"]
        if name == "reads.ReadRule":  # which answered alone
            return _record("rule.reads", **old)
        if name == "auto.Vote":
            rule = _record("rule.neighbors", **old)
        elif name == "auto.Linear":
            is_sparse = rule is rules[-1] and kinds.endswith("sparse")  # which was tried last
            model = _kernel_model_3([old | {"weight": 1.0}], old["coef"], old["intercept"])
            name = "rule.sparse" if is_sparse else "rule.dense"
            rule = _record(name, model=model, landmarks=old["landmarks"])
        members.append(rule)
    return _record("auto.Blend", rules=members, weights=weights)


def _kernel_model_3(terms: list[Node], coef: Node, intercept: Any) -> Node:
    kernel = [
        _record("auto.Similarity", view=term["view"], scale=term["scale"], weight=term["weight"])
        for term in terms
    ]
    return _record("auto.KernelModel", kernel=kernel, coef=coef, intercept=intercept)


def _record(name: str, **fields: Any) -> Node:
    return {"record": {"class": name, "fields": fields}}


# A file of version v goes through those from MIGRATIONS[v - 1] on.
MIGRATIONS: list[Callable[[Node], Node]] = [_from_1, _from_2]
VERSION = len(MIGRATIONS) + 1
