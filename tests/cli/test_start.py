"""A command imports only what it uses."""

import pytest

from tests.core.common import run_python

HEAVY = {"sklearn", "scipy", "numba", "llvmlite", "matplotlib", "networkx", "pandas", "cvxpy"}
FILES = {
    "a.xml": "<a>\n" + "<b c='1'>x</b>\n" * 28 + "</a>",
    "b.xml": "<a>\n" + "<b c='1'>x</b>\n" * 26 + "<d/>\n<b c='2'>y</b>\n</a>",
    "a.json": '{"a": [1, 2]}',
    "b.json": '{"a": [1, 3]}',
    "words.txt": "kitten\nsitting\nmitten\n",
    "costs.csv": "source,target,cost\nk,s,0.25\n",
}
PROGRAM = """
    import contextlib, io, os, sys
    from editlearn.cli._app import main
    os.chdir({folder!r})
    sys.argv[1:] = {command!r}.split()
    with contextlib.redirect_stderr(io.StringIO()), contextlib.suppress(SystemExit):
        main()
    print(*{{name.partition(".")[0] for name in sys.modules}})
"""


@pytest.mark.parametrize(
    ("command", "answer", "also_unused"),
    [
        ("--help", "Usage", {"numpy"}),
        ("fit --help", "--output", {"numpy"}),
        ("diff a.xml b.xml --patch p.xml", "distance 6,", {"joblib"}),
        ("diff a.xml b.xml --exact", "distance 5,", {"joblib"}),
        ("diff a.json b.json --json", '"distance": 1', {"joblib", "lxml"}),
        ("diff --text kitten sitting --costs costs.csv", "distance 2.25,", {"joblib"}),
        ("distance --text kitten sitting", "3\n", {"joblib", "lxml", "rich"}),
        ("distance words.txt --costs costs.csv", "1\t0\t2.25\t1\n", {"lxml"}),
        ("match --text smitten words.txt --align infix", "mitten\t1\t1\t6", {"lxml"}),
    ],
)
def test_a_small_job_waits_for_no_large_library(tmp_path, command, answer, also_unused):
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    printed = run_python(PROGRAM.format(folder=str(tmp_path), command=command))
    assert answer in printed
    assert not (HEAVY | also_unused) & set(printed.splitlines()[-1].split())
