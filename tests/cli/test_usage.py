"""What the command leaves to typer, which has differed between its versions."""

import re

import pytest
import typer

from editlearn.cli._app import app
from editlearn.cli._methods import METHODS

pytestmark = pytest.mark.oldest


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_no_switch_seems_to_take_a_value(editlearn, command):
    status, out, err = editlearn(*command.split(), "--help")
    assert (status, err) == (0, "")
    assert "Show this message" in out
    assert "<bool>" not in out


@pytest.mark.parametrize("words", ["fit", "predict", "match a", "diff a", "show"])
def test_a_missing_argument_is_named(editlearn, words):
    status, out, err = editlearn(*words.split())
    assert (status, out) == (2, "")
    assert "Missing argument" in err


def test_the_help_names_every_method(editlearn):
    words = re.findall(r"[\w-]+", editlearn("fit", "--help")[1])
    assert {method.name for method in METHODS} <= {*words}
