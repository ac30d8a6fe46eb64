"""Pen strokes from InkML and from JSON, as codes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from ..._errors import InputError, brief
from ...shapes._strokes import stroke_code
from ...trees.formats._xml import parse_xml
from ._file import InputFile, Row

STROKE_KEYS = ("strokes", "drawing")

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_VALUE = re.compile(r"""([!'"]?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[^\s!'"])""")


def of_json(value: Any, key: str, where: str) -> str:
    """Code strokes whose points are lists or objects. Quick Draw's "drawing" lists axes."""

    def plain(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        x, y = part.get("x"), part.get("y")
        are_axes = isinstance(x, list) and isinstance(y, list)
        return [*zip_longest(x, y)] if are_axes else [x, y]  # type: ignore[arg-type]

    strokes = [[*map(plain, each)] if isinstance(each, list) else plain(each) for each in value]
    if key == "drawing":
        try:
            strokes = [[*zip(*axes[:2], strict=True)] for axes in strokes]
        except (TypeError, ValueError):
            raise InputError(
                f"{where}: each stroke of a drawing must be [[x...], [y...]]."
            ) from None
    return _coded(strokes, where)


def read_inkml(file: InputFile) -> Iterator[Row]:
    """Yield each labelled group of traces, or else the whole document."""
    name, root = file.name, parse_xml(file.data(), file.hints.huge)
    axes, signs = _axes(root, name)
    named = {each.get(_ID, each.get("id")): each for each in root.iter("{*}trace")}
    groups = [
        group
        for group in root.iter("{*}traceGroup")
        if _label(group) and not any(map(_label, group.iterdescendants("{*}traceGroup")))
    ]
    if len(groups) > bool(_label(root)) and file.schema.purpose == "queries":  # need no label
        labelled = {each for group in groups for each in group.iter("{*}traceGroup")}
        bare = {g for g in root.iter("{*}traceGroup") if g.find("{*}traceGroup") is None} - labelled
        wanted = {*groups, *(group for group in bare if len(group))}
        groups = [group for group in root.iter("{*}traceGroup") if group in wanted]
    unused = {*root.iter("{*}trace")}
    for group in groups if len(groups) > bool(_label(root)) else [root]:
        where, traces = f"{name}, line {group.sourceline}", []
        tags = ["{*}trace"] if group is root else ["{*}trace", "{*}traceView"]
        for part in group.iter(*tags):
            if (reference := part.get("traceDataRef")) is not None:
                if part.get("from") or part.get("to") or reference.lstrip("#") not in named:
                    raise InputError(f"{where}: the view of {brief(reference)} is no whole trace.")
                part = named[reference.lstrip("#")]
            unused.discard(part)
            if part.tag.endswith("trace") and part.get("type") != "penUp":
                traces.append(part)
        if not traces:
            raise InputError(f"{where}: there is no trace. Leave it out.")
        points = (_points(t.text or "", axes, f"{name}, line {t.sourceline}") for t in traces)
        strokes = [np.reshape(each, (-1, 2)) * signs for each in points]
        yield Row(
            _coded(strokes, where), label=_label(group) if file.schema.has_own_labels else None
        )
    if unused := {trace for trace in unused if trace.get("type") != "penUp"}:
        file.schema.note(
            [], f"In {name}, traces in no labelled group were left out: {len(unused):,}."
        )


def _axes(root: Any, name: str) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return the places of X and Y among the channels, and the way that each runs."""
    found = set()
    for format in root.iter("{*}traceFormat"):
        channels = {c.get("name"): (k, c) for k, c in enumerate(format.iter("{*}channel"))}
        if not {"X", "Y"} <= channels.keys():
            raise InputError(f"{name} has the channels {brief([*channels])}, and no X and Y.")
        (i, x), (j, y) = channels["X"], channels["Y"]
        across, down = (-1 if c.get("orientation") == "-ve" else 1 for c in (x, y))
        found.add(((i, j), (across, down)))
    if len(found) > 1:
        raise InputError(f"{name} has trace formats that differ in X and Y. Keep one of them.")
    return found.pop() if found else ((0, 1), (1, 1))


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
