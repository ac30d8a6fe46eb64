"""Why a classifier gave an item its class."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

from .._errors import brief
from .._measure import as_measure, is_edit_metric
from ..core._script import EditScript
from ..display._text import alignment_lines

_FEWEST, _AGAINST, _ALIGNED = 3, 2, 3  # landmarks that are printed: for, against, and aligned
_UNEXPLAINED = 0.2  # the most that the others may supply, of the lead over the baseline


def script_under(metric: Any, a: Any, b: Any) -> EditScript | None:
    """Return the edits from one item to another, if the metric has edits."""
    return as_measure(metric).script(a, b) if is_edit_metric(metric) else None


class Example(NamedTuple):
    """A training item, its row, and the script that turns the explained item into it."""

    index: int  # type: ignore[assignment]
    item: Any
    label: Any
    distance: float
    script: EditScript | None  # None if the metric has no edits


class Explanation(NamedTuple):
    """A predicted class, its probability, and the nearest training items."""

    label: Any
    probability: float
    examples: list[Example]


class _Part(NamedTuple):
    landmark: Any
    similarity: float
    weight: float
    contribution: float


class Contribution(_Part):
    """One landmark's part in a score: ``weight * (similarity - its mean in training)``."""

    _pair: tuple[Any, Any] = None, None  # the metric and the explained item
    row = -1  # of the landmark, among the candidates

    @property
    def relation(self) -> str:
        """Whether it counts because the item is nearer to it than most are, or further."""
        return "like" if self.contribution * self.weight > 0 else "unlike"

    @cached_property
    def script(self) -> EditScript | None:
        """The edits from the item to the landmark, if the metric has edits."""
        metric, item = self._pair
        return script_under(metric, item, self.landmark)


class Breakdown(NamedTuple):
    """The score of the predicted class: `baseline` plus the contributions, largest first."""

    label: Any
    score: float
    baseline: float
    contributions: list[Contribution]

    @property
    def main(self) -> list[Contribution]:
        """The strongest for and against, as many as supply four fifths of the lead."""
        lead = self.score - self.baseline
        ahead = [part for part in self.contributions if part.contribution * lead > 0]
        against = [part for part in self.contributions if part.contribution * lead < 0][:_AGAINST]
        shown: list[Contribution] = []
        rest = abs(lead) + sum(abs(part.contribution) for part in against)
        for part in ahead:
            if len(shown) >= _FEWEST and rest <= _UNEXPLAINED * min(abs(lead), abs(self.score)):
                break
            shown.append(part)
            rest -= abs(part.contribution)
        return shown + against

    def __str__(self) -> str:
        lines, main = [f"{self.score:+z7.2f}  for {brief(self.label)}"], self.main
        aligned = [id(part) for part in main if part.relation == "like"][:_ALIGNED]
        for part in main:
            lines.append(
                f"{part.contribution:+z7.2f}  {part.relation} {brief(part.landmark, 50)} "
                f"(similarity {part.similarity:z.2f}, weight {part.weight:.2f})"
            )
            if id(part) in aligned and part.script is not None:
                lines += (" " * 11 + line for line in alignment_lines(part.script))
        shown = set(map(id, main))
        if rest := [part.contribution for part in self.contributions if id(part) not in shown]:
            pro, contra = sum(max(c, 0) for c in rest), sum(min(c, 0) for c in rest)
            lines.append(f"{sum(rest):+z7.2f}  {len(rest)} others ({pro:+z.2f} and {contra:+z.2f})")
        return "\n".join([*lines, f"{self.baseline:+z7.2f}  baseline"])
