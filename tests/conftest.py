import io
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

from editlearn.cli._app import main


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def extra_data():
    """The folder of real data sets that may not be shipped."""
    if not os.environ.get("EDITLEARN_DATA"):
        pytest.skip("EDITLEARN_DATA is not set")
    return Path(os.environ["EDITLEARN_DATA"])


@pytest.fixture
def editlearn(monkeypatch, capsys, tmp_path):
    """Run the command in a scratch folder, and return its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["editlearn", *map(str, arguments)])
        stream = io.BytesIO(stdin.encode()) if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
