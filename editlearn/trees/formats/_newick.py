"""Newick trees.

Biopython's reader gives no line numbers, loses the first word of ``a b``, and accepts much that
is malformed, so we parse the format ourselves and test against it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from ..._errors import brief
from .._flat import Cursor, Flat

# A comment may hold others, eight deep. One whose brackets do not balance ends at its first "]".
COMMENT = r"(?>" + r"\[(?:[^\[\]]++|" * 8 + r"\[[^\[\]]*+\]" + r")*+\]" * 8 + r"|\[[^\]]*+\])"
_COMMENT = re.compile(COMMENT)
_TOKEN = re.compile(
    rf"""(?P<blank> \s+ | {COMMENT} )
      | '(?P<quoted> (?:[^']|'')*+ )'
      | :(?P<length> (?:\s|{COMMENT})*+ (?:[^\s(),;\[\]'] | \r?\n(?=[\d.]))*+ )
      | (?P<mark> [(),;] )
      | (?P<plain> [^\s(),;:\[\]'] (?:[ \t]*+ (?:\r?\n)? [^\s(),;:\[\]])*+ )
      | (?P<stray> . )""",
    flags=re.VERBOSE | re.DOTALL,
)


def read_newick(text: str, *, lengths: bool = False, comments: bool = False) -> Flat:
    """Parse one tree. A node's label is its name as written, or "" if it has none.

    Its length and its comments, if they count, are its attributes.
    """
    flat, cursor = Flat(), Cursor(text)
    notes: dict[int, dict[str, str]] = defaultdict(dict)
    flat.open("", 1)
    started = named = ended = False  # what the innermost open node has had so far
    for token in _TOKEN.finditer(text):
        kind, where = token.lastgroup, token.start()
        node = flat.path[-1]
        if comments and kind in ("blank", "length") and (found := _COMMENT.findall(token[0])):
            notes[node]["comment"] = notes[node].get("comment", "") + "".join(found)
        if kind == "blank":
            continue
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
            if (length := _length(token["length"], cursor, where)) and lengths:
                notes[node]["length"] = length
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
    return _with_attributes(flat, notes) if notes else flat


def _with_attributes(flat: Flat, notes: dict[int, dict[str, str]]) -> Flat:
    whole, ends = Flat(), list[int]()
    for node, (label, line) in enumerate(zip(flat.labels, flat.lines, strict=True)):
        whole.open(label, line)
        for name, value in sorted(notes[node].items()):
            whole.open(f"@{name}={value}", line)
            whole.close()
        ends.append(node + flat.sizes[node])
        while ends and ends[-1] == node + 1:
            ends.pop()
            whole.close()
    return whole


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


def _number(text: str) -> str:
    short = repr(float(text)).removesuffix(".0")
    return short if Decimal(short) == Decimal(text) else text


def _length(text: str, cursor: Cursor, where: int) -> str:
    """Spell a branch length in one way. One that is no number is the end of a name with a colon."""
    text = "".join(_COMMENT.sub("", text).split())
    try:  # "::" starts a hybrid's weight
        return "::".join(f and _number(f) for f in text.split("::"))
    except (ValueError, ArithmeticError):  # of an exponent beyond Decimal's
        cause = f"{brief(text, 20)} is not a branch length. Quote a name that contains ':'."
        raise cursor.error(where, cause) from None
