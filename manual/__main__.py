"""Write the pages that are made from the code, so that they read as plain Markdown too."""

from pathlib import Path

from . import api, commands

PAGES = {"api.md": api.index, "options.md": commands.page}
NOTICE = "<!-- Made from the code by `make pages`. -->\n\n"

if __name__ == "__main__":
    for name, make in PAGES.items():
        (Path(__file__).parents[1] / "docs" / name).write_text(NOTICE + make(), encoding="utf-8")
