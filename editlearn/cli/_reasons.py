"""The columns of `predict --explain`, and the page of `predict --report`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .._errors import InputError
from ..classify._explanation import Explanation, edits_of, named
from ..classify._neighbors import NeighborsClassifier, leading_voters
from ..classify._sparse import SparseSimilarityClassifier
from ..display._text import spelling
from ..runtime._files import write_atomically
from ..shapes._strokes import is_drawing

_ON_A_PAGE = 50  # items


class Reasons:
    """Explains the answers of a model, a batch at a time, and keeps the first for a page."""

    def __init__(
        self, model: Any, path: Path, in_rows: bool, report: Path | None, as_json: bool
    ) -> None:
        is_able = hasattr(model, "explain") or isinstance(model, NeighborsClassifier)
        if (in_rows or report) and not is_able:
            raise InputError(
                f"{path} cannot explain its answers. Fit with --method auto or sparse."
            )
        self._model, self._report, self._as_json = model, report, as_json
        self._is_sparse = isinstance(model, SparseSimilarityClassifier)
        self._cases: list[tuple[str, Any, Explanation]] = []
        self._total = 0
        self.header = ["example", "distance", "edits"] if in_rows else []
        if in_rows and self._is_sparse:
            self.header += ["score", "baseline", "landmarks", "others", "share"]

    def cells(self, ids: Sequence[str], items: Any) -> list[list[Any]]:
        """Return the cells under `header` for each item."""
        self._total += len(ids)
        room = _ON_A_PAGE - len(self._cases) if self._report else 0
        rows: list[list[Any]] = [[] for _ in ids]
        for k, why in enumerate(self._explained(items if self.header else items[:room], room)):
            if k < room:
                self._cases.append((ids[k], items[k], why))
            if self.header:
                rows[k] = _leading(why) + (self._sum(why) if self._is_sparse else [])
        return rows

    def write_page(self) -> None:
        """Write the page, if one was asked for."""
        if self._report:
            from ..plot._reasons import explanation_page

            content = explanation_page("Why each item got its class", self._cases, self._total)
            with write_atomically(self._report) as file:
                file.write(content.encode())

    def _explained(self, items: Any, room: int) -> Iterator[Explanation]:
        if self._is_sparse:
            yield from map(self._model.explain, items)
        elif not isinstance(self._model, NeighborsClassifier):
            for item in items[:room]:  # with the table's probability, which allows for junk
                [sure] = self._model.predict_confidence([item])
                yield self._model.explain(item)._replace(probability=sure)
            yield from (self._model.explain(item, n_neighbors=1) for item in items[room:])
        elif len(items):
            for voter in leading_voters(self._model, items):
                yield Explanation(voter and voter.label, None, [voter] if voter else [])

    def _sum(self, why: Explanation) -> list[Any]:
        listed: Any = [
            {
                "relation": part.relation,
                "id": part.id,
                "class": part.label,
                "item": _spelled(part.item),
                "contribution": round(part.contribution, 4),
            }
            for part in why.examples
        ]
        if not self._as_json:
            listed = "; ".join(
                f"{p.relation} {named(p)} {p.contribution:+.2f}" for p in why.examples
            )
        rest = why.score - why.baseline - sum(part.contribution for part in why.examples)
        return [why.score, why.baseline, listed, round(rest, 4), round(why.share or 0, 4)]


def _leading(why: Explanation) -> list[Any]:
    """Return the example that speaks most for the class, by being like the item if any does."""
    alike = [part for part in why.contributions if part.weight > 0 and part.contribution > 0]
    own = [example for example in alike or why.examples if example.label == why.label]
    for best in own or alike or why.examples:
        name = _spelled(best.item) or f"training row {best.index + 1}"
        return [name, best.distance, edits_of(best)]
    return [None, None, None]


def _spelled(item: Any) -> str | None:
    return None if is_drawing(item) else spelling(item)
