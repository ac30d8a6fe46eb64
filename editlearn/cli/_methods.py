"""The table of methods. It imports no estimator, as `--help` reads it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import editlearn as el

if TYPE_CHECKING:
    from ._settings import Settings

Examples = Literal["items", "graphs", "pairs", "vectors", "regression"]

_MAP_LANDMARKS = 200
# Every method of a run must take the flags that say how items are compared, and some the others.
WHOLE = {"--align global", "--strand forward"}
_ONE_STRAND = WHOLE | {"--align infix", "--align prefix", "--align suffix", "--tree-method"}
ALIGNING = _ONE_STRAND | {"--align contains", "--strand both"}
LOCAL = {"--align local", "--strand forward", "--strand both"}
_EFFORT, _GAP_OPEN, _ROUNDING = {"--effort"}, {"--gap-open"}, {"--full-precision"}
_EM, _GESL = ALIGNING | _EFFORT | _GAP_OPEN, ALIGNING | _EFFORT | _ROUNDING


class Method(NamedTuple):
    """What one name of --method does with some kinds of examples."""

    name: str
    examples: Collection[Examples]
    flags: Collection[str]  # that it uses, beside --seed
    build: Callable[[Settings], Any]  # a metric, or a model that predicts
    is_usual: bool = False  # so that `evaluate` tries it unasked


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
    from sklearn.base import is_classifier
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
        Method(name, _LABELLED, ALIGNING, partial(_on_map, learner)),
    ]


_LABELLED: list[Examples] = ["items", "graphs"]
_UNLIKE_GRAPHS: list[Examples] = ["items", "pairs"]
_EDITED: list[Examples] = ["items", "graphs", "pairs"]
_READS = {"--align infix", "--strand both"} | _EFFORT | _ROUNDING

METHODS = [
    Method("unit", _EDITED, ALIGNING, _plain("EditDistance")),
    Method("given", _EDITED, ALIGNING | {"--costs"}, _given),
    Method("em", _UNLIKE_GRAPHS, _EM, _em, is_usual=True),
    Method("gesl", _EDITED, _GESL, _plain("GESL"), is_usual=True),
    Method("gesl-paper", _EDITED, _GESL, _plain("GESL", margin="absolute", scoring="fixed_script")),
    Method("nca", _UNLIKE_GRAPHS, _GESL | _GAP_OPEN, _nca),
    Method("context", _UNLIKE_GRAPHS, WHOLE | _EFFORT, _plain("ContextEditDistance")),
    Method("bedl", _UNLIKE_GRAPHS, ALIGNING | _EFFORT, _plain("BEDL")),
    Method("matcher", ["pairs"], WHOLE, _plain("EditMatcher")),
    Method("auto", ["pairs"], _EM, _em),
    Method("auto", _LABELLED, _GESL, _plain("EditClassifier"), is_usual=True),
    Method("auto", ["regression"], _ONE_STRAND | _EFFORT, _plain("EditRegressor")),
    Method("reads", ["items"], _READS, _plain("EditClassifier", rule="reads")),
    Method("sparse", ["items"], _EM, _sparse(_em)),
    Method("sparse", ["graphs"], _GESL, _sparse(_plain("GESL"))),
    Method("unit", _UNLIKE_GRAPHS, LOCAL, partial(_local, max_iter=0)),
    Method("auto", _UNLIKE_GRAPHS, LOCAL | _EFFORT, _local, is_usual=True),
    Method("sparse", ["items"], LOCAL | _EFFORT, _sparse(_local)),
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


def described() -> str:
    """List the names of --method, for the help."""
    of_edits = dict.fromkeys(method.name for method in METHODS if "pairs" in method.examples)
    of_edits |= dict.fromkeys(method.name for method in METHODS if method.examples == ["items"])
    others = dict.fromkeys(method.name for method in METHODS if method.name not in of_edits)
    return (
        f"{', '.join(of_edits)}; or a vector learner, which takes strings and trees through a "
        f"map: {', '.join(others)}."
    )
