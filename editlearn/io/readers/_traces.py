"""The points of an InkML trace, as its context says to read them (W3C Recommendation, 2011)."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

from ..._errors import InputError, brief
from ...runtime._arrays import Array

_NUMBER = r"#[\dA-Fa-f]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_VALUE = re.compile(rf"""([!'"]?)\s*(?:([-+]?)\s*({_NUMBER})|([^\s!'"]))""")
_SWITCH = {"T": 1.0, "F": 0.0}
_MILLIMETRES = {"m": 1000, "cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72, "pc": 25.4 / 6}


class Context(NamedTuple):
    """The elements that say what the values of a trace mean. Without them, those are X and Y."""

    format: Any = None
    source: Any = None
    mappings: tuple[Any, ...] = ()  # to the canvas, and perhaps back


def read_trace(trace: Any, context: Context, name: str) -> Array:
    """Return a row for each point: x, y downwards, and 1 where the pen touches."""
    where, format = f"{name}, line {trace.sourceline}", context.format
    channels = [{"name": "X"}, {"name": "Y"}] if format is None else [*format.iter("{*}channel")]
    names = [channel.get("name") for channel in channels]
    if not {"X", "Y"} <= {*names}:
        raise InputError(f"{name} has the channels {brief(names)}, and no X and Y.")
    columns = [names.index(axis) for axis in "XY"]
    if trace.get("type") == "indeterminate" and "S" in names:  # the switch in the pen's tip
        columns.append(names.index("S"))
    points = _values("".join(trace.itertext()), columns, where)
    points[:, 2] *= trace.get("type") != "penUp"
    matrix = _affine(context.mappings, names, name)
    if matrix is None:
        points[:, :2] *= [_scale(channels[k], context.source, name) for k in columns[:2]]
    else:
        points[:, :2] = points[:, :2] @ matrix[:, :2].T + matrix[:, 2]
    return points


def _values(text: str, columns: list[int], where: str) -> Array:
    """After ' come differences, after " second ones, and after ! plain values. * repeats."""
    points: list[list[float]] = []
    modes, places, speeds, changes = ["!"] * 2, [0.0, 0.0, 1.0], [0.0] * 2, [0.0] * 2
    for point in filter(str.strip, text.split(",")):
        values = _VALUE.findall(point)
        for k, column in enumerate(columns):
            mode, sign, number, other = values[column] if column < len(values) else ("",) * 4
            if k == 2:  # which keeps its state wherever it is not given
                places[k] = _SWITCH.get(other, places[k])
                continue
            modes[k] = mode or modes[k]
            if number:
                value = (
                    float.fromhex(sign + number[1:99]) if "#" in number else float(sign + number)
                )
            elif other == "*" and points:
                value = {"!": places[k], "'": speeds[k], '"': changes[k]}[modes[k]]
            else:
                raise InputError(f"{where}: the point {brief(point)} lacks X or Y.")
            speed = {"!": value - places[k], "'": value, '"': speeds[k] + value}[modes[k]]
            speeds[k], changes[k] = speed, speed - speeds[k]
            places[k] += speed
        points.append(places.copy())
    return np.reshape(points, (-1, 3))


def _scale(channel: Any, source: Any, name: str) -> float:
    """Return the step of a channel, in millimetres if its unit is known."""
    step, unit = 1.0, channel.get("units", "")
    for each in () if source is None else source.iter("{*}channelProperty"):
        if (each.get("channel"), each.get("name")) == (channel.get("name"), "resolution"):
            [[resolution]] = _numbers(each.get("value", ""), each, name, (1, 1))
            if resolution > 0:  # some devices give 0 for unknown
                unit = each.get("units", f"1/{unit}")
                step = 1 / resolution if unit.startswith("1/") else resolution
    sign = -1 if channel.get("orientation") == "-ve" else 1
    return sign * step * _MILLIMETRES.get(unit.removeprefix("1/"), 1)


def _affine(mappings: tuple[Any, ...], channels: list[Any], name: str) -> Array | None:
    """Return the rows for the canvas's X and Y, and the columns for the trace's X, Y and 1."""
    kinds = [mapping.get("type", "unknown") for mapping in mappings]
    if kinds[:1] == ["identity"] or {*kinds} <= {"identity", "unknown"}:
        return None
    table = next(mappings[0].iterchildren("{*}affine", "{*}matrix"), None)  # the latter of drafts
    if table is not None:
        rows = _numbers(table.text or "", table, name)
        sources = _bound(mappings[0], "source") or channels
        targets = _bound(mappings[0], "target") or ["X", "Y"]
        if rows.shape == (2, 3) and len(sources) != 2:
            sources = ["X", "Y"]
        sources, targets = sources[: rows.shape[1] - 1], targets[: len(rows)]
        if {"X", "Y"} <= {*sources} & {*targets}:
            rows = rows[[targets.index(axis) for axis in "XY"]]
            columns = [*map(sources.index, "XY"), -1]
            if not np.delete(rows, columns, axis=1).any():
                return rows[:, columns]
    raise InputError(
        f"{name}, line {mappings[0].sourceline}: this mapping is no affine one of X and Y. "
        "Export the ink in the coordinates of the canvas."
    )


def _bound(mapping: Any, side: str) -> list[str]:
    """Return the channels of one side of a mapping, in the order of its columns."""
    binds = [bind for bind in mapping.iterchildren("{*}bind") if bind.get(side)]
    return [b.get(side) for b in sorted(binds, key=lambda b: b.get("column", "").zfill(9))]


def _numbers(text: str, element: Any, name: str, shape: tuple[int, int] | None = None) -> Array:
    try:
        rows = np.array([row.split() for row in text.split(",") if row.strip()], float)
        return rows.reshape(shape or (len(rows), -1))
    except ValueError:
        raise InputError(
            f"{name}, line {element.sourceline}: {brief(text)} is no "
            f"{'number' if shape else 'table of numbers'}. Correct it."
        ) from None
