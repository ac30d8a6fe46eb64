"""What surrounds the work of a command: its paths, its workers and its progress bars."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .._errors import InputError
from ..runtime._progress import show_progress
from ._options import Running


def check_paths(inputs: Sequence[Path | str | None], output: Path | None) -> None:
    """Refuse, before any long work, paths that would fail after it or destroy an input."""
    paths = [Path(path) for path in inputs if path is not None]
    if paths.count(Path("-")) > 1:
        raise InputError("Standard input can be read only once. Give a file for the other -.")
    if output is None:
        return
    if output == Path("-"):
        raise InputError("This result cannot go to standard output. Name a file in place of -.")
    if output.is_dir():
        raise InputError(f"{output} is a folder. Name a file to write.")
    if not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise InputError(f"Cannot write {output}: permission denied. Choose another place.")
    if any(is_same_file(path, output) for path in paths):
        raise InputError(f"{output} is also an input, and would be lost. Choose another name.")
    for folder in filter(Path.is_dir, paths if output.exists() else ()):
        if any(is_same_file(path, output) for path in _files_in(folder)):
            raise InputError(
                f"{output} is in the input {folder}, and would be lost. Write to another folder."
            )


def _files_in(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder, through any links."""
    seen = set()
    for place, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(place))
        folders[:] = [name for name in folders if os.path.realpath(Path(place, name)) not in seen]
        yield from (Path(place, name) for name in names)


def is_same_file(path: Path, output: Path) -> bool:
    """Tell whether writing to a path would replace another, which may be standard input."""
    try:
        given = os.fstat(sys.stdin.fileno()) if path == Path("-") else path.stat()
        return os.path.samestat(given, output.stat()) and output.is_file()
    except OSError:  # one of them is still to be written
        return path.resolve() == output.resolve()


def require_files(*names: str | None) -> None:
    """Refuse a missing file where its name could have been meant as the text to compare."""
    for name in names:
        if name not in (None, "-") and not os.path.exists(str(name)):
            raise InputError(
                f"There is no file {name}. To compare the words themselves, add --text."
            )


@contextmanager
def working(running: Running, *, streaming: bool = False, one_pair: bool = False) -> Iterator[None]:
    """Give the chosen threads or cluster to every call that leaves `n_jobs` at None."""
    if running.jobs == 0:
        raise InputError("--jobs must be a number of threads, or -1 for every core, not 0.")
    with ExitStack() as stack:
        if running.scheduler is not None:
            from ..runtime._cluster import connect

            stack.enter_context(connect(running.scheduler))
        elif not one_pair:  # which takes one thread in any case
            import joblib

            stack.enter_context(joblib.parallel_config("threading", n_jobs=running.jobs))
        # Bars would be drawn over rows that stream to the same terminal.
        shown = sys.stderr.isatty() and not (streaming and sys.stdout.isatty())
        stack.enter_context(show_progress(shown, transient=streaming))
        yield
