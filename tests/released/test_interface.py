"""A program that was written against a release still runs."""

import json
from importlib import import_module
from pathlib import Path

import pytest

from tests.released import interface

RECORDS = sorted(Path(__file__).parent.glob("*.json"))


@pytest.fixture(params=RECORDS, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def breaks(old, new):
    """Return the parameters that were lost, changed or moved, or that are new and required."""
    positional = [[p for p in each if "positional" in p.split()[1]] for each in (old, new)]
    moved = [p for p, now in zip(*positional, strict=False) if p != now]
    required = [p for p in new if p.endswith(" required") and " var_" not in p]
    return sorted({*moved, *(set(old) - set(new)), *(set(required) - set(old))})


def test_each_kind_of_break_is_seen():
    def old(a, b=1, *, c=2): ...

    broken = [
        lambda a, b=1: 0,
        lambda a, b=2, *, c=2: 0,
        lambda a, *, b=1, c=2: 0,
        lambda a, d=0, b=1, *, c=2: 0,
        lambda a, b=1, *, c=2, d: 0,
    ]
    taken = interface.parameters
    assert all(breaks(taken(old), taken(new)) for new in broken)
    assert not breaks(taken(old), taken(lambda a, b=1, d=0, *, e=0, c=2: 0))


def test_modules_still_import(released):
    for name in released["modules"]:
        assert import_module(name)


def test_no_name_or_parameter_is_lost_or_reordered(released):
    now = interface.names()
    assert not released["names"].keys() - now.keys()
    found = {name: breaks(old, now[name]) for name, old in released["names"].items() if old}
    assert not {name: broken for name, broken in found.items() if broken}


def test_no_command_argument_or_flag_is_lost_or_reordered(released):
    commands = interface.commands()
    for name, old in released["commands"].items():
        arguments, flags = commands[name]["arguments"], commands[name]["flags"]
        assert arguments[: len(old["arguments"])] == old["arguments"]
        assert not any(required for _, required in arguments[len(old["arguments"]) :])
        for flag, was in old["flags"].items():
            assert (flags[flag]["takes"], flags[flag]["default"]) == (was["takes"], was["default"])
            assert not flags[flag]["choices"] or set(was["choices"]) <= set(flags[flag]["choices"])
        added = flags.keys() - old["flags"].keys()
        assert all(flags[flag]["default"] != "required" for flag in added)
