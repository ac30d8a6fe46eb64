"""The options of the commands that take whole documents."""

import sys
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from .._errors import InputError
from ..runtime._files import name_of, read_bytes, write_file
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
    output_option,
    reading_option,
)


def diff(
    a: Annotated[str, argument("A", "The old file; `-` is standard input.")],
    b: Annotated[str, argument("B", "The new file.")],
    *,
    html: Annotated[
        Path | None,
        output_option(metavar="FILE", help="Also write the two side by side, as a page."),
    ] = None,
    patch: Annotated[
        Path | None, output_option(metavar="FILE", help="Also write a patch of XML or JSON.")
    ] = None,
    json: Json = False,
    exact: Annotated[
        bool, option("--exact", help="Give the cheapest ordered script, with no moves or keys.")
    ] = False,
    moves: Annotated[
        bool, option("--moves", help="Let subtrees move under --method or a model of trees too.")
    ] = False,
    key: Annotated[
        list[str] | None,
        option(metavar="NAME", help="Pair records by this field, not by the one found."),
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
        reading_option(
            metavar="NAME",
            help=f"By default, it is found. One of {', '.join(get_args(DocumentFormat))}.",
        ),
    ] = None,
    ignore_attributes: Annotated[
        bool, reading_option("--ignore-attributes", help="Leave out attributes and branch lengths.")
    ] = False,
    ignore_text: Annotated[
        bool, reading_option("--ignore-text", help="Leave out the text of XML.")
    ] = False,
    ignore_comments: Annotated[
        bool, reading_option("--ignore-comments", help="Leave out comments.")
    ] = False,
    huge: Huge = False,
    encoding: Encoding = None,
    drop_gaps: DropGaps = False,
    u_as_t: UAsT = False,
    model: ModelPath = None,
    method: TreeMethodOption = None,
    pricing: Pricing,
) -> None:
    """Show what changed from A to B.

    ```
    editlearn diff old.xml new.xml --html changes.html
    editlearn diff old.xml new.xml --ignore-comments --unordered-in tags
    editlearn diff a.json b.json --patch changes.json
    editlearn diff --text kitten sitting
    ```

    Compares two XML, HTML, JSON, Newick or bracket files as trees, or two sequences. The score runs
    from 0 (the same) to 1. The exit status is 0 if they are the same, 1 if not, and 2 on trouble.
    """
    from ..diffs._reading import DocumentReader
    from . import _diff, _work

    if not text:
        _work.require_files(a, b)
    if html and patch and _work.is_same_file(patch, html):
        raise InputError(f"--html and --patch both name {html}. Give each a file of its own.")
    for output in html, patch:
        _work.check_paths([model, pricing.costs, *(() if text else (a, b))], output)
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
    reading: dict[str, Any] = given.keywords(stored) | {
        "attributes": stored.get("attributes", not model) and not ignore_attributes,
        "text": stored.get("text", not model) and not ignore_text,
    }
    reader = DocumentReader(
        reading.pop("format", None), reading, not ignore_comments, not model, text
    )
    old, new = reader.read(a, b)
    if not text:
        _diff.say_what_was_read(old, new)
    if model and old.format != "sequence" and not unordered:  # it learned an exact distance
        method_name = method_name or "general"
    sets = unordered or unordered_in or False
    options = {
        "exact": exact,
        "moves": moves or None,
        "key": key,
        "unordered": sets,
        "method": method_name,
    }
    job = _diff.Job(reader, costs, text_costs, options, json, html, patch)
    raise typer.Exit(_diff.run(job, old, new))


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

    ```
    editlearn diff old.xml new.xml --patch changes.xml
    editlearn patch old.xml changes.xml > patched.xml
    ```

    What the patch does not touch stays as it was typed. If any of it does not fit, nothing is
    written.
    """
    from ..diffs.patches._patch import apply_patch
    from ._work import check_paths, is_same_file

    check_paths([a, changes], None)
    check_paths([changes], output)
    result = apply_patch(read_bytes(a), read_bytes(changes), (name_of(a), name_of(changes)), huge)
    if output is None:
        sys.stdout.buffer.write(result)
    else:
        write_file(output, result, in_place=is_same_file(Path(a), output))
