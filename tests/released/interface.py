"""The public interface as plain data, and the script that records it for a release.

    python -m tests.released.interface NAME

writes ``NAME.json`` beside this file. A record is never written again.
"""

import dataclasses
import enum
import inspect
import json
import pkgutil
import sys
import typing
from pathlib import Path

import typer

import editlearn as el
from editlearn.cli._app import app

HOMES = el, el.bounds, el.io, el.plot, el.vectors


def modules():
    """List the module paths that have no private part."""
    names = (module.name for module in pkgutil.walk_packages(el.__path__, "editlearn."))
    return sorted(name for name in names if "._" not in name)


def parameters(function):
    """Return "name kind default" for each parameter, in order."""
    return [
        f"{p.name} {p.kind.name.lower()} {'required' if p.default is p.empty else repr(p.default)}"
        for p in inspect.signature(function).parameters.values()
    ]


def members(cls):
    """Yield the names of a class that we define, with the parameters of those that are methods."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("editlearn.")]
    fields = (
        [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    )
    yield from ((name, None) for name in fields)
    for name in sorted({name for base in ours for name in vars(base)}):
        if not name.startswith(("_", "set_")):  # scikit-learn makes the set_*_request methods
            value = getattr(cls, name)
            yield name, parameters(value) if inspect.isroutine(value) else None


def names():
    """Return the parameters of each public name, or None if it cannot be called."""
    found = {}
    for home in HOMES:
        for name in home.__all__:
            value, path = getattr(home, name), f"{home.__name__}.{name}"
            is_error = isinstance(value, type) and issubclass(value, Exception)
            found[path] = None if is_error else parameters(value)
            if isinstance(value, type):
                found |= {f"{path}.{member}": taken for member, taken in members(value)}
    return found


def choices(annotation):
    """List the values of any enumeration within an option's annotation."""
    if isinstance(annotation, enum.EnumType):
        return [member.value for member in annotation]
    return [value for part in typing.get_args(annotation) for value in choices(part)]


def commands():
    """Return each command's arguments in order, and its flags with their choices and defaults."""
    found = {}
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        flags = {
            flag: {
                "takes": "nothing" if p.is_flag else "values" if p.multiple else "a value",
                "default": "required" if p.required else p.default,
                "choices": choices(command.callback.__annotations__[p.name]),
            }
            for p in command.params
            if p not in arguments
            for flag in p.opts
        }
        found[name] = {"arguments": [[p.name, p.required] for p in arguments], "flags": flags}
    return found


if __name__ == "__main__":
    record = {"modules": modules(), "names": names(), "commands": commands()}
    with open(Path(__file__).with_name(f"{sys.argv[1]}.json"), "x") as file:
        file.write(json.dumps(record, indent=1) + "\n")
