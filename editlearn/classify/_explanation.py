"""Why a classifier gave an item its class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._errors import brief
from .._measure import as_measure, is_edit_metric
from ..core._script import EditScript
from ..display._text import alignment_lines, edit_list, printable, sketch
from ..shapes._strokes import is_drawing

_ALIGNED = 3  # examples whose alignments are printed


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


class Landmark(NamedTuple):
    """An item that a sparse classifier keeps, with its weight for each class."""

    index: int  # type: ignore[assignment]
    item: Any
    label: Any  # None if it has none, or the model's file does not hold it
    id: str
    weights: dict[Any, float]

    @property
    def group(self) -> Any:
        """Its class, or else the one that it speaks for most."""
        return max(self.weights, key=self.weights.__getitem__) if self.label is None else self.label


class _Part(NamedTuple):
    landmark: Any
    similarity: float
    weight: float
    contribution: float


class Contribution(_Part):
    """One landmark's part in a score: ``weight * (similarity - that of a typical item)``.

    It serves as an `Example` too. Under a metric with a similarity of its own, `distance` and
    `typical`, which is a typical item's distance, are None.
    """

    index: int  # type: ignore[assignment]
    label: Any
    id: str
    distance: float | None
    typical: float | None
    _pair: tuple[Any, Any]  # the metric and the explained item

    @property
    def item(self) -> Any:
        """The landmark."""
        return self.landmark

    @property
    def relation(self) -> str:
        """Whether it counts because the item is nearer to it than is typical, or further."""
        return "like" if self.contribution * self.weight > 0 else "unlike"

    @cached_property
    def script(self) -> EditScript | None:
        """The edits from the item to the landmark, if the metric has edits."""
        metric, item = self._pair
        return script_under(metric, item, self.landmark)


class _Answer(NamedTuple):
    label: Any
    probability: float | None
    examples: list[Any]


class Explanation(_Answer):
    """A predicted class, its probability, and the training items that speak for it.

    Of a sparse classifier, the class's `score` is its `baseline` plus all the `contributions`.
    """

    baseline = 0.0
    contributions: Sequence[Contribution] = ()

    @property
    def score(self) -> float:
        """The score of the class."""
        return self.baseline + sum(part.contribution for part in self.contributions)

    @property
    def evidence(self) -> float:
        """The sum of all that speaks for the class. A baseline in its favour counts too."""
        return max(self.baseline, 0) + sum(max(p.contribution, 0) for p in self.contributions)

    @property
    def share(self) -> float | None:
        """The share of the `evidence` that the `examples` carry, if they have weights."""
        if not self.contributions:
            return None
        return sum(part.contribution for part in self.examples) / (self.evidence or 1)

    @property
    def main(self) -> list[Any]:
        """The `examples`."""
        return self.examples

    def __str__(self) -> str:
        lines, aligned = [f"{verdict(self)}.", introduction(self)], 0
        for example in self.examples:
            share = f"{example.contribution / self.evidence:4.0%} " if self.contributions else ""
            lines.append(f" {share} {described(example)}")
            is_like = getattr(example, "relation", "like") == "like"
            if is_like and (aligned := aligned + 1) <= _ALIGNED:
                lines += (" " * (len(share) + 4) + line for line in _edit_lines(example))
        return "\n".join([*lines, *balance(self)])


def verdict(why: Explanation) -> str:
    """Say which class was given."""
    chance = "" if why.probability is None else f", with probability {why.probability:.2f}"
    return f"Class {brief(why.label)}{chance}"


def introduction(why: Explanation) -> str:
    """Say what the examples are."""
    if not why.examples:
        return "No training item speaks for it."
    if not why.contributions:
        return "The nearest training items:"
    shown, total = len(why.examples), len(why.contributions)
    which = "The one landmark" if total == 1 else f"{shown} of {total} landmarks"
    return f"{which} {'carries' if shown == 1 else 'carry'} {why.share:.0%} of the evidence:"


def named(example: Any, *, spelled: bool = True) -> str:
    """Name an example by its id and class, after the item itself if that can be written."""
    name = f"id {example.id}" if isinstance(example, Contribution) else f"row {example.index + 1}"
    name = printable(name + ("" if example.label is None else f", class {example.label}"))
    text = sketch(example.item, 40) if spelled and not is_drawing(example.item) else None
    return f"{text} ({name})" if text else name


def described(example: Any, *, spelled: bool = True) -> str:
    """Name an example, and say how near it is."""
    name = named(example, spelled=spelled)
    if not isinstance(example, Contribution):
        return f"{name}: distance {example.distance:.3g}"
    if example.distance is None:
        typical = example.similarity - example.contribution / example.weight
        nearness = f"similarity {example.similarity:z.3g}, typically {typical:z.3g}"
    else:
        nearness = f"distance {example.distance:.2f}, typically {example.typical:.2f}"
    return f"{example.relation} {name}: {nearness}"


def balance(why: Explanation) -> Iterator[str]:
    """Account for the whole score, if there is one."""
    if why.contributions:
        parts = np.array([part.contribution for part in why.contributions])
        shown = sum(part.contribution for part in why.examples)
        terms = [f"{shown:+z.2f} from these"]
        if more := np.sum(parts > 0) - len(why.examples):
            terms.append(f"{parts[parts > 0].sum() - shown:+z.2f} from {more} more")
        if against := np.sum(parts < 0):
            terms.append(f"{parts[parts < 0].sum():+z.2f} from {against} against")
        yield f"Its score is {why.score:+z.2f}, and a typical item's is {why.baseline:+z.2f}."
        yield f"The difference: {', '.join(terms)}."


def edits_of(example: Any) -> str | None:
    """Write the edits to an example on one line; of a drawing, what each field costs."""
    if example.script and is_drawing(example.item):  # nearly every place differs a little
        steps: Any = example.script
        costs = np.bincount([step.field for step in steps], [step.cost for step in steps], 3)
        return ", ".join(map("{} {:.1f}".format, example.item.names, costs))
    return None if example.script is None else edit_list(example.script)


def _edit_lines(example: Any) -> list[str]:
    if example.script is None:
        return []
    return [str(edits_of(example))] if is_drawing(example.item) else alignment_lines(example.script)
