"""What MkDocs adds to `docs/`: the whole API, and the pages that lie outside that folder."""

import re
from pathlib import Path

import api  # MkDocs puts this folder on the path
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
OUTSIDE = ["CHANGELOG.md", "data/README.md", "data/licences/*"]


def on_files(files, config):
    """Add the pages."""
    for group in api.GROUPS:
        files.append(File.generated(config, f"api/{group.slug}.md", content=api.page(group)))
    for path in (path for pattern in OUTSIDE for path in sorted(ROOT.glob(pattern))):
        name = path.relative_to(ROOT).as_posix()
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, page, **_):
    """Link the index of the API to its pages, and mend links into and out of `docs/`."""
    if page.file.src_uri == "api.md":
        markdown = api.index(linked=True)
    # In a table, GitHub needs the bars of code escaped, and MkDocs would show the backslash.
    markdown = re.sub(r"(?m)^\|.*`.*", lambda row: row[0].replace(r"\|", "|"), markdown)
    return re.sub(r"\]\((?:docs/|\.\./(?=(?:\.\./)*(?:data/|CHANGELOG)))", "](", markdown)
