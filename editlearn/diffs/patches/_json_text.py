"""A JSON document that can be edited, and written back with its spaces and its spelling."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ...trees.formats._json import read_json

_TOKEN = re.compile(r'(\s*)(?:("(?:[^"\\]|\\.)*+")(\s*:\s*)?|([^\s{}\[\],]+|\S))')


class Member(NamedTuple):
    """An element of an array or an entry of an object, between the spaces round it."""

    before: str
    key: str  # as written
    colon: str
    value: Value
    after: str = ""


@dataclass(eq=False)
class Value:
    """A scalar as written, or the opening bracket of a container."""

    text: str
    members: list[Member] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # the keys, decoded
    first: str = ""  # the space before whichever member is first
    last: str = ""

    @classmethod
    def parse(cls, text: str) -> Value:
        """Check and read a document."""
        read_json(text)
        path, key = [cls("[")], ("", "", "")
        for space, string, colon, other in _TOKEN.findall(text):
            top = path[-1]
            if colon:
                key = space, string, colon
                top.names.append(json.loads(string))
            elif other == ",":
                top.members[-1] = top.members[-1]._replace(after=space)
            elif other in ("]", "}"):
                path.pop()._close(space)
            else:
                value = cls(string or other)
                top.members.append(Member(key[0] + space, key[1], key[2], value))
                if not value.is_scalar:
                    path.append(value)
                key = "", "", ""
        return path[0].members[0].value

    def _close(self, space: str) -> None:
        self.last = space
        if self.members:  # the first member gets the space that it would need further on
            self.first = self.members[0].before
            later = self.members[1].before if self.members[1:] else self.first or " "
            self.members[0] = self.members[0]._replace(before=later)

    def insert(self, place: int, name: str, value: Value) -> None:
        """Add a member, laid out like its neighbour."""
        like = self.members[place - 1] if self.members else Member(" ", "", ": ", value)
        if self.text == "{":
            self.names.insert(place, name)
            like = like._replace(key=quoted(name))
        else:
            like = like._replace(colon="")
        self.members.insert(place, like._replace(value=value, after=""))

    def pop(self, place: int) -> Value:
        """Remove a member."""
        del self.names[place : place + 1]
        return self.members.pop(place).value

    @property
    def sign(self) -> Hashable:
        """What is left when spaces, spelling and the order of keys are not."""
        if self.is_scalar:
            return _scalar(self.text)
        flat = read_json(str(self))
        return *flat.labels, *flat.sizes

    @property
    def is_scalar(self) -> bool:
        """Whether this is neither an object nor an array."""
        return self.text not in ("[", "{")

    @property
    def entries(self) -> dict[str, Value]:
        """The members of an object, by their names."""
        return {name: member.value for name, member in zip(self.names, self.members, strict=False)}

    def __str__(self) -> str:
        pieces, pending = [], list[str | Value]([self])
        while pending:
            if isinstance(top := pending.pop(), str):
                pieces.append(top)
                continue
            pieces.append(top.text)
            if top.text in ("[", "{"):
                pending.append(top.last + ("]" if top.text == "[" else "}"))
            for k, member in reversed([*enumerate(top.members)]):
                start = f",{member.before}" if k else top.first
                pending += member.after, member.value, start + member.key + member.colon
        return "".join(pieces)


@lru_cache(2**17)
def _scalar(text: str) -> Hashable:
    return read_json(text).labels[0]


def quoted(text: str) -> str:
    """Write a string, escaping only what no encoding could hold."""
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace").decode()
