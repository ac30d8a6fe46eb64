"""How a message names an option, which is a flag in the shell and an argument in Python."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any

_FLAGS = {"columns": "--column", "features": "--feature"}


def option(name: str, value: Any = None) -> str:
    """Name an option of `read_dataset`, and the value to give it if there is one."""
    return f"{flag(name, value)} ({argument(name, value)})"


def flag(name: str, value: Any = None) -> str:
    """Spell an option as it is typed in the shell."""
    word = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if isinstance(value, Mapping):
        headers = {role: " ".join(header.split()) for role, header in value.items()}  # on one line
        return " ".join(f"{word} {role}={shlex.quote(headers[role])}" for role in headers)
    return word if value is None or value is True else f"{word} {shlex.quote(value)}"


def argument(name: str, value: Any = None) -> str:
    """Spell an option as it is passed in Python."""
    return f"{name}=" if value is None else f"{name}={value!r}"
