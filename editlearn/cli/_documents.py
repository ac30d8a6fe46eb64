"""The options of the commands that take whole documents."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..runtime._files import name_of, read_bytes, write_atomically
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
    patch: Annotated[
        Path | None, option(metavar="FILE", help="Also write a patch of XML or JSON.")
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
    text_costs: Annotated[
        bool,
        option(
            "--text-costs",
            help="Price a changed text by its string distance. Any costs are then of letters.",
        ),
    ] = False,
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

    Compares two XML, HTML, JSON, Newick or bracket files as trees, or two sequences. The score runs
    from 0 (the same) to 1. The exit status is 0 if they are the same, 1 if not, and 2 on trouble.

    ```
    editlearn diff old.xml new.xml --html changes.html
    editlearn diff old.xml new.xml --moves --key id
    editlearn diff a.json b.json --patch changes.json
    editlearn diff --text kitten sitting
    ```
    """
    from . import _diff, _work

    for output, other in (html, patch), (patch, None):
        _work.check_paths([model, pricing.costs, other, *(() if text else (a, b))], output)
    given = Reading(
        format=format and str(format),
        encoding=encoding,
        drop_gaps=drop_gaps,
        u_as_t=u_as_t,
        huge=huge,
    )
    costs, method_name, stored = _diff.prices(model, pricing, method and str(method), given)
    if text_costs:  # a model is then one of strings, and says nothing of trees
        method_name, stored, model = method and str(method), {}, None
    reading = given.keywords(stored) | {
        "attributes": stored.get("attributes", not model) and not ignore_attributes,
        "text": stored.get("text", not model) and not ignore_text,
    }
    old, new = _diff.load(a, b, reading, literal=text)
    names = ("A", "B") if text else (name_of(a), name_of(b))
    sets = unordered or unordered_in or False
    options = {"moves": moves, "key": key, "unordered": sets, "method": method_name}
    costs = _diff.of_texts(old, new, costs) if text_costs else costs
    outputs = _diff.Outputs(json, html, patch, reading.get("huge", False))
    raise typer.Exit(_diff.run(names, old, new, costs, options, outputs))


def patch(
    a: Annotated[str, argument("A", "The XML or JSON file; `-` is standard input.")],
    changes: Annotated[str, argument("PATCH", "An XML patch (RFC 5261) or JSON Patch (RFC 6902).")],
    *,
    output: Annotated[
        Path | None, option("--output", "-o", metavar="FILE", help="Write here; it may be A.")
    ] = None,
    huge: Huge = False,
) -> None:
    """Apply a patch to A, and print the result.

    What the patch does not touch stays as it was typed. If any of it does not fit, nothing is
    written.

    ```
    editlearn diff old.xml new.xml --patch changes.xml
    editlearn patch old.xml changes.xml > patched.xml
    ```
    """
    from ..io.patches._patch import apply_patch
    from ._work import check_paths

    check_paths([a, changes], None)
    check_paths([changes], output)
    result = apply_patch(read_bytes(a), read_bytes(changes), (name_of(a), name_of(changes)), huge)
    with write_atomically(output) if output else nullcontext(sys.stdout.buffer) as file:
        file.write(result)
