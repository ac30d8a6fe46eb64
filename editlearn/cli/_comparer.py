"""How the options, a saved model and the first file settle the way that items are compared."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._errors import InputError
from .._measure import Measure, as_measure, is_edit_metric, require_metric
from ..core._options import DEFAULTS, Options
from ..io.readers._dataset import Dataset, read_whole
from ..io.readers._hints import Hints
from ..io.readers._schema import Schema, shaped
from ..runtime._arrays import Array
from ..strings.local._model import LocalModel
from ..strings.local._scores import Scores
from ._given import NO_EDIT_COSTS, given_costs, local_scores, refuse_with_model
from ._misfits import warn_if_reversed, warn_if_shorter
from ._options import Comparing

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

    given: Comparing
    reading: dict[str, Any]
    measure: Measure = Measure()  # noqa: RUF009 (it is immutable)
    vectors: VectorMeasure | None = None  # which takes the place of the measure
    model: Any = None

    def __post_init__(self) -> None:
        costs = self.measure.costs
        if costs and {*"TU"} <= {*costs.alphabet} and costs["U", "T"] == 0:
            warnings.filterwarnings("ignore", "U meets T")

    @classmethod
    def of(cls, given: Comparing, opened: tuple[Any, dict[str, Any]] | None = None) -> Comparer:
        """Read the options. The model may be `opened` already."""
        asked, normalize = given.aligning.keywords(), given.normalize
        if given.model is None:
            options = Options(**asked)
            costs = None if options.method == "local" else given_costs(given.pricing, given.reading)
            return cls(given, given.reading.keywords(), as_measure(costs, options, normalize))
        from ._models import open_model

        refuse_with_model(given.pricing, given.aligning.tree_method)
        model, stored = opened or open_model(given.model)
        self = cls(given, given.reading.keywords(stored), model=model)
        prepare, metric = require_metric(model, last=not asked)
        if not is_edit_metric(metric):
            if asked or normalize:
                raise InputError(NO_EDIT_COSTS if asked else _BY_VECTORS)
            return replace(self, vectors=VectorMeasure(metric, prepare))
        measure = as_measure(model, normalize=normalize)
        if measure.costs and not asked.keys() <= metric.get_params().keys():
            # Its learner knows only whole items on one strand, so just the costs carry over.
            measure = as_measure(measure.costs, normalize=normalize).but(prepare=measure.prepare)
        measure = measure.but(**asked)
        measure.engine({})  # refuses what does not combine, before any file is read
        return replace(self, measure=measure)

    @property
    def edits(self) -> Measure:
        """The measure, for a job that vectors have no part in."""
        if self.vectors:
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
        suited = replace(self, reading=data.schema.known() | self.reading | data.reading)
        if self.model is None and self.measure.is_local:
            scores = Scores.of(**local_scores(self.given.pricing, data.items))
            suited.measure = self.measure.but(prices=LocalModel(scores))
        elif self.model is None and data.features:
            from ..vectors import Minkowski

            measure = self.measure
            if self.given.pricing.keywords() or measure.options != DEFAULTS or measure.normalize:
                raise InputError(NO_EDIT_COSTS)
            suited.vectors = VectorMeasure(Minkowski())  # what unit costs are to vectors
        return suited

    def warn_of_misfits(self, queries: Dataset, references: Dataset) -> None:
        """Warn of fragments and of reverse strands, unless the options have settled those."""
        if self.vectors:
            return
        if self.measure.method is None:
            warn_if_shorter(queries.items, references.items)
        if self.measure.strand != "both" and not self.given.aligning.strand:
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
            from ._models import items_for

            return items_for(self.model, data)
        if bool(data.features) != bool(self.vectors):
            raise InputError(
                "A table of numbers goes only with other such tables. To read a column of numbers "
                "as text, add --column item=HEADER."
            )
        return data.items
