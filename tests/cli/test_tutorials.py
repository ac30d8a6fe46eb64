"""Each guide's commands and code run in an empty folder, and print what the page says."""

import math
import re
import shlex
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
from matplotlib import pyplot

from tests.cli.common import complaints

TUTORIALS = sorted((Path(__file__).parents[2] / "docs" / "tutorials").glob("*.md"))
BLOCK = re.compile(r"```(sh|python)\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
COMMAND = re.compile(r"[^\n]*<<'EOF'\n.*?\nEOF\n|(?:[^\n]*\|\n)*[^\n]+\n", re.DOTALL)
PICTURE = re.compile(r"!\[.*?\]\(.*?\)")
TIME = re.compile(r"\d+\.\d+ s\b")
DECIMAL = r"(\d+\.\d+(?:e-\d+)?)"
LEARNED = re.compile(r"Commonest errors|About \d|Barcodes lie|Wrote \d|\d+(% of the reads| of)")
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
        assert all(map(LEARNED.match, complaints(errors))), errors
        command = f"(cat; exit {status}){rest}"
    shell = ["bash", "-c", command]
    return subprocess.run(shell, input=piped, stdout=subprocess.PIPE, text=True, check=True).stdout


def agrees(shown, printed):
    """Tell whether a page shows what was printed, but for spacing, `...`, times and rounding."""
    shown, printed = (" ".join(TIME.sub("TIME", text).split()) for text in (shown, printed))
    pieces = [re.escape(piece).replace(r"\.\.\.", ".*?") for piece in re.split(DECIMAL, shown)[::2]]
    found = re.fullmatch(DECIMAL.join(pieces), printed)
    return bool(found) and all(map(is_near, re.findall(DECIMAL, shown), found.groups()))


def is_near(shown, printed):
    """Allow one in the last digit shown, or a thousandth of the value."""
    unit = 10.0 ** Decimal(shown).as_tuple().exponent
    return math.isclose(float(shown), float(printed), rel_tol=1e-3, abs_tol=1.001 * unit)


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("em 97.3%  2 0.1 s\nA 1.5\np = 0.38", True),
        ("em 97.4% 2 12.0 s A p = 0.37", True),
        ("em 96.0% 2 0.1 s A p = 0.38", False),
        ("em 97.3% 3 0.1 s A p = 0.38", False),
        ("em 97.3% 2 0.1 s A p = 0.83", False),
    ],
)
def test_figures_must_agree_but_not_times(printed, expected):
    assert agrees("em  97.3%  2  0.1 s\n...\np = 0.38", printed) == expected


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_tutorial(page, editlearn, capsys):
    pyplot.switch_backend("agg")
    text = page.read_text(encoding="utf-8")
    assert re.search("editlearn (fit|link|match) ", text)
    names = {}
    for language, block, expected in BLOCK.findall(text):
        if language == "python":
            exec(block, names)
            printed = capsys.readouterr().out
        else:
            printed = "".join(run(line, editlearn, capsys) for line in COMMAND.findall(block))
        assert agrees(expected, printed), printed
    pyplot.close("all")
    for name in re.findall(r"[\w-]+\.(?:html|png|model)\b", PICTURE.sub("", text)):
        content = next(Path().rglob(name)).read_bytes()
        assert content.startswith(STARTS[Path(name).suffix])
