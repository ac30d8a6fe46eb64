"""The page of commands, from their help."""

import inspect
import re
from collections import Counter, defaultdict

import typer

from editlearn.cli._app import app

INTRODUCTION = """# Commands

This page is what `editlearn COMMAND --help` says. [Output and defaults](command.md) has the
columns, the exit status and what is chosen unasked, and [Formats](formats.md) the files."""
SHARED_BY = 3  # an option of so many commands is described once


def page():
    """Return a section for each command, and then the options that they share."""
    commands = typer.main.get_command(app).commands
    uses = Counter(_row(each) for command in commands.values() for each in command.params)
    shared = defaultdict(dict)
    summaries = [f"| [`{name}`](#{name}) | {_summary(c)} |" for name, c in commands.items()]
    parts = [INTRODUCTION, _table("command", summaries)]
    for name, command in commands.items():
        own, borrowed = [], defaultdict(list)
        for parameter in command.params:
            panel, row = parameter.rich_help_panel, _row(parameter)
            if isinstance(panel, str) and uses[row] >= SHARED_BY:
                shared[panel][row] = None
                borrowed[panel].append(f"`{parameter.opts[0]}`")
            else:
                own.append(row)
        described = re.sub(
            r"```\n(.*?```)", r"```sh\n\1", inspect.cleandoc(command.help), flags=re.S
        )
        parts += [f"## `{name}`", described, _table("argument or option", own)]
        if borrowed:
            parts += ["It also takes these shared options:", _links(borrowed)]
    parts.append("## Shared options")
    for panel, rows in shared.items():
        parts += [f"### {panel}", _table("option", rows)]
    return "\n\n".join(parts) + "\n"


def _summary(command):
    return command.help.partition("\n")[0]


def _row(parameter):
    value = (parameter.metavar or "").strip()
    flags = [flag for flag in parameter.opts + parameter.secondary_opts if flag.startswith("-")]
    names = ", ".join(f"`{flag} {value}`" if value else f"`{flag}`" for flag in flags)
    cells = names or f"`{value}`", parameter.help
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _table(heading, rows):
    return "\n".join([f"| {heading} | meaning |", "|---|---|", *rows])


def _links(flags_by_panel):
    return "\n".join(
        f"- [{panel}](#{panel.lower().replace(' ', '-')}): {', '.join(flags)}"
        for panel, flags in flags_by_panel.items()
    )
