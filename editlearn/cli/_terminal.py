"""Standard output: users' text never acts as markup or control codes, and ends are quiet."""

from __future__ import annotations

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..display._text import printable

if TYPE_CHECKING:
    from rich.console import Console


def console() -> Console:
    """Return standard output, on which strings are plain text."""
    from rich.console import Console

    class Output(Console):
        def on_broken_pipe(self) -> None:  # rich would exit with 1, which means "different"
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A file or a pipe has no width to wrap at.
    width = None if sys.stdout.isatty() else 160
    return Output(markup=False, highlight=False, emoji=False, width=width)


def tell(message: object) -> None:
    """Write one plain line to standard error."""
    sys.stderr.write(printable(str(message)) + "\n")


@contextmanager
def ending_quietly() -> Iterator[None]:
    """Exit without a word on Ctrl-C or a closed pipe, with the status that a shell would give."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:  # Python flushes once more as it exits, and would complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Windows reports a closed pipe as an invalid argument.
        is_invalid = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
        if isinstance(error, BrokenPipeError) or is_invalid:
            sys.exit(141)
        raise
