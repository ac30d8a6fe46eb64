"""Newick trees.

Biopython's reader gives no line numbers, loses the first word of ``a b``, and accepts much that
is malformed, so we parse the format ourselves and test against it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...core._errors import brief
from .._flat import Cursor, Flat

_TOKEN = re.compile(
    r"""(?P<blank> \s+ | \[[^\]]*\] )
      | '(?P<quoted> (?:[^']|'')*+ )'
      | :(?P<length> (?:\s|\[[^\]]*\])*+ (?:[^\s(),;\[\]'] | \r?\n(?=[\d.]))*+ )
      | (?P<mark> [(),;] )
      | (?P<plain> [^\s(),;:\[\]'] (?:[ \t]*+ (?:\r?\n)? [^\s(),;:\[\]])*+ )
      | (?P<stray> . )""",
    flags=re.VERBOSE | re.DOTALL,
)


def read_newick(text: str) -> Flat:
    """Parse one tree. A node's label is its name as written, or "" if it has none."""
    flat, cursor = Flat(), Cursor(text)
    flat.open("", 1)
    started = named = ended = False  # what the innermost open node has had so far
    for token in _TOKEN.finditer(text):
        kind, where = token.lastgroup, token.start()
        if kind == "blank":
            continue
        node = flat.path[-1]
        if ended:
            raise cursor.error(where, "a second tree starts. Give one tree at a time.")
        if not started:
            flat.lines[node], started = cursor.line(where), True
        if kind in ("quoted", "plain"):
            name = token["plain"] or token["quoted"].replace("''", "'")
            name = re.sub("[\r\n]", "", name)  # files are wrapped at any column
            if named:
                raise cursor.error(where, f"{brief(name, 20)} is out of place. Is a comma missing?")
            flat.labels[node], flat.lines[node], named = name, cursor.line(where), True
        elif kind == "length":
            _check_length(token["length"], cursor, where)
            named = True
        elif kind == "stray":
            raise cursor.error(where, f"this {token[0]} has no partner. Close or remove it.")
        elif token[0] == ";":
            ended = True
        elif token[0] == "(":
            # Some programs write a number before the whole tree; elsewhere a name comes last.
            if len(flat.labels) > node + 1 or (
                named and (node or not str(flat.labels[0]).isdigit())
            ):
                raise cursor.error(where, "this '(' is out of place. Is a comma missing?")
            flat.open("")
            started = named = False
        elif len(flat.path) == 1:
            raise cursor.error(where, f"this {token[0]!r} is outside the parentheses.")
        else:
            flat.close()
            if token[0] == ",":
                flat.open("")
            started, named = token[0] == ")", False
    if len(flat.path) > 1:
        raise cursor.error(len(text.rstrip()), "a '(' is never closed. Add a ')'.")
    if not started:
        raise cursor.error(0, "there is no tree. The smallest is 'a;'.")
    flat.close()
    return flat


def split_newick(text: str) -> Iterator[tuple[int, str]]:
    """Yield the first line and the text of each tree in a file."""
    cursor, start, has_started = Cursor(text), 0, False
    for token in _TOKEN.finditer(text):
        has_started = has_started or token.lastgroup != "blank"
        if token.lastgroup == "stray":  # an error, which the parser will report
            break
        if token[0] == ";":
            yield cursor.line(start), text[start : token.end()]
            start, has_started = token.end(), False
    if has_started:
        yield cursor.line(start), text[start:]


def _check_length(text: str, cursor: Cursor, where: int) -> None:
    """Refuse a branch length that is no number: it is the end of a name with a colon in it."""
    text = re.sub(r"\[[^\]]*\]|\s", "", text)
    try:
        [float(field) for field in text.split("::") if field]  # "::" starts a hybrid's weight
    except ValueError:
        cause = f"{brief(text, 20)} is not a branch length. Quote a name that contains ':'."
        raise cursor.error(where, cause) from None
