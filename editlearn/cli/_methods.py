"""The table of methods: from the names and flags of `fit` and `evaluate` to estimators."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

import editlearn as el

from .._errors import InputError, brief
from .._measure import is_edit_metric, metric_in, steps_of
from ..core._costs import EditCosts
from ..io.model_file._container import read_model
from ..io.readers._hints import Hints
from ..io.readers._schema import Dataset
from ._given import NO_EDIT_COSTS, given_costs
from ._local import local_scores
from ._options import Aligning, Learning, Pricing, Reading

Examples = Literal["items", "graphs", "pairs", "vectors", "regression"]

_MAP_LANDMARKS = 200
# Every method of a run must take the flags that say how items are compared, and some the others.
_WHOLE = {"--align global", "--strand forward"}
_ONE_STRAND = _WHOLE | {"--align infix", "--align prefix", "--align suffix", "--tree-method"}
_ALIGNING = _ONE_STRAND | {"--align contains", "--strand both"}
_LOCAL = {"--align local", "--strand forward", "--strand both"}
_EFFORT, _GAP_OPEN, _ROUNDING = {"--effort"}, {"--gap-open"}, {"--full-precision"}
_EM, _GESL = _ALIGNING | _EFFORT | _GAP_OPEN, _ALIGNING | _EFFORT | _ROUNDING


class Method(NamedTuple):
    """What one name of --method does with some kinds of examples."""

    name: str
    examples: Collection[Examples]
    flags: Collection[str]  # that it uses, beside --seed
    build: Callable[[Settings], Any]  # a metric, or a model that predicts
    is_usual: bool = False  # so that `evaluate` tries it unasked


@dataclass
class Settings:
    """The flags that were given, and what they mean for estimators."""

    pricing: Pricing
    aligning: dict[str, Any]
    learning: dict[str, Any]
    costs: EditCosts | None = None
    gap_open: float | None = None  # that is to be learned
    examples: Examples = "items"
    scores: dict[str, Any] | None = None  # that local alignment starts from

    @classmethod
    def of(
        cls, pricing: Pricing, aligning: Aligning, reading: Reading, learning: Learning
    ) -> Settings:
        """Read the options."""
        self = cls(pricing, aligning.keywords(), learning.keywords())
        if self.is_local:
            return self
        if pricing == Pricing(gap_open=pricing.gap_open):
            return replace(self, gap_open=pricing.gap_open)
        return replace(self, costs=given_costs(pricing, reading))

    @property
    def is_local(self) -> bool:
        """Whether every method is to align locally."""
        return self.aligning.get("method") == "local"

    def suited_to(self, data: Dataset, regression: bool) -> Settings:
        """Return the settings for some examples, whose schema gives the defaults."""
        examples: Any = data.schema.kind if data.schema.kind in ("graphs", "vectors") else "items"
        return replace(
            self,
            examples="pairs" if data.pairs else "regression" if regression else examples,
            scores=local_scores(self.pricing, data.items) if self.is_local else None,
            learning=self.learning | {"taxonomy": data.schema.has_lineages},
        )

    def offered(self) -> dict[str, Method]:
        """Return the methods for these examples, by name."""
        suitable = (method for method in METHODS if self.examples in method.examples)
        return {m.name: m for m in suitable if ("--align local" in m.flags) == self.is_local}

    def takes_context(self, item: Any) -> bool:
        """Tell whether costs with rules and context suit pairs of items like this one."""
        is_plain = self._comparing() <= _WHOLE and self.gap_open is None
        return self.examples == "pairs" and isinstance(item, str | list) and is_plain

    def check(self, names: list[str]) -> None:
        """Refuse methods that do not suit the examples, and flags that would have no effect."""
        offered = self.offered()
        if self.examples == "vectors" and (
            self.costs or self.aligning or self.gap_open is not None
        ):
            raise InputError(NO_EDIT_COSTS)
        scope = self.examples + (" with --align local" if self.is_local else "")
        if not offered:
            raise InputError(f"There is no method for {scope}. Leave out --align.")
        if stray := [name for name in names if name not in offered]:
            raise InputError(
                f"For {scope}, --method is one of {', '.join(offered)}; not {brief(stray[0])}."
            )
        if "given" in names and self.costs is None:
            raise InputError("--method given learns nothing, and needs --costs.")
        needs = [(flag, [name]) for flag in sorted(self._comparing()) for name in names]
        for flag, users in needs + [(flag, names) for flag in self._tuning()]:
            if not any(flag in offered[name].flags for name in users):
                others = ", ".join(name for name in offered if flag in offered[name].flags)
                raise InputError(
                    f"For {scope}, {flag} has no effect on {' or '.join(users)}. Leave it out"
                    + (f", or use a --method that takes it: {others}." if others else ".")
                )

    def build(self, name: str) -> Any:
        """Return an unfitted model: for pairs a metric, and otherwise one that predicts."""
        model = self.offered()[name].build(self)
        if self.examples in ("pairs", "regression"):
            return model
        model = model if is_classifier(model) else el.NeighborsClassifier(model)
        if self.examples != "vectors" or name == "chi2-lmnn":  # histograms must stay histograms
            return model
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        return make_pipeline(StandardScaler(), model)  # as columns come in units of their own

    def make(self, estimator: str, **parameters: Any) -> Any:
        """Return a public estimator, with those of the settings that it takes."""
        model = attrgetter(estimator)(el)(**parameters)
        settings = self.learning | self.aligning
        taken = settings.keys() & model.get_params(deep=False).keys()
        return model.set_params(**{key: settings[key] for key in taken})

    def _comparing(self) -> set[str]:
        """Return the flags that say how items are compared."""
        flags = {f"--{'align' if k == 'method' else k} {v}" for k, v in self.aligning.items()}
        return {flag if flag in _ALIGNING | _LOCAL else "--tree-method" for flag in flags}

    def _tuning(self) -> list[str]:
        """Return the other flags that were given."""
        given = {
            "--costs": self.costs is not None,
            "--gap-open": self.gap_open is not None,
            "--effort": self.learning["effort"] != 1,
            "--full-precision": not self.learning["rounded"],
        }
        return [flag for flag in given if given[flag]]


def _plain(estimator: str, **parameters: Any) -> Callable[[Settings], Any]:
    return lambda settings: settings.make(estimator, **parameters)


def _given(settings: Settings) -> Any:
    return settings.make("EditDistance", costs=settings.costs)


def _em(settings: Settings) -> Any:
    return settings.make("StochasticEditDistance", gap_open="learn" if settings.gap_open else None)


def _nca(settings: Settings) -> Any:
    return settings.make("EditNCA", gap_open=settings.gap_open)


def _local(settings: Settings, **parameters: Any) -> Any:
    return settings.make("LocalAlignment", **(settings.scores or {}), **parameters)


def _sparse(metric: Callable[[Settings], Any]) -> Callable[[Settings], Any]:
    return lambda settings: settings.make("SparseSimilarityClassifier", metric=metric(settings))


def _on_map(learner: str, settings: Settings) -> Any:
    """Return a vector learner, after a map from the items to their similarities."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    features = settings.make("SimilarityMap", metric=settings.make("EditDistance"))
    features.set_params(n_landmarks=_MAP_LANDMARKS, normalize=True, whiten=learner != "Chi2LMNN")
    model = settings.make(f"vectors.{learner}")
    model = model if is_classifier(model) else el.NeighborsClassifier(model, 3)
    between = [] if features.whiten else [MinMaxScaler(clip=True)]  # as histograms are positive
    return make_pipeline(features, *between, model)


def _vector_learner(name: str, learner: str, is_usual: bool = False) -> list[Method]:
    return [
        Method(name, ["vectors"], (), _plain(f"vectors.{learner}"), is_usual),
        Method(name, _LABELLED, _ALIGNING, partial(_on_map, learner)),
    ]


_LABELLED: list[Examples] = ["items", "graphs"]
_UNLIKE_GRAPHS: list[Examples] = ["items", "pairs"]
_EDITED: list[Examples] = ["items", "graphs", "pairs"]
_READS = {"--align infix", "--strand both"} | _EFFORT | _ROUNDING

METHODS = [
    Method("unit", _EDITED, _ALIGNING, _plain("EditDistance")),
    Method("given", _EDITED, _ALIGNING | {"--costs"}, _given),
    Method("em", _UNLIKE_GRAPHS, _EM, _em, is_usual=True),
    Method("gesl", _EDITED, _GESL, _plain("GESL"), is_usual=True),
    Method("gesl-paper", _EDITED, _GESL, _plain("GESL", margin="absolute", scoring="fixed_script")),
    Method("nca", _UNLIKE_GRAPHS, _GESL | _GAP_OPEN, _nca),
    Method("context", _UNLIKE_GRAPHS, _WHOLE | _EFFORT, _plain("ContextEditDistance")),
    Method("bedl", _UNLIKE_GRAPHS, _ALIGNING | _EFFORT, _plain("BEDL")),
    Method("matcher", ["pairs"], _WHOLE, _plain("EditMatcher")),
    Method("auto", ["pairs"], _EM, _em),
    Method("auto", _LABELLED, _GESL, _plain("EditClassifier"), is_usual=True),
    Method("auto", ["regression"], _ONE_STRAND | _EFFORT, _plain("EditRegressor")),
    Method("reads", ["items"], _READS, _plain("EditClassifier", rule="reads")),
    Method("sparse", ["items"], _EM, _sparse(_em)),
    Method("sparse", ["graphs"], _GESL, _sparse(_plain("GESL"))),
    Method("unit", _UNLIKE_GRAPHS, _LOCAL, partial(_local, max_iter=0)),
    Method("auto", _UNLIKE_GRAPHS, _LOCAL | _EFFORT, _local, is_usual=True),
    Method("sparse", ["items"], _LOCAL | _EFFORT, _sparse(_local)),
    Method("unit", ["vectors"], (), _plain("vectors.Minkowski")),
    Method("auto", ["vectors"], (), _plain("vectors.LMNN")),
    Method("sparse", ["vectors"], (), _sparse(_plain("vectors.Minkowski"))),
    *_vector_learner("lmnn", "LMNN", is_usual=True),
    Method("nca", ["vectors"], (), _plain("vectors.NCA"), is_usual=True),
    *_vector_learner("itml", "ITML", is_usual=True),
    *_vector_learner("mmc", "MMC"),
    *_vector_learner("schultz-joachims", "SchultzJoachims"),
    *_vector_learner("lego", "LEGO"),
    *_vector_learner("oasis", "OASIS"),
    *_vector_learner("mlr", "MLR"),
    *_vector_learner("lrml", "LRML"),
    *_vector_learner("gblmnn", "GBLMNN"),
    *_vector_learner("mmlmnn", "MMLMNN"),
    *_vector_learner("plml", "PLML"),
    *_vector_learner("chi2-lmnn", "Chi2LMNN"),
    *_vector_learner("kernelized", "KernelizedMetric"),
    *_vector_learner("sllc", "SLLC"),
    *_vector_learner("jsl", "JSL"),
]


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
            state = vars(part)
            state.update({k: v for k, v in (("n_jobs", None), ("verbose", False)) if k in state})
            waiting += [*state.values(), *(step for _, step in state.get("steps", ()))]
    if unknown := saved.reading.keys() - {hint.name for hint in fields(Hints)}:
        raise InputError(
            f"{path} reads its items with {brief(min(unknown))}, which is no option of "
            "read_dataset. Upgrade editlearn, or save the model again without it."
        )
    names = getattr(model, "feature_names_in_", None)  # of a DataFrame, in Python
    return model, ({} if names is None else {"features": list(names)}) | saved.reading


def items_for(model: Any, data: Dataset) -> Any:
    """Return the items of a file as a model takes them, unless it was fitted on another kind."""
    width = getattr(model, "n_features_in_", None)
    metric = metric_in(steps_of(model)[0])[1]
    takes_vectors = width is not None or not (metric is None or is_edit_metric(metric))
    if bool(data.features) != takes_vectors:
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
