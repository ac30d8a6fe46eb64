"""Writing users' text to a terminal without letting it act as markup or control codes."""

from __future__ import annotations

import io
import sys

from rich.console import Console


def printable(text: str) -> str:
    """Spell out the characters that a terminal would hide or obey."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def console() -> Console:
    """Return standard output, on which strings are plain text."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A file or a pipe has no width to wrap at.
    width = None if sys.stdout.isatty() else 160
    return Console(markup=False, highlight=False, emoji=False, width=width)
