"""How a message names a way out, which is a flag in the shell and an argument in Python."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_FLAGS = {"columns": "--column", "features": "--feature"}
_in_shell = False  # no context variable, as worker threads raise errors too


@contextmanager
def in_shell() -> Iterator[None]:
    """Word all advice for users of the command."""
    global _in_shell
    _in_shell = True
    try:
        yield
    finally:
        _in_shell = False


def advice(python: str, shell: str = "Try another --method.") -> str:
    """Return the wording that the reader of a message can follow."""
    return shell if _in_shell else python


def option(name: str, value: Any = None) -> str:
    """Name an option that the command and Python share, and the value to give it if any."""
    if not _in_shell:
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if isinstance(value, Mapping):
        headers = {role: " ".join(header.split()) for role, header in value.items()}  # on one line
        return " ".join(
            f"{flag} {role.split()[0]}={shlex.quote(headers[role])}" for role in headers
        )
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"
