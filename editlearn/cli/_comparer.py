"""How the options, a saved model and the first file settle the way that items are compared."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from .._errors import InputError
from .._measure import Measure, as_measure, is_edit_metric
from ..core._options import DEFAULTS, Options
from ..io.readers._dataset import Dataset, read_whole
from ..io.readers._hints import Hints
from ..io.readers._schema import Schema, shaped
from ..runtime._arrays import Array
from ..strings.local._model import Model
from ..strings.local._scores import Scores
from ..tasks._evaluation import split_model
from ._given import NO_EDIT_COSTS, given_costs, refuse_with_model
from ._local import local_scores
from ._misfits import warn_if_reversed, warn_if_shorter
from ._options import Aligning, Pricing, Reading

_BY_VECTORS = "This needs edit costs, and not a table of numbers or a vector learner's model."


class VectorMeasure(NamedTuple):
    """A metric for vectors, after what a pipeline does to make those."""

    metric: Any
    prepare: Callable[[Any], Any] = lambda items: items

    def pairwise(self, X: Any, Y: Any) -> Array:
        """Return the distance from each item of `X` to each item of `Y`."""
        return self.metric.pairwise(self.prepare(X), self.prepare(Y))

    def paired(self, X: Any, Y: Any) -> Array:
        """Return the distances row by row."""
        return self.metric.paired(self.prepare(X), self.prepare(Y))


@dataclass
class Comparer:
    """A measure, with the way that items must be read for it."""

    measure: Measure | VectorMeasure
    reading: dict[str, Any]
    pricing: Pricing
    aligning: Aligning
    model: Any = None

    def __post_init__(self) -> None:
        costs = self.measure.costs if isinstance(self.measure, Measure) else None
        if costs and {*"TU"} <= {*costs.alphabet} and costs["U", "T"] == 0:
            warnings.filterwarnings("ignore", "U meets T")

    @classmethod
    def of(
        cls,
        model: Path | None,
        pricing: Pricing,
        aligning: Aligning,
        reading: Reading,
        normalize: bool = False,
        opened: tuple[Any, dict[str, Any]] | None = None,
    ) -> Comparer:
        """Read the options. The model may be `opened` already."""
        if model is None:
            options = Options(**aligning.keywords())
            costs = None if options.method == "local" else given_costs(pricing, reading)
            return cls(as_measure(costs, options, normalize), reading.keywords(), pricing, aligning)
        from ._methods import open_model

        refuse_with_model(pricing, aligning.tree_method)
        loaded, stored = opened or open_model(model)
        measure = _measure_of(loaded, aligning.keywords(), normalize)
        return cls(measure, reading.keywords(stored), pricing, aligning, loaded)

    @property
    def edits(self) -> Measure:
        """The measure, for a job that vectors have no part in."""
        if not isinstance(self.measure, Measure):
            raise InputError(_BY_VECTORS)
        return self.measure

    @property
    def unlabelled(self) -> dict[str, Any]:
        """The reading options, without those that only say where labels are."""
        options = {k: v for k, v in self.reading.items() if k not in ("labels", "label_pattern")}
        columns = {
            k: v for k, v in options.get("columns", {}).items() if k not in ("label", "count")
        }
        return options | {"columns": columns}

    def like(self, data: Dataset) -> Comparer:
        """Return one that suits this data, and reads other files as it was read."""
        measure = self.measure
        if self.model is None and self.edits.is_local:
            scores = Scores.of(**local_scores(self.pricing, data.items))
            measure = self.edits.but(prices=Model(scores))
        elif self.model is None and data.features:
            from ..vectors import Minkowski

            if self.pricing != Pricing() or self.edits.options != DEFAULTS or self.edits.normalize:
                raise InputError(NO_EDIT_COSTS)
            measure = VectorMeasure(Minkowski())  # what unit costs are to vectors
        reading = data.schema.known() | self.reading | data.reading
        return replace(self, measure=measure, reading=reading)

    def warn_of_misfits(self, queries: Dataset, references: Dataset) -> None:
        """Warn of fragments and of reverse strands, unless the options have settled those."""
        if isinstance(self.measure, Measure):
            if self.measure.method is None:
                warn_if_shorter(queries.items, references.items)
            if self.measure.strand != "both" and not self.aligning.strand:
                warn_if_reversed(queries.items, references.items)

    def literal(self, text: str) -> Dataset:
        """Return an argument as one item."""
        if self.reading.get("format") not in (None, "lines", "table"):
            return read_whole(io.BytesIO(os.fsencode(text)), **self.unlabelled)
        schema = Schema("--text", Hints(**self.unlabelled))
        schema.settle([text])  # for its warnings; the case of an argument is kept
        return Dataset(items=shaped([text], self.reading), ids=["1"], schema=schema)

    def items(self, data: Dataset) -> Any:
        """Return the items of a file, unless they are of another kind than is compared."""
        if self.model is not None:
            from ._methods import items_for

            return items_for(self.model, data)
        if bool(data.features) != isinstance(self.measure, VectorMeasure):
            raise InputError(
                "A table of numbers goes only with other such tables. To read a column of numbers "
                "as text, add --column item=HEADER."
            )
        return data.items


def _measure_of(model: Any, asked: dict[str, Any], normalize: bool) -> Measure | VectorMeasure:
    """Return how a model compares, as --align and --strand have `asked` it to."""
    prepare, metric = split_model(model, last=not asked)
    if not is_edit_metric(metric):
        if asked or normalize:
            raise InputError(NO_EDIT_COSTS if asked else _BY_VECTORS)
        return VectorMeasure(metric, prepare)
    measure = as_measure(model, normalize=normalize)
    if measure.costs and not asked.keys() <= metric.get_params().keys():
        # Its learner knows only whole items on one strand, so just the costs carry over.
        measure = as_measure(measure.costs, normalize=normalize).but(prepare=measure.prepare)
    measure = measure.but(**asked)
    measure.engine({})  # refuses what does not combine, before any file is read
    return measure
