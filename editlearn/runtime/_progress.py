"""Progress bars, which are drawn only when a caller has asked for them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_COMPILING = "Compiling (first run only)"
_display: ContextVar[Progress | None] = ContextVar("editlearn_progress", default=None)


@contextmanager
def show_progress(enabled: bool, *, transient: bool = False) -> Iterator[None]:
    """Draw every `stage` that runs inside this block on standard error; `transient` erases it."""
    if not enabled or _display.get() is not None:
        yield
        return
    from numba.core import event
    from rich.console import Console
    from rich.progress import Progress

    class Compiling(event.Listener):
        """Explains the pause of a first run."""

        def on_start(self, _: object) -> None:
            notices.append(display.add_task(_COMPILING, total=None, visible=not notices))

        def on_end(self, _: object) -> None:
            display.remove_task(notices.pop())

    notices: list[TaskID] = []

    with Progress(
        console=Console(stderr=True), redirect_stdout=False, transient=transient
    ) as display:
        token = _display.set(display)
        try:
            with event.install_listener("numba:compile", Compiling()):
                yield
        finally:
            _display.reset(token)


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
