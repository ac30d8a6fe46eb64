"""From the names and options on the command line to estimators."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

import editlearn as el

from ..core._costs import EditCosts
from ..core._errors import InputError, brief
from ..graphs._encoding import is_graph
from ..io.model_file._container import read_model
from ..io.readers._dataset import Dataset
from ..tasks._evaluation import split_model, steps_of
from ._given import NO_EDIT_COSTS, given_costs, is_edit_metric
from ._local import local_scores
from ._options import Aligning, Learning, Pricing, Reading

Kind = Literal["items", "graphs", "pairs", "vectors"]

_EDIT_METRICS = {
    "unit": "EditDistance",
    "given": "EditDistance",
    "em": "StochasticEditDistance",
    "gesl": "GESL",
    "gesl-paper": "GESL",
    "nca": "EditNCA",
    "context": "ContextEditDistance",
    "bedl": "BEDL",
}
_VECTOR_METRICS = {
    "unit": "Minkowski",
    "lmnn": "LMNN",
    "nca": "NCA",
    "itml": "ITML",
    "mmc": "MMC",
    "schultz-joachims": "SchultzJoachims",
    "lego": "LEGO",
    "oasis": "OASIS",
    "mlr": "MLR",
    "lrml": "LRML",
    "gblmnn": "GBLMNN",
    "mmlmnn": "MMLMNN",
    "plml": "PLML",
    "chi2-lmnn": "Chi2LMNN",
    "kernelized": "KernelizedMetric",
    "sllc": "SLLC",
    "jsl": "JSL",
}
_ON_MAPS = [name for name in _VECTOR_METRICS if name not in _EDIT_METRICS]
_MAP_LANDMARKS = 200
_NAMES: dict[Kind, list[str]] = {
    "items": ["auto", *_EDIT_METRICS, "sparse", "reads", *_ON_MAPS],
    "graphs": ["auto", "unit", "given", "gesl", "gesl-paper", "sparse", *_ON_MAPS],
    "pairs": ["auto", *_EDIT_METRICS, "matcher"],
    "vectors": ["auto", *_VECTOR_METRICS, "sparse"],
}
COMPARED: dict[Kind, list[str]] = {
    "items": ["em", "gesl", "auto"],
    "graphs": ["gesl", "auto"],
    "pairs": ["em", "gesl"],
    "vectors": ["lmnn", "nca", "itml"],
}


def kind_of(items: Any, are_pairs: bool) -> Kind:
    """Tell which methods suit some data."""
    if are_pairs:
        return "pairs"
    if isinstance(items, np.ndarray):
        return "vectors"
    return "graphs" if is_graph(items[0]) else "items"


@dataclass
class Settings:
    """The options that every method is built with."""

    costs: EditCosts | None
    gap_open: float | None
    aligning: dict[str, Any]
    learning: dict[str, Any]
    pricing: Pricing
    local: dict[str, Any] | None = None  # the scores that local alignment starts from

    @classmethod
    def of(
        cls, pricing: Pricing, aligning: Aligning, reading: Reading, learning: Learning
    ) -> Settings:
        """Read the options."""
        keywords = learning.keywords() | {"taxonomy": reading.taxonomy}
        self = cls(None, None, aligning.keywords(), keywords, pricing)
        if self.is_local:
            return self
        if pricing == Pricing(gap_open=pricing.gap_open):  # which `nca` or `em` is to learn
            return replace(self, gap_open=pricing.gap_open)
        return replace(self, costs=given_costs(pricing, reading))

    @property
    def is_local(self) -> bool:
        """Whether every method is to align locally."""
        return self.aligning.get("method") == "local"

    @property
    def is_whole(self) -> bool:
        """Whether sequences are compared from end to end, on one strand."""
        return {*self.aligning.values()} <= {"global", "forward"}

    def suited_to(self, items: Any) -> Settings:
        """Return the settings for some items, whose letters choose the local scores."""
        return replace(self, local=local_scores(self.pricing, items)) if self.is_local else self

    def check(self, names: list[str], kind: Kind) -> None:
        """Refuse methods that do not suit the data, and options that no method would use."""
        if kind == "vectors" and (self.costs or self.aligning or self.gap_open is not None):
            raise InputError(NO_EDIT_COSTS)
        if kind == "vectors" and self.learning["effort"] != 1:
            raise InputError("--effort is for edit costs. Leave it out for a table of numbers.")
        if self.is_local and (others := {*names} - {"auto", "unit", "sparse"}):
            raise InputError(
                f"With --align local, --method is auto, sparse, or unit, which keeps the given "
                f"scores; not {brief(min(others))}."
            )
        if "context" in names and not self.is_whole:
            raise InputError("--method context compares whole sequences on one strand.")
        if "matcher" in names and not self.is_whole:
            raise InputError("--method matcher aligns words in its own way. Leave out --align.")
        for name in names:
            if name not in _NAMES[kind]:
                known = ", ".join(name for name in _NAMES[kind] if name != "given")
                raise InputError(f"For {kind}, --method is one of {known}; not {brief(name)}.")
        if ("given" in names) != (self.costs is not None):
            raise InputError("--costs goes with --method given, which learns nothing.")
        if self.gap_open is not None and not {"nca", "em"} & {*names}:
            raise InputError("--gap-open needs --costs, or --method nca or em, which learn it.")

    def build(self, name: str, kind: Kind) -> Any:
        """Return an unfitted model: for pairs a metric, and otherwise a classifier."""
        if kind == "vectors":
            return self._for_vectors("lmnn" if name == "auto" else name)
        if name == "matcher":
            return self._make(el.EditMatcher)
        if kind == "pairs":
            return self._edit_metric("em" if name == "auto" else name)
        if name in ("auto", "reads") and not self.is_local:
            return self._make(partial(el.EditClassifier, cast(Any, name)))
        if name == "sparse":
            metric = self._edit_metric("gesl" if kind == "graphs" else "em")
            return self._make(partial(el.SparseSimilarityClassifier, metric))
        if name in _ON_MAPS:
            return self._on_map(name)
        return el.NeighborsClassifier(self._edit_metric(name))

    def regressor(self, name: str = "auto") -> Any:
        """Return the model of --regression."""
        if name != "auto" or self.gap_open is not None or self.aligning.get("strand") == "both":
            raise InputError("--regression learns its own costs, on one strand. Drop the options.")
        return self._make(el.EditRegressor)

    def takes_context(self, item: Any) -> bool:
        """Tell whether costs with rules and context suit items like this one."""
        return isinstance(item, str | list) and self.is_whole and self.gap_open is None

    def _edit_metric(self, name: str) -> Any:
        if self.local is not None:
            kept = {"max_iter": 0} if name == "unit" else {}
            return self._make(el.LocalAlignment).set_params(**self.local, **kept)
        options: dict[str, dict[str, Any]] = {
            "em": {"gap_open": "learn"} if self.gap_open else {},
            "given": {"costs": self.costs},
            "gesl-paper": {"margin": "absolute", "scoring": "fixed_script"},
            "nca": {} if self.gap_open is None else {"gap_open": self.gap_open},
        }
        return self._make(getattr(el, _EDIT_METRICS[name])).set_params(**options.get(name, {}))

    def _on_map(self, name: str) -> Any:
        """Return a vector learner, after a map from the items to their similarities."""
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import MinMaxScaler

        features = self._make(partial(el.SimilarityMap, self._edit_metric("unit"), _MAP_LANDMARKS))
        features.set_params(normalize=True, whiten=name != "chi2-lmnn")
        model = self._make(getattr(el.vectors, _VECTOR_METRICS[name]))
        model = model if is_classifier(model) else el.NeighborsClassifier(model, 3)
        between = [] if features.whiten else [MinMaxScaler(clip=True)]  # as histograms are positive
        return make_pipeline(features, *between, model)

    def _for_vectors(self, name: str) -> Any:
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        if name == "sparse":
            model = self._make(partial(el.SparseSimilarityClassifier, el.vectors.Minkowski()))
        else:
            model = self._make(getattr(el.vectors, _VECTOR_METRICS[name]))
        model = model if is_classifier(model) else el.NeighborsClassifier(model)
        # Histograms must stay histograms; other columns come in units of their own.
        return model if name == "chi2-lmnn" else make_pipeline(StandardScaler(), model)

    def _make(self, estimator: Callable[[], Any]) -> Any:
        model = estimator()
        options = self.learning | self.aligning
        taken = options.keys() & model.get_params().keys()
        return model.set_params(**{key: options[key] for key in taken})


def open_model(path: Path) -> tuple[Any, dict[str, Any]]:
    """Return a saved model, set to work wherever the command does, and how its items were read."""
    saved = read_model(path)
    model = el.EditDistance(saved.model) if isinstance(saved.model, EditCosts) else saved.model
    if isinstance(model, el.EditDistance) and not hasattr(model, "costs_"):
        model.fit([])
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"{path} holds a model that was never fitted. Fit it first.") from None
    waiting = [model]
    while waiting:
        part = waiting.pop()
        if isinstance(part, BaseEstimator):
            fields = vars(part)
            fields.update({k: v for k, v in (("n_jobs", None), ("verbose", False)) if k in fields})
            waiting += [*fields.values(), *(step for _, step in fields.get("steps", ()))]
    options = {*inspect.signature(el.read_dataset).parameters, "known_columns", "known_bases"}
    if unknown := saved.reading.keys() - options:
        raise InputError(
            f"{path} reads its items with {brief(min(unknown))}, which is no option of "
            "read_dataset. Upgrade editlearn, or save the model again without it."
        )
    names = getattr(model, "feature_names_in_", None)  # of a DataFrame, in Python
    return model, ({} if names is None else {"features": list(names)}) | saved.reading


def items_for(model: Any, data: Dataset) -> Any:
    """Return the items of a file as a model takes them, unless it was fitted on another kind."""
    width = getattr(model, "n_features_in_", None)
    if bool(data.features) != (width is not None or _starts_with_vectors(model)):
        raise InputError(
            "A table of numbers goes only with other such tables, and with a model fitted on "
            "one. To read a column of numbers as text, add --column item=HEADER."
        )
    if data.features and width not in (None, len(data.features)):
        raise InputError(
            f"The model takes {width} columns of numbers, not the {len(data.features)} of "
            f"{brief(data.features)}. Name each with --feature, in the order of training."
        )
    if hasattr(model, "feature_names_in_"):
        # They were put in order by name; scikit-learn would warn that an array has none.
        warnings.filterwarnings("ignore", "X does not have valid feature names")
    return data.items


def _starts_with_vectors(model: Any) -> bool:
    try:
        return not is_edit_metric(split_model(steps_of(model)[0])[1])
    except InputError:  # such as a union of similarity maps
        return False
