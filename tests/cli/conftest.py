import io
import sys
import warnings

import pytest

import editlearn as el
from editlearn.cli._app import main
from tests.oracles import SAMPLES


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


@pytest.fixture(scope="session")
def digits():
    """Rows of a label and a chain code."""
    data = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    return list(zip(data.labels, data.items, strict=True))[:400]
