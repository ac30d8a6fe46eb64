"""One document to compare, and where each of its parts stands in the source."""

from __future__ import annotations

import json
import re
from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice

from ..core._script import EditOperation
from ..io.readers._schema import Schema
from ..trees._tree import Tree
from ..trees.formats._faithful import BINDING, DOCUMENT
from ..trees.formats._json import ARRAY
from ._keys import LONGEST_KEY
from ._kinds import CHARACTERS, COMMENT, DOCTYPE, MEMBER, is_secret, key_rank, local_name
from ._version import Version

STEPS, _WIDTH = 8, 72  # of a path that is shown to people
_TESTS = {CHARACTERS: "text()", COMMENT: "comment()", DOCTYPE: "DOCTYPE"}


@dataclass
class SequenceDocument:
    """Text, as the part of it that stands on each line of the source."""

    format: str
    pieces: list[str]
    data: bytes  # as in the file
    schema: Schema

    @cached_property
    def item(self) -> str:
        """The whole text."""
        return "".join(self.pieces)

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, self.pieces)))

    def path(self, index: int, most_steps: int | None = None) -> str:
        """Return the position of a symbol, counted from 1."""
        return str(index + 1)

    def line(self, index: int) -> int:
        """Return the line of a symbol."""
        return bisect(self._ends, index) + 1


@dataclass
class TreeDocument:
    """A tree that remembers its source."""

    format: str
    item: Tree
    data: bytes  # as in the file
    schema: Schema
    source: str | bytes = ""  # as it was parsed, for patches
    _steps: dict[int, str] = field(default_factory=dict, init=False)

    @cached_property
    def version(self) -> Version:
        """The tree, with the kinds and fields of its nodes."""
        return Version.of(self.item)

    @cached_property
    def lines(self) -> tuple[int, ...]:
        """The line of each node."""
        return self.item.lines

    def line(self, index: int) -> int:
        """Return the line of a node."""
        return self.lines[index]

    def path(self, index: int, most_steps: int | None = None) -> str:
        """Return the path of a node, much like XPath or in JSON like jq's."""
        steps = (self._step(node) for node in self._lineage(index))
        return _joined([*islice(steps, most_steps)], is_whole=next(steps, None) is None)

    def short_path(self, index: int) -> str:
        """Return the end of a node's path, with the nearest record above it named by its key."""
        steps, length, has_key = list[str](), 0, False
        for node in self._lineage(index):
            step = self._step(node)
            if steps and not has_key and step.endswith("]") and (key := self._key(node)):
                step, has_key = f"{step[: step.rindex('[')]}[{key}]", True
            elif len(steps) == STEPS or (len(steps) > 1 and length + len(step) > _WIDTH):
                return _joined(steps, is_whole=False)
            steps.append(step)
            length += len(step)
        return _joined(steps, is_whole=True)

    def _lineage(self, node: int) -> Iterator[int]:
        """Yield the nodes that make the steps of a path, from its end."""
        while node >= 0:
            if self._step(node):
                yield node
            node = self.version.parents[node]

    def short(self, label: Hashable) -> str:
        """Return a label without its namespaces."""
        if self.format not in ("xml", "html"):
            return str(label) or "''"
        return re.sub(r"^(@?)\{[^}]*\}", r"\1", str(label)).partition(BINDING)[0]

    def shown(self, step: EditOperation) -> tuple[str, str]:
        """Return the `short` labels of a step, or the whole ones if nothing else changes."""
        old, new = self.short(step.source), self.short(step.target)
        if step.kind == "substitute" and old == new:
            return spelt(step.source), spelt(step.target)
        return old, new

    def _key(self, node: int) -> str:
        fields = self.version.fields(node)
        ranks = {
            name: rank
            for name, value in fields.items()
            if (rank := key_rank(name)) is not None
            and len(value) <= LONGEST_KEY
            and not is_secret(name)
        }
        if not ranks:
            return ""
        name = min(reversed(ranks), key=ranks.__getitem__)
        value = fields[name].partition(BINDING)[0]
        return f'@{local_name(name)}="{value}"' if name[0] == "@" else f"{local_name(name)}={value}"

    def _step(self, node: int) -> str:
        if node not in self._steps:
            parent = self.version.parents[node]
            names = {child: self._name(child) for child in self.version.children(parent)}
            totals, ranks = Counter(names.values()), Counter[str]()
            for child, name in names.items():
                ranks[name] += 1
                if self.format == "json":
                    is_element = parent >= 0 and self.version.labels[parent] == ARRAY
                    self._steps[child] = f"[{ranks[name] - 1}]" if is_element else name
                else:
                    self._steps[child] = f"{name}[{ranks[name]}]" if totals[name] > 1 else name
        return self._steps[node]

    def _name(self, node: int) -> str:
        label, kind = str(self.version.labels[node]), self.version.kind(node)
        if self.format == "json":
            key = (
                label[:-1]
                if label[:-1].isidentifier()
                else json.dumps(label[:-1], ensure_ascii=False)
            )
            return f".{key}" if kind == MEMBER else ""
        if kind[0] == "@":
            return f"/@{local_name(kind)}"
        if self.format not in ("xml", "html"):
            return f"/{label or '*'}"
        if kind[0] == "?":
            return f"/processing-instruction('{kind[1:]}')"
        return "" if kind == DOCUMENT else f"/{_TESTS.get(kind) or local_name(label)}"


Document = SequenceDocument | TreeDocument


def _joined(steps: list[str], *, is_whole: bool) -> str:
    path = "".join(reversed(steps))
    return (path or ".") if is_whole else f"…{path}"


def spelt(label: Hashable) -> str:
    """Return a whole label, with the namespaces that its value uses."""
    return str(label).replace(BINDING, " ")
