"""The manual leads nowhere that does not exist, leaves out nothing that does, and is true."""

import re
from pathlib import Path

import pytest
import typer

import editlearn as el
from editlearn.cli._app import app
from editlearn.cli._methods import METHODS
from manual import api
from manual.__main__ import NOTICE, PAGES
from tests.cli.test_tutorials import COMMAND, agrees, run
from tests.oracles import SAMPLES
from tests.released.test_manual import run_commands

DOCS = Path(__file__).parents[1] / "docs"


def read(page):
    return page.read_text(encoding="utf-8")


FIRST_PAGES = [DOCS.parent / "README.md", DOCS / "install.md"]
OTHER_PAGES_WITH_COMMANDS = [
    page
    for page in sorted(DOCS.glob("*.md"))
    if "```sh\neditlearn" in read(page) and page not in FIRST_PAGES
]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in [*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", read(page), flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert not broken


def test_the_index_has_every_page():
    pages = {page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")} - {"README.md"}
    assert pages <= set(re.findall(r"\]\((.*?)\)", read(DOCS / "README.md")))


def test_the_reference_has_every_public_name():
    modules = el, el.bounds, el.io, el.plot, el.vectors
    public = {name for module in modules for name in module.__all__}
    assert not public - set(re.findall(r"^\| `(?:\w+\.)?(\w+)`", read(DOCS / "api.md"), re.M))


def test_the_reference_has_every_command_option_and_method():
    commands = typer.main.get_command(app).commands
    flags = {flag for c in commands.values() for p in c.params for flag in p.opts if flag[0] == "-"}
    methods = {method.name for method in METHODS}
    documented = re.findall(r"[` ](-*[\w-]+)", read(DOCS / "options.md"))
    assert not {*commands, *flags} - set(documented)
    assert not methods - set(re.findall(r"`([\w-]+)`", read(DOCS / "command.md")))


@pytest.mark.parametrize("name", PAGES)
def test_pages_made_from_the_code_are_current(name):
    assert read(DOCS / name) == NOTICE + PAGES[name](), "Run `make pages`."


def test_a_docstring_keeps_its_formulas_and_lists_as_markdown():
    docstring = (
        "If a < b[0] * `c[0]`::\n\n    x = [y]\n\n"
        "Parameters\n----------\nk : int\n    How\n    many.\n\n"
        "Examples\n--------\n>>> 1\n1"
    )
    assert api.markdown(docstring).split("\n\n") == [
        r"If a &lt; b\[0\] \* `c[0]`:",
        "```text\nx = [y]\n```",
        "**Parameters**",
        "`k` int\n:   How\n    many.",
        "**Examples**",
        "```pycon\n>>> 1\n1\n```",
    ]


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_help_starts_with_an_example(name):
    _, example, *_ = typer.main.get_command(app).commands[name].help.split("\n\n")
    assert example.split()[0] == "```"
    assert f"editlearn {name}" in example


@pytest.mark.parametrize("page", FIRST_PAGES, ids=lambda page: page.stem)
def test_first_steps_print_what_they_show(page, editlearn, capsys):
    Path("data").symlink_to(SAMPLES)
    blocks = re.findall(r"```sh\n(.*?)```\s*```text\n(.*?)```", read(page), re.DOTALL)
    assert len(blocks) == read(page).count("```sh\n") > 0
    for block, shown in blocks:
        printed = "".join(run(line, editlearn, capsys) for line in COMMAND.findall(block))
        assert agrees(shown, printed), printed


def test_the_readme_says_how_many_names_are_right(editlearn):
    answers = read(SAMPLES / "scanned_answers.txt").split()
    for flags, claim in ([], "gets {:.0%} of"), (["--learn"], "{:.0%} are right"):
        out = editlearn("match", SAMPLES / "scanned.txt", SAMPLES / "names.txt", *flags)[1]
        found = [row.split("\t")[4] for row in out.splitlines()[1:]]
        right = sum(name == answer for name, answer in zip(found, answers, strict=True))
        assert claim.format(right / len(answers)) in read(FIRST_PAGES[0])


@pytest.mark.slow
@pytest.mark.parametrize("page", OTHER_PAGES_WITH_COMMANDS, ids=lambda page: page.stem)
def test_other_commands_succeed(page, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", read(page), re.DOTALL)
    # Compiling everything takes minutes, and has a test of its own.
    script = "".join(block for block in blocks if "editlearn compile" not in block)
    run_commands(script, tmp_path, with_inputs=True)
