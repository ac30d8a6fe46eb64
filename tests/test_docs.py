"""The manual leads nowhere that does not exist, and leaves out nothing that does."""

import re
from pathlib import Path

import typer

import editlearn as el
from editlearn.cli._app import app
from editlearn.cli._methods import METHODS

DOCS = Path(__file__).parents[1] / "docs"


def read(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in [DOCS.parent / "README.md", *DOCS.rglob("*.md")]:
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
    assert not public - set(re.findall(r"`(\w+)", read(DOCS / "api.md")))


def test_the_reference_has_every_command_option_and_method():
    commands = typer.main.get_command(app).commands
    flags = {flag for c in commands.values() for p in c.params for flag in p.opts if flag[0] == "-"}
    methods = {method.name for method in METHODS}
    documented = re.findall(r"[` ](-*[\w-]+)", read(DOCS / "command.md"))
    assert not {*commands, *flags, *methods} - set(documented)
