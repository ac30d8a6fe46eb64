import sys
import warnings

import pytest

from editlearn.cli._app import main


@pytest.fixture
def editlearn(monkeypatch, capsys, tmp_path):
    """Run the command in a scratch folder, and return its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["editlearn", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
