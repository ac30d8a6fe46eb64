"""The options of the commands that take whole documents."""

from pathlib import Path
from typing import Annotated

import typer

from ..runtime._files import name_of
from ._options import (
    DocumentFormat,
    DropGaps,
    Encoding,
    Huge,
    Json,
    ModelPath,
    Pricing,
    Reading,
    TreeMethodOption,
    UAsT,
    argument,
    option,
    reading_option,
)


def diff(
    a: Annotated[str, argument("A", "The old file; `-` is standard input.")],
    b: Annotated[str, argument("B", "The new file.")],
    *,
    html: Annotated[
        Path | None, option(metavar="FILE", help="Also write the two side by side, as a page.")
    ] = None,
    json: Json = False,
    moves: Annotated[
        bool, option("--moves", help="Let subtrees move; a move is one edit.")
    ] = False,
    key: Annotated[
        list[str] | None,
        option(metavar="NAME", help="Pair records by this attribute, child or JSON key, and move."),
    ] = None,
    unordered: Annotated[
        bool, option("--unordered", help="Ignore the order of children everywhere.")
    ] = False,
    unordered_in: Annotated[
        list[str] | None,
        option(metavar="NAME", help="Ignore the order within these elements or JSON arrays."),
    ] = None,
    text: Annotated[
        bool, reading_option("--text", help="A and B are the text itself, not files.")
    ] = False,
    format: Annotated[
        DocumentFormat | None,
        reading_option(help="By default, found from the file's name and content."),
    ] = None,
    ignore_attributes: Annotated[
        bool, reading_option("--ignore-attributes", help="Leave out the attributes of XML.")
    ] = False,
    ignore_text: Annotated[
        bool, reading_option("--ignore-text", help="Leave out the text of XML.")
    ] = False,
    huge: Huge = False,
    encoding: Encoding = None,
    drop_gaps: DropGaps = False,
    u_as_t: UAsT = False,
    model: ModelPath = None,
    method: TreeMethodOption = None,
    pricing: Pricing,
) -> None:
    """Show the cheapest edits that turn A into B.

    Compares two XML, JSON, Newick or bracket files as trees, or two sequences. The score runs
    from 0 (the same) to 1. The exit status is 0 if they are the same, 1 if not, and 2 on trouble.

    ```
    editlearn diff old.xml new.xml --html changes.html
    editlearn diff old.xml new.xml --moves --key id
    editlearn diff a.json b.json --json
    editlearn diff --text kitten sitting
    ```
    """
    from . import _diff, _work

    _work.check_paths([model, pricing.costs, *(() if text else (a, b))], html)
    given = Reading(
        format=format and str(format),
        encoding=encoding,
        drop_gaps=drop_gaps,
        u_as_t=u_as_t,
        huge=huge,
    )
    costs, method_name, stored = _diff.prices(model, pricing, method and str(method), given)
    reading = given.keywords(stored) | {
        "attributes": stored.get("attributes", not model) and not ignore_attributes,
        "text": stored.get("text", not model) and not ignore_text,
    }
    old, new = _diff.load(a, b, reading, literal=text)
    names = ("A", "B") if text else (name_of(a), name_of(b))
    sets = unordered or unordered_in or False
    options = {"moves": moves, "key": key, "unordered": sets, "method": method_name}
    raise typer.Exit(_diff.run(names, old, new, costs, options, json, html))
