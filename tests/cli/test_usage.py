"""What the command leaves to typer, which has differed between its versions."""

import pytest
import typer

from editlearn.cli._app import app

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
