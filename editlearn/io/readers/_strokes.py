"""Pen strokes from InkML and from JSON, as codes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...core._errors import InputError, brief
from ...shapes._strokes import stroke_code
from ...trees.formats._xml import parse_xml
from ._row import Options, Row

STROKE_KEYS = ("strokes", "drawing")

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_VALUE = re.compile(r"""([!'"]?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[^\s!'"])""")


def of_json(value: Any, key: str, where: str) -> str:
    """Code strokes whose points are lists or objects. Quick Draw's "drawing" lists axes."""

    def plain(part: Any) -> Any:
        return [part.get("x"), part.get("y")] if isinstance(part, dict) else part

    strokes = [[*map(plain, each)] if isinstance(each, list) else plain(each) for each in value]
    if key == "drawing":
        try:
            strokes = [[*zip(*axes[:2], strict=True)] for axes in strokes]
        except (TypeError, ValueError):
            raise InputError(
                f"{where}: each stroke of a drawing must be [[x...], [y...]]."
            ) from None
    return _coded(strokes, where)


def read_inkml(data: bytes, name: str, options: Options) -> Iterator[Row]:
    """Yield each labelled group of traces if there are several, and else the whole document."""
    root = parse_xml(data, options.huge)
    channels = [channel.get("name") for channel in root.iter("{*}channel")] or ["X", "Y"]
    if not {"X", "Y"} <= {*channels}:
        raise InputError(f"{name} has the channels {brief(channels)}, and no X and Y.")
    axes = channels.index("X"), channels.index("Y")
    named = {each.get(_ID, each.get("id")): each for each in root.iter("{*}trace")}
    groups = [
        group
        for group in root.iter("{*}traceGroup")
        if _label(group) and not any(map(_label, group.iterdescendants("{*}traceGroup")))
    ]
    for group in groups if len(groups) > 1 else [root]:
        where, traces = f"{name}, line {group.sourceline}", []
        for part in group.iter("{*}trace", *["{*}traceView"] * (group is not root)):
            if (reference := part.get("traceDataRef")) is not None:
                if part.get("from") or part.get("to") or reference.lstrip("#") not in named:
                    raise InputError(f"{where}: the view of {brief(reference)} is no whole trace.")
                part = named[reference.lstrip("#")]
            traces += [part] * (part.tag.endswith("trace") and part.get("type") != "penUp")
        if not traces:
            raise InputError(f"{where}: there is no trace. Leave it out.")
        strokes = [_points(t.text or "", axes, f"{name}, line {t.sourceline}") for t in traces]
        label = _label(group) or (_label(groups[0]) if groups else None)
        yield Row(_coded(strokes, where), label=label if options.own_labels else None)


def _label(element: Any) -> str | None:
    notes = element.iterchildren("{*}annotation")
    texts = (note.text for note in notes if note.get("type") in ("truth", "label") and note.text)
    return next(texts, "").strip() or None


def _points(text: str, axes: tuple[int, int], where: str) -> list[list[float]]:
    """Read a trace. After ' come differences, after " second ones, and after ! plain values."""
    points, modes, places, speeds = [], ["!", "!"], [0.0, 0.0], [0.0, 0.0]
    for point in filter(str.strip, text.split(",")):
        values = _VALUE.findall(point)
        for k, axis in enumerate(axes):
            try:
                modes[k], value = values[axis][0] or modes[k], float(values[axis][1])
            except (IndexError, ValueError):
                raise InputError(f"{where}: the point {brief(point)} lacks X or Y.") from None
            speeds[k] = {"!": value - places[k], "'": value, '"': speeds[k] + value}[modes[k]]
            places[k] += speeds[k]
        points.append(places.copy())
    return points


def _coded(strokes: Any, where: str) -> str:
    try:
        return stroke_code(strokes)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
