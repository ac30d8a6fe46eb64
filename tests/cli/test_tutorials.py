"""Each tutorial's commands run in an empty folder, and print what the page says that they do."""

import doctest
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from matplotlib import pyplot

TUTORIALS = sorted((Path(__file__).parents[2] / "docs" / "tutorials").glob("*.md"))
BLOCK = re.compile(r"```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
COMMAND = re.compile(r"[^\n]*<<'EOF'\n.*?\nEOF\n|(?:[^\n]*\|\n)*[^\n]+\n", re.DOTALL)
STARTS = {".html": b"<!", ".png": b"\x89PNG", ".model": b"PK"}


def run(command, editlearn, capsys):
    """Give a command to the shell; but to save time, Python and editlearn run in this process."""
    if command.startswith("python - <<'EOF'\n"):
        exec("\n".join(command.splitlines()[1:-1]), {})
        return capsys.readouterr().out
    piped = ""
    if command.startswith("editlearn "):
        ours, rest = re.fullmatch(r"editlearn (.*?)( [|>].*)?\n", command, re.DOTALL).groups("")
        status, piped, errors = editlearn(*shlex.split(ours))
        assert not errors
        command = f"(cat; exit {status}){rest}"
    shell = ["bash", "-c", command]
    return subprocess.run(shell, input=piped, stdout=subprocess.PIPE, text=True, check=True).stdout


def shape(output):
    """Mask what depends on the machine or on rounding: times, and figures with decimals."""
    return re.sub(r"\d+\.\d+(e-\d+)?", "#", output)


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_tutorial(page, editlearn, capsys):
    pyplot.switch_backend("agg")
    text = page.read_text(encoding="utf-8")
    assert "editlearn fit " in text
    for block, expected in BLOCK.findall(text):
        printed = "".join(run(command, editlearn, capsys) for command in COMMAND.findall(block))
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shape(expected), shape(printed), flags), printed
    pyplot.close("all")
    for name in re.findall(r"[\w-]+\.(?:html|png|model)\b", text):
        content = next(Path().rglob(name)).read_bytes()
        assert content.startswith(STARTS[Path(name).suffix])
