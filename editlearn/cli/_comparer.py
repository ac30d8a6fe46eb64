"""How the options, a saved model and the first file settle the way that items are compared."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .._errors import InputError
from .._measure import Measure, as_measure, is_edit_metric, require_metric
from ..core._options import DEFAULTS, Options
from ..io.readers._dataset import Dataset, read_whole
from ..io.readers._hints import Hints
from ..io.readers._schema import Schema, shaped
from ..runtime._arrays import Array
from ..shapes._geometry import stroke_costs
from ..strings._nucleotides import UNKNOWN_BASES
from ..strings.local._model import LocalModel
from ..strings.local._scores import Scores
from . import _choices
from ._alignments import are_comparable, are_too_long, lengths
from ._choices import Choice
from ._given import NO_EDIT_COSTS, given_costs, local_scores, names_dna, refuse_with_model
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
    kind: str | None = None  # of the items
    choices: tuple[Choice, ...] = ()
    spelling: dict[str, Any] = field(default_factory=dict)  # for comparing, and not for showing
    masks: str = ""  # what a run of N becomes in a query, and in a reference

    @classmethod
    def of(cls, given: Comparing, opened: tuple[Any, dict[str, Any]] | None = None) -> Comparer:
        """Read the options. The model may be `opened` already."""
        asked, normalize = given.aligning.keywords(), given.normalize
        if given.model is None:
            options = Options(**asked)
            costs = None if options.method == "local" else given_costs(given.pricing, given.reading)
            parts = {} if given.reading.settles_xml else {"attributes": True, "text": True}
            reading = given.reading.keywords() | parts
            return cls(given, reading, as_measure(costs, options, normalize))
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

    def showing_text(self) -> Comparer:
        """Return one that reads text as it stands, and composes it only to compare it."""
        if "unicode_form" in self.reading or self.model is not None:
            return self
        reading = self.reading | {"unicode_form": "none"}
        return replace(
            self, reading=reading, spelling={"unicode_form": "NFC", "plain_spaces": True}
        )

    def like(self, data: Dataset) -> Comparer:
        """Return one that suits this data, and reads other files as it was read."""
        reading = data.schema.known() | self.reading | data.reading
        suited = replace(self, reading=reading, kind=data.schema.kind)
        if self.model is None and suited.kind == "phylogenies" and not self.measure.method:
            suited = suited.choosing(_choices.UNORDERED, method="unordered")
        is_markup = suited.kind == "documents" and "json" not in data.schema.format
        if self.model is None and is_markup and not self.given.reading.settles_xml:
            suited = suited.choosing(_choices.WHOLE_DOCUMENTS)
        is_unpriced = self.model is None and not self.given.pricing.keywords()
        if is_unpriced and data.reading.get("shapes") == "record" and not self.choices:
            suited = suited.choosing(_choices.GEOMETRY, prices=stroke_costs())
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

    def choosing(self, choice: Choice, **options: Any) -> Comparer:
        """Return one that has made a choice, which may change some options of the measure."""
        return replace(self, measure=self.measure.but(**options), choices=(*self.choices, choice))

    def on_both_strands(self) -> Comparer:
        """Return one that tries both strands of nucleotides, unless a model or an option says."""
        if self.kind != "dna" or self.model is not None or self.given.aligning.strand:
            return self
        return self.choosing(_choices.BOTH_STRANDS, strand="both")

    @property
    def ignores_runs_of_n(self) -> bool:
        """Whether these are nucleotides, under costs that have no price of their own for N."""
        costs = self.given.pricing.costs
        is_plain = self.model is None and (costs is None or names_dna(costs))
        return self.kind == "dna" and is_plain and not self.given.keep_n

    @property
    def may_ignore_case(self) -> bool:
        """Whether this is text, in which case counts though nothing has said that it should."""
        given = self.given
        is_said = given.reading.keep_case or given.pricing.costs or self.measure.is_local
        is_open = self.model is None and not (is_said or "ignore_case" in self.spelling)
        return is_open and self.kind in ("text", "records")

    def between(self, queries: Dataset, references: Dataset, *, paired: bool = False) -> Comparer:
        """Return one that has chosen what the options left open about comparing two sides."""
        if self.model is not None or self.vectors:
            return self
        X, Y = queries.items, references.items
        suited = replace(self, kind=_choices.shared_kind(queries, references)).on_both_strands()
        if not self.measure.method:
            method = _choices.alignment(suited.kind, X, Y, suited.measure.strand, paired)
            if method:
                suited = suited.choosing(_choices.ALIGNMENTS[method], method=method)
            if method == "contains" and not (paired or are_comparable(lengths(Y))):
                suited = suited.choosing(_choices.PER_LETTER, normalize=True)
        is_infix = self.measure.method == "infix" and suited.kind in ("dna", "protein")
        if is_infix and are_too_long(lengths(X), lengths(Y)):  # the shorter in the longer is meant
            suited = suited.choosing(_choices.ALIGNMENTS["contains"], method="contains")
        if suited.ignores_runs_of_n:
            suited.masks = UNKNOWN_BASES
            if self.given.pricing.costs and (costs := suited.measure.costs):
                suited.measure = suited.measure.but(prices=_choices.with_unknown_bases(costs))
            if _choices.has_runs_of_n(X) or _choices.has_runs_of_n(Y):
                suited = suited.choosing(_choices.MASKED)
        return suited.spelt_alike(queries, references)

    def spelt_alike(self, queries: Dataset, references: Dataset) -> Comparer:
        """Return one that ignores the ways in which two sides merely spell their text apart."""
        suited, X, Y = self, queries.items, references.items
        if suited.kind in ("text", "records"):
            for change in _choices.respellings(X, Y, self.spelling):
                suited = suited.choosing(change)
        are_two_files = queries.schema is not references.schema
        if suited.may_ignore_case and are_two_files and _choices.differ_in_case(X, Y):
            suited = suited.choosing(_choices.CASELESS)
            suited.spelling = self.spelling | {"ignore_case": True}
        return suited

    def announce(self) -> None:
        """Say what was chosen."""
        _choices.announce(self.kind, self.choices)

    def literal(self, text: str) -> Dataset:
        """Return an argument as one item."""
        if self.reading.get("format") not in (None, "lines", "table"):
            return read_whole(io.BytesIO(os.fsencode(text)), **self.unlabelled)
        schema = Schema("--text", Hints(**self.unlabelled))
        schema.settle([text])  # for its warnings; the case of an argument is kept
        return Dataset(items=shaped([text], self.reading), ids=["1"], schema=schema)

    def items(self, data: Dataset, *, as_references: bool = False) -> Any:
        """Return the items of a file as they are compared, unless they are of another kind."""
        if self.model is not None:
            from ._models import items_for

            return items_for(self.model, data)
        if bool(data.features) != bool(self.vectors):
            raise InputError(
                "A table of numbers goes only with other such tables. To read a column of numbers "
                "as text, add --column item=HEADER."
            )
        if self.masks:
            return _choices.with_runs_as(self.masks[as_references], data.items)
        return (
            shaped(data.items, self.spelling) if self.spelling and not self.vectors else data.items
        )
