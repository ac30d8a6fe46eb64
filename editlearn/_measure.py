"""How items are compared, as one value; and the one place that asks what a user's metric is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ._combinations import check_options
from ._engines import kind_of, named_lists, pick_engine, refuse_misfits
from ._errors import InputError, InputTypeError, brief, check_choice
from .core._costs import UNIT, EditCosts, without_context
from .core._encoded import Encoded
from .core._engine import Engine
from .core._items import as_list
from .core._options import DEFAULTS, STRETCHES, Options
from .core._prices import allow_all_gaps, typical_edit
from .core._scorer import Scorer, ScriptScorer
from .core._script import EditScript
from .core._wrappers import BothWays, Normalized, Symmetrized
from .runtime import _tiling
from .runtime._arrays import Array
from .strings.local._model import LocalModel
from .strings.local._scores import Scores, usual_scores
from .strings.local._script import local_script

_NATS_AN_EDIT = 7.0  # about as EM finds for misspellings: one edit weighs as a factor of 1,000

Prepare = Callable[[Any], Any]


class Measure(NamedTuple):
    """All that says how far one item is from another. `as_measure` makes it.

    The `scoring` of a pair under edit costs is one of:

    - "distance": the cost of its cheapest script;
    - "sum": ``-ln`` of the sum over all its alignments, plus `end_cost`;
    - "best_path": the cheapest term of that sum;
    - "frozen": the cost of the script that is cheapest under `script_costs`, or unit costs;
    - "frozen_both_ways": the mean of that and of its reverse.
    """

    prices: EditCosts | LocalModel | None = UNIT  # None is the scores that suit the references
    options: Options = DEFAULTS
    normalize: bool | Literal["length"] = False  # by the cost of all gaps, or by a length
    n_jobs: int | None = None
    verbose: bool = False
    scoring: Literal["distance", "sum", "best_path", "frozen", "frozen_both_ways"] = "distance"
    end_cost: float = 0.0
    script_costs: EditCosts | None = None
    in_nats: bool = False  # whether the costs are minus the logarithms of probabilities
    symmetric: bool = False  # whether to make the result symmetric, and zero between equal items
    prepare: Prepare | None = None  # what a pipeline does to a collection before it is compared
    by_em: bool = False  # whether EM alone learned the costs, so that log-odds keep their scale
    is_fitted: bool = True  # so that its items were checked then, and it answers as it always has
    skips_missing: bool = True  # whether a missing field of a record is unknown, or else empty

    def but(self, **changes: Any) -> Measure:
        """Return a copy with other values for some fields, or for some of the `Options`."""
        options = {name: changes.pop(name) for name in Options._fields if name in changes}
        return self._replace(options=self.options._replace(**options), **changes)

    @property
    def method(self) -> str | None:
        """The kind of alignment, as for `distance`."""
        return self.options.method

    @property
    def strand(self) -> str:
        """The strands that are tried, as for `distance`."""
        return self.options.strand

    @property
    def costs(self) -> EditCosts | None:
        """The edit costs, which local alignment lacks."""
        return self.prices if isinstance(self.prices, EditCosts) else None

    @property
    def is_local(self) -> bool:
        """Whether a dissimilarity is minus a local score, and so may be negative."""
        return self.method == "local"

    @property
    def counts_edits(self) -> bool:
        """Whether a dissimilarity is a number of edits."""
        return self.costs == UNIT and self.scoring == "distance" and not self.normalize

    @property
    def can_normalize(self) -> bool:
        """Whether every item can be deleted and inserted, and so has a size to divide by."""
        return self.costs is None or allow_all_gaps(self.costs)

    @property
    def nat(self) -> float:
        """The dissimilarity that stands for one nat, by which it adds to a log-probability."""
        if self.costs is None:
            return self._scores.nat
        return 1.0 if self.in_nats else typical_edit(self.costs) / _NATS_AN_EDIT

    def suited_to(self, references: Encoded) -> Measure:
        """Return the measure with local scores chosen, if that was left to the references."""
        if self.prices is not None:
            return self
        return self._replace(prices=LocalModel(Scores.of(**usual_scores(references))))

    def engine(self, collections: dict[str, Any]) -> Engine:
        """Return the engine for some collections, keyed by how errors name their items."""
        kind = kind_of(collections, self.options)
        check_options(kind, self.options, self.costs)
        if not self.is_fitted:
            refuse_misfits(collections, self.costs.alphabet if self.costs else ())
        return pick_engine(kind, self.options, self.skips_missing)

    def items(self, collection: Any, name: str) -> list[Any]:
        """Return a user's collection as the items that are compared."""
        return as_list(self.prepare(collection) if self.prepare else collection, name)

    def encode(
        self, X: Any, Y: Any = None, names: tuple[str, str] = ("X", "Y"), *, paired: bool = False
    ) -> tuple[Encoded, Encoded]:
        """Check and encode the two sides of a comparison; unless `paired`, `Y` may be None."""
        collections = named_lists(X, Y, names, paired=paired, read=self.items)
        engine = self.engine(collections)
        encoded = [engine.encode(items, name) for name, items in collections.items()]
        return encoded[0], encoded[-1]

    def scorer(self, sources: Encoded, targets: Encoded, dtype: DTypeLike = np.float64) -> Scorer:
        """Return the dissimilarity of two collections; blocks may be computed in `dtype`."""
        engine = self.engine({"": targets})
        if self.prices is None:
            return self.suited_to(targets).scorer(sources, targets, dtype)
        if self.symmetric:
            return self._symmetrized(sources, targets)
        scorer = self._scored(engine, sources, targets, dtype)
        return self._normalized(engine, scorer) if self.normalize else scorer

    def pairwise(
        self, X: Any, Y: Any = None, dtype: DTypeLike = np.float64, out: Array | None = None
    ) -> Array:
        """Return the dissimilarity from each item of `X` to each item of `Y`."""
        return self.matrix(*self.encode(X, Y), dtype, out)

    def matrix(
        self,
        sources: Encoded,
        targets: Encoded,
        dtype: DTypeLike = np.float64,
        out: Array | None = None,
    ) -> Array:
        """Return `pairwise` of two collections that are encoded."""
        scorer = self.scorer(sources, targets, dtype)
        D = _tiling.pairwise(scorer, self.n_jobs, dtype, out=out, symmetric=scorer.is_symmetric)
        if self.symmetric and scorer.is_symmetric:  # to the last bit, whatever the tiles
            for row in range(len(D)):
                D[row, :row], D[row, row] = D[:row, row], 0.0
        return D

    def paired(self, X: Any, Y: Any) -> Array:
        """Return the dissimilarity from ``X[k]`` to ``Y[k]``, for each k."""
        return _tiling.paired(self.scorer(*self.encode(X, Y, paired=True)), self.n_jobs)

    def distance(self, a: Any, b: Any) -> float:
        """Return the dissimilarity of one pair."""
        if self.prepare:
            a, b = self.items([a, b], "The pair")
        engine, costs = self.engine({"a": [a], "b": [b]}), self.costs
        if costs is not None and self.scoring == "distance" and not self.normalize:
            return engine.distance(a, b, costs)
        scorer = self.scorer(engine.encode([a], "a"), engine.encode([b], "b"))
        return float(_tiling.paired(scorer, 1)[0])

    def script(self, a: Any, b: Any) -> EditScript:
        """Return the cheapest script of one pair under the prices, whatever the scoring."""
        if self.prepare:
            a, b = self.items([a, b], "The pair")
        engine, costs = self.engine({"a": [a], "b": [b]}), self.costs
        if costs is not None:
            return engine.script(a, b, costs)
        source, target = engine.encode([a], "a"), engine.encode([b], "b")
        scores = self.suited_to(target)._scores.scores
        return local_script(a, b, source, target, scores, self.strand == "both")

    @property
    def _scores(self) -> LocalModel:
        assert isinstance(self.prices, LocalModel)
        return self.prices

    def _scored(
        self, engine: Engine, sources: Encoded, targets: Encoded, dtype: DTypeLike = np.float64
    ) -> Scorer:
        if (costs := self.costs) is None:
            return self._scores.scorer(sources, targets, self.strand == "both")
        if self.scoring == "distance":
            return engine.distances(sources, targets, costs, dtype)
        if self.scoring == "sum":
            return engine.sums(sources, targets, costs, self.end_cost)
        if self.scoring == "best_path":
            return engine.best_paths(sources, targets, costs, self.end_cost)
        forward = frozen_scripts(engine, self.script_costs, sources, targets, costs)
        if self.scoring == "frozen":
            return forward
        return BothWays(forward, frozen_scripts(engine, self.script_costs, targets, sources, costs))

    def _normalized(self, engine: Engine, scorer: Scorer) -> Scorer:
        sources, targets = scorer.sources, scorer.targets
        if self.normalize == "length":  # of the side that is aligned whole
            if self.method in STRETCHES:
                return Normalized(scorer, sources.sizes, np.zeros(len(targets)))
            return Normalized(scorer, np.zeros(len(sources)), targets.sizes)
        if self.costs is not None:
            return engine.normalized(scorer, self.costs)
        among = (self._scored(engine, items, items) for items in (sources, targets))
        first, second = (-_tiling.paired(each, self.n_jobs) / 2 for each in among)
        return Normalized(scorer, first, second, shift=1.0)

    def _symmetrized(self, sources: Encoded, targets: Encoded) -> Scorer:
        compare = self._replace(symmetric=False).scorer
        among = [compare(items, items) for items in dict.fromkeys((sources, targets))]
        own = [_tiling.paired(scorer, self.n_jobs) for scorer in among]
        forward = compare(sources, targets)
        if among[0].is_symmetric and not any(map(np.any, own)):
            return forward  # which keeps its bounds for search
        return Symmetrized(forward, compare(targets, sources), (own[0], own[-1]))


def frozen_scripts(
    engine: Engine,
    chosen_by: EditCosts | None,
    sources: Encoded,
    targets: Encoded,
    costs: EditCosts,
) -> ScriptScorer:
    """Price under `costs` the scripts that are cheapest under `chosen_by`, or under unit costs."""
    if chosen_by is None:
        return engine.fixed_scripts(sources, targets, costs)
    cheapest = engine.distances(sources, targets, without_context(chosen_by, "script_costs"))
    return cheapest.frozen(costs)


def as_measure(
    given: Any, options: Options = DEFAULTS, normalize: bool = False, n_jobs: int | None = None
) -> Measure:
    """Return the measure of None, costs, a measure, a fitted edit metric, or a model that has one.

    The other arguments are those of a verb. A metric brings its own options, and refuses others.
    """
    if normalize is not False:
        check_choice("normalize", normalize, (False, True))
    if given is None:
        prices = None if options.method == "local" else UNIT
        return Measure(prices, options, normalize, n_jobs, is_fitted=False)
    if isinstance(given, EditCosts):
        return Measure(given, options, normalize, n_jobs, is_fitted=False)
    measure = given if isinstance(given, Measure) else _measure_in(given)
    for name, value, own, default in zip(
        Options._fields, options, measure.options, DEFAULTS, strict=True
    ):
        if value not in (own, default):
            raise InputError(
                f"A metric compares items in its own way; leave out {name}, or pass its costs_."
            )
    return measure._replace(
        normalize=measure.normalize or normalize,
        n_jobs=measure.n_jobs if n_jobs is None else n_jobs,
    )


def _measure_in(model: Any) -> Measure:
    prepare, metric = metric_in(model)
    if not is_edit_metric(metric):
        raise InputTypeError(
            "costs must be an EditCosts such as EditCosts.from_dict(...), a fitted edit metric "
            f"such as GESL().fit(X, y), or None; not {brief(model)}."
        )
    measure = metric.__measure__()._replace(prepare=prepare)
    if getattr(model, "normalize", None) == "auto":  # which only served a sparse classifier
        return measure._replace(normalize=False)
    return measure


def is_edit_metric(metric: Any) -> bool:
    """Tell whether an estimator, fitted or not, is a metric that has a measure."""
    return hasattr(metric, "__measure__") and not isinstance(metric, type)


def metric_in(model: Any, *, last: bool = False) -> tuple[Prepare | None, Any]:
    """Return what a pipeline does to items first, and the metric that compares them, or None.

    After a similarity map there may be a second metric, which `last` asks for.
    """
    steps = list(enumerate(steps_of(model)))
    for place, step in reversed(steps) if last else steps:
        metric = getattr(step, "metric_", step)
        if hasattr(metric, "pairwise"):
            from sklearn.frozen import FrozenEstimator

            prepare = model[:place].transform if place else None
            return prepare, metric.estimator if isinstance(metric, FrozenEstimator) else metric
    return None, None


def require_metric(model: Any, *, last: bool = False) -> tuple[Prepare, Any]:
    """Do as `metric_in`, but refuse a model that has no metric."""
    prepare, metric = metric_in(model, last=last)
    if metric is None:
        use = " Use it in `editlearn link`." if hasattr(model, "link") else ""
        raise InputError(f"This {type(model).__name__} holds no metric to compare items with.{use}")
    return prepare or (lambda items: items), metric


def steps_of(model: Any) -> list[Any]:
    """Return the steps of a pipeline, or any other model as its only step."""
    return [step for _, step in getattr(model, "steps", [("", model)])]
