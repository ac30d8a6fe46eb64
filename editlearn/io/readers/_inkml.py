"""InkML documents: which traces make an item, and in what context each was drawn."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._errors import InputError, brief
from ...runtime._arrays import Array
from ...trees.formats._xml import parse_xml
from ._file import InputFile, Row
from ._schema import Schema
from ._strokes import coded
from ._traces import Context, read_trace

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_GROUPS = "{*}traceGroup", "{*}traceView"
_DATA = "{*}trace", *_GROUPS
_KINDS = {"traceGroup": "trace", "traceView": "trace"}  # to a reference, these are alike
_DEFAULTS = ("context", "DefaultContext"), ("traceFormat", "DefaultTraceFormat")
_DEEPEST = 100  # groups and references within each other


class _Piece(NamedTuple):
    """Some points of a trace. A group is a list of these, and of other groups."""

    trace: Any
    points: Array


def read_inkml(file: InputFile) -> Iterator[Row]:
    """Yield each labelled group of traces, or else the whole document."""
    name, schema = file.name, file.schema
    ink = _Ink(parse_xml(file.data(), file.hints.huge), name)
    unused = {t for t in ink.root.iter("{*}trace") if _is_drawn(t) and t.get("type") != "penUp"}
    for group in _items(ink.root, needs_labels=schema.purpose != "queries"):
        where, pieces = f"{name}, line {group.sourceline}", ink.pieces(group)
        unused -= {piece.trace for piece in pieces}
        if not (strokes := ink.strokes(pieces)):
            raise InputError(f"{where}: there is no trace. Leave it out.")
        label = _label(group) if schema.has_own_labels else None
        yield Row(coded(strokes, where, file.hints), label=label, group=_writer(group, schema))
    if unused:
        schema.note([], f"In {name}, traces in no labelled group were left out: {len(unused):,}.")


def _items(root: Any, needs_labels: bool) -> list[Any]:
    """Return the innermost labelled groups, unless the document's own label says as much."""
    groups = [group for group in root.iter(*_GROUPS) if _is_drawn(group)]
    labelled = {
        g for g in groups if _label(g) and not any(map(_label, g.iterdescendants(*_GROUPS)))
    }
    if len(labelled) <= bool(_label(root)):
        return [root]

    def is_query(group: Any) -> bool:
        holds_items = any(map(len, group.iterchildren(*_GROUPS)))
        return len(group) > 0 and not holds_items and labelled.isdisjoint(group.iterancestors())

    return [
        group for group in groups if group in labelled or (not needs_labels and is_query(group))
    ]


def _label(element: Any) -> str | None:
    notes = element.iterchildren("{*}annotation")
    texts = (note.text for note in notes if note.get("type") in ("truth", "label") and note.text)
    return next(texts, "").strip() or None


def _writer(element: Any, schema: Schema) -> str | None:
    """Return the nearest annotation that has the role "group"."""
    for holder in (element, *element.iterancestors()) if schema.takes_groups else ():
        notes = {n.get("type", ""): n.text or "" for n in holder.iterchildren("{*}annotation")}
        if kind := schema.group_among(notes):
            schema.columns["group"] = kind
            return notes[kind].strip() or None
    return None


def _is_drawn(element: Any) -> bool:
    """What stands in `definitions` is no ink until something refers to it."""
    return next(element.iterancestors("{*}definitions"), None) is None


def _tag(element: Any) -> str:
    return element.tag.rpartition("}")[2]


class _Ink:
    """A document, whose elements refer to each other."""

    def __init__(self, root: Any, name: str) -> None:
        self.root, self._name = root, name
        elements = [*root.iter("{*}*")]
        # Some corpora number their traces and their groups apart, and mean the traces.
        elements.sort(key=lambda element: _tag(element) == "trace")
        self._named = {(_KINDS.get(_tag(e), _tag(e)), e.get(_ID, e.get("id"))): e for e in elements}
        self._most_steps, self._steps = 10 * len(elements), 0
        self._traces: dict[Any, _Piece] = {}
        # A context at the top level changes the one in force, for all that follows it.
        self._before: dict[Any, Context] = {}
        context = Context()
        for child in root.iterchildren("{*}*"):
            self._before[child] = context
            if _tag(child) == "context":
                context = self._context(child, 0)
            else:
                context = self._changed(context, {_tag(child): child})

    def pieces(self, group: Any) -> list[_Piece]:
        """Return what a group holds, or all that the document draws."""
        self._steps = 0
        if group is not self.root:
            return [*_flat(self._data(group, 0))]
        found = []
        for part in filter(_is_drawn, group.iter("{*}trace", "{*}traceView")):
            if _tag(part) == "trace":
                found.append(self._data(part, 0))
            elif part.get("traceDataRef"):  # a view of what is drawn anyway adds no ink
                found += (p for p in _flat(self._data(part, 0)) if not _is_drawn(p.trace))
        return found

    def strokes(self, pieces: list[_Piece]) -> list[Array]:
        """Join the traces that continue each other, and part them where the pen is lifted."""
        paths: list[list[Array]] = []
        ending: dict[Any, list[Array]] = {}
        for trace, points in pieces:
            goes_on = trace.get("continuation") in ("middle", "end")
            path = ending.pop(self._target(trace, "priorRef", "trace"), []) if goes_on else []
            if not path:
                paths.append(path)
            path.append(points)
            ending[trace] = path
        joined = map(np.concatenate, paths)
        runs = (run for p in joined for run in np.split(p, np.flatnonzero(np.diff(p[:, 2])) + 1))
        return [run[:, :2] for run in runs if run[:, 2].any()]

    def _data(self, element: Any, depth: int) -> Any:
        """Return a trace as a piece, and a group or a view as what it holds."""
        self._steps += 1
        if depth > _DEEPEST or self._steps > self._most_steps:
            raise self._error(element, "views refer to each other in a circle, or too often")
        if _tag(element) == "trace":
            if element not in self._traces:
                points = read_trace(element, self._context_of(element), self._name)
                self._traces[element] = _Piece(element, points)
            return self._traces[element]
        target = self._target(element, "traceDataRef", "trace")
        if target is None:
            whole = [self._data(child, depth + 1) for child in element.iterchildren(*_DATA)]
        else:
            whole = self._data(target, depth + 1)
        try:
            ends = [element.get(end, "").split(":") for end in ("from", "to")]
            return _between(whole, *([int(index) for index in end if index] for end in ends))
        except ValueError:
            raise self._error(element, "'from' and 'to' select no part of what is viewed") from None

    def _context_of(self, trace: Any) -> Context:
        for element in trace, *trace.iterancestors():
            if element.get("contextRef") is not None:
                return self._context(self._target(element, "contextRef", "context"), 0)
            if element in self._before:
                break
        return self._before[element]

    def _context(self, element: Any, depth: int) -> Context:
        if element is None:
            return Context()
        if depth > _DEEPEST:
            raise self._error(element, "contexts refer to each other in a circle")
        base = self._before.get(element, Context())
        if element.get("contextRef") is not None:
            base = self._context(self._target(element, "contextRef", "context"), depth + 1)
        tags = "traceFormat", "inkSource", "canvasTransform"
        parts = {t: self._target(element, f"{t}Ref", t) for t in tags if element.get(f"{t}Ref")}
        return self._changed(base, parts | {_tag(e): e for e in element.iterchildren("{*}*")})

    def _changed(self, context: Context, parts: dict[str, Any]) -> Context:
        format, source, mappings = context
        if (source := parts.get("inkSource", source)) not in (None, context.source):
            format = next(source.iterchildren("{*}traceFormat"), format)
        if (transform := parts.get("canvasTransform")) is not None:
            mappings = tuple(
                self._target(each, "mappingRef", "mapping") if each.get("mappingRef") else each
                for each in transform.iterchildren("{*}mapping")
            )
        return Context(parts.get("traceFormat", format), source, mappings)

    def _target(self, element: Any, attribute: str, tag: str) -> Any:
        """Return the element that an attribute names; None if it names none, or a default."""
        reference = element.get(attribute)
        if reference is None:
            return None
        key = tag, reference.removeprefix("#")
        if key not in self._named and key not in _DEFAULTS:
            raise self._error(element, f"this file has no {tag} {brief(reference)}")
        return self._named.get(key)

    def _error(self, element: Any, problem: str) -> InputError:
        return InputError(f"{self._name}, line {element.sourceline}: {problem}. Correct that.")


def _between(data: Any, first: list[int], last: list[int]) -> Any:
    """Select a range. Each end has an index for each level, which counts from 1 and is included."""
    if not (first or last):
        return data
    is_piece = isinstance(data, _Piece)
    count = len(data.points if is_piece else data)
    start, stop = first[0] if first else 1, last[0] if last else count
    if not 1 <= start <= stop <= count or (is_piece and (first[1:] or last[1:])):
        raise ValueError
    if is_piece:
        return data._replace(points=data.points[start - 1 : stop])
    return [
        _between(data[k - 1], first[1:] if k == start else [], last[1:] if k == stop else [])
        for k in range(start, stop + 1)
    ]


def _flat(data: Any) -> Iterator[_Piece]:
    if isinstance(data, _Piece):
        yield data
    else:
        for part in data:
            yield from _flat(part)
