"""Progress bars, which are drawn only when a caller has asked for them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_COMPILING = "Compiling (first run only)"
_display: ContextVar[Progress | None] = ContextVar("editlearn_progress", default=None)
_on_screen: list[Progress] = []


@contextmanager
def show_progress(enabled: bool, *, transient: bool = False) -> Iterator[None]:
    """Draw every `stage` that runs inside this block on standard error; `transient` erases it."""
    if not enabled or _display.get() is not None:
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), redirect_stdout=False, transient=transient
    ) as display:
        token = _display.set(display)
        _on_screen.append(display)
        try:
            yield
        finally:
            _on_screen.remove(display)
            _display.reset(token)


@contextmanager
def compiling() -> Iterator[None]:
    """Explain the pause of a first run, on whichever thread it comes."""
    with ExitStack() as notices:
        for display in _on_screen[:1]:
            is_new = all(task.description != _COMPILING for task in display.tasks)
            task = display.add_task(_COMPILING, total=None, visible=is_new)
            notices.callback(display.remove_task, task)
        yield


@contextmanager
def stage(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Announce some work, and give a function to call with each amount done."""
    display = _display.get()
    if display is None:
        yield lambda amount: None
        return
    depth = sum(not task.finished for task in display.tasks)
    task = display.add_task("  " * depth + description, total=total)
    try:
        yield lambda amount: display.advance(task, amount)
        display.update(task, total=1, completed=1)
    finally:
        if depth:  # only the outermost bars stay on the screen
            display.remove_task(task)
