"""The landmarks of a sparse classifier, as `show` gives them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from textwrap import wrap
from typing import Any

from .._measure import steps_of
from ..classify._explanation import Landmark
from ..classify._landmarks import landmarks_by_class
from ..core._costs import EditCosts
from ..display._text import printable, sketch, spelling
from ..runtime._files import write_atomically
from ..shapes._strokes import is_drawing

Groups = dict[Any, list[Landmark]]


def of(model: Any) -> Groups:
    """Return the landmarks of each class, or nothing if the model is no sparse classifier."""
    last = steps_of(model)[-1]
    is_sparse = hasattr(last, "explain") and len(getattr(last, "landmark_indices_", ()))
    return landmarks_by_class(last) if is_sparse else {}


def lines(groups: Groups) -> Iterator[str]:
    """Yield a table of the landmarks."""
    if not groups:
        return
    rows = [("class", "weight", "id", "landmark")]
    for label, group in groups.items():
        for k, landmark in enumerate(group):
            item = None if is_drawing(landmark.item) else sketch(landmark.item, 56)
            weight = f"{landmark.weights[label]:+z.2f}"
            name = "" if k else printable(str(label))
            rows.append((name, weight, printable(landmark.id), item or ""))
        if not group:
            rows.append((printable(str(label)), "", "", "(none of its own)"))
    a, b, c, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    yield from ["", *wrap(_summary(groups), 80), ""]
    for name, weight, id, item in rows:
        yield f"{name:{a}}  {weight:>{b}}  {id:{c}}  {item}".rstrip()


def as_json(groups: Groups) -> dict[str, Any]:
    """Return the landmarks, each with its weights in the order of the classes."""
    listed = [
        {"id": id, "class": label, "item": spelling(item), "weights": [*weights.values()]}
        for group in groups.values()
        for _, item, label, id, weights in group
    ]
    return {"landmarks": listed} if listed else {}


def write_page(path: Path, model: Path, groups: Groups, costs: EditCosts | None) -> None:
    """Write the landmarks as a page."""
    from ..plot._reasons import model_page

    content = model_page(f"The landmarks of {model.name}", _summary(groups), groups, costs)
    with write_atomically(path) as file:
        file.write(content.encode())


def _summary(groups: Groups) -> str:
    landmarks = [landmark for group in groups.values() for landmark in group]
    summary = (
        f"Landmarks: {len(landmarks):,}. An item is compared with these alone. A weight says how "
        "much being like the landmark speaks for its class."
    )
    if len(groups) > 2:
        summary += " Its weights for the other classes are given by show --json."
    if any(landmark.label is None for landmark in landmarks):
        summary += " One of no known class stands under the class that it speaks for most."
    return summary
